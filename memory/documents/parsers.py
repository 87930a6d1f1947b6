"""A parser for each supported kind of document, chosen by the file's extension."""

import html
import json
import logging
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib.util import find_spec
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile, is_zipfile

from kaiverse.base.errors import InputError, require_extra
from kaiverse.language.tables import grid_of
from kaiverse.language.text import decode
from kaiverse.memory.documents.passages import DocumentBlock, DocumentPassage, passages_of, row_blocks

MAX_FILE_BYTES = 20_000_000
MAX_RECORDS = 5_000
"""The limit for one data file. All are encoded before the first answer, so a huge file would delay it."""
MAX_UNPACKED_BYTES = 50_000_000

_FRONT_MATTER = re.compile(r"\A---\n\w+:.*?\n---\n", re.DOTALL)
_ENTITY = re.compile(r"&#?\w{1,32};")


def _html(text: str) -> Iterator[DocumentBlock]:
    from kaiverse.memory.documents.pages import html_blocks

    return html_blocks(text)


def _markdown(text: str, *, plain: bool = False) -> Iterator[DocumentBlock]:
    """Parse Markdown, or plain text, which has the same paragraphs, lists and underlined headings."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt().enable("table").disable(["html_block", "html_inline", "reference"] if plain else [])
    text = text if plain else _FRONT_MATTER.sub("", text)
    lines, tokens = text.split("\n"), parser.parse(text)
    for at, token in enumerate(tokens):
        if token.level or token.map is None or token.type == "hr":
            continue
        source = "\n".join(lines[token.map[0] : token.map[1]]).strip()
        if token.type in ("html_block", "table_open"):
            yield from _html(parser.render(source))
            continue
        level = 0
        if token.type == "heading_open":
            source, underline = tokens[at + 1].content, lines[token.map[1] - 1].strip()
            level = int(token.tag[1]) if "#" in token.markup or _is_title(source, underline, plain) else 0
        literal = plain or token.type in ("fence", "code_block")
        yield DocumentBlock(
            level, source if literal else _ENTITY.sub(lambda it: html.unescape(it[0]), source)
        )


def _is_title(text: str, underline: str, plain: bool) -> bool:
    """Whether underlined text is a heading.

    People also draw a line to end a paragraph. A doubtful case counts as a paragraph, because only paragraphs
    can be answers.
    """
    if "\n" in text or text.endswith((".", "!")):
        return False
    if not plain or len(text) == len(underline) or text.endswith("?"):
        return True
    return not re.search(r"[:=]\s*\S|\d", text) and (
        len(text.split()) <= 3 or text.istitle() or text.isupper()
    )


def _pdf(data: bytes) -> Iterator[DocumentBlock]:
    require_extra("documents", "pypdf", "reading a PDF")
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.ERROR)  # Its warnings do not name the file; ours does.
    reader = PdfReader(BytesIO(data))
    if reader.is_encrypted and not reader.decrypt(""):
        raise InputError("it needs a password")
    pages = [page.extract_text() for page in reader.pages]
    if not "".join(pages).strip():
        raise InputError("it holds no text; a scan needs OCR first")
    for page in pages:
        for paragraph in page.replace("\xad\n", "").split("\n\n"):
            yield DocumentBlock(0, " ".join(paragraph.split()))


def _docx(data: bytes) -> Iterator[DocumentBlock]:
    require_extra("documents", "mammoth", "reading a DOCX file")
    import mammoth

    if not is_zipfile(file := BytesIO(data)):
        raise InputError("it is damaged, needs a password, or is in Word's old format")
    parts = [it for it in ZipFile(file).infolist() if not it.filename.startswith("word/media/")]
    if sum(it.file_size for it in parts) > MAX_UNPACKED_BYTES:
        raise InputError(f"its text unpacks to more than {MAX_UNPACKED_BYTES // 1_000_000} MB")
    styles = "p[style-name='Title'] => h1:fresh"
    return _html(mammoth.convert_to_html(file, style_map=styles, convert_image=lambda _: []).value)


def _bounded(records: Iterable[DocumentBlock]) -> list[DocumentBlock]:
    found = list(islice(records, MAX_RECORDS + 1))
    if len(found) > MAX_RECORDS:
        raise InputError(f"it has more than {MAX_RECORDS:,} records")
    return found


def _sheet(text: str) -> Iterator[DocumentBlock]:
    if (grid := grid_of(text)) is None:
        yield from _bounded(DocumentBlock(0, line) for line in text.split("\n") if line.strip())
        return
    notes = [" ".join(filter(None, row.cells)) for row in grid.above if not row.cells[0].startswith("sep=")]
    yield from (DocumentBlock(0 if at else 1, note) for at, note in enumerate(notes))
    yield from _bounded(row_blocks(grid.header, (row.cells for row in grid.rows)))


def _json(text: str, *, by_line: bool = False) -> list[DocumentBlock]:
    records: list[DocumentBlock] = []
    for line, part in enumerate(text.split("\n") if by_line else [text]):
        try:
            value = json.loads(part, parse_float=str) if part.strip() else None
        except json.JSONDecodeError as error:
            raise InputError(f"line {line + error.lineno} is not valid JSON ({error.msg})") from None
        records += _bounded(_records(value, ""))
    return _bounded(records)


def _records(value: Any, about: str) -> Iterator[DocumentBlock]:
    """Make a paragraph of each JSON object. A nested one starts with the keys and names of its parents."""
    if isinstance(value, list) and not _is_flat(value):
        for item in value:
            yield from _records(item, about)
        return
    fields = (
        {key.replace("_", " "): it for key, it in value.items()} if isinstance(value, dict) else {"": value}
    )
    flat = {key: _spelt(it) for key, it in fields.items() if _is_flat(it)}
    (own,) = row_blocks(list(flat), [list(flat.values())])
    if own.text:
        yield DocumentBlock(0, f"{about}: {own.text}" if about else own.text)
    name = next((it for it in fields.values() if isinstance(it, str)), "")[:60]
    for key in (key for key in fields if key not in flat):
        yield from _records(fields[key], ", ".join(filter(None, [about, name, key])))


def _is_flat(value: Any) -> bool:
    return not any(isinstance(it, dict | list) for it in (value if isinstance(value, list) else [value]))


def _spelt(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(map(_spelt, value))
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)


Reader = Callable[[bytes], Iterable[DocumentBlock]]


def _of_text(read: Callable[[str], Iterable[DocumentBlock]], *endings: str) -> dict[str, Reader]:
    return dict.fromkeys(endings, lambda data: read(decode(data, "it")))


READERS: dict[str, Reader] = {
    **_of_text(_markdown, ".md", ".markdown", ".mdx"),
    **_of_text(partial(_markdown, plain=True), ".txt", ".text", ".rst", ""),
    **_of_text(_html, ".html", ".htm"),
    **_of_text(_sheet, ".csv", ".tsv"),
    **_of_text(_json, ".json"),
    **_of_text(partial(_json, by_line=True), ".jsonl"),
    ".pdf": _pdf,
    ".docx": _docx,
}


def has_reader(path: Path) -> bool:
    """Whether this kind of file can be read now. One that lacks an extra is read once that is installed."""
    module = {".pdf": "pypdf", ".docx": "mammoth"}.get(ending := path.suffix.lower())
    return ending in READERS and not (module and find_spec(module) is None)


def read_passages(path: Path) -> list[DocumentPassage]:
    if not (read := READERS.get(path.suffix.lower())):
        raise InputError(f"only these kinds are read: {', '.join(filter(None, READERS))}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is larger than {MAX_FILE_BYTES // 1_000_000} MB")
    if not (passages := passages_of(read(path.read_bytes()))):
        raise InputError("it holds no text")
    return passages
