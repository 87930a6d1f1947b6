"""Read a user's labelled messages from JSON, JSON Lines, or CSV or TSV as spreadsheets save them."""

import csv
import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from kaiverse.base.errors import InputError
from kaiverse.base.transcript import Label
from kaiverse.language.router import as_label
from kaiverse.language.text import checked, decode

MAX_BYTES = 20_000_000
DELIMITERS = ",;\t|"

Record = tuple[str, dict[str, Any]]  # A line or a row, and the fields that start there.


class Labelled(NamedTuple):
    text: str
    label: Label
    source: str
    """The row's own `source`, or else the file's name without its ending."""


def read_examples(path: Path | str) -> list[Labelled]:
    """The rows of a file with the fields `text`, `label` and, if wanted, `source`."""
    path = Path(path)
    content = _content(path)
    is_json = path.suffix.lower() in (".jsonl", ".ndjson", ".json") or content.lstrip().startswith("{")
    read = _table if not is_json else _json_list if content.lstrip().startswith("[") else _json_lines
    records = read(content, path.name)
    examples = [_example(fields, f"{path.name}, {place}", path.stem) for place, fields in records]
    if not examples:
        raise InputError(f"{path.name} holds no examples.")
    return examples


def _content(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if len(data) > MAX_BYTES:
        raise InputError(f"{path.name} is larger than the limit of {MAX_BYTES // 10**6} MB.")
    return decode(data, path.name)


def _example(fields: dict[str, Any], where: str, source: str) -> Labelled:
    fields = {key.strip().casefold(): value for key, value in fields.items()}
    for key in ("text", "label"):
        if fields.get(key) is None:
            raise InputError(f"{where}: there is no {key}.")
    text = checked(fields["text"], f"text in {where}")
    return Labelled(text, as_label(fields["label"], where), str(fields.get("source") or "").strip() or source)


def _json_list(content: str, name: str) -> Iterator[Record]:
    try:
        rows = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{name}: expected one JSON list, or one JSON object a line ({error}).") from error
    for number, fields in enumerate(rows, 1):
        if not isinstance(fields, dict):
            raise InputError(f"{name}, row {number}: expected a JSON object.")
        yield f"row {number}", fields


def _json_lines(content: str, name: str) -> Iterator[Record]:
    for number, line in enumerate(content.split("\n"), 1):
        if not line.strip():
            continue
        try:
            fields = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise InputError(f"{name}, line {number}: expected one JSON object a line ({error}).") from error
        if not isinstance(fields, dict):
            raise InputError(f"{name}, line {number}: expected one JSON object a line.")
        yield f"line {number}", fields


def _table(content: str, name: str) -> Iterator[Record]:
    start, delimiter, header = _header(content, name)
    reader = csv.reader(
        io.StringIO(content).readlines()[start:], delimiter=delimiter, skipinitialspace=True, strict=True
    )
    line = start + 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[len(header) :]):
                raise InputError(
                    f"{name}, line {line}: too many cells. Quote a text that holds {delimiter!r}."
                )
            if any(cell.strip() for cell in cells) and _titles(cells) != header:
                yield f"line {line}", dict(zip(header, cells, strict=False))
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: check the quotation marks ({error}).") from error


def _titles(cells: list[str]) -> list[str]:
    return [cell.strip().casefold() for cell in cells]


def _header(content: str, name: str) -> tuple[int, str, list[str]]:
    """The header's line number, delimiter and titles. A sheet may have a heading above it."""
    for number, line in enumerate(content.split("\n")[:20], 1):
        for delimiter in DELIMITERS:
            titles = _titles(
                next(csv.reader([line[:10_000]], delimiter=delimiter, skipinitialspace=True), [])
            )
            if titles.count("text") == titles.count("label") == 1:
                return number, delimiter, titles
    raise InputError(f"{name} needs a header row with one column named text and one named label.")
