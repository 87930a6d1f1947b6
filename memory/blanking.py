"""Follow a forgotten fact through the transcripts, and blank everything that may paraphrase it.

The user's other sentences are kept. So is the entry for each call, so that no call is made again.
"""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from kaiverse.base.runs import Run
from kaiverse.base.transcript import ANONYMOUS, FORGOTTEN, Turn
from kaiverse.language.text import terms
from kaiverse.storage.cells import erasing, provenance
from kaiverse.storage.cells.cell import Cell
from kaiverse.storage.cells.erasing import Scope
from kaiverse.storage.database import Database
from kaiverse.storage.transcripts import TranscriptStore

WAITING = ("offered", "needs_approval")
ROOT_CHARS = 6  # "allergic" and "allergy" have different stems.


def roots(text: str) -> set[str]:
    """Return the first letters of each keyword, by which two wordings of a fact are compared."""
    return {term[:ROOT_CHARS] if term.isalpha() else term for term in terms(text)}


def strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from strings(part)
    elif isinstance(value, str | int) and not isinstance(value, bool):
        yield str(value)


@dataclass
class BlankedText:
    """What was blanked in the transcripts. It is used to find copies in other tables."""

    runs: set[str] = field(default_factory=set)
    replies: set[str] = field(default_factory=set)
    arguments: set[str] = field(default_factory=set)
    """Call arguments that a model worded itself, rather than taking them from the user's remaining words."""


def blank_turns(
    db: Database, scope: Scope, cells: Sequence[Cell], quotes: Callable[[str], bool]
) -> BlankedText:
    blanked, by_id = BlankedText(), {cell.id: cell for cell in cells}
    links: dict[provenance.ThreadKey, list[provenance.Link]] = {}
    for link in provenance.links(db, by_id):
        links.setdefault(link.thread, []).append(link)
    words = {root for cell in cells for root in roots(cell.text)}
    for key in erasing.threads(db, scope):
        transcript = TranscriptStore(db, *key)
        # An open fact is not private, so it does not justify blanking all of a named user's replies.
        follows = bool(scope.user) or key[1] in ("", ANONYMOUS)
        provenance_store = provenance.ProvenanceStore(db, transcript)
        made = [it for it in links.get(key, ()) if it.link == "made"]
        since = [it.turn for it in links.get(key, ()) if follows]
        said: set[str] = set()
        for turn, reached in _reached(
            transcript.turns(), since, follows and provenance_store.first_prompt(), quotes
        ):
            message = _without_the_fact(
                turn.message, [by_id[it.cell] for it in made if it.turn == turn.id], quotes
            )
            said |= roots(message) if since or reached else set()
            if reached:
                blanked.runs.update(filter(None, [turn.run_id]))
                blanked.replies.update(filter(None, [turn.reply.strip()]))
                given = (text for call in turn.calls for text in strings(call.arguments))
                blanked.arguments.update(it for it in given if _may_repeat(it, said, words))
                # Without provenance, there is no way to know which of a turn's words are safe.
                traced = provenance_store.first_prompt() or provenance_store.cells("made", turn.id)
                if (message and traced) or any(call.tool != "remember" for call in turn.calls):
                    transcript.put(_blanked(turn, message))
                else:
                    transcript.remove([turn.id])
    return blanked


def _reached(
    turns: Sequence[Turn], links: Sequence[int], first_prompt: int | None, quotes: Callable[[str], bool]
) -> Iterator[tuple[Turn, bool]]:
    """Each turn, and whether the fact may have reached it."""
    waiting, in_talk, last_reply = sorted(links, reverse=True), False, ""
    for turn in turns:
        text = "\n".join(strings(turn.model_dump(include={"message", "calls", "reply", "data"})))
        reached = quotes(text)
        if turn.kind != "delivery":
            while waiting and waiting[-1] <= turn.id:
                waiting.pop()
                reached = True
            # A model sees the whole conversation. With no model, a turn can repeat only the last reply.
            by_model = first_prompt and turn.id >= first_prompt
            reached = reached or bool((in_talk and by_model) or (last_reply and last_reply in text))
            last_reply = turn.reply if reached else ""
        in_talk = in_talk or reached
        yield turn, reached


def _without_the_fact(message: str, made: Sequence[Cell], quotes: Callable[[str], bool]) -> str:
    """Remove the sentences that stated the fact. Return "" if they cannot be separated from the rest."""
    sentences = [cell.text for cell in made if cell.region == "conversation"]
    if made and not (sentences and all(it in message for it in sentences)):
        return ""
    for sentence in sentences:
        message = message.replace(sentence, "").strip()
    return "" if quotes(message) or (made and not terms(message)) else message


def _may_repeat(argument: str, said: set[str], fact: set[str]) -> bool:
    held = roots(argument)
    own = held - said
    return " " in argument.strip() and (not own.isdisjoint(fact) or 2 * len(own) > len(held) > 1)


def _blanked(turn: Turn, message: str) -> Turn:
    blank = {"arguments": {}, "said": ""}
    calls = [it.model_copy(update=blank) for it in turn.calls]
    for call in calls:
        call.status = "lapsed" if call.status in WAITING else call.status
        call.result = f"{call.status} {FORGOTTEN}"
    data = {name: value for name, value in turn.data.items() if isinstance(value, bool)}
    message = message or FORGOTTEN * bool(turn.message)
    return turn.model_copy(update={"message": message, "calls": calls, "reply": FORGOTTEN, "data": data})


def blank_run(body: str, goal_stays: Callable[[str], bool]) -> Run:
    """Blank a run's texts. A waiting run is also ended, as its saved progress holds the same words."""
    run = Run.model_validate(json.loads(body))
    goal = run.goal if goal_stays(run.goal) else FORGOTTEN
    blank = {"subtask": goal, "thought": FORGOTTEN, "input": {}, "observation": ""}
    steps = [step.model_copy(update=blank) for step in run.steps]
    status = "refused" if run.status in ("needs_input", "needs_approval") else run.status
    kept = {"goal": goal, "status": status, "steps": steps}
    return run.model_copy(update=kept | {"outcome": FORGOTTEN, "plan": "", "value": None})
