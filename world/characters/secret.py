"""Something that a resident keeps to itself."""

from hashlib import blake2b

from pydantic import BaseModel, ConfigDict, Field, model_validator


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
