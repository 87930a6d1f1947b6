"""Facts of a resident's life in English. The model's prompt and the model-free replies share them."""

from collections.abc import Iterable
from datetime import UTC, datetime

from kaiverse.language.dates import moment_name, written_day
from kaiverse.storage.society import NewsItem
from kaiverse.world.characters.schedule import DAYS, Shift
from kaiverse.world.wording import with_place


def listed(items: Iterable[str]) -> str:
    """Join as "a, b and c", without repeats."""
    *rest, last = dict.fromkeys(items)
    return f"{', '.join(rest)} and {last}" if rest else last


def as_sentence(text: str) -> str:
    """Give the text a capital and a full stop."""
    text = text.strip()
    stop = "" if text.rstrip("\"'”)").endswith((".", "!", "?", "…", "*")) else "."
    return text[:1].upper() + text[1:] + stop


def shift_in_words(shift: Shift) -> str:
    first = DAYS.index(shift.days[0])
    if shift.date:
        days = f"on {shift.date:%A} {written_day(shift.date)} only"
    elif shift.days == DAYS:
        days = "every day"
    elif len(shift.days) > 2 and shift.days == DAYS[first : first + len(shift.days)]:
        days = f"on {shift.days[0].title()} to {shift.days[-1].title()}"
    else:
        days = f"on {listed(f'{day.title()}s' for day in shift.days)}"
    hours = "from {start} to {end}".format_map(shift.hours)
    return f"I'm {with_place(shift.activity, shift.world)} {hours} {days}."


def news_in_words(item: NewsItem, now: datetime) -> str:
    """Tell a piece of news with its time, its place, and whether it was seen or heard."""
    when = moment_name(datetime.fromtimestamp(item.happened, UTC), now)
    where = f" in {item.where}" if item.where else ""
    source = f"{item.tellers[-1]} told me of this, which happened" if item.tellers else "I saw this myself"
    return f"{source} {when}{where}: “{as_sentence(item.text)}”"
