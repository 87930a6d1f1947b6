"""Filter a model's text for the user: drop its thinking, and any sentence that was cut off."""

import re
import time
from collections.abc import Iterable, Iterator

from kaiverse.language.model.exchange import Exchange

MAX_ANSWER_CHARS = 100_000
THINK, UNTHINK = "<think>", "</think>"

_UP_TO_LAST_END = re.compile(r"""(?s).*(?:[.!?…]["'”’)*_]*\s|\n|[。！？][」』”’）]*)""")
_ENDED = re.compile(r"""(?<!\d)[.!?…]["'”’)*_]*\Z""")
_END_BEFORE_MORE = re.compile(
    r"""[.!?…]["'”’)*_]*(?=\s+\S)|[。！？][」』”’）]*(?=\s*[^\s」』”’）。！？])|\S(?=[^\S\n]*\n\s*\S)"""
)
LONGEST_END = 8
FENCE = "```"


class CutOffError(Exception):
    """Raised after the last piece of an answer that reached the limit of tokens, or a content filter."""


class EndlessThinkingError(Exception):
    """The model had said nothing by the deadline."""


class Thinking:
    """Drops the thoughts that a reasoning model opens with.

    Some chat templates write `<think>` themselves, so that thoughts look like speech until the closing tag.
    A stream is therefore held back until the model has been seen to answer without doing so.
    """

    def __init__(self, unmarked: bool | None) -> None:
        self.unmarked = unmarked
        """Whether this model's thoughts come with no opening tag. None until that is known."""

    def dropped(self, pieces: Iterable[str], deadline: float) -> Iterator[str]:
        """Yield the pieces without the thoughts. An empty piece marks a pause, which is a sign of speech."""
        held: list[str] | None = []
        text, closed = "", False
        try:
            for piece in pieces:
                if len(text := text + piece) > MAX_ANSWER_CHARS:
                    raise OverflowError
                if UNTHINK in text[-len(piece) - len(UNTHINK) + 1 :]:
                    self.unmarked = bool(self.unmarked) or THINK not in text
                    piece, closed = text.rpartition(UNTHINK)[2], True
                    held = held and []
                if held is None:
                    yield from filter(None, [piece])
                    continue
                held.append(piece)
                may_speak = closed or self.unmarked is False or (self.unmarked is None and not piece)
                if may_speak and (speech := _speech(held)):
                    held = None
                    yield from speech
                elif time.monotonic() > deadline:
                    raise EndlessThinkingError
        except CutOffError:
            if not self.unmarked:
                yield from _speech(held or [])
            raise
        yield from _speech(held or [])
        if self.unmarked is None and text.strip():
            self.unmarked = False


def _speech(pieces: list[str]) -> list[str]:
    """Return the pieces without leading space, or none if they begin, or may yet begin, with `<think>`."""
    head = "".join(pieces).lstrip()
    if THINK.startswith(head) or head.startswith(THINK):
        return []
    first = next(at for at, piece in enumerate(pieces) if piece.strip())
    return [pieces[first].lstrip(), *filter(None, pieces[first + 1 :])]


def sentences_before_calls(pieces: Iterable[str], exchange: Exchange) -> Iterator[str]:
    """Set the exchange's text, and yield it by sentences or lines, without the last if calls follow it.

    A sentence waits until the next has begun, since only then is it known not to be the last. The space
    between two goes with the second, so that what was yielded never ends in space that the text lacks.
    """
    text, sent = "", 0
    try:
        for piece in pieces:
            unread = max(sent, len(text.rstrip()) - LONGEST_END)
            text += piece
            for end in _END_BEFORE_MORE.finditer(text, unread) if exchange.stream else ():
                yield text[sent : end.end()]
                sent = end.end()
    except CutOffError:
        found = _UP_TO_LAST_END.match(text)
        whole = text if _ENDED.search(text) else found[0] if found else ""
        if exchange.calls or not whole or text.count(FENCE) % 2 or whole.count(FENCE) % 2:
            raise
        text = whole
    exchange.text = text.rstrip()
    if not exchange.calls and exchange.text[sent:]:
        yield exchange.text[sent:]
