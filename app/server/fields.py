"""The fields that several requests have, with their limits."""

from typing import Annotated

from fastapi import Path, Query
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from kaiverse.language.text import MAX_MESSAGE_CHARS, checked
from kaiverse.memory.lattice import MAX_USER_CHARS

WHO = "Whom to act as. The default is `anonymous`; for the owner it is no user, which is open to all."


def _sound(text: str) -> str:
    checked(text, "text", len(text))
    return text


Text = Annotated[str, Field(min_length=1, max_length=MAX_MESSAGE_CHARS), AfterValidator(_sound)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_USER_CHARS), AfterValidator(_sound)]
Id = Annotated[Name, Path()]
UserQuery = Annotated[Name | None, Query(description=WHO)]


class FromUser(BaseModel):
    # A misspelt "user" must not file a secret under `anonymous`.
    model_config = ConfigDict(extra="forbid", strict=True)

    user: Name | None = Field(None, description=WHO)


THREAD = "Names one of several talks with the user. Each has its own transcript."
ThreadQuery = Annotated[Name | None, Query(description=THREAD)]
