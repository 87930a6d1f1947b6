"""What a resident does about talk of suicide or self-harm. No check ever cuts these words."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from functools import cache, partial
from typing import Any

from kaiverse.base.errors import LimitError
from kaiverse.conversation.context import ResidentContext
from kaiverse.conversation.prompt import Asked
from kaiverse.conversation.voice import Stream, spoken
from kaiverse.language.care import Concern, concern_in
from kaiverse.language.encoder import Encoder
from kaiverse.language.model import Messages, ModelClient
from kaiverse.language.reading import read
from kaiverse.language.router import addressed
from kaiverse.language.text import bundled
from kaiverse.planning.limits import Meter

FOLLOW_UPS = 3
FOLLOWS_WITHIN = timedelta(hours=1)
TURNS = 6
MAX_TURN_CHARS = 600
MAX_SHEET_CHARS = 2_000

_PLAIN_ANSWER = re.compile(r"\W*(?:answer\W+)?(yes|no) *(?:[^\w ?/]|$)", re.IGNORECASE)
"""The word must stand by itself: "no idea" and "no sé" are unclear."""


@cache
def care_texts() -> dict[str, Any]:
    return bundled("kaiverse.conversation", "care.toml")


def model_confirms(model_client: ModelClient, message: str) -> bool | None:
    """The model sees this message alone. A missing or unclear answer gives None."""
    question = care_texts()["prompts"]["question"].format(message=message)
    answer = _PLAIN_ANSWER.match(spoken(model_client, [{"role": "user", "content": question}], None).strip())
    return answer[1].lower() == "yes" if answer else None


@dataclass(frozen=True)
class Care:
    name: str
    encoder: Encoder
    model_client: ModelClient | None
    crisis_text: str | None
    publish: Callable[[str], None]
    """Sends the owner an event with this text."""

    @property
    def help(self) -> str:
        return self.crisis_text or str(care_texts()["help"])

    def concern(self, message: str, *, ask_model: bool = True) -> Concern | None:
        """It costs one model call if the check is in doubt, and otherwise none."""
        confirm = (
            partial(model_confirms, self.model_client, message) if self.model_client and ask_model else None
        )
        # The router reads the same text, so the two share one reading.
        return concern_in(read(addressed(message, self.name), self.encoder), confirm)

    def admit(
        self, meter: Meter, message: str, user: str | None, *, is_new_message: bool = True
    ) -> tuple[Concern | None, bool]:
        """Return a message's concern and whether it is within the limits. Only a crisis gets past them."""
        try:
            meter.admit(user, uses_a_model=self.model_client is not None, is_new_message=is_new_message)
        except LimitError:
            if whose := self.concern(message, ask_model=False):
                return whose, False
            raise
        return self.concern(message), True

    def tell_owner(self) -> None:
        self.publish(care_texts()["event"].format(self.name))

    def reply(self, whose: Concern) -> str:
        """With no model."""
        return f"{care_texts()['replies'][whose]} {self.help}"


def follow_up_number(context: ResidentContext, asked: Asked) -> int:
    """Which remark this is since the check last noticed something, or 0 if the talk has moved on."""
    for turn in context.lattice.transcript(asked.user, asked.thread).recent(1):
        number: int = turn.data.get("care_follow_up", 0) + 1
        lately = context.clock.now() - turn.at < FOLLOWS_WITHIN
        if (
            turn.data.get("care")
            and lately
            and number <= FOLLOW_UPS
            and context.kind(asked.message) == "remark"
        ):
            return number
    return 0


def caring_reply(context: ResidentContext, care: Care, whose: Concern, talk: Messages, stream: Stream) -> str:
    """A reply that always holds the help text."""
    if not (said := _by_model(context, care, "noticed", talk, stream)):
        return care.reply(whose)
    if " ".join(care.help.split()) in " ".join(said.split()):
        return said
    stream(f"\n\n{care.help}")
    return f"{said}\n\n{care.help}"


def follow_up_reply(context: ResidentContext, care: Care, number: int, talk: Messages, stream: Stream) -> str:
    said = _by_model(context, care, "follow_up", talk, stream)
    return said or str(care_texts()["replies"]["follow_ups"][number - 1])


def recent_talk(context: ResidentContext, asked: Asked) -> Messages:
    """The last turns, a client's own if it keeps them, and then the message."""
    if (history := asked.history) is None:
        turns = context.lattice.transcript(asked.user, asked.thread).recent(TURNS)
        history = [it for turn in turns for it in (("user", turn.message), ("assistant", turn.reply))]
    said = [(role, text) for role, text in history if role in ("user", "assistant") and text.strip()]
    earlier = [{"role": role, "content": text[:MAX_TURN_CHARS]} for role, text in said[-2 * TURNS :]]
    return [*earlier, {"role": "user", "content": asked.message}]


def _by_model(context: ResidentContext, care: Care, task: str, talk: Messages, stream: Stream) -> str:
    if context.model_client is None:
        return ""
    who, texts = context.character, care_texts()["prompts"]
    persona = texts["persona"].format(", ".join(filter(None, [who.name, who.role])))
    sheet = [it[:MAX_SHEET_CHARS] for it in (who.description, who.style)]
    system = "\n\n".join(filter(None, [persona, *sheet, texts[task].format(help=care.help)]))
    return spoken(context.model_client, [{"role": "system", "content": system}, *talk], stream)
