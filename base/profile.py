"""What a resident knows of one user."""

from datetime import datetime

from pydantic import BaseModel, Field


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
