"""A lock that lets only one process open a home, because two would damage the Chroma folder."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from kaiverse.base.errors import KaiverseError


class LockedError(KaiverseError):
    """Another process, or another Universe in this one, has the home open."""


@contextmanager
def lock_home(folder: Path) -> Iterator[None]:
    """Take the lock in a store's folder, or say who has it. The system frees it when the process dies."""
    lock = FileLock(folder / "lock", thread_local=False)
    holder = folder / "holder"
    try:
        lock.acquire(blocking=False)
    except Timeout:
        who = holder.read_text("utf-8") if holder.is_file() else "another process"
        raise LockedError(
            f"The home {folder.parent} is in use by {who}. Stop that process or close its Universe, or use "
            "another home. To share one, run `kaiverse serve` on it."
        ) from None
    program = Path(sys.argv[0]).name if sys.argv else "python"
    with suppress(OSError):  # A home on a full disk can still be read.
        holder.write_text(f"process {os.getpid()} ({program}) on {socket.gethostname()}", "utf-8", "replace")
    try:
        yield
    finally:
        holder.unlink(missing_ok=True)
        lock.release()
