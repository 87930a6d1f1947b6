"""Serve the dashboard and the API docs from memory, so that they load even when all threads are busy."""

from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from importlib.resources.abc import Traversable

from fastapi import APIRouter, HTTPException, Response

# Not `mimetypes`: on Windows it reads the registry, which often calls JavaScript plain text.
TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}

router = APIRouter(include_in_schema=False)


def _walk(folder: Traversable, prefix: str = "") -> Iterator[tuple[str, bytes]]:
    for entry in folder.iterdir():
        if entry.is_dir():
            yield from _walk(entry, f"{prefix}{entry.name}/")
        elif entry.name.rpartition(".")[2] in TYPES:
            yield prefix + entry.name, entry.read_bytes()


@cache
def _files() -> dict[str, bytes]:
    return dict(_walk(files("kaiverse.server") / "static"))


@router.get("/static/{name:path}")
async def static(name: str) -> Response:
    if name not in _files():
        raise HTTPException(404)
    return Response(_files()[name], media_type=TYPES[name.rpartition(".")[2]])


@router.get("/")
async def dashboard() -> Response:
    return await static("index.html")


@router.get("/docs")
async def docs() -> Response:
    return await static("docs.html")
