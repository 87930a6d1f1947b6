"""The public types of memory: search results, a user's profile, and the result of erasing a user."""

from datetime import datetime

from pydantic import BaseModel, Field


class Hit(BaseModel):
    """One result of a memory search.

    Args:
        id: The id to pass to `forget`.
        text: The text as it was stored.
        score: How well it matches, from 0 to 1.
        source: The file or the other resident that it came from, if any.
    """

    id: str = Field(description="The cell's id; pass it to `forget`.")
    text: str = Field(description="The text as it was stored.")
    score: float = Field(description="How well it matches, from 0 to 1.")
    source: str | None = Field(None, description="The file or the colleague that it came from.")


class Thought(BaseModel):
    """The record of one memory search. It is not part of any reply."""

    query: str = Field(description="What was looked for.")
    used: list[str] = Field(description="The hits that were used.")
    left_out: list[str] = Field(description="The hits that were found and not used.")
    at: datetime = Field(description="When, by the universe's clock.")


class Erasure(BaseModel):
    """What erasing a user removed, and what it could not reach.

    Args:
        removed: The number of rows removed from each table, and the number of files under "files".
        stays: A sentence that lists what erasing does not remove.
    """

    removed: dict[str, int] = Field(
        description="The number of rows, for each table that held any, and of `files`."
    )
    stays: str = (
        "Files in the shared workspace, whatever tools sent or wrote elsewhere, and exports and backups stay."
    )


class ProfileFact(BaseModel):
    """One lasting fact about a user.

    Args:
        id: The id to pass to `delete_from_profile`.
        text: The fact as the user would say it, with relative dates made exact.
        at: When the user said it.
        source: The user's own words.
        cell: The id of the memory that holds those words.
    """

    id: str = Field(description="Pass it to `delete_from_profile`.")
    text: str = Field(description="The fact as the user would say it, with relative dates made exact.")
    at: datetime = Field(description="When the user said it.")
    source: str = Field(description="The user's own words.")
    cell: str = Field(description="The id of the memory that holds those words.")


class Profile(BaseModel):
    """What a resident knows about a user: people, pets, places, likes and plans.

    Args:
        resident: The resident's name.
        user: Whom it is about.
        facts: The facts, latest first.
        familiarity: How well the resident knows the user, from 0 towards 1.
    """

    resident: str = Field(description="Who knows it.")
    user: str = Field(description="Whom it is about.")
    facts: list[ProfileFact] = Field(description="The latest first.")
    familiarity: float = Field(0.0, description="From 0 towards 1; one half after 20 messages.")
