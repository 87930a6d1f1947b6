"""Replace old entries of the activity log with one summary per day."""

from collections import Counter
from datetime import datetime, time
from itertools import groupby

from kaiverse.storage.life.journal import ActivityStore, Entry
from kaiverse.world.simulation.resident_state import DAY, ResidentState
from kaiverse.world.wording import fill, phrases


def _summaries(resident: ResidentState, entries: list[Entry], ended: float) -> list[Entry]:
    """Return one summary entry for each day in the resident's time zone."""
    ends = [entry.started for entry in entries[1:]] + [ended]
    spans = [(entry, end - entry.started) for entry, end in zip(entries, ends, strict=True)]
    zone = resident.character.zone
    days = groupby(spans, lambda span: datetime.fromtimestamp(span[0].started, zone).date())
    return [_summary(list(day)) for _, day in days]


def _summary(spans: list[tuple[Entry, float]]) -> Entry:
    first = spans[0][0]
    if len(spans) == 1:
        return first
    places, doings, offline = Counter[str](), Counter[str](), 0
    for entry, seconds in spans:
        if entry.kind == "offline":
            offline += int(seconds)
        elif entry.kind not in ("sleep", "dream", "move"):
            places[entry.location] += int(seconds)
            doings[entry.activity] += int(seconds)
    if not doings or offline > sum(seconds for _, seconds in spans) / 2:
        return max(spans, key=lambda span: span[1])[0]._replace(started=first.started)
    *others, last = (activity for activity, _ in doings.most_common(3))
    longest = f"{', '.join(others)}, and {last}" if others else last
    activity, reason = fill(phrases("activities")["day"][0], doings=longest), phrases("reasons")["day"][0]
    return Entry(first.started, "day", places.most_common(1)[0][0], "Idle", activity, reason)


def roll_up(journal: ActivityStore, resident: ResidentState, now: float, keep_days: int) -> None:
    """Sum up the whole days that are older than `keep_days`."""
    zone = resident.character.zone
    oldest_kept = datetime.fromtimestamp(now - keep_days * DAY, zone).date()
    cut = datetime.combine(oldest_kept, time(), zone).timestamp()
    log = journal.read(resident.name, resident.detailed_from, now)
    old = [entry for entry in log[:-1] if resident.detailed_from <= entry.started < cut]
    if old:
        ended = log[log.index(old[-1]) + 1].started
        journal.replace(resident.name, old, _summaries(resident, old, ended))
    resident.detailed_from = max(cut, resident.detailed_from)
