"""The docs folder, indexed by passage and shared by all residents."""

import logging
import os
import re
import threading
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path, PurePosixPath
from random import Random
from typing import TYPE_CHECKING

from kaiverse.base.errors import InputError
from kaiverse.base.memories import Hit
from kaiverse.base.progress import progress
from kaiverse.language.answering import ANSWERS, Question
from kaiverse.language.text import as_typed
from kaiverse.memory.documents.parsers import MAX_FILE_BYTES, has_reader, read_passages
from kaiverse.memory.documents.passages import DocumentPassage
from kaiverse.storage.cells import shelves
from kaiverse.storage.cells.cell import EVERYONE, Cell
from kaiverse.storage.vectors.reindex import encoded_text

if TYPE_CHECKING:
    from kaiverse.memory.store import Store

JUDGED = 6
FILES_PER_SAMPLE = 8
LOOK_EVERY = 600.0
"""`sample` looks for changed files at most this often, in seconds of the universe's clock."""

_UNREADABLE = "unreadable"
_READING = b"2"
"""Hashed into each file's stamp. Change it when parsing changes, so that all files are indexed again."""
log = logging.getLogger("kaiverse")


class Library:
    """Keeps the index of a folder in step with its files, and searches their passages."""

    def __init__(self, store: "Store", folder: Path) -> None:
        self._store, self._db, self.folder = store, store.db, folder
        self._refreshing = threading.Lock()
        self._looked = float("-inf")
        self._hashes: dict[Path, tuple[object, str]] = {}

    def answer(self, question: str) -> Hit | None:
        """The passage that answers a question, with its file's name as the source; None if none does."""
        question = as_typed(question)
        with self._store.admit():
            judged = [(cell, self._answering(question, cell)) for cell in self._likely(question, JUDGED)]
        best = max(judged, key=lambda pair: pair[1], default=None)
        return best[0].hit(best[1]) if best and best[1] >= ANSWERS else None

    def _answering(self, question: str, cell: Cell) -> float:
        """A passage has many words that might pass for the answer, so its likeness counts for half."""
        encoder = self._store.encoder
        chance = Question(question, encoder).probability(cell.text, cell.vector, context=cell.data["context"])
        return (chance + encoder.likeness(float(cell.vector @ encoder.encode(question)))) / 2

    def has_files(self) -> bool:
        return next(self.folder.glob("[!.]*"), None) is not None

    def nearest(self, text: str, k: int) -> list[tuple[Cell, float]]:
        """Return the k passages most similar to a text, with their similarity, best first."""
        text = as_typed(text)
        with self._store.admit():
            cells = self._likely(text, k)
        encoder = self._store.encoder
        scored = [(cell, encoder.likeness(float(cell.vector @ encoder.encode(text)))) for cell in cells]
        return sorted(scored, key=lambda pair: -pair[1])[:k]

    def sample(self, random: Random) -> Hit | None:
        """Pick a random passage. Ticks call this, so it indexes only a few files and skips a busy refresh."""
        due = self._store.now().timestamp() - self._looked >= LOOK_EVERY
        if due and self._refreshing.acquire(blocking=False):
            try:
                self._refresh(FILES_PER_SAMPLE)
            finally:
                self._refreshing.release()
        cells = self._store.lattice(EVERYONE).sample(random, "documents")
        return cells[0].hit(1.0) if cells else None

    def _likely(self, text: str, k: int) -> list[Cell]:
        with self._refreshing:
            self._refresh()
        return self._store.lattice(EVERYONE).search(text, None, "documents").likely(k)

    def _refresh(self, most: int | None = None) -> None:
        """Drop the files that are gone, and index those that are new or changed."""
        self._looked = self._store.now().timestamp()
        known = shelves.document_stamps(self._db)
        found = dict(self._stamps())
        for name in known.keys() - found.keys():
            self._replace(name, None)
        if changed := sorted(name for name in found if known.get(name) != found[name])[:most]:
            with progress("Reading the docs", len(changed)) as advance:
                for name in changed:
                    self._replace(name, found[name])
                    advance(1)

    def _stamps(self) -> Iterator[tuple[str, str]]:
        for root, folders, names in os.walk(self.folder):
            folders[:] = [name for name in folders if not name.startswith(".")]
            # Linked folders are not followed. They are listed so that a warning names them.
            links = [name for name in folders if Path(root, name).is_symlink()]
            for path in (Path(root, name) for name in [*names, *links] if not name.startswith(".")):
                # The database takes only Unicode names. Any other file is later skipped with a warning.
                name = path.relative_to(self.folder).as_posix().encode(errors="replace").decode()
                yield name, self._stamp(path) if has_reader(path) else _UNREADABLE

    def _stamp(self, path: Path) -> str:
        """Hash the file's content, so that a copied folder is not indexed again."""
        try:
            status = path.stat()
            seen = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
            if path not in self._hashes or self._hashes[path][0] != seen:
                readable = path.is_file() and status.st_size <= MAX_FILE_BYTES
                stamp = sha256(_READING + path.read_bytes()).hexdigest() if readable else _UNREADABLE
                self._hashes[path] = seen, stamp
        except OSError:
            return _UNREADABLE
        return self._hashes[path][1]

    def _read(self, name: str) -> list[DocumentPassage]:
        try:
            path = (self.folder / name).resolve()
            if not path.is_relative_to(self.folder) or not path.is_file():
                raise InputError("it is no plain file inside the docs folder, or its name is not UTF-8")
            return read_passages(path)
        except Exception as error:  # Parsers raise all kinds of errors on a broken file.
            log.warning("Skipped the document %s: %s", name, str(error) or type(error).__name__)
            return []

    def _cells(self, name: str) -> list[Cell]:
        passages = list(dict.fromkeys(self._read(name)))
        if not passages:
            return []
        title = re.sub("[-_/]", " ", as_typed(name.removesuffix(PurePosixPath(name).suffix)))
        contexts = [{"context": ". ".join([title, *passage.headings])} for passage in passages]
        texts = [encoded_text(it.text, context) for it, context in zip(passages, contexts, strict=True)]
        now, cells = self._store.now().timestamp(), []
        for passage, context, vector in zip(
            passages, contexts, self._store.encoder.encode_many(texts), strict=True
        ):
            cell = Cell(
                resident=EVERYONE,
                text=passage.text,
                region="documents",
                vector=self._store.checked_vector(vector),
                source=name,
                data=context | {"from": shelves.document_origin(name)},
                created=now,
                updated=now,
            )
            cells.append(shelves.assign_shelf(cell))
        return cells

    def _replace(self, name: str, stamp: str | None) -> None:
        """Replace a file's passages with its current ones. A stamp of None means that it was deleted."""
        cells = self._cells(name) if stamp else []
        old = shelves.replace_document(self._db, name, stamp, cells)
        self._store.index.drop(old)
        self._store.index.wrote(shelves.shelf_id(EVERYONE, "documents", None))
