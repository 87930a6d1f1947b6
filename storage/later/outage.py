"""The last period in which no process was running tasks.

Only such an outage makes a task count as late. Waiting behind other tasks does not.
"""

import json
from datetime import datetime, timedelta
from typing import NamedTuple

from kaiverse.storage.database import Database
from kaiverse.storage.schema import get_meta, set_meta

ON_TIME = timedelta(minutes=5)
_NOTED_EVERY = 30


class Outage(NamedTuple):
    began: float = 0.0
    ended: float = 0.0
    attended: float = 0.0
    """When a process was last seen at work on tasks. Nothing is noted while none is due."""

    def delay_of(self, due: datetime) -> timedelta:
        return timedelta(seconds=max(self.ended - max(self.began, due.timestamp()), 0))


def last_outage(db: Database) -> Outage:
    return Outage(*json.loads(get_meta(db, "outage") or "[]"))


def note_attendance(db: Database, now: float, oldest_due: float | None = None) -> None:
    """Note that a process is running tasks, and record an outage if none has done so lately.

    A process that has been busy since its last note omits `oldest_due`, because there was no outage.
    """
    if 0 <= now - last_outage(db).attended < _NOTED_EVERY:
        return
    with db.transaction():
        last = last_outage(db)
        if oldest_due is not None and abs(now - last.attended) > ON_TIME.total_seconds():
            # A task that still waits from the outage before has been delayed by both.
            earlier = max(last.ended - max(last.began, oldest_due), 0)
            last = Outage(last.attended - earlier if last.attended < now else 0, now)
        set_meta(db, "outage", json.dumps(last._replace(attended=now)))
