"""Idempotency: run a request only once, however often it is sent and whichever server receives it."""

import hmac
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from datetime import timedelta
from hashlib import sha256
from secrets import token_hex
from typing import Annotated, ClassVar, TypeVar

from fastapi import Depends, Header, HTTPException
from pydantic import BaseModel

from kaiverse.base.errors import InputError, KaiverseError, LimitError, NotFoundError, UnavailableError
from kaiverse.base.runs import Run
from kaiverse.base.transcript import Reply
from kaiverse.planning.recording import FORGETTING
from kaiverse.resident import Resident
from kaiverse.storage.leadership import Leadership
from kaiverse.storage.requests import Earlier, RequestStore

T = TypeVar("T", bound=BaseModel)
Say = Callable[[str], None]

KEY_LASTS = timedelta(hours=24)
MAX_KEY_CHARS = 255
POLL_SECONDS = 0.1
MAX_WAIT_SECONDS = 600

OTHER_REQUEST = "This Idempotency-Key came with another request before. Give each request a key of its own."
CUT_OFF = (
    "This request was begun before, and was cut off. It may have had its effect, so it was not repeated. "
    "Look at the resident's runs, and make a new request if it is still needed."
)
FORGOTTEN = "This request was carried out before, and was not repeated. Its outcome has since been forgotten."
UNFINISHED = "This request is still being carried out. Send it again later for its outcome."


class _CutOffError(KaiverseError):
    """The process that claimed the key stopped without recording an outcome."""


@dataclass(frozen=True)
class Key:
    """Identifies repeats of one user's request. Only hashes of it are stored."""

    text: str
    request: str = ""
    """The request's content, which must be the same whenever this key is used."""

    @property
    def digest(self) -> str:
        return f":{sha256(self.text.encode()).hexdigest()}"

    @property
    def fingerprint(self) -> str:
        """A hash of the request. It is an HMAC, so that a secret in the request cannot be guessed from it."""
        return hmac.new(self.text.encode(), self.request.encode(), sha256).hexdigest()


@dataclass(frozen=True)
class KeyHeader:
    text: str | None

    def of(self, *request: str) -> Key | None:
        """Return the key for the request made of these parts, or None if the client sent no key."""
        return Key(f"header {self.text}", "\0".join(request)) if self.text else None


async def _key_header(
    key: Annotated[
        str | None,
        Header(
            alias="Idempotency-Key",
            min_length=1,
            max_length=MAX_KEY_CHARS,
            description="Any unique text. For 24 hours, this user gets the first outcome again for it.",
        ),
    ] = None,
) -> KeyHeader:
    return KeyHeader(key)


Keyed = Annotated[KeyHeader, Depends(_key_header)]


class Once:
    """Runs a user's request once per key. Use it on a worker thread, since a repeat waits for the first."""

    _lock = threading.Lock()
    _under_way: ClassVar[set[tuple[str, str | None, str]]] = set()
    """The (process, user, key) of each running request. It is shared, as a universe may have several apps."""

    def __init__(self, resident: Resident, user: str | None) -> None:
        self._core, self._resident, self._user = resident._core, resident, user
        self._store = RequestStore(self._core.store.db, user)

    def do(self, key: Key | None, kind: type[T], work: Callable[[], T]) -> T:
        """Run `work`, or return the stored outcome if this key has been used before."""
        if key is None:
            return work()
        while earlier := self._claim(key):
            if earlier.fingerprint != key.fingerprint:
                raise InputError(OTHER_REQUEST)
            if ended := self._await_end(key, earlier.process):
                if ended.outcome is None:
                    raise KaiverseError(FORGOTTEN)
                return kind.model_validate_json(ended.outcome)
        try:
            outcome = work()
        except (InputError, LimitError, NotFoundError, HTTPException):  # Refused before any work.
            self._store.release(key.digest, self._core.process)
            raise
        else:
            self._store.end(key.digest, self._resident.name, self._to_keep(outcome))
            return outcome
        finally:
            with self._lock:
                self._under_way.discard(self._identity(key))

    def reply(self, key: Key | None, answer: Callable[[Say | None], Reply], say: Say | None) -> Reply:
        """Like `do`, for a reply that may be streamed. A repeated request gets the reply in one piece."""
        answered = False

        def work() -> Reply:
            nonlocal answered
            answered = True
            return answer(say)

        reply = self.do(key, Reply, work)
        if say and not answered:
            say(reply.text)
        return reply

    @contextmanager
    def alone(self, name: str) -> Iterator[None]:
        """Hold a lock with this name for this user, across all servers."""
        key = Key(f"alone {name}")
        while earlier := self._claim(key):
            try:
                self._await_end(key, earlier.process)
            except _CutOffError:
                with self._lock:
                    if self._identity(key) not in self._under_way:
                        self._store.release(key.digest, earlier.process)
        try:
            yield
        finally:
            with self._lock:
                self._under_way.discard(self._identity(key))
                self._store.release(key.digest, self._core.process)

    def _identity(self, key: Key) -> tuple[str, str | None, str]:
        return self._core.process, self._user, key.digest

    def _claim(self, key: Key) -> Earlier | None:
        now, seconds = self._core.clock.now().timestamp(), KEY_LASTS.total_seconds()
        with self._lock:
            earlier = self._store.claim(key.digest, key.fingerprint, self._core.process, now, seconds)
            if earlier is None:
                self._under_way.add(self._identity(key))
            return earlier

    def _await_end(self, key: Key, process: str) -> Earlier | None:
        """Wait for the first request to end and return its record, or None if it released the key."""
        deadline = time.monotonic() + MAX_WAIT_SECONDS
        with ExitStack() as opened:
            alive = self._watch(key, process, opened)
            while time.monotonic() < deadline:
                was_alive, earlier = alive(), self._store.find(key.digest)
                if earlier and not earlier.process and earlier.fingerprint == key.fingerprint:
                    return earlier
                if earlier is None or earlier.process != process or earlier.fingerprint != key.fingerprint:
                    return None
                if not was_alive:
                    raise _CutOffError(CUT_OFF)
                time.sleep(POLL_SECONDS)
        raise UnavailableError(UNFINISHED)

    def _watch(self, key: Key, process: str, opened: ExitStack) -> Callable[[], bool]:
        """Return a function that checks whether that process is still working on the request."""
        url = self._core.settings.database_url
        if process == self._core.process:
            return lambda: self._identity(key) in self._under_way
        if not (process and url):
            return lambda: False
        # Use a new connection. Sharing the sweeper's would reset its timing of missing processes.
        session = opened.enter_context(closing(Leadership(url.get_secret_value(), token_hex(8))))
        return lambda: not session.gone({process})

    def _to_keep(self, outcome: BaseModel) -> str | None:
        """Return the JSON to store. A request to forget quotes the secret, so its text is not stored."""
        run = outcome.run if isinstance(outcome, Reply) else outcome
        if not (isinstance(run, Run) and self._resident._conversation.erased(run)):
            return outcome.model_dump_json()
        if not run.done:
            return None
        run = Run(
            id=run.id, goal=FORGETTING["message"], done=True, status="done", outcome=FORGETTING["reply"]
        )
        return (
            Reply(text=run.outcome, route="WORLD", run=run) if isinstance(outcome, Reply) else run
        ).model_dump_json()
