"""The worlds that residents live in, and the bundled setting."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from kaiverse.base.errors import InputError
from kaiverse.base.life import Drive
from kaiverse.language.text import as_typed, bundled


@cache
def bundled_setting() -> dict[str, Any]:
    return bundled("kaiverse.world", "worlds.toml")


class World(BaseModel):
    """A place where residents can be.

    Attributes:
        name: The only required field. Replies use this spelling.
        description: What the place is like.
        gravity: Scales how fast residents tire here.
        draws: A resident tends to travel here when one of these drives is its strongest.
        appeal: Why residents come, as a clause such as "it is quiet".
        arrival: An activity shown on arriving, such as "rowing over from {origin}".
    """

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    name: str = Field(min_length=1, max_length=60, description="As replies spell it.")
    description: str = Field("", max_length=500, description="What the place is like.")
    gravity: float = Field(1.0, gt=0, le=10, description="Scales the energy that it costs to be here.")
    draws: list[Drive] = Field([], description="The drives that bring residents here.")
    appeal: str = Field("", max_length=200, description='Why they come: a clause such as "it is quiet".')
    arrival: str = Field("", max_length=200, description='A way to arrive: "rowing over from {origin}".')

    @model_validator(mode="before")
    @classmethod
    def _only_a_name(cls, given: object) -> object:
        return {"name": given} if isinstance(given, str) else given


@cache
def _bundled_worlds() -> list[World]:
    return [World(**world) for world in bundled_setting()["worlds"]]


def atlas(own: Sequence[World] = (), builtin: bool = True) -> list[World]:
    """Return the bundled worlds and the user's own. A user's world replaces a bundled one of that name."""
    worlds = [*_bundled_worlds(), *own] if builtin else own
    if not worlds:
        raise InputError("With builtin_worlds off, worlds must list at least one place of your own.")
    return list({world.name.casefold(): world for world in worlds}.values())


def world_named(worlds: Sequence[World], name: object, where: str) -> str:
    """Look up a world by name, ignoring case, and return its exact name. Errors start with `where`."""
    for world in worlds:
        if isinstance(name, str) and as_typed(world.name).casefold() == as_typed(name).strip().casefold():
            return world.name
    choices = ", ".join(world.name for world in worlds)
    raise InputError(f"{where}: there is no world {name!r:.80}; choose from {choices}.")
