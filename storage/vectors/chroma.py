"""Connections to Chroma, either embedded in a folder of the home or on a server."""

import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from kaiverse.base.errors import InputError, UnavailableError

_OPEN, _WRITING = "open", "writing"


def _import_chroma() -> Any:
    """Import Chroma, which validates the current folder's `.env` and fails if that is malformed."""
    try:
        import chromadb
    except ValueError as error:
        raise UnavailableError(
            f"Chroma cannot start ({type(error).__name__}). Check that a .env file in the current folder "
            "is UTF-8, and that neither it nor a variable gives one of Chroma's settings a wrong value."
        ) from error
    return chromadb


def _settings(**chosen: Any) -> Any:
    """Build Chroma's settings without its constructor, which reads `.env` and the environment."""
    from chromadb.config import Settings

    return Settings.model_construct(anonymized_telemetry=False, **chosen)


class ChromaFolder:
    """Embedded Chroma. A half-written graph file can crash it, so a seal file records if they are intact."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._seal = path / "seal"

    def __str__(self) -> str:
        return str(self._path)

    def connect(self) -> Any:
        chromadb = _import_chroma()
        if not self._is_intact():
            self.discard()
        self._path.mkdir(exist_ok=True)
        self._seal.write_text(_OPEN)
        return chromadb.PersistentClient(self._path, _settings())

    def _is_intact(self) -> bool:
        """Check the seal: a checksum after a clean close, or after a kill that no graph file is newer."""
        if not self._seal.is_file():
            return False
        seal = self._seal.read_text("latin-1")
        if seal != _OPEN:
            return seal != _WRITING and seal == self._checksum()
        sealed = self._seal.stat().st_mtime_ns
        graphs = [*self._path.glob("*/"), *self._path.glob("*/*")]
        return all(path.stat().st_mtime_ns <= sealed for path in graphs)

    def _checksum(self) -> str:
        total = 0
        for path in sorted(self._path.glob("*/*")):
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    total = zlib.crc32(block, total)
        return str(total)

    @contextmanager
    def writing(self) -> Iterator[None]:
        self._seal.write_text(_WRITING)
        yield
        self._seal.write_text(_OPEN)

    def closed(self) -> None:
        with suppress(OSError):  # Without a seal, the folder is rebuilt.
            if self._seal.read_text("latin-1") == _OPEN:
                self._seal.write_text(self._checksum())

    def discard(self) -> None:
        from chromadb.api.shared_system_client import SharedSystemClient

        # A client that failed to start stays in Chroma's cache, and would be handed out again.
        # The public `clear_system_cache` would also break every other client in this process.
        SharedSystemClient._identifier_to_system.pop(str(self._path), None)
        SharedSystemClient._identifier_to_refcount.pop(str(self._path), None)
        if self._path.is_file():
            self._path.unlink()
        shutil.rmtree(self._path, ignore_errors=True)


class ChromaServer:
    """A Chroma server, which looks after its own files."""

    TIMEOUT = 30.0

    def __init__(self, url: str) -> None:
        try:
            parts = urlsplit(url)
            self._secure = parts.scheme == "https"
            self._host, self._port = parts.hostname or "", parts.port or (443 if self._secure else 80)
        except ValueError as error:
            raise InputError("chroma_url must look like http://localhost:8000.") from error
        if parts.scheme not in ("http", "https") or not self._host or parts.username or parts.path.strip("/"):
            raise InputError("chroma_url must look like http://localhost:8000, with no path or password.")
        self._heartbeat = f"{parts.scheme}://{parts.netloc}/api/v2/heartbeat"

    def __str__(self) -> str:
        return f"at {self._host}:{self._port}"

    def connect(self) -> Any:
        import httpx

        chromadb = _import_chroma()
        # Chroma's client waits for ever, and has no setting for it. Its constructor already calls the server.
        with suppress(httpx.ConnectError):  # Chroma gives a better message for this error.
            httpx.get(self._heartbeat, timeout=self.TIMEOUT)
        client: Any = chromadb.HttpClient(self._host, self._port, self._secure, settings=_settings())
        client._server._session.timeout = self.TIMEOUT
        return client

    @contextmanager
    def writing(self) -> Iterator[None]:
        yield

    def closed(self) -> None:
        """Do nothing: a server has no seal file."""
