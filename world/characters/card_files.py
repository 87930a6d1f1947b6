"""Read the untrusted JSON of a card or lorebook out of its file, and fill in its placeholders."""

import base64
import io
import json
import logging
import random
import re
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Annotated, Any, BinaryIO, TypeVar

from pydantic import BeforeValidator, ConfigDict, TypeAdapter, ValidationError

from kaiverse.base.errors import InputError, invalid, require_extra
from kaiverse.language.text import decode

MAX_CARD_BYTES = 20_000_000
MAX_ARCHIVE_BYTES = 200_000_000

T = TypeVar("T")
Texts = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]
NAMES_SHOWN = 40

log = logging.getLogger("kaiverse")

MAX_NAME_CHARS = 60
MAX_NESTING = 8

_SPACING = dict.fromkeys(("//", "comment", "original", "trim", "noop"), "") | {"newline": "\n"}
_BRACES = re.compile(r"({{(?!{)|}})")
_CALL = re.compile(r"\s*(//|\w*)\s*:{0,2}(.*)", re.DOTALL)
_DICE = re.compile(r"(?i)(?:(\d{0,2})d)?([1-9]\d{0,8})([+-]\d{1,9})?")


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
    require_extra("cards", "PIL", f"Reading {where}, a PNG card,")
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


class Fields:
    def __init__(
        self, values: Mapping[str, Any], where: str, path: str = "", dropped: set[str] | None = None
    ):
        self._values, self.where, self._path = dict(values), where, path
        self.dropped = set() if dropped is None else dropped
        """The names of the non-empty fields that were ignored, shared across the whole file."""

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def take(self, key: str, kind: Any, default: T, *, strict: bool = False) -> T:
        """Remove and return a field. A value of the wrong type gives the default, or raises if `strict`."""
        if (given := self._values.pop(key, None)) is None:
            return default
        try:
            value: T = _adapter(kind).validate_python(given)
        except ValidationError as error:
            if strict:
                raise invalid(f"{self.where}: {self._path}{key}", error) from None
            if _has_content(given):
                self.drop(key)
            return default
        return value

    def within(self, key: str, values: Mapping[str, Any] | None = None, *, strict: bool = False) -> "Fields":
        """Return the fields of the object under `key`, or of `values`, which is one item of a list there."""
        inner = self.take(key, dict[str, Any], {}, strict=strict) if values is None else values
        return Fields(inner, self.where, f"{self._path}{key}.", self.dropped)

    def drop(self, name: str) -> None:
        self.dropped.add(self._path + name)

    def drop_rest(self, but: Iterable[str] = ()) -> None:
        for key in self._values.keys() - but:
            if _has_content(self._values[key]):
                self.drop(key)

    def warn(self) -> None:
        """Log the names of the ignored fields. Their values are not logged, as they may be secrets."""
        names = [repr(name[:100])[1:-1] for name in sorted(self.dropped)]
        if names:
            more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
            log.warning(
                "%s has parts that are not used: %s%s.", self.where, ", ".join(names[:NAMES_SHOWN]), more
            )


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind, config=ConfigDict(allow_inf_nan=False))


def _has_content(value: object) -> bool:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict | list):
            pending.extend(item.values() if isinstance(item, dict) else item)
        elif item.strip() if isinstance(item, str) else item:
            return True
    return False


@dataclass(frozen=True)
class Macros:
    char: str
    user: str
    dropped: set[str]
    """Collects the names of unknown placeholders, which are removed from the text."""
    hidden_keys: list[str] = field(default_factory=list)
    """Collects the value of each {{hidden_key}}."""

    def fill(self, text: str) -> str:
        levels: list[list[str]] = [[]]
        for piece in _BRACES.split(re.sub(r"(?i)<(char|bot|user)>", r"{{\1}}", storable(text))):
            if piece == "{{" and len(levels) <= MAX_NESTING:
                levels.append([])
            elif piece == "}}" and len(levels) > 1:
                inside = "".join(levels.pop())
                levels[-1].append(self._value(inside))
            else:
                levels[-1].append(piece)
        return "{{".join(map("".join, levels)).strip()

    def fill_all(self, texts: list[str]) -> list[str]:
        """Fill in each text, and drop those that end up blank."""
        return [filled for text in texts if (filled := self.fill(text))]

    def _value(self, inside: str) -> str:
        name, argument = _CALL.findall(inside)[0]
        match name.lower():
            case "char" | "bot" | "name" | "agentname":
                return self.char[:MAX_NAME_CHARS]
            case silent if silent in _SPACING:
                return _SPACING[silent]
            case "hidden_key":
                self.hidden_keys.append(argument.strip())
                return ""
            case "reverse":
                return str(argument[::-1])
            case "random":
                return random.choice(_options(argument))
            case "pick":
                return random.Random(argument).choice(_options(argument))
            case "roll" if dice := _DICE.fullmatch(argument.strip()):
                throws = (random.randint(1, int(dice[2])) for _ in range(int(dice[1] or 1)))
                return str(sum(throws) + int(dice[3] or 0))
            case other if re.fullmatch(r"user\d*|name\d+", other):  # elizaOS numbers its users.
                return self.user[:MAX_NAME_CHARS]
            case "":  # This is not a placeholder. It may be JSON in a description.
                return "{{" + inside + "}}"
        self.dropped.add("{{" + name + "}}")
        return ""


def split_list(text: str) -> list[str]:
    return [item.replace("\\,", ",").strip() for item in re.split(r"(?<!\\),", text)]


def _options(argument: str) -> list[str]:
    return argument.split("::") if "::" in argument else split_list(argument)
