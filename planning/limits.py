"""The owner's limits on tokens and messages. The counts are in the record, so all servers share them."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, time, timedelta
from math import ceil

from pydantic import BaseModel, ConfigDict, Field

from kaiverse.base.errors import LimitError
from kaiverse.storage.users import UserStore


class Limits(BaseModel):
    model_config = ConfigDict(extra="forbid")

    tokens_per_day: int | None = Field(None, ge=0, description="For all users and residents together.")
    user_tokens_per_day: int | None = Field(None, ge=0, description="For each user, with all residents.")
    user_messages_per_minute: int | None = Field(None, ge=1, description="The same, of messages and goals.")


@dataclass(frozen=True)
class Meter:
    """Counts what one resident's model consumes, and refuses what is past a limit. A day ends by UTC."""

    users: UserStore
    resident: str
    limits: Limits
    now: Callable[[], datetime]

    def add(self, user: str | None, tokens: int, cost: float) -> None:
        self.users.add_spending(
            self.now().astimezone(UTC).date().isoformat(), self.resident, user, tokens, cost
        )

    def check_tokens(self, user: str | None) -> None:
        now = self.now().astimezone(UTC)
        day, left = now.date().isoformat(), datetime.combine(now.date() + timedelta(1), time(), UTC) - now
        renews = "Please try again after midnight UTC."
        if (most := self.limits.tokens_per_day) is not None and self.users.tokens_spent(day, None) >= most:
            raise LimitError(
                f"This service has reached its limit of tokens for today. {renews}", left.total_seconds()
            )
        most = self.limits.user_tokens_per_day
        if user and most is not None and self.users.tokens_spent(day, user) >= most:
            raise LimitError(
                f"You have reached your limit of {most:,} tokens a day. {renews}", left.total_seconds()
            )

    def admit(self, user: str | None, *, uses_a_model: bool, is_new_message: bool = True) -> None:
        """Let a message in, or raise LimitError. A turn that was let in is finished, whatever it costs."""
        if uses_a_model:
            self.check_tokens(user)
        most = self.limits.user_messages_per_minute
        if (
            user
            and most
            and is_new_message
            and (wait := self.users.count_message(user, self.now().timestamp(), most))
        ):
            raise LimitError(
                f"You have reached the limit of {most} messages a minute. "
                f"Please try again in {ceil(wait)} seconds.",
                wait,
            )
