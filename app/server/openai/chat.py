"""Read a client's list of messages: what the user said, and whether that is what is to be answered."""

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
"""The characters around a quote that make it a text about a message."""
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
        """Clients trim spaces and join lines, so those do not count."""
        return digest(self.role, "".join(self.text.split()))

    @property
    def before_note(self) -> int | None:
        """The digest of the reply itself, if the server added that it had not acted again."""
        reply, note, _ = self.text.rpartition(wording()["replies"]["note_opens"])
        return ChatLine(self.role, reply).digest if note and self.role == "assistant" else None


def joined(lines: Iterable[ChatLine]) -> str:
    return "\n".join(filter(None, (line.text.strip() for line in lines)))


def unwrapped(text: str) -> tuple[str, str]:
    """The user's own words, and what was attached to them.

    Open WebUI puts its template and the files before the words. Only what follows the last closing tag can be
    the user's, so that no file can pass for them.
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
    """As the client sent them."""
    talk: Sequence[ChatLine]
    """The turns of the user, in their own words, and of the resident."""
    instructions: str
    """The system text, wherever it stood, and what was attached to the last user messages."""
    nudge: str
    """The system text that came after all the talk."""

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
        """How the system text before and after the talk begins. Lore and the time change it further on."""
        opening = self.lines[0].text if self.lines[0].role in SYSTEM else ""
        before, after = (re.sub(r"[\W\d]", "", text)[:FRAMING_LETTERS] for text in (opening, self.nudge))
        return digest(before), digest(after)

    @property
    def is_answered(self) -> bool:
        """Whether no user's message waits, as when a client opens, continues, impersonates or sums up."""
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
        """Whether it is a lone text about one of these messages. A client's templates can be reworded."""
        text = self.talk[-1].text
        # A transcript, in which the resident speaks too, may be as short as the chat.
        around = 1 if f"\n{resident}:" in text else SHORTEST_TASK
        return len(self.talk) == 1 and any(
            re.search(rf"""[\n:>"'`“]\s*{re.escape(message)}[ \t]*($|[\r\n<"'`”])""", text)
            for message in messages
            if SHORTEST_QUOTE <= len(message) <= len(text) - around and message in text
        )


def _is_prefill(text: str, resident: str) -> bool:
    """A client may begin the reply itself, with the speaker's name or a mark."""
    return not re.search(r"\w", re.sub(rf"(?i)^{re.escape(resident)}:|<think>", "", text))
