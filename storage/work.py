"""Each day's count of a resident's requests, calls and errors."""

from kaiverse.base.apprentice import WorkDay
from kaiverse.storage.database import Database

_FIELDS = list(WorkDay.model_fields)


class WorkStore:
    def __init__(self, db: Database, resident: str) -> None:
        self._db, self._resident = db, resident

    def add(self, work: WorkDay) -> None:
        sums = ", ".join(f"{name} = work_days.{name} + excluded.{name}" for name in _FIELDS[1:])
        self._db.run(
            "INSERT INTO work_days VALUES (?, ?, ?, ?, ?, ?) "
            f"ON CONFLICT (resident, day) DO UPDATE SET {sums}",
            [self._resident, *work.model_dump().values()],
        )

    def since(self, day: str) -> list[WorkDay]:
        days = f"SELECT {', '.join(_FIELDS)} FROM work_days WHERE resident = ? AND day >= ? ORDER BY day"
        rows = self._db.run(days, [self._resident, day])
        return [WorkDay(**dict(zip(_FIELDS, row, strict=True))) for row in rows]
