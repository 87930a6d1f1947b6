"""Gets the JSON object out of a JSON file, a PNG or a .charx archive."""

import base64
import io
import json
import re
import zipfile
import zlib
from pathlib import Path
from typing import Any, BinaryIO

from kaiverse.base.errors import InputError
from kaiverse.language.text import decode

MAX_CARD_BYTES = 20_000_000
MAX_ARCHIVE_BYTES = 200_000_000


def read_object(path: Path, where: str) -> dict[str, Any]:
    """Return the file's fields without the `spec` and `data` envelope. Errors start with `where`."""
    try:
        with path.open("rb") as file:
            zipped = path.suffix.lower() == ".charx"
            data = _unzipped(file, where) if zipped else file.read(MAX_CARD_BYTES + 1)
    except OSError as error:
        raise InputError(f"{where} cannot be read: {error.strerror}.") from None
    if len(data) > MAX_CARD_BYTES:
        raise InputError(f"{where} is larger than the limit of {MAX_CARD_BYTES:,} bytes.")
    text = decode(_embedded(data, where) if data.startswith(b"\x89PNG") else data, where)
    try:
        found = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{where} is not valid JSON: {error}.") from None
    if not isinstance(found, dict):
        raise InputError(f"{where} must hold one JSON object, not a {type(found).__name__}.")
    return found["data"] if isinstance(found.get("data"), dict) else found


def storable(text: str) -> str:
    """Remove NULs and lone surrogates, which JSON allows but the database and the encoder reject."""
    return re.sub("[\0\ud800-\udfff]", "", text).replace("\r\n", "\n")


def _unzipped(file: BinaryIO, where: str) -> bytes:
    if file.seek(0, io.SEEK_END) > MAX_ARCHIVE_BYTES:
        raise InputError(f"{where} is larger than the limit of {MAX_ARCHIVE_BYTES:,} bytes.")
    try:
        with zipfile.ZipFile(file) as archive:
            entry = archive.getinfo("card.json")
            # zipfile unpacks the other methods with no bound on their output.
            if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise InputError(f"{where} is packed in an unusual way; zip it again with deflate.")
            with archive.open("card.json") as card:
                return card.read(MAX_CARD_BYTES + 1)
    except KeyError:
        raise InputError(f"{where} holds no card.json at its root.") from None
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, UnicodeError) as error:
        raise InputError(f"{where} is a damaged or encrypted zip file: {error}.") from None


def _embedded(png: bytes, where: str) -> bytes:
    from PIL import Image

    try:
        with Image.open(io.BytesIO(png)) as image:
            image.load()  # A text chunk may follow the pixels.
            chunks = {str(key).lower(): value for key, value in image.info.items()}
        payload = base64.b64decode(chunks.get("ccv3") or chunks.get("chara") or "")
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise InputError(f"{where} is a damaged PNG: {error}.") from None
    if not payload:
        raise InputError(f"{where} holds no character: the image has no 'chara' or 'ccv3' text chunk.")
    return payload
