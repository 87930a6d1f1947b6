"""Find the stored thread that a client's chat continues, and match the chat's lines to the stored ones.

OpenAI clients resend the history with each request. They may have edited it or dropped its oldest lines.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property

from kaiverse.server.openai.chat import ChatLine
from kaiverse.storage.chats import ChatStore, Line

UNNAMED = "v1-"
"""The prefix of the thread name that is made up for a chat with no id."""
SEARCHED_LINES, CANDIDATES = 12, 8


@dataclass(frozen=True)
class Alignment:
    """A comparison of a client's lines, which end with the user's new message, with a stored thread."""

    talk: Sequence[ChatLine]
    thread: str = ""
    stored: Sequence[Line] = ()
    shows_history: bool = True
    """False if the message is known to follow the stored lines, though the client sent none of them."""

    @cached_property
    def pairs(self) -> dict[int, int]:
        """Maps the index of each client line that has a match to the index of the stored line."""
        if not self.shows_history:
            return {}
        shown, stored = [line.digest for line in self.talk], [line.digest for line in self.stored]
        history, whole = _matched(shown[:-1], stored), _matched(shown, stored)
        # A user who resends a message after being told that it was not repeated wants it run again.
        insists = len(shown) > 1 and self.talk[-2].before_note is not None and len(shown) - 2 not in whole
        return whole if len(whole) > len(history) and not insists else history

    @cached_property
    def start(self) -> tuple[int, int]:
        """The client and stored indexes where the overlap begins. The client dropped earlier stored lines."""
        shown = stored = 0
        greeting = next((at for at, line in enumerate(self.stored) if line.role == "user"), 0)
        for here, there in sorted(self.pairs.items()):
            if there >= greeting:
                # Treat the lines just before the first match as edited, as long as their roles agree.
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
        """The stored line that matches the last message, if the client is resending or regenerating it."""
        at = self.pairs.get(len(self.talk) - 1)
        return None if at is None else self.stored[at]

    @property
    def unanswered(self) -> tuple[int, Line | None]:
        """Return the index where the trailing user messages begin.

        They begin after any that already had an effect. That one's stored line, or None, is also returned.
        """
        first = len(self.talk)
        while first and self.talk[first - 1].role == "user":
            if first - 1 in self.pairs and (line := self.stored[self.pairs[first - 1]]).effect:
                return first, line
            first -= 1
        return first, None

    @property
    def score(self) -> int:
        """The number of matching lines, not counting the last message."""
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
        """Whether both sides match line for line, from the start to the last match."""
        return self.pairs == {at: at for at in range(len(self.pairs))}

    @cached_property
    def replies(self) -> list[int]:
        """The client indexes of matching replies, except card text and examples, which many chats share."""
        return [
            here
            for here, there in self.pairs.items()
            if self.talk[here].role == "assistant" and there > self.first_served
        ]

    @cached_property
    def first_served(self) -> int:
        """The index of the first stored line that did not come only from the client's history."""
        return next((at for at, line in enumerate(self.stored) if line.origin != "client"), len(self.stored))

    @property
    def exchanges(self) -> list[int]:
        """The stored indexes of the matching replies whose preceding line also matches."""
        return [self.pairs[at] for at in self.replies if self.pairs.get(at - 1) == self.pairs[at] - 1]

    @property
    def rank(self) -> tuple[float, ...]:
        """A sort key: the best score wins, then a thread that the chat simply continues, then the latest."""
        last = self.stored[-1] if self.stored else Line("", 0, 0, 0)
        goes_on = not (self.lost or self.again)
        return self.score, goes_on, bool(self.again), not self.lost, not self.start[1], last.said, last.turn


def _matched(shown: Sequence[int], stored: Sequence[int]) -> dict[int, int]:
    """Match two lists of digests from the end, so that the later of two identical stretches is chosen."""
    blocks = SequenceMatcher(None, shown[::-1], stored[::-1], autojunk=False).get_matching_blocks()
    return {len(shown) - 1 - a - n: len(stored) - 1 - b - n for a, b, size in blocks for n in range(size)}


@dataclass(frozen=True)
class Place:
    alignment: Alignment
    joins: bool = False
    """Whether the chat continues that thread. If not, it gets a new thread with copies of matching turns."""
    is_sure: bool = False
    """Whether there is more evidence for the match than the same opening words."""


def candidates(store: ChatStore, talk: Sequence[ChatLine]) -> list[Alignment]:
    """Return the threads that contain some of these lines, best match first."""
    threads = store.threads_with((line.digest for line in talk[: -SEARCHED_LINES - 1 : -1]), CANDIDATES)
    found = [Alignment(talk, thread, store.lines(thread)) for thread in threads]
    return sorted((it for it in found if it.pairs), key=lambda it: it.rank, reverse=True)


def place_among(found: Sequence[Alignment], *, is_shared: bool) -> Place:
    """Choose a thread for the chat. If in doubt, start a new one, so no other chat's turns are retracted.

    `is_shared` is True if many people share the user name.
    """
    rivals = [it for it in found if it.score == found[0].score]
    # If the message may repeat one that already had an effect, assume that it does.
    best = next((it for it in rivals if it.again and it.again.effect), found[0])
    if not best.thread.startswith(UNNAMED):
        return Place(best)
    if is_shared:
        goes_on = best.is_whole and len(best.pairs) == len(best.stored) == len(best.talk) - 1
        is_own = len(rivals) == 1 and any(at > best.first_served + 1 for at in best.exchanges)
        return Place(best, goes_on or is_own, is_own)
    is_sure = bool(best.exchanges or (best.replies and best.lost <= 1))
    # The client was sent the note that a request was not repeated.
    is_told = any(line.before_note for line in best.talk)
    return Place(best, is_sure or not (best.lost or is_told or best.start[1] > best.start[0]), is_sure)
