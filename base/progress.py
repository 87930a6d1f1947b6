"""A progress bar for slow work."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """Yield a function that advances the bar. The bar shows on stderr, and only in a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    hidden = not (sys.stderr and sys.stderr.isatty())
    with Progress(console=Console(stderr=True), transient=True, disable=hidden, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total)
        yield lambda steps: bar.advance(task, steps)
