"""Check the pictures that come with a message, and put each in the form that a model takes."""

import re
from base64 import b64decode, b64encode
from collections.abc import Sequence
from pathlib import Path

from kaiverse.base.errors import InputError

MAX_PICTURES, MAX_BYTES = 4, 5_000_000
_OPENINGS = {"png": rb"\x89PNG", "jpeg": rb"\xff\xd8\xff", "gif": rb"GIF8", "webp": rb"(?s)RIFF....WEBP"}

Picture = str | bytes | Path
"""A file's path, its bytes, a data URL, or an https URL that the provider fetches."""


def checked_pictures(given: Sequence[Picture] | None) -> list[str]:
    """Return each picture as a URL."""
    if not isinstance(given, list | tuple | None) or len(given or ()) > MAX_PICTURES:
        raise InputError(f"images takes a list of at most {MAX_PICTURES} pictures.")
    return [
        it if isinstance(it, str) and it.startswith(("http://", "https://")) else _data_url(it)
        for it in given or ()
    ]


def _data_url(picture: Picture) -> str:
    try:
        if isinstance(picture, str) and picture.startswith("data:"):
            data = b64decode(picture.partition(",")[2][: 2 * MAX_BYTES])
        elif isinstance(picture, str | Path):
            with Path(picture).expanduser().open("rb") as file:
                data = file.read(MAX_BYTES + 1)
        else:
            data = bytes(memoryview(picture))
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"A picture cannot be read: {str(error)[:200]}") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"A picture is past the limit of {MAX_BYTES:,} bytes.")
    if not (kind := next((kind for kind, opening in _OPENINGS.items() if re.match(opening, data)), None)):
        raise InputError("A picture must be a PNG, JPEG, GIF or WebP file.")
    return f"data:image/{kind};base64,{b64encode(data).decode()}"
