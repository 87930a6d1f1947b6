"""Stop residents from asking each other without end."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from kaiverse.base.errors import KaiverseError

MAX_HOPS = 3

_hops: ContextVar[int] = ContextVar("hops", default=0)


class HopsError(KaiverseError, PermissionError):
    """Raised when residents ask each other through tools too many levels deep. The run ends as refused."""


@contextmanager
def counting_hop() -> Iterator[None]:
    hops = _hops.get()
    if hops > MAX_HOPS:
        raise HopsError(f"Residents have asked each other {MAX_HOPS} times in a row, which is the limit.")
    token = _hops.set(hops + 1)
    try:
        yield
    finally:
        _hops.reset(token)
