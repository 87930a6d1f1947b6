"""Uses PostgreSQL advisory locks to elect the process that ticks, and to tell which processes are alive.

A tick is saved in one transaction, which fails if another process has ticked meanwhile. A leader that wakes
from a freeze therefore continues as a follower. Followers report messages and runs to the leader through the
record, so these affect a resident's mood at the next tick.
"""

import threading
import time
from typing import Any

RETAKE_SECONDS = 0.25
"""How often a process pings PostgreSQL, so that it soon retakes its lock after the server restarts."""
DOUBT_SECONDS = 2.0
"""How long a process's lock must stay free before the process counts as gone."""
SILENCE_SECONDS = 30
"""The server ends a session that is silent for this long: its process is frozen, or its machine is lost."""

_KEY = "hashtext(%s), hashtext(current_schema())"
_TICKER = "kaiverse ticker"


class Leadership:
    """Holds one PostgreSQL connection. The server frees its locks when it ends."""

    def __init__(self, url: str, process: str) -> None:
        self._url, self._process = url, process
        self._connection: Any = None
        self._leading = False
        self._missed: dict[str, float] = {}
        self._lock = threading.RLock()
        self._closed = threading.Event()
        self._query("SELECT true")
        threading.Thread(target=self._keep_alive, name="kaiverse-session", daemon=True).start()

    def leads(self) -> bool:
        """Take the lead if it is free, and say whether this process has it."""
        with self._lock:
            if self._leading:
                return self._query("SELECT true")
            self._leading = self._query(f"SELECT pg_try_advisory_lock({_KEY})", _TICKER)
            return self._leading

    def resign(self) -> None:
        with self._lock:
            if self._leading:
                self._query(f"SELECT pg_advisory_unlock({_KEY})", _TICKER)
                self._leading = False

    def gone(self, processes: set[str]) -> set[str]:
        """Return the processes whose lock has been free at every call for at least DOUBT_SECONDS."""
        probe = f"SELECT pg_try_advisory_xact_lock({_KEY})"
        with self._lock:
            free = [one for one in processes - {self._process} if self._query(probe, one)]
            now = time.monotonic()
            self._missed = {one: self._missed.get(one, now) for one in free}
            return {one for one, since in self._missed.items() if now - since >= DOUBT_SECONDS}

    def await_doubts(self) -> None:
        """If the last call of `gone` found a free lock, wait so that its process can reconnect."""
        if self._missed:
            self._closed.wait(DOUBT_SECONDS)

    def close(self) -> None:
        self._closed.set()
        with self._lock:
            self.resign()  # The server frees a closed session's locks a moment later.
            self._drop()

    def _keep_alive(self) -> None:
        while not self._closed.wait(RETAKE_SECONDS):
            self._query("SELECT true")

    def _query(self, sql: str, *parameters: str) -> bool:
        """Run a boolean query. Return False if the server is unreachable, which also loses the locks."""
        import psycopg

        with self._lock:
            try:
                if self._connection is None:
                    if self._closed.is_set():
                        return False
                    self._connect()
                return bool(self._connection.execute(sql, parameters).fetchone()[0])
            except psycopg.Error:
                self._drop()
                return False

    def _connect(self) -> None:
        import psycopg

        from kaiverse.storage.postgres import connection_options

        self._connection = psycopg.connect(self._url, **connection_options(self._url))
        self._connection.execute(f"SET idle_session_timeout = '{SILENCE_SECONDS}s'")
        # The lock is shared, as the server may still hold it for this process's previous connection.
        self._connection.execute(f"SELECT pg_advisory_lock_shared({_KEY})", [self._process])

    def _drop(self) -> None:
        if self._connection is not None:
            self._connection.close()
        self._connection, self._leading, self._missed = None, False, {}
