"""The things that a resident can choose to do."""

from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

from kaiverse.base.life import Drive
from kaiverse.language.text import bundled
from kaiverse.world.places import bundled_setting


class Pastime(BaseModel):
    """An activity, and the drive that it relieves. `{interest}` and `{world}` in its text are filled in."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    activity: str = Field(min_length=1, max_length=200, description='A phrase that can follow "I\'m".')
    drive: Drive | None = Field(None, description="The drive that picks it; None for any but fatigue.")
    world: str | None = Field(None, description="The only world where it can be done; None for any.")
    status: Literal["Working", "Socializing", "Idle"] = Field("Idle", description="Shown meanwhile.")
    minutes: tuple[int, int] = Field((25, 55), description="Its usual length: one number, or a range.")
    reason: str | None = Field(None, max_length=200, description='Follows "because"; default: its drive.')

    def suits(self, urge: Drive) -> bool:
        return self.drive == urge if self.drive else urge != "fatigue"

    @model_validator(mode="before")
    @classmethod
    def _only_a_phrase(cls, given: object) -> object:
        return {"activity": given} if isinstance(given, str) else given

    @field_validator("minutes", mode="before")
    @classmethod
    def _one_number(cls, given: object) -> object:
        return (given, given) if isinstance(given, int) else given

    @field_validator("minutes")
    @classmethod
    def _in_order(cls, minutes: tuple[int, int]) -> tuple[int, int]:
        if not 1 <= minutes[0] <= minutes[1] <= 240:
            raise ValueError("give 1 to 240 minutes, the shorter first")
        return minutes


@cache
def everyday() -> dict[str, Any]:
    return bundled("kaiverse.world", "activities.toml")


@cache
def general_pastimes(builtin: bool) -> list[Pastime]:
    """Return the bundled setting's activities if `builtin`, or else those that suit any setting."""
    return [Pastime(**pastime) for pastime in (bundled_setting() if builtin else everyday())["activities"]]
