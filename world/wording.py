"""The phrases that describe activities, reasons and moods, loaded from `data/wording.toml`."""

from functools import cache
from random import Random
from typing import Any

from kaiverse.language.text import bundled


@cache
def phrases(section: str) -> dict[str, Any]:
    return dict(_wording()[section])


@cache
def _wording() -> dict[str, Any]:
    return bundled("kaiverse.world", "wording.toml")


def fill(template: str, **values: str) -> str:
    """Fill in `{name}` slots. Unlike `str.format`, this leaves a user's other braces alone."""
    for name, value in values.items():
        template = template.replace("{" + name + "}", value)
    return template


def random_phrase(section: str, key: str, random: Random, **values: str) -> str:
    """One of the phrases under a key, filled in."""
    return fill(random.choice(phrases(section)[key]), **values)


def with_place(activity: str, place: str | None) -> str:
    """Add the place to an activity, unless the activity names it."""
    if not place or place in activity:
        return activity
    comma = "," if " in " in activity or " from " in activity else ""
    return f"{activity}{comma} in {place}"


def excerpt(text: str, limit: int) -> str:
    """The start of a text on one line, cut between words where it has any."""
    line = " ".join(text[: limit * 10].split())
    return line if len(line) <= limit else line[:limit].rsplit(" ", 1)[0].rstrip(".,;:") + "…"
