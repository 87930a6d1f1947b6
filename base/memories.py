"""The results of searching memory and of erasing a user."""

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
