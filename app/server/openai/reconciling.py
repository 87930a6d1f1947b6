"""Update a thread's transcript to match the client's history, while keeping the record of side effects."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kaiverse.base.transcript import ANONYMOUS, Turn
from kaiverse.conversation.episodes import keep_episodes
from kaiverse.conversation.history import MADE
from kaiverse.language.text import MAX_MESSAGE_CHARS
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.plan import Progress
from kaiverse.planning.waiting import Waiting, lapse
from kaiverse.resident import Resident
from kaiverse.server.openai.aligning import Alignment
from kaiverse.server.openai.chat import ChatLine, joined, wording
from kaiverse.storage.chats import Line


def has_effect(deps: PlanningDeps, name: str) -> bool:
    """Whether a tool has a lasting side effect. `remember` has none, as retracting its turn undoes it."""
    if name not in deps.names:
        return True
    tool = deps.tool(name)
    return not (tool.options.read_only or (tool.built_in and name == "remember"))


@dataclass
class Exchange:
    """The client's lines that make one turn."""

    lines: list[ChatLine]
    stored: list[Line]
    """The stored lines of that turn, or none if the user's message is new or was edited."""

    def said_by(self, role: str) -> str:
        return joined(line for line in self.lines if line.role == role)

    @property
    def has_same_reply(self) -> bool:
        shown = [line.before_note or line.digest for line in self.lines if line.role == "assistant"]
        replies = [line.digest for line in self.stored if line.role == "assistant"]
        return replies in (shown, [line.digest for line in self.lines if line.role == "assistant"])


