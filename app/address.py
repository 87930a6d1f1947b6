"""A running server writes its URL and owner token to a private file, where CLI commands find them."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

ADDRESS_FILE = Path("store", "server.json")
LOCK_FILE = Path("store", "server.lock")
"""The server holds this lock while it runs. An address without the lock is stale and must not be trusted."""


class Address(NamedTuple):
    url: str
    token: str
    """The owner's bearer token."""


@contextmanager
def announced(home: Path, address: Address) -> Iterator[None]:
    """Publish the address while the block runs. If several servers share a home, only the first does."""
    path, lock = home / ADDRESS_FILE, FileLock(home / LOCK_FILE, thread_local=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    with suppress(Timeout):
        lock.acquire(timeout=0.5)
    if not lock.is_locked:
        yield
        return
    try:
        path.unlink(missing_ok=True)
        with open(path, "x", encoding="utf-8", opener=partial(os.open, mode=0o600)) as file:
            json.dump(address._asdict(), file)
        yield
    finally:
        path.unlink(missing_ok=True)
        lock.release()


def find(home: Path) -> Address | None:
    """Return the address of the server that is running on this home, or None."""
    path = home / ADDRESS_FILE
    if not path.is_file():
        return None
    with suppress(Timeout), FileLock(home / LOCK_FILE, timeout=0):
        path.unlink(missing_ok=True)
        return None
    with suppress(FileNotFoundError, ValueError):  # The server is just starting or stopping.
        return Address(**json.loads(path.read_text("utf-8")))
    return None
