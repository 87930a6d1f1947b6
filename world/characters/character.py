"""Who a resident is: its sheet, its secrets, its hours and its flags."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import datetime, time, timedelta
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator, model_validator

from kaiverse.base.errors import InputError, invalid
from kaiverse.base.life import Drive
from kaiverse.language.text import words
from kaiverse.world.characters.cards import SOMEONE, read_card
from kaiverse.world.characters.lore import MAX_ENTRIES, Lore
from kaiverse.world.characters.lorebooks import read_lorebook
from kaiverse.world.characters.pastimes import Pastime
from kaiverse.world.characters.projects import MAX_PROJECTS, ProjectPlan
from kaiverse.world.characters.reactions import Reaction
from kaiverse.world.characters.schedule import MAX_SHIFTS, ClockTime, Shift, check_apart
from kaiverse.world.places import bundled_setting

Phrase = Annotated[str, Field(min_length=1, max_length=200)]


class Secret(BaseModel):
    """A fact that a user is told only once the owner reveals it, or the user is familiar enough."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    text: str = Field(min_length=1, max_length=400, repr=False, description="As the resident would say it.")
    familiarity: float | None = Field(None, gt=0, lt=1, description="The mark; None if only you reveal it.")

    @model_validator(mode="before")
    @classmethod
    def _plain_text(cls, given: object) -> object:
        return {"text": given} if isinstance(given, str) else given

    @property
    def id(self) -> str:
        """A hash that identifies the secret in the database, so that its text is not stored there."""
        return blake2b(self.text.encode(), digest_size=12).hexdigest()


class Flags(BaseModel):
    """Switches for parts of a resident's life. Turning one off removes only that behaviour."""

    model_config = ConfigDict(extra="forbid")

    live_selfstate: bool = Field(True, description="Activity and mood worded from the drives.")
    live_self_in_prompt: bool = Field(True, description="The [YOU RIGHT NOW] block and the SELF route.")
    self_state_in_prompt: bool = Field(True, description="A hint on tone when drives are out of balance.")
    lifeloop: bool = Field(True, description="Doing and logging activities.")
    lifeloop_every_n: int = Field(1, ge=1, le=10**6, description="Activities change only on every Nth tick.")
    world_presence: bool = Field(True, description="Named worlds and movement.")
    presence_feed: bool = Field(True, description="A presence event on each change.")


