"""A running server writes its URL and owner token to a private file, where CLI commands find them."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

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
        _write(path, address._asdict())
        yield
    finally:
        path.unlink(missing_ok=True)
        lock.release()


@contextmanager
def scratch_announced(home: Path, scratch: Path) -> Iterator[Path]:
    """Publish the address of a scratch copy's server in the real home too. Give the file that holds it.

    It is for the owner to read. Commands do not follow it, since what they stored would be lost.
    """
    path, address = home / ADDRESS_FILE, find(scratch)
    if address is None or find(home):  # The home's own server keeps the file.
        yield scratch / ADDRESS_FILE
        return
    note = address._asdict() | {"scratch": True}
    made = [folder for folder in path.parents if not folder.exists()]
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        _write(path, note)
    except OSError:  # A copy can be made of a home that is read-only.
        yield scratch / ADDRESS_FILE
        return
    try:
        yield path
    finally:
        if _read(path) == note:
            path.unlink(missing_ok=True)
        with suppress(OSError):  # Something else has been put there since.
            for folder in made:
                folder.rmdir()


def _write(path: Path, note: dict[str, Any]) -> None:
    path.unlink(missing_ok=True)
    with open(path, "x", encoding="utf-8", opener=partial(os.open, mode=0o600)) as file:
        json.dump(note, file)


def _read(path: Path) -> dict[str, Any]:
    with suppress(FileNotFoundError, ValueError):  # The server is just starting or stopping.
        return dict(json.loads(path.read_text("utf-8")))
    return {}


def find(home: Path) -> Address | None:
    """Return the address of the server that is running on this home, or None."""
    path = home / ADDRESS_FILE
    if not path.is_file() or "scratch" in _read(path):
        return None
    with suppress(Timeout), FileLock(home / LOCK_FILE, timeout=0):
        path.unlink(missing_ok=True)
        return None
    note = _read(path)
    return Address(note["url"], note["token"]) if note else None
