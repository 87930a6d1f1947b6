"""Parse HTML into blocks as a browser would, even if end tags are missing."""

from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from kaiverse.language.tables import is_figure
from kaiverse.memory.documents.passages import DocumentBlock, row_blocks

MAX_SPAN = 100

_LEVELS = {f"h{level}": level for level in range(1, 7)}
_PARAGRAPHS = {
    *_LEVELS,
    *("p", "div", "section", "article", "main", "aside", "header", "footer", "address", "blockquote", "pre"),
    *("ul", "ol", "dl", "table", "caption", "td", "th", "figure", "figcaption", "details", "form", "hr"),
}
_LINES = {"br", "li", "dt", "dd", "summary", "option"}
_UNSEEN = "script, style, template, noscript, nav, svg, iframe, [hidden]"


def html_blocks(text: str) -> Iterator[DocumentBlock]:
    page = LexborHTMLParser(text)
    if (title := page.css_first("head > title")) and not page.css_first("h1"):
        yield DocumentBlock(1, " ".join(title.text().split()))
    for node in reversed(page.css(_UNSEEN)):
        node.decompose()
    if page.body:
        yield from _blocks(page.body)


def _blocks(root: LexborNode) -> Iterator[DocumentBlock]:
    """Walk the tree with a stack, as unclosed tags can nest very deep. A None entry ends a paragraph."""
    stack: list[LexborNode | None] = [None, *reversed(list(root.iter(include_text=True)))]
    level, lines = 0, [""]
    while stack:
        node = stack.pop()
        if node is None or node.tag in _PARAGRAPHS:
            if text := "\n".join(filter(None, (" ".join(line.split()) for line in lines))):
                yield DocumentBlock(level, text)
                level = 0
            level, lines = _LEVELS.get(node.tag or "", level) if node else 0, [""]
        if node is None:
            continue
        if node.is_text_node:
            lines[-1] += node.text_content or ""
        # A table that contains tables or headings is only page layout.
        elif node.tag == "table" and not node.css_first("table:has(table), h1, h2, h3"):
            yield from _table(node)
        else:
            lines += [""] * (node.tag in _LINES)
            stack += [None] * (node.tag in _PARAGRAPHS)
            stack += reversed(list(node.iter(include_text=True)))


def _table(table: LexborNode) -> Iterator[DocumentBlock]:
    if caption := table.css_first("caption"):
        yield from _blocks(caption)
    cells = [[it for it in row.iter() if it.tag in ("th", "td")] for row in table.css("tr")]
    rows = _spread(cells)
    while len(rows) > 2 and len(cells[0]) == 1 < len(cells[1]):  # A title across the top.
        yield DocumentBlock(0, rows.pop(0)[0])
        del cells[0]
    # Word and many pages do not mark the header row, so it is guessed. With only two columns, the first row
    # is just as likely to be a name and its value.
    named = len(rows) > 1 and (
        all(it.tag == "th" for it in cells[0]) or (len(rows[0]) > 2 and not any(map(is_figure, rows[0])))
    )
    yield from row_blocks(rows[0], rows[1:]) if named else row_blocks([], rows)


def _spread(cells: list[list[LexborNode]]) -> list[list[str]]:
    """Return the table as a grid of texts. A merged cell is repeated in every position that it covers."""
    rows: list[dict[int, str]] = [{} for _ in cells]
    for at, row in enumerate(cells):
        column = 0
        for cell in row:
            while column in rows[at]:
                column += 1
            text = " ".join(word for block in _blocks(cell) for word in block.text.split())
            for covered in rows[at : at + _span(cell, "rowspan")]:
                covered |= dict.fromkeys(range(column, column + _span(cell, "colspan")), text)
    return [[row.get(column, "") for column in range(max(row, default=-1) + 1)] for row in rows]


def _span(cell: LexborNode, name: str) -> int:
    given = (cell.attributes.get(name) or "").strip()[:4]
    return min(max(int(given), 1), MAX_SPAN) if given.isdecimal() else 1