class Reconciler:
    def __init__(self, resident: Resident, user: str | None, thread: str) -> None:
        self._resident, self._deps, self._user, self._thread = resident, resident._deps, user, thread
        self._transcript, self._now = resident._transcript(user, thread), resident._core.clock.now()

    def revise(self, aligned: Alignment, shown_end: int, stored_end: int) -> list[Line]:
        """Make the thread match the client's history up to these indexes, and return all of its lines."""
        shown, start = aligned.start
        exchanges = list(_exchanges(aligned, range(shown, shown_end), range(start, stored_end)))
        kept = {it.stored[0].turn for it in exchanges if it.stored}
        lost = [line for line in aligned.stored[start:stored_end] if line.turn not in kept]
        self._retract([line for line in lost if line.origin != "retracted"])
        lines = [it._replace(origin="retracted") for it in lost if it.effect and it.role == "user"]
        outside = [*aligned.stored[:start], *aligned.stored[stored_end:]]
        before = aligned.stored[start - 1].turn if start else 0
        for at, exchange in enumerate(exchanges):
            if exchange.stored:
                lines += self._revised(exchange)
            else:
                later = [it.stored[0] for it in exchanges[at:] if it.stored] + [*aligned.stored[stored_end:]]
                turn_id = self._transcript.id_between(before, later[0].turn if later else None)
                lines += self._added(exchange, turn_id)
                self._remember(exchange.said_by("user"), turn_id)
            before = lines[-1].turn
        return sorted([*outside, *lines], key=lambda line: line.turn)

    def begin(self, aligned: Alignment, shown_end: int) -> list[Line]:
        """Fill a new thread with the client's history. It holds only what the client has shown."""
        source, lines = self._resident._transcript(self._user, aligned.thread or None), list[Line]()
        for exchange in _exchanges(aligned, range(shown_end), range(len(aligned.stored))):
            turn_id = self._transcript.next_id()
            # If the reply differs, the stored turn may be another anonymous visitor's, so do not copy it.
            is_doubtful = self._user == ANONYMOUS and exchange.said_by("assistant")
            if not exchange.stored or (is_doubtful and not exchange.has_same_reply):
                lines += self._added(exchange, turn_id)
                continue
            if turn := source.get(exchange.stored[0].turn):
                self._transcript.put(turn.model_copy(update={"id": turn_id}))
                old, new = (
                    self._deps.lattice.provenance(self._user, it) for it in (aligned.thread, self._thread)
                )
                new.note("made", old.cells("made", turn.id), turn_id)  # So that forgetting finds the copy.
                new.note("seen", old.cells("seen", turn.id), turn_id)
            exchange.stored = [line._replace(turn=turn_id) for line in exchange.stored]
            lines += self._revised(exchange)
        return lines

    def _added(self, exchange: Exchange, turn_id: int) -> list[Line]:
        """Store a turn that only the client knows of. It is untrusted and has no calls."""
        message, reply = exchange.said_by("user"), exchange.said_by("assistant")
        if message or reply:
            turn = Turn(id=turn_id, at=self._now, message=message, reply=reply, data={"from_client": True})
            self._transcript.revise(turn)
        return [Line(it.role, it.digest, turn_id, self._now.timestamp()) for it in exchange.lines]

    def _revised(self, exchange: Exchange) -> list[Line]:
        """Update a turn whose message is unchanged, keeping its calls. A forgotten turn stays forgotten."""
        first, is_same = exchange.stored[0], exchange.has_same_reply
        is_back = first.origin == "retracted"
        if (is_back or not is_same) and (turn := self._transcript.get(first.turn)):
            turn.reply, turn.trusted = exchange.said_by("assistant"), False
            turn.data |= {"from_client": True}
            if is_back:
                turn.message = exchange.said_by("user")
                self._remember(turn.message, turn.id)
            self._transcript.revise(turn)
            # The offer's wording changed, so a "yes" must no longer accept it.
            self._end_waiting([first], "needs_input")
        asked = [
            it._replace(origin="served") if is_back else it for it in exchange.stored if it.role == "user"
        ]
        last = exchange.stored[-1]
        reply = Line(
            "assistant", 0, first.turn, last.said, last.origin if is_same and not is_back else "client"
        )
        return asked + [reply._replace(digest=it.digest) for it in exchange.lines if it.role == "assistant"]

    def _retract(self, lines: Sequence[Line]) -> None:
        self._end_waiting(lines, "needs_input", "needs_approval")
        ids = list(dict.fromkeys(line.turn for line in lines))
        turns = [turn for turn_id in ids if (turn := self._transcript.get(turn_id))]
        if not turns:
            return
        self._deps.lattice.retract_turns(self._user, self._thread, ids)
        acted, said = {line.turn for line in lines if line.effect}, wording()["retracted"]
        for turn in turns:
            if turn.id in acted:
                made = [it for it in turn.calls if it.status in MADE and has_effect(self._deps, it.tool)]
                calls = [call.model_copy(update={"said": ""}) for call in made]
                self._transcript.put(Turn(id=turn.id, at=turn.at, calls=calls, trusted=True, **said))

    def _end_waiting(self, lines: Sequence[Line], *statuses: str) -> None:
        for it in self._deps.runs.waiting(self._user, self._thread):
            if it.progress and it.run.status in statuses and any(line.run == it.run.id for line in lines):
                waiting = Waiting(it.run, Progress.model_validate_json(it.progress))
                lapse(self._deps, waiting, wording()["replies"]["lapsed"])

    def _remember(self, message: str, turn_id: int) -> None:
        context, message = self._resident._conversation, message[:MAX_MESSAGE_CHARS]
        if message and self._user and self._user != ANONYMOUS and not context.care.concern(message):
            agenda = context.deps.agenda if context.acts else None
            keep_episodes(context, message, user=self._user, thread=self._thread, turn=turn_id, agenda=agenda)


def _exchanges(aligned: Alignment, shown: range, stored: range) -> Iterator[Exchange]:
    """Group the client's lines into turns: matched lines as they are stored, others at each new message."""
    talk, pairs = aligned.talk, {here: there for here, there in aligned.pairs.items() if there in stored}
    turn_of = {here: aligned.stored[there].turn for here, there in pairs.items()}
    if shown and stored and talk[shown[0]].role == aligned.stored[stored[0]].role == "assistant":
        # A leading reply whose message the client dropped belongs to that stored turn, even if edited.
        turn_of.setdefault(shown[0], aligned.stored[stored[0]].turn)
    places, groups = dict[int | None, list[int]](), list[list[int]]()
    for there in stored:
        places.setdefault(aligned.stored[there].turn, []).append(there)
    for here in shown:
        own, open_turn = turn_of.get(here), turn_of.get(groups[-1][0]) if groups else None
        if talk[here].role == "user":
            begins = talk[here - 1].role == "assistant" or own != open_turn
        else:
            begins = None not in (own, open_turn) and own != open_turn
        if begins or not groups:
            groups.append([])
        groups[-1].append(here)
    for group in groups:
        theirs = places.pop(turn_of.get(group[0]), [])
        asked = [there for there in theirs if aligned.stored[there].role == "user"]
        is_same = asked == [pairs.get(here) for here in group if talk[here].role == "user"]
        yield Exchange([talk[here] for here in group], [aligned.stored[at] for at in theirs if is_same])
