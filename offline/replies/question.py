"""One part of a message with all that is needed to answer it, and the phrases that answers are made of."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import cache, cached_property
from random import Random
from typing import Any, Literal, cast

from kaiverse.base.life import ASLEEP, Activity, SelfState
from kaiverse.base.transcript import Turn
from kaiverse.conversation.context import ResidentContext
from kaiverse.conversation.history import from_client
from kaiverse.conversation.local_replier import Answer
from kaiverse.conversation.prompt import Asked
from kaiverse.conversation.wording import as_sentence
from kaiverse.language.dates import Period, period_in, without_times
from kaiverse.language.text import MAX_MESSAGE_CHARS, bundled, terms, words
from kaiverse.language.topics import Topic
from kaiverse.world.places import World
from kaiverse.world.wording import with_place

THIRD_PERSON = re.compile(r"\b(?:he|she|it|they|him|them|(his|her|its|their)(?= \w)|her)\b", re.IGNORECASE)
_NAME = re.compile(r"(?<=\s)(?!I\b)[A-Z][a-z]+(?: [A-Z][a-z]+)*|(?<=^My )\w+|^The \w+")


@cache
def phrases() -> dict[str, Any]:
    return bundled("kaiverse.offline.replies", "phrases.toml")


class PhrasePicker:
    """Picks among the ways to say a thing, and never the same way twice running."""

    def __init__(self, random: Random) -> None:
        self._random = random
        self._last: dict[str, str] = {}

    def pick(self, key: str) -> str:
        group, _, name = key.partition(".")
        ways: list[str] = phrases()[group][name]
        self._last[key] = self._random.choice([it for it in ways if it != self._last.get(key)] or ways)
        return self._last[key]


@dataclass(frozen=True, kw_only=True)
class Question:
    context: ResidentContext
    picker: PhrasePicker
    asked: Asked
    """The whole message."""
    text: str
    topic: Topic
    state: SelfState
    earlier: Answer | None
    """The answer to the part before it in the same message."""
    is_last: bool

    @cached_property
    def now(self) -> datetime:
        return self.context.now()

    @property
    def asleep(self) -> bool:
        return self.state.status in ASLEEP

    @cached_property
    def period(self) -> Period | None:
        """The time that it names, if any."""
        return period_in(self.text, self.now, coming=self.topic == "plans")

    @cached_property
    def terms(self) -> set[str]:
        """The stems of its words, without those of a time or the resident's name."""
        return set(terms(without_times(self.text))) - set(terms(self.context.name))

    @property
    def has_a_name(self) -> bool:
        """Whether a capital after its first word marks a name."""
        return any(
            word.istitle() for word in self.context.read(self.text).text.split()[1:] if word[1:2].isalpha()
        )

    @cached_property
    def world(self) -> World | None:
        """The world that it names, if any."""
        said = f" {' '.join(words(self.text))} "
        named = (it for it in self.context.life.worlds if f" {_without_article(it.name)} " in said)
        return next(named, None)

    @cached_property
    def last(self) -> Turn | None:
        """The turn before this one."""
        return next(iter(self.earlier_turns(1)), None)

    @property
    def subject(self) -> Topic | None:
        """The topic that a follow-up goes on from."""
        if self.earlier or not self.last:
            return self.earlier.topic if self.earlier else None
        if topic := self.last.data.get("topic"):
            return cast(Topic, topic)
        return (
            "last_run" if self.last.run_id else self.context.read(self.last.message[:MAX_MESSAGE_CHARS]).topic
        )

    def earlier_turns(self, count: int) -> list[Turn]:
        """Return the latest turns first. A client's own history replaces the stored one."""
        asked = self.asked
        stored = self.context.lattice.transcript(asked.user, asked.thread).recent(count + 1)
        turns = [turn for turn in stored if turn.id != asked.turn]
        if asked.history:
            turns = from_client(asked.history, turns, self.now)
        return turns[::-1][:count]

    def with_referent(self) -> str:
        """Return the text with its "he" or "she" replaced by the first name in the last reply."""
        pronoun = THIRD_PERSON.search(self.text)
        if not (pronoun and self.last and (name := _NAME.search(self.last.reply))):
            return self.text
        referent = ("your " if name[0].islower() else "") + name[0] + ("'s" if pronoun[1] else "")
        return self.text[: pronoun.start()] + referent + self.text[pronoun.end() :]

    def log(self, since: datetime | None = None) -> list[Activity]:
        return self.context.life.history(self.context.name, since)

    def say(
        self,
        key: str,
        wording: Literal["facts", "open", "fixed"] = "facts",
        *,
        at: datetime | None = None,
        **values: object,
    ) -> Answer:
        """Answer with a phrase, filled in from the given values and the state. `at` is a past moment."""
        state = self.state
        present = {
            "name": self.context.name,
            "activity": state.activity,
            "activity_and_place": with_place(state.activity, state.location),
            "place": state.location,
            "reason": state.reason,
            "mood": state.mood,
            "energy": state.energy_label,
            "I_am": "I was" if self.asleep else "I'm",
        }
        text = as_sentence(self.picker.pick(key).format_map(present | values))
        return Answer(text, wording, at=at.timestamp() if at else None)


def _without_article(name: str) -> str:
    return " ".join(words(name)).removeprefix("the ")


def joined(answers: Iterable[Answer]) -> Answer:
    """Join answers into one, without repeats. A follow-up goes on from the last."""
    distinct = list({answer.text: answer for answer in answers}.values())
    text, wordings = distinct[0].text, {answer.wording for answer in distinct}
    for answer in distinct[1:]:
        text += (" " if text.endswith((".", "!", "?", "”", '"', "*")) else "\n") + answer.text
    return Answer(
        text,
        "fixed" if "fixed" in wordings else "facts" if "facts" in wordings else "open",
        cells=tuple(cell for answer in distinct for cell in answer.cells),
        topic=distinct[-1].topic,
        at=next((answer.at for answer in reversed(distinct) if answer.at is not None), None),
    )
