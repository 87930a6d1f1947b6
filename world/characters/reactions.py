"""What a resident does when it learns of some kind of event."""

from collections.abc import Sequence
from functools import lru_cache

from pydantic import BaseModel, ConfigDict, Field

from kaiverse.language.encoder import Encoder
from kaiverse.language.text import STOP_WORDS, words

MATCHES = 0.41


class Reaction(BaseModel):
    """An entry of a sheet's `reactions`."""

    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True, allow_inf_nan=False)

    to: str = Field(min_length=1, max_length=200, description='The kind of event, such as "a storm".')
    activity: str = Field(min_length=1, max_length=200, description='A phrase that can follow "I\'m".')
    minutes: float = Field(60, gt=0, le=7 * 24 * 60, description="For how long, up to a week.")
    world: str | None = Field(None, description="Where; None for wherever the resident is.")


def reaction_to(text: str, reactions: Sequence[Reaction], encoder: Encoder) -> Reaction | None:
    """Return the reaction that best fits an announcement, if any does."""
    best = max(reactions, key=lambda it: _likeness(it.to, text, encoder), default=None)
    return best if best and _likeness(best.to, text, encoder) >= MATCHES else None


@lru_cache(maxsize=4096)
def _likeness(kind: str, text: str, encoder: Encoder) -> float:
    """One word often tells what happened, and the names around it blur the whole. So both count."""
    telling = [word for word in dict.fromkeys(words(text)) if word not in STOP_WORDS] or [text]
    wanted, *vectors = encoder.encode_many([kind, text, *telling])
    whole, *by_word = (float(it @ wanted) for it in vectors)
    return encoder.likeness((whole + max(by_word)) / 2)
