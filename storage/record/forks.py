"""Detects use of a home in a forked process, which inherits locks but not the threads that free them."""

import os

from kaiverse.base.errors import KaiverseError


class Opener:
    """Remembers which process made it."""

    def __init__(self) -> None:
        self._process = os.getpid()

    @property
    def forked(self) -> bool:
        return os.getpid() != self._process

    def check(self) -> None:
        if self.forked:
            raise KaiverseError(
                "This Universe was opened by another process, and cannot be used in a fork of it. Start "
                'workers with "spawn", or open it only after the fork. To share a home, run `kaiverse serve`.'
            )
