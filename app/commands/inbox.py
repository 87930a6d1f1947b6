"""Show a user's inbox in `kaiverse chat`, between turns."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from kaiverse.base.errors import KaiverseError
from kaiverse.commands.common import errors, output, printable
from kaiverse.commands.session import Partner

LOOK_SECONDS = 1.0
SHOWN_AGAIN = 3
"""How many earlier inbox messages a chat shows when it opens. Messages are never marked as read."""


@contextmanager
def showing_inbox(resident: Partner, user: str | None) -> Iterator[AbstractContextManager[object]]:
    """Print new messages as they arrive. Yield a lock to hold during a turn, so none interrupts a reply."""
    talking, over = threading.Lock(), threading.Event()
    before = resident.inbox(user)[:-SHOWN_AGAIN]
    seen = before[-1].id if before else 0

    def show_news() -> None:
        nonlocal seen
        with talking, suppress(KaiverseError):  # The next turn will report a problem with the server.
            for message in resident.inbox(user, seen):
                seen = message.id
                output.print(
                    f"\n{resident.name} ({message.at.astimezone():%a %H:%M})> ", style="bold", end=""
                )
                output.print(printable(message.text))
                if message.run_id and "approval" in message.text:
                    errors.print(f"To allow it, type /approve {message.run_id}", style="dim")

    def watch() -> None:
        while not over.wait(LOOK_SECONDS):
            show_news()

    show_news()
    watcher = threading.Thread(target=watch, name="kaiverse-inbox", daemon=True)
    watcher.start()
    try:
        yield talking
    finally:
        over.set()
        watcher.join()
