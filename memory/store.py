"""The store: a home's record (its SQL database), its vector index, and the limit on concurrent queries."""

import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from datetime import datetime
from pathlib import Path
from secrets import token_hex
from typing import Self

from kaiverse.base.errors import BusyError, InputError, KaiverseError
from kaiverse.base.memories import Erasure
from kaiverse.base.transcript import ANONYMOUS
from kaiverse.language.encoder import Encoder, Vector
from kaiverse.language.text import checked
from kaiverse.memory import forgetting
from kaiverse.memory.documents.library import Library
from kaiverse.memory.lattice import MAX_USER_CHARS, Lattice
from kaiverse.storage.cells.cell import Cell, any_stored
from kaiverse.storage.feeds import MessageStore
from kaiverse.storage.folders import FolderStore
from kaiverse.storage.opening import FOLDER, open_record
from kaiverse.storage.schema import default_meta, delete_meta, get_meta, set_meta
from kaiverse.storage.users import UserStore
from kaiverse.storage.vectors.chroma import ChromaFolder, ChromaServer
from kaiverse.storage.vectors.index import Index
from kaiverse.storage.vectors.reindex import reencode

_admitted: ContextVar[tuple["Store", ...]] = ContextVar("admitted", default=())
_served: ContextVar[tuple[tuple["Store", str | None], ...]] = ContextVar("served", default=())


class Store:
    """Opens a home: locks it, migrates its record and checks its encoder. It is thread-safe."""

    def __init__(
        self,
        home: Path,
        encoder: Encoder,
        now: Callable[[], datetime],
        *,
        max_queries: int = 16,
        database_url: str | None = None,
        chroma_url: str | None = None,
        reindex: bool = False,
        workspace: Path | None = None,
    ) -> None:
        if bool(database_url) != bool(chroma_url):
            raise InputError("database_url and chroma_url go together: set both, or neither.")
        self.encoder, self.now, self.max_queries = encoder, now, max_queries
        self.on_erase: list[Callable[[str, Cell], None]] = []
        """Called with the resident and the cell, inside the transaction, for each cell that is forgotten."""
        self.on_user_erased: list[Callable[[], None]] = []
        """Called after a user is erased from the record, to drop their data from this process's memory."""
        self.load = 0
        """The number of queries in flight."""
        self._requests: dict[threading.Event, str | None] = {}
        """The user of each request under way. Its event is set if that user is erased meanwhile."""
        self._dimensions: int | None = None
        self._gate = threading.Condition()
        self._libraries: dict[Path, Library] = {}
        self._message_stores: dict[str, MessageStore] = {}
        home = Path(home).resolve()
        place = ChromaServer(chroma_url) if chroma_url else ChromaFolder(home / FOLDER / "chroma")
        with ExitStack() as opened:
            self.db = opened.enter_context(open_record(home, database_url))
            self.users = UserStore(self.db)
            self.folders = FolderStore(self.db, home, workspace or home / "workspace")
            # The prefix of its collections' names lets several homes share a Chroma server.
            self.index = Index(self.db, place, default_meta(self.db, "index", f"kai-{token_hex(6)}"))
            opened.callback(self.index.close)
            if reindex:
                reencode(self.db, self.index, encoder)
            self._check_encoder(home)
            self.index.drop_small()
            self._opened = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def lattice(self, resident: str) -> Lattice:
        return Lattice(self, resident)

    def message_store(self, resident: str) -> MessageStore:
        """Return the resident's one shared message store, so that its listeners see every sender."""
        return self._message_stores.setdefault(resident, MessageStore(self.db, resident))

    def library(self, folder: Path) -> Library:
        folder = Path(folder).resolve()
        return self._libraries.setdefault(folder, Library(self, folder))

    @contextmanager
    def admit(self, wait: bool = False) -> Iterator[None]:
        """Hold a query slot. If none is free, wait or raise BusyError. Nested calls share the slot."""
        if self in _admitted.get():
            yield
            return
        with self._gate:
            if not self._gate.wait_for(lambda: self.load < self.max_queries, None if wait else 0):
                raise BusyError(
                    f"Too many queries are in flight: the limit is {self.max_queries} "
                    "(KAI_MAX_CONCURRENT_QUERIES). Try again in a moment."
                )
            self.load += 1
        token = _admitted.set((*_admitted.get(), self))
        try:
            yield
        finally:
            with self._gate:
                self.load -= 1
                self._gate.notify_all()
            _admitted.reset(token)

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Keep every other query out during the block. Raise BusyError if one goes on for long."""
        with self.admit(), self._gate:
            if not self._gate.wait_for(lambda: self.load == 1, timeout=2):
                raise BusyError("Other requests are under way. Try again once they have ended.")
            yield

    def checked_vector(self, vector: Vector) -> Vector:
        """Return the vector, or raise if its size differs from that of the vectors stored in this home."""
        if self._dimensions is None:
            self._dimensions = int(default_meta(self.db, "dimensions", str(len(vector))) or 0)
        if len(vector) != self._dimensions:
            raise KaiverseError(
                f"The encoder {self.encoder.name} gives vectors of {len(vector)} numbers, and this home "
                f"holds vectors of {self._dimensions}. Run `kaiverse memory reindex` to encode them again."
            )
        return vector

    @contextmanager
    def serving(self, user: str | None) -> Iterator[None]:
        """Wrap a user's request. If the user is erased while it runs, erase them again when it ends.

        One user may have only half of the query slots. Past that, a request that holds a slot is refused.
        One that holds none yet waits.
        """
        if (self, user) in _served.get():
            yield
            return
        erased, share = threading.Event(), max(self.max_queries // 2, 2)

        def has_room() -> bool:
            return user in (None, ANONYMOUS) or list(self._requests.values()).count(user) < share

        with self._gate:
            if not self._gate.wait_for(has_room, 0 if self in _admitted.get() else None):
                raise BusyError(
                    f"You have {share} requests under way, which is the limit. Wait for one to end."
                )
            self._requests[erased] = user
        token = _served.set((*_served.get(), (self, user)))
        try:
            yield
        finally:
            _served.reset(token)
            with self._gate:
                del self._requests[erased]
                self._gate.notify_all()
            if user and erased.is_set():
                self.erase_user(user)

    def erase_user(self, user: str) -> Erasure:
        """Remove all that is stored with a user, by every resident."""
        checked(user, "user", MAX_USER_CHARS)
        for erased, whose in self._requests.copy().items():
            if whose == user:
                erased.set()
        self.index.drop_user(user)  # First, as only the record knows which collections are theirs.
        with self.folders.lock:
            files = self.folders.remove(user)  # Likewise for their folder.
            with self.db.transaction():
                removed = forgetting.erase_user(self.db, user, self.on_erase)
        self.encoder.clear_cache()
        for listener in list(self.on_user_erased):
            listener()
        if removed:
            self.db.rewrite()
        return Erasure(removed=removed | ({"files": files} if files else {}))

    def close(self) -> None:
        self._opened.close()

    def _check_encoder(self, home: Path) -> None:
        recorded = get_meta(self.db, "encoder")
        if recorded == self.encoder.name:
            return
        if any_stored(self.db):
            raise KaiverseError(
                f"This home's memories were encoded with {recorded}, not {self.encoder.name}. Open it with "
                f"{recorded}, or set the new encoder and run `kaiverse memory reindex --home {home}`. "
                "From Python, pass reindex=True."
            )
        delete_meta(self.db, "dimensions")
        set_meta(self.db, "encoder", self.encoder.name)
