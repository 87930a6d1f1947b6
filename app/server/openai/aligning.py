"""Find the thread that a client's chat belongs to, and which of its lines are which stored ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from kaiverse.server.openai.chat import ChatLine
from kaiverse.storage.chats import ChatStore, Line

UNNAMED = "v1-"
"""How the thread of a chat with no id begins."""
SEARCHED_LINES, CANDIDATES = 12, 8


@dataclass(frozen=True)
class Alignment:
    """A client's lines, of which the last is the user's message, beside one thread's."""

    talk: Sequence[ChatLine]
    thread: str = ""
    stored: Sequence[Line] = ()
    shows_history: bool = True
    """False if the message is known to follow the stored lines, though the client sent none of them."""

    @cached_property
    def pairs(self) -> dict[int, int]:
        """The stored line's place for each of the client's that has one."""
        if not self.shows_history:
            return {}
        shown, stored = [line.digest for line in self.talk], [line.digest for line in self.stored]
        history, whole = _matched(shown[:-1], stored), _matched(shown, stored)
        # A user who has just been told that it was not done again, and sends it again, means it.
        insists = len(shown) > 1 and self.talk[-2].before_note is not None and len(shown) - 2 not in whole
        return whole if len(whole) > len(history) and not insists else history

    @cached_property
    def start(self) -> tuple[int, int]:
        """Where the two begin to run side by side. The stored lines before that were dropped for room."""
        shown = stored = 0
        greeting = next((at for at, line in enumerate(self.stored) if line.role == "user"), 0)
        for here, there in sorted(self.pairs.items()):
            if there >= greeting:
                # The lines just before the first that is alike were edited, as far as their roles agree.
                while here > shown and there > stored:
                    if self.stored[there - 1].origin != "retracted":
                        if self.stored[there - 1].role != self.talk[here - 1].role:
                            break
                        here -= 1
                    there -= 1
                return shown, there
            shown, stored = here + 1, there + 1  # Clients keep the greeting when they drop what follows it.
        return shown, stored

    @property
    def again(self) -> Line | None:
        """The stored line of the message, if that is resent or regenerated."""
        at = self.pairs.get(len(self.talk) - 1)
        return None if at is None else self.stored[at]

    @property
    def unanswered(self) -> tuple[int, Line | None]:
        """Where the user's last messages in a row begin, after any that had an effect, and that one."""
        first = len(self.talk)
        while first and self.talk[first - 1].role == "user":
            if first - 1 in self.pairs and (line := self.stored[self.pairs[first - 1]]).effect:
                return first, line
            first -= 1
        return first, None

    @property
    def score(self) -> int:
        """How much of the history is alike."""
        return len(self.pairs) - bool(self.again)

    @cached_property
    def lost(self) -> int:
        """How many of the user's messages were edited or deleted, if this is the thread."""
        alike = set(self.pairs.values())
        return sum(
            line.role == "user" and line.origin != "retracted" and at not in alike
            for at, line in enumerate(self.stored)
            if at >= self.start[1]
        )

    @property
    def is_whole(self) -> bool:
        """Whether the client shows all that the thread holds up to the last line that is alike."""
        return self.pairs == {at: at for at in range(len(self.pairs))}

    @cached_property
    def replies(self) -> list[int]:
        """The client's replies that are alike, without a card or examples, which open many chats."""
        return [
            here
            for here, there in self.pairs.items()
            if self.talk[here].role == "assistant" and there > self.first_served
        ]

    @cached_property
    def first_served(self) -> int:
        return next((at for at, line in enumerate(self.stored) if line.origin != "client"), len(self.stored))

    @property
    def exchanges(self) -> list[int]:
        """The stored places of those that follow the same message too."""
        return [self.pairs[at] for at in self.replies if self.pairs.get(at - 1) == self.pairs[at] - 1]

    @property
    def rank(self) -> tuple[float, ...]:
        """Among threads that are equally alike, one that simply goes on is best, and then the latest."""
        last = self.stored[-1] if self.stored else Line("", 0, 0, 0)
        goes_on = not (self.lost or self.again)
        return self.score, goes_on, bool(self.again), not self.lost, not self.start[1], last.said, last.turn


def _matched(shown: Sequence[int], stored: Sequence[int]) -> dict[int, int]:
    """They are compared from the end, so that of two like stretches the later is taken."""
    blocks = SequenceMatcher(None, shown[::-1], stored[::-1], autojunk=False).get_matching_blocks()
    return {len(shown) - 1 - a - n: len(stored) - 1 - b - n for a, b, size in blocks for n in range(size)}


@dataclass(frozen=True)
class Place:
    alignment: Alignment
    joins: bool = False
    """Whether the chat goes on in that thread. If not, it gets its own, with copies of the turns alike."""
    is_sure: bool = False
    """Whether more speaks for it than that the chat begins with the same words."""


def candidates(store: ChatStore, talk: Sequence[ChatLine]) -> list[Alignment]:
    """The threads that have some of these lines, the best first."""
    threads = store.threads_with((line.digest for line in talk[: -SEARCHED_LINES - 1 : -1]), CANDIDATES)
    found = [Alignment(talk, thread, store.lines(thread)) for thread in threads]
    return sorted((it for it in found if it.pairs), key=lambda it: it.rank, reverse=True)


def place_among(found: Sequence[Alignment], *, is_shared: bool) -> Place:
    """A wrong join would retract another chat's turns, so a doubt gives the chat a thread of its own.

    `is_shared` says that the user stands for many people.
    """
    rivals = [it for it in found if it.score == found[0].score]
    # If the message may be one that has had its effect, it is taken for that one.
    best = next((it for it in rivals if it.again and it.again.effect), found[0])
    if not best.thread.startswith(UNNAMED):
        return Place(best)
    if is_shared:
        goes_on = best.is_whole and len(best.pairs) == len(best.stored) == len(best.talk) - 1
        is_own = len(rivals) == 1 and any(at > best.first_served + 1 for at in best.exchanges)
        return Place(best, goes_on or is_own, is_own)
    is_sure = bool(best.exchanges or (best.replies and best.lost <= 1))
    is_told = any(line.before_note for line in best.talk)  # A new chat with an old order is told so.
    return Place(best, is_sure or not (best.lost or is_told or best.start[1] > best.start[0]), is_sure)