class Character(BaseModel):
    """A resident's character sheet. The resident claims nothing about itself that the sheet does not say.

    Attributes:
        name: The only required field. It must be unique in a universe, ignoring case.
        role, description, interests, facts: Who the resident is.
        instructions: The owner's rules for how it acts.
        style, greeting, examples, scenario: How it speaks, and in what situation.
        lore: Background that it recalls only when it is relevant to the conversation.
        timezone, home, bedtime, wake_time: Where and when it sleeps, in its own IANA time zone.
        temperament: A weight from 0.5 to 2 for each drive. The default is 1.
        activities, schedule: Its own pastimes, and its shifts and dated events.
        projects: What it works on over days or weeks.
        reactions: What it does when it learns of some kind of event.
        relationships: Maps a name to a phrase such as "my oldest friend".
        secrets: Facts that a user is told only once revealed, or once the user is familiar enough.
        model, api_base: A model to use in place of the universe's, and where it is served.
        tools: The names of the tools that it may use. None allows all.
        hands_off_to: The colleagues to whom it may pass a thread, and "a person" if it may pass one to you.
        trusted: Whether you vouch for the sheet's text. A card or lorebook makes the default False.
        flags: Switches for parts of its simulated life.
    """

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    name: str = Field(min_length=1, max_length=60, description="Unique in a universe, whatever the case.")
    timezone: str = Field("UTC", description="An IANA name, such as America/Chicago.")
    role: str = Field("", max_length=200, description='Can follow "I\'m": "a theoretical physicist".')
    description: str = Field("", max_length=20_000, description="Its personality and manner.")
    instructions: str = Field("", max_length=20_000, description="The owner's rules for how it acts.")
    interests: list[Phrase] = Field([], description='Noun phrases that can follow "thinking about".')
    facts: list[str] = Field([], description="What else the sheet says, a sentence each.")
    style: str = Field("", max_length=20_000, description="How it speaks.")
    greeting: str = Field("", max_length=20_000, description="Its first words to each user.")
    examples: list[str] = Field([], description="Lines or short exchanges in its voice.")
    scenario: str = Field("", max_length=20_000, description="The situation in which the talk takes place.")
    lore: list[Lore] = Field([], max_length=MAX_ENTRIES, description="What the talk can call up.")
    home: str = Field("Terra Familiar", description="The world where it sleeps.")
    bedtime: ClockTime = Field(time(3), description="When it falls asleep, by its own clock.")
    wake_time: ClockTime = Field(time(9), description="When it wakes, by its own clock.")
    temperament: dict[Drive, Annotated[float, Field(ge=0.5, le=2)]] = Field(
        {}, description="How strongly it feels each drive; 1 is usual."
    )
    activities: list[Pastime] = Field([], description="Activities that are its alone.")
    schedule: list[Shift] = Field([], max_length=MAX_SHIFTS, description="Its fixed hours.")
    projects: list[ProjectPlan] = Field([], max_length=MAX_PROJECTS, description="What it works on.")
    reactions: list[Reaction] = Field([], max_length=100, description="What it does when something happens.")
    relationships: dict[Phrase, Phrase] = Field(
        {}, max_length=200, description='By name: "my oldest friend".'
    )
    secrets: list[Secret] = Field([], max_length=100, repr=False, description="What it keeps to itself.")
    model: str | None = Field(None, description="A litellm name, in place of the universe's.")
    api_base: str | None = Field(None, description="Where its model is served.")
    tools: list[str] | None = Field(None, description="The names of the tools it may use; None for all.")
    hands_off_to: list[Phrase] = Field([], max_length=50, description='Names of colleagues, or "a person".')
    trusted: bool = Field(True, description="Whether you vouch for its text. False with a card or lorebook.")
    flags: Flags = Field(default_factory=Flags, description="Switches for parts of its life.")

    @field_validator("name")
    @classmethod
    def _one_line(cls, name: str) -> str:
        name = name.replace("\xa0", " ")
        # Emoji and Persian are spelt with joiners.
        if not re.sub(r"(?<=[^\0-\x7f])[\u200c\u200d]", "", name).isprintable():
            raise ValueError("a name is one line of printable text")
        return name

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        if name == "UTC":  # Listing the zones takes longer than opening a home.
            return name
        if name.casefold() not in _zones():
            raise ValueError(f"{name!r} is no time zone; use an IANA name, such as 'Europe/Paris'")
        return _zones()[name.casefold()]

    @field_validator("schedule")
    @classmethod
    def _one_thing_at_a_time(cls, schedule: list[Shift]) -> list[Shift]:
        check_apart(schedule)
        return schedule

    @field_validator("projects")
    @classmethod
    def _named_apart(cls, projects: list[ProjectPlan]) -> list[ProjectPlan]:
        for name, count in Counter(it.name for it in projects).items():
            if count > 1:
                raise ValueError(f"two are named {name!r}")
        return projects

    @model_validator(mode="after")
    def _knows_others(self) -> Self:
        if self.name.casefold() in map(str.casefold, self.relationships):
            raise ValueError("relationships: a resident has none with itself")
        return self

    @model_validator(mode="after")
    def _keeps_secrets(self) -> Self:
        """Reject a secret that also appears in a public part of the sheet."""
        open_texts = {
            **{key: [getattr(self, key)] for key in ("description", "greeting", "scenario", "style")},
            "facts": self.facts,
            "examples": self.examples,
            "projects": [text for it in self.projects for text in (it.name, *it.milestones, *it.setbacks)],
            "lore": [entry.text for entry in self.lore],
        }
        for key, texts in open_texts.items() if self.secrets else ():
            said = f" {' '.join(words(' '.join(texts)))} "
            for at, secret in enumerate(self.secrets):
                if len(told := words(secret.text)) > 1 and f" {' '.join(told)} " in said:
                    raise ValueError(f"secrets.{at}: it is in {key} too, where anyone would learn it")
        return self

    @model_validator(mode="after")
    def _sleeps(self) -> Self:
        if self.bedtime.tzinfo or self.wake_time.tzinfo:
            raise ValueError("bedtime and wake_time take no offset; set timezone")
        if self.bedtime == self.wake_time:
            raise ValueError("bedtime and wake_time must differ")
        return self

    @property
    def standing_facts(self) -> list[str]:
        """The facts that go into every prompt.

        Facts that are also lore are left out until they are recalled.
        """
        lore = {entry.text for entry in self.lore}
        return [fact for fact in self.facts if fact not in lore]

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.timezone)

    def night(self, at: float) -> tuple[float, float]:
        """Return the start and end, in epoch seconds, of the sleep that contains `at` or comes next."""
        today = datetime.fromtimestamp(at, self.zone).date()
        over = datetime.combine(today, self.wake_time, self.zone).timestamp() <= at
        morning = today + timedelta(days=over)
        evening = morning - timedelta(days=self.bedtime > self.wake_time)
        return (
            datetime.combine(evening, self.bedtime, self.zone).timestamp(),
            datetime.combine(morning, self.wake_time, self.zone).timestamp(),
        )


