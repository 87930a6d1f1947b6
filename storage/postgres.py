"""The record on PostgreSQL, which several processes can share."""

import logging
import threading
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, ClassVar

from kaiverse.base.errors import InputError, KaiverseError, UnavailableError
from kaiverse.storage.database import Database, Row

try:
    import psycopg
    from psycopg.conninfo import conninfo_to_dict
    from psycopg_pool import ConnectionPool, PoolTimeout
except ImportError as error:
    raise KaiverseError(
        "database_url needs the PostgreSQL driver: pip install 'kaiverse[postgres]'."
    ) from error

MAX_CONNECTIONS = 8
WAIT = 3
"""Seconds to wait for a connection."""
WRITER_WAIT = 30
"""Seconds to wait for another write to end."""
IDLE = 1.0
"""After this many idle seconds, the pool's connections are checked before use."""
# By default, each end takes hours to notice that the other is gone, and locks stay held meanwhile.
_CLIENT = {
    "connect_timeout": WAIT,
    "keepalives_idle": 10,
    "keepalives_interval": 5,
    "keepalives_count": 3,
    "tcp_user_timeout": 25_000,
}
_SESSION = (
    "SET tcp_keepalives_idle = 10; SET tcp_keepalives_interval = 5; SET tcp_keepalives_count = 3; "
    f"SET tcp_user_timeout = 25000; SET lock_timeout = '{WRITER_WAIT}s'"
)
_NO_ANSWER = f"Cannot use the PostgreSQL record: it gave no connection within {WAIT} seconds."
_ONE_WRITER = "SELECT pg_advisory_xact_lock(hashtext('kaiverse writer'), hashtext(current_schema()))"


def connection_options(url: str) -> dict[str, Any]:
    """Return the options for `psycopg.connect`, except any that the URL sets itself."""
    chosen = conninfo_to_dict(url)
    return {"autocommit": True} | {key: value for key, value in _CLIENT.items() if key not in chosen}


def _configure(connection: psycopg.Connection[Row]) -> None:
    connection.execute(_SESSION)


class Postgres(Database):
    shared = True
    types: ClassVar[Mapping[str, str]] = {"serial": "BIGSERIAL PRIMARY KEY", "blob": "BYTEA", "clustered": ""}

    def __init__(self, url: str) -> None:
        try:
            parts = conninfo_to_dict(url)
        except psycopg.Error:  # Its message would quote the URL, password and all.
            raise InputError(
                "database_url must look like postgresql://user:password@host:5432/name."
            ) from None
        self._password = str(parts.get("password") or "")
        self._local = threading.local()
        # Writers queue here, so that those who wait do not take up every connection.
        self._writer = threading.Lock()
        self._last_used, self._last_timeout = time.monotonic(), 0.0
        options = connection_options(url)
        with self._translating_errors():
            psycopg.connect(url, **options).close()  # A pool would only time out, and hide the cause.
        logging.getLogger("psycopg.pool").setLevel(logging.ERROR)
        self._pool = ConnectionPool(
            url,
            kwargs=options,
            configure=_configure,
            min_size=1,
            max_size=MAX_CONNECTIONS,
            timeout=WAIT,
            reconnect_timeout=WAIT,
            open=True,
        )

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except psycopg.Error as error:
            cause = str(error).partition("\n")[0].rstrip(".")  # Later lines may quote a row.
            cause = cause.replace(self._password, "***") if self._password else cause
            raise UnavailableError(f"Cannot use the PostgreSQL record: {cause}.") from None

    @contextmanager
    def _connection(self) -> Iterator[psycopg.Connection[Row]]:
        """Yield this thread's connection if it is in a transaction, or else one from the pool."""
        with self._translating_errors():
            if held := getattr(self._local, "connection", None):
                yield held
                return
            connection = self._take()
            try:
                yield connection
            finally:
                broken = connection.broken
                self._pool.putconn(connection)
                if broken:
                    self._pool.check()  # After a restart the others are dead too.

    def _take(self) -> psycopg.Connection[Row]:
        now = time.monotonic()
        idle, self._last_used = now - self._last_used, now
        if idle > IDLE:
            self._pool.check()
        try:
            return self._pool.getconn()
        except PoolTimeout:
            self._last_timeout = time.monotonic()
            raise UnavailableError(_NO_ANSWER) from None

    def run(self, sql: str, parameters: Sequence[object] = ()) -> list[Row]:
        with self._connection() as connection:
            cursor = connection.execute(sql.replace("?", "%s") if parameters else sql, parameters or None)
            return cursor.fetchall() if cursor.description else []

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction(), self._connection() as connection:
            connection.cursor().executemany(sql.replace("?", "%s"), rows)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        if getattr(self._local, "connection", None):
            yield
            return
        queued = time.monotonic()
        if not self._writer.acquire(timeout=WRITER_WAIT):
            raise UnavailableError("Cannot use the PostgreSQL record: another write has not finished.")
        try:
            if self._last_timeout > queued:  # Fail at once, or each queued writer would time out in turn.
                raise UnavailableError(_NO_ANSWER)
            with self._connection() as connection, connection.transaction():
                connection.execute(_ONE_WRITER)
                self._local.connection = connection
                yield
        finally:
            self._local.connection = None
            self._writer.release()

    def tables(self) -> list[str]:
        return sorted(
            name
            for (name,) in self.run("SELECT tablename FROM pg_tables WHERE schemaname = current_schema()")
        )

    def columns(self, table: str) -> list[str]:
        columns = "SELECT attname FROM pg_attribute WHERE attrelid = to_regclass(?) AND attnum > 0"
        return [name for (name,) in self.run(f"{columns} AND NOT attisdropped ORDER BY attnum", [table])]

    def primary_key(self, table: str) -> list[str]:
        rows = self.run(
            "SELECT attname FROM pg_index JOIN pg_attribute ON attrelid = indrelid AND attnum = ANY (indkey) "
            "WHERE indrelid = to_regclass(?) AND indisprimary ORDER BY array_position(indkey, attnum)",
            [table],
        )
        return [name for (name,) in rows]

    def scrub(self) -> None:
        """Do nothing: PostgreSQL's own vacuum removes deleted rows."""

    def rewrite(self) -> None:
        """Do nothing, for the same reason as `scrub`."""

    def close(self) -> None:
        self._pool.close()
