"""The parts of a prompt, and how they share its budget."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from kaiverse.language.text import bundled

MIN_CUT_CHARS = 200  # Less of a text than this is not worth its room.
GAP = 3  # What joins an item to the one before.


@cache
def texts() -> dict[str, Any]:
    return bundled("kaiverse.conversation", "prompts.toml")


@dataclass
class Section:
    items: Sequence[str]
    """The most needed first."""
    heading: str | None = None
    """A key of `headings` in `prompts.toml`."""
    share: float | None = None
    """Of the budget, what it may take before the others have had theirs. With None it is never cut."""
    trusted: bool = True
    kept: list[str] = field(default_factory=list)

    @property
    def title(self) -> str:
        return texts()["headings"][self.heading] if self.heading else ""

    @property
    def text(self) -> str:
        return "\n- ".join([self.title, *self.kept]) if self.title else "\n".join(self.kept)

    def fill(self, room: int) -> int:
        """Keep as much as fits in so many characters, and give the number taken."""
        self.kept, used = [], len(self.title) + GAP
        for item in filter(str.strip, self.items):
            left = room - used - GAP
            if len(item) > left and self.share is not None:
                if left >= MIN_CUT_CHARS:
                    self.kept.append(item[: left - 1] + "…")
                    used = room
                break
            self.kept.append(item)
            used += len(item) + GAP
        return used if self.kept else 0


def fitted(sections: Sequence[Section], budget: int) -> list[Section]:
    """Those that hold something. Each gets its share, and those that were cut then get what is left."""
    room, taken = budget, [0] * len(sections)
    for capped in (True, False):
        for at, section in enumerate(sections):
            if section.share is None:
                section.fill(0)
                continue
            room += taken[at]
            taken[at] = section.fill(min(room, int(section.share * budget)) if capped else room)
            room -= taken[at]
    return [section for section in sections if section.kept]


def joined(sections: Sequence[Section], *, trusted_only: bool = False) -> str:
    return "\n\n".join(section.text for section in sections if section.trusted or not trusted_only)
