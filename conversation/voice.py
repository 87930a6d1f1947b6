"""The model's words for a reply: how they stream, and how `voice="strict"` holds them to the facts."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from kaiverse.language.model import Messages, ModelClient, ModelError

_NAME_OR_NUMBER = re.compile(r"(?<![\w-])-?\d+(?:[.,:]\d+)*|(?<=[\w,] )[A-Z]\w+")
"""A capital that opens a sentence marks no name."""
_NO_MINUS = r"(?<!(?<!\w)-)"
"""There is no 4 in "-4", though there is one in "3-4"."""


def names_and_numbers(*texts: str) -> list[str]:
    return list(dict.fromkeys(found for text in texts for found in _NAME_OR_NUMBER.findall(text)))


def keeps_to(words: str, facts: str, context: str, needed: Iterable[str]) -> bool:
    """Whether a wording has each needed name and number, and none beyond the facts and the context."""
    from text_to_num import alpha2digit

    def spelt(text: str) -> str:
        return re.sub(r"(?<=\d),(?=\d{3})", "", alpha2digit(text, "en", threshold=2))

    def holds(text: str, item: str) -> bool:
        whole = rf"(?<![\w.]){_NO_MINUS}{re.escape(spelt(item))}(?!\w|\.\d)"
        return re.search(whole, text, re.IGNORECASE) is not None

    said, known = spelt(words), spelt(f"{facts}\n{context}")
    return all(holds(said, it) for it in needed) and all(holds(known, it) for it in names_and_numbers(said))


@dataclass
class Stream:
    """Sends a reply's pieces on, if anybody listens, and remembers what was sent."""

    send: Callable[[str], object] | None
    sent: str = ""
    _gap: str = field(default="", init=False)

    def __call__(self, piece: str) -> None:
        if self.send and piece:
            self.send(self._gap + piece)
            self.sent, self._gap = self.sent + self._gap + piece, ""

    def new_paragraph(self) -> None:
        self._gap = "\n\n" if self.sent and not self.sent.endswith("\n") else ""

    def finish(self, reply: str) -> str:
        """Send the reply unless it has gone out already, and give all that the user has read."""
        if not self.send:
            return reply
        if not self.sent.rstrip().endswith(reply.strip()):
            self.new_paragraph()
            self(reply)
        return self.sent


def spoken(
    model_client: ModelClient, messages: Messages, stream: Stream | None, favoured: Iterable[str] = ()
) -> str:
    """The model's words, or nothing if it has none. If a stream breaks off, what was sent stands."""
    before = len(stream.sent) if stream else 0
    try:
        return model_client.answer(
            messages, on_text=stream if stream and stream.send else None, favoured=[*favoured]
        ).text
    except ModelError:
        return stream.sent[before:] if stream else ""
