"""Parse a client's messages into the conversation and the system text, and detect automatic requests."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

from kaiverse.language.text import bundled
from kaiverse.storage.database import digest

SYSTEM = ("system", "developer")
SHORTEST_QUOTE = 8
SHORTEST_TASK = 40
"""How many other characters must surround a quoted message for the text to count as a request about it."""
FRAMING_LETTERS = 40

_CONTEXT_OPENS = re.compile(r"^<context>", re.MULTILINE)


@cache
def wording() -> dict[str, Any]:
    return bundled("kaiverse", "clients.toml")


class ChatLine(NamedTuple):
    """One message of a chat."""

    role: str
    text: str

    @property
    def digest(self) -> int:
        """A hash of the role and text. It ignores whitespace, which clients change."""
        return digest(self.role, "".join(self.text.split()))

    @property
    def before_note(self) -> int | None:
        """If the server appended its "not done again" note to this reply, the digest without that note."""
        reply, note, _ = self.text.rpartition(wording()["replies"]["note_opens"])
        return ChatLine(self.role, reply).digest if note and self.role == "assistant" else None


def joined(lines: Iterable[ChatLine]) -> str:
    return "\n".join(filter(None, (line.text.strip() for line in lines)))


def unwrapped(text: str) -> tuple[str, str]:
    """Split a message into the user's own words and the attached text.

    Open WebUI puts its template and the files before the words. Only what follows the last closing tag counts
    as the user's, so that a file cannot impersonate the user.
    """
    before, closed, after = text.rpartition("</context>")
    opening = _CONTEXT_OPENS.search(before) if closed else None
    if not opening:
        return text, ""
    quoted, _, words = after.rpartition("</user_query>")
    words = words.strip() or quoted.partition("<user_query>")[2].strip()
    return (words, before[opening.end() :].strip()) if words else (text, "")


@dataclass(frozen=True)
class Chat:
    lines: Sequence[ChatLine]
    """All the messages, as the client sent them."""
    talk: Sequence[ChatLine]
    """The user's and the resident's messages, without attachments."""
    instructions: str
    """The system text, wherever it stood, and what was attached to the last user messages."""
    nudge: str
    """The system text that came after the last user or assistant message."""

    @classmethod
    def read(cls, lines: Sequence[ChatLine], resident: str) -> "Chat":
        talk, system, nudges, attached = list[ChatLine](), [], [], list[str]()
        for at, (role, text) in enumerate(lines, 1):
            if role in SYSTEM:
                system.append(text)
                nudges.append(text)
            elif role == "user":
                words, file = unwrapped(text)
                attached = [*attached, file] if talk and talk[-1].role == "user" else [file]
                talk.append(ChatLine(role, words))
                nudges.clear()
            elif role == "assistant" and not (at == len(lines) and _is_prefill(text, resident)):
                talk.append(ChatLine(role, text))
                nudges.clear()
        system += [wording()["for_model"]["attached"].format(file) for file in attached if file]
        return cls(lines, talk, "\n\n".join(system), "\n\n".join(nudges))

    @property
    def framing(self) -> tuple[int, int]:
        """Hashes of the start of the leading and trailing system text. The rest varies between requests."""
        opening = self.lines[0].text if self.lines[0].role in SYSTEM else ""
        before, after = (re.sub(r"[\W\d]", "", text)[:FRAMING_LETTERS] for text in (opening, self.nudge))
        return digest(before), digest(after)

    @property
    def is_answered(self) -> bool:
        """Whether no user message needs an answer, as when a client asks to continue or summarise."""
        return not self.talk or self.talk[-1].role == "assistant"

    @property
    def is_task(self) -> bool:
        """Whether it has the form of one of Open WebUI's own requests, which quote the chat."""
        whole = next((text for role, text in reversed(self.lines) if role == "user"), "")
        if "<chat_history>" in whole and "</chat_history>" in self.talk[-1].text:
            return True
        # To choose among its tools it sends their JSON, then the query.
        lists_tools = any(mark in self.instructions for mark in "[{") and len(self.lines) == 2
        if lists_tools and whole.startswith(("Query: ", "History:\n")):
            return True
        return len(self.talk) == 1 and whole.startswith(tuple(wording()["task_openings"]))

    def quotes_any(self, messages: Iterable[str], resident: str) -> bool:
        """Whether the chat is one message that quotes one of these, as a client's automatic request does."""
        text = self.talk[-1].text
        # A quoted transcript that includes the resident's lines needs almost no text around it.
        around = 1 if f"\n{resident}:" in text else SHORTEST_TASK
        return len(self.talk) == 1 and any(
            re.search(rf"""[\n:>"'`“]\s*{re.escape(message)}[ \t]*($|[\r\n<"'`”])""", text)
            for message in messages
            if SHORTEST_QUOTE <= len(message) <= len(text) - around and message in text
        )


def _is_prefill(text: str, resident: str) -> bool:
    """Whether this is only a client's opening for the reply, such as the speaker's name or `<think>`."""
    return not re.search(r"\w", re.sub(rf"(?i)^{re.escape(resident)}:|<think>", "", text))
