"""The public types that describe a resident's simulated life, and the events that it publishes."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, Field

Status = Literal["Working", "Socializing", "Idle", "Sleeping", "Dreaming", "Offline"]
Drive = Literal["curiosity", "social", "fatigue", "prediction_error", "pain", "satisfaction"]
Kind = Literal[
    "pastime", "reading", "meeting", "move", "sleep", "dream", "work", "offline", "day",
    "post", "announcement",
]  # fmt: skip
Tone = Literal["good", "bad", "neutral"]

ASLEEP: tuple[Status, ...] = ("Sleeping", "Dreaming")


class SelfState(BaseModel):
    """A resident's current state, in the words that it would use.

    Args:
        location: The world that it is in.
        status: The broad kind of activity, such as "Working".
        activity: A phrase that can follow "I'm".
        reason: A clause that can follow "because".
        mood: Its mood, as an adjective.
        energy_label: Its energy, as an adjective.
        since_ms: Milliseconds since the activity began.
    """

    location: str = Field(description="The world that it is in.")
    status: Status = Field(description="The broad kind of thing that it is doing.")
    activity: str = Field(description='A phrase that can follow "I\'m".')
    reason: str = Field(description='A clause that can follow "because".')
    mood: str = Field(description='An adjective that can follow "I feel".')
    energy_label: str = Field(description='Its energy, as an adjective that can follow "I feel".')
    since_ms: int = Field(description="For how many milliseconds it has been at this activity.")


class Activity(BaseModel):
    """One entry of a resident's activity log.

    Args:
        started: When it began.
        ended: When the next entry began, or None if this is the latest.
        location: The world that it took place in.
        status: The broad kind of activity, such as "Working".
        activity: A phrase that can follow "I was".
        reason: A clause that can follow "because".
        kind: The type of entry. A "day" entry summarises an old day.
    """

    started: datetime = Field(description="When it began.")
    ended: datetime | None = Field(description="When the next entry began; None while it goes on.")
    location: str = Field(description="The world that it took place in.")
    status: Status = Field(description="The broad kind of thing that it was.")
    activity: str = Field(description='A phrase that can follow "I was".')
    reason: str = Field(description='A clause that can follow "because".')
    kind: Kind = Field("pastime", description='What sort of entry it is; "day" sums up an old day.')


class Project(BaseModel):
    """Something that a resident works on over days or weeks.

    Args:
        name: As the sheet gives it, such as "a boat".
        progress: From 0 to 1.
        done: Whether it is finished.
    """

    name: str = Field(description='As the sheet gives it, such as "a boat".')
    progress: float = Field(description="From 0 to 1.")
    done: bool = Field(description="Whether it is finished.")


DiaryKind = Literal[
    "started", "milestone", "setback", "finished", "coming", "event", "witnessed", "heard", "trip", "meeting"
]


class DiaryEntry(BaseModel):
    """Something of a resident's day that is worth telling. It never holds a user's words.

    Args:
        at: When it happened, by the universe's clock.
        text: A sentence in the resident's own voice.
        kind: The type of entry.
        project: The name of the project that it is about, or "".
    """

    at: datetime = Field(description="When it happened, by the universe's clock.")
    text: str = Field(description="A sentence in the resident's own voice.")
    kind: DiaryKind = Field(description="What sort of entry it is.")
    project: str = Field("", description="The name of the project that it is about, if any.")


class Vitals(BaseModel):
    """The numbers behind a resident's state."""

    drives: dict[Drive, float] = Field(description="The six drives, each from 0 to 1.")
    emotions: dict[str, float] = Field(description="The feelings that give the mood, each from 0 to 1.")
    energy: float = Field(description="From 0 to 100.")
    focus: float = Field(description="From 0 to 1. Hard thinking spends it.")
    social_battery: float = Field(description="From 0 to 1. Talk spends it.")
    position: tuple[float, float] = Field(description="Where it is in its world; x and y run from 0 to 1.")


class Announcement(BaseModel):
    """An event that the owner caused with `Universe.announce`.

    Args:
        id: The id that related events refer to.
        at: When it happened, by the universe's clock.
        text: What happened.
        where: The world, or None for everywhere.
        tone: Its effect on the witnesses' moods.
        witnesses: The names of the residents who were there.
    """

    id: str = Field(description="The events of those who witness it, or pass it on, carry it.")
    at: datetime = Field(description="When it happened, by the universe's clock.")
    text: str = Field(description="What happened.")
    where: str | None = Field(description="The world; None for everywhere.")
    tone: Tone = Field(description="How it moves its witnesses' moods.")
    witnesses: list[str] = Field(description="The residents who were there.")


EventKind = Literal[
    "presence", "meeting", "dream", "prediction", "goal", "run", "wish", "care", "error", "announcement",
    "project", "setting", "hand_off",
]  # fmt: skip


class MindEvent(BaseModel):
    """Something that happened to a resident. It never holds a user's words.

    Args:
        id: Increases by one with each event.
        at: When it happened, by the universe's clock.
        kind: The type of event.
        resident: Whom it happened to.
        text: A one-sentence description.
        data: Details that depend on `kind`.
    """

    id: int = Field(description="Rises by one with each event.")
    at: datetime = Field(description="When it happened, by the universe's clock.")
    kind: EventKind = Field(description="What sort of thing happened.")
    resident: str = Field(description="Whom it happened to.")
    text: str = Field(description="One readable sentence.")
    data: dict[str, Any] = Field(description="The details, which depend on the kind.")