@cache
def _zones() -> dict[str, str]:
    return {name.casefold(): name for name in available_timezones()}


@cache
def _sheets() -> dict[str, dict[str, Any]]:
    return {sheet["name"].casefold(): sheet for sheet in bundled_setting()["residents"]}


def fleet() -> list[Character]:
    """The bundled residents, Leo first."""
    return [Character(**sheet) for sheet in _sheets().values()]


def is_of_the_fleet(name: str) -> bool:
    return name.casefold() in _sheets()


def character(
    given: Character | Mapping[str, Any] | Path | str,
    base: Path,
    user: str | None = None,
    *,
    builtin: bool = True,
) -> Character:
    """Make a character from a sheet, a card's path (relative to `base`) or a bundled resident's name.

    `user` is the name for a card's {{user}}, where only one person will talk with it.
    If `builtin` is false, a bundled resident's name does not load that resident's sheet.
    """
    sheet = _as_sheet(given)
    card, books = sheet.pop("card", None), sheet.pop("lorebook", None)
    where = f"Resident {str(sheet.get('name') or card or '(no name)')[:200]}"
    char, lore = str(sheet.get("name")), []
    if card is not None or books:
        sheet.setdefault("trusted", False)
    if card is not None:
        path = _path(card, base, f"{where}: card")
        about = f"{where}: the card {path}" if "name" in sheet else f"The card {path}"
        from_card, char = read_card(path, about, user)
        lore, sheet = from_card.pop("lore"), from_card | sheet
        # A name from a card may contain escape codes.
        where = f"Resident {str(sheet['name'])[:60]!r} ({card})"
    elif builtin and not sheet.get("role") and not sheet.get("description"):
        sheet = _sheets().get(str(sheet.get("name")).strip().casefold(), {}) | sheet
    for book in books if isinstance(books, list | tuple) else [] if books is None else [books]:
        path = _path(book, base, f"{where}: lorebook")
        lore += read_lorebook(path, f"{where}: the lorebook {path}", char, user or SOMEONE)
    if lore and isinstance(own := sheet.get("lore", []), list | tuple):
        sheet["lore"] = [*own, *lore]
    try:
        return Character.model_validate(sheet)
    except ValidationError as error:
        raise invalid(where, error) from None


def cast_of(sheets: Sequence[Any] | None, base: Path, builtin: bool) -> list[Character]:
    """The characters that the setting `residents` stands for."""
    if sheets is not None:
        return [character(sheet, base, builtin=builtin) for sheet in sheets]
    if not builtin:
        raise InputError("With builtin_worlds off, residents must list at least one of your own.")
    return fleet()


def card_of(given: Character | Mapping[str, Any] | Path | str, base: Path) -> Path | None:
    """The card that a resident is made from, if any."""
    card = _as_sheet(given).get("card")
    return None if card is None else _path(card, base, "Resident: card").resolve()


def _path(given: object, base: Path, where: str) -> Path:
    if not isinstance(given, str | Path):
        raise InputError(f"{where}: give the path of a file, not {type(given).__name__}.")
    return base / Path(given).expanduser()


def _as_sheet(given: Character | Mapping[str, Any] | Path | str) -> dict[str, Any]:
    if isinstance(given, Character):
        return {key: getattr(given, key) for key in {*given.model_fields_set, "flags"}}
    if isinstance(given, Mapping):
        return dict(given)
    if (
        isinstance(given, str)
        and not given.lower().endswith((".json", ".png", ".charx"))
        and "/" not in given
    ):
        return {"name": given}
    if isinstance(given, str | Path):
        return {"card": given}
    raise InputError(f"A resident is a dict, a Character or a card's path, not {type(given).__name__}.")
