"""Clean up the runs and the "working" states that were left unfinished, as after a crash."""

from kaiverse.storage.database import Database
from kaiverse.storage.life.inbox import NoteStore
from kaiverse.storage.record.leadership import Leadership
from kaiverse.storage.runs import in_flight, mark_interrupted


class Sweeper:
    def __init__(self, db: Database, inbox: NoteStore, process: str, leadership: Leadership | None) -> None:
        self._db, self._inbox, self._process, self._leadership = db, inbox, process, leadership
        self.abandoned: set[str] = set()
        """The ids of this process's runs whose end could not be written to the database."""

    def sweep_on_opening(self) -> None:
        """Sweep at startup. On a shared database, let missing processes reconnect, then sweep again."""
        self.sweep()
        if self._leadership:
            self._leadership.await_doubts()
            self.sweep()

    def sweep(self) -> None:
        """End the runs and "working" states whose process died or lost its connection to the store."""
        db, abandoned = self._db, self.abandoned.copy()
        for run_id in abandoned:
            mark_interrupted(db, run_id, self._process)
        self._inbox.end_again()
        self.abandoned -= abandoned
        runs, notes = in_flight(db), self._inbox.in_flight()
        others = {*runs.values(), *notes.values()} - {self._process}
        gone = self._leadership.gone(others) if self._leadership else others
        for run_id, process in runs.items():
            if process in gone:
                mark_interrupted(db, run_id, process)
        self._inbox.remove([note_id for note_id, process in notes.items() if process in gone])

    def interrupt_runs(self) -> None:
        """Mark this process's runs as interrupted, when it is about to stop without waiting for them."""
        for run_id in in_flight(self._db):
            mark_interrupted(self._db, run_id, self._process)
