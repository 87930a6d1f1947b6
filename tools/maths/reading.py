"""Turn the wording of a sum into a tree, or find that the text is no sum."""

import re
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any, NamedTuple

from kaiverse.language.numerals import Numeral, tokenize
from kaiverse.language.text import MAX_MESSAGE_CHARS, bundled

if TYPE_CHECKING:
    from lark import Lark, Tree

# Dates and phone numbers would parse as subtraction or division. The bare forms are rejected only when they
# are the whole text.
_DATE_OR_PHONE = re.compile(
    r"""(?<![\d.,/*()]) (?: \d{4}([-/])[01]?\d\1[0-3]?\d | [0-3]?\d([-/])[0-3]?\d\2(?:19|20)\d\d
        | \d{3}-\d{2,3}-\d{4} | 0\d+[-/]\d+ | \d+[-/]0\d+ ) (?![\d*(]|\.\d)""",
    re.VERBOSE,
)
_BARE_DATE_OR_PHONE = re.compile(r"\d{3,5}-\d{4,}|\+\d+(-\d+)+|[0-3]?\d([-/])[0-3]?\d\2\d\d|24/7|9/11|50/50")
_NO_OPERATION = {"NUMBER", "ORDINAL", "PART", "CONSTANT", "_PERCENT", "_OPEN", "_CLOSE", "_AND_A"}
_SIGNS = {"_MINUS", "_NEGATIVE", "_PLUS"}


class Symbol(NamedTuple):
    terminal: str
    value: Fraction | None = None


Phrases = dict[tuple[str, ...], Symbol]


class Terminals:
    """maths.toml, as tables from phrases to terminals."""

    def __init__(self) -> None:
        data = bundled("kaiverse.tools", "maths.toml")
        self.fillers = set(data["fillers"].split("|"))
        self.lead_ins = _phrases({"": data["lead_ins"]})
        self.endings = _phrases({"": data["endings"]})
        self.terminals = _phrases(data["terminals"])
        for lead in ("", ", ", "rounded ", ", rounded ", "correct ", "off "):
            self.terminals |= _phrases(data["around"], lead)
        for terminal, values in data["values"].items():
            for value, phrases in values.items():
                self.terminals |= dict.fromkeys(_phrases({"": phrases}), Symbol(terminal, Fraction(value)))
        self.terminals |= {("#",): Symbol("NUMBER"), ("#th",): Symbol("ORDINAL")}
        self.openers = self.terminals | _phrases(data["openers"])
        self.words = {word for phrase in (*self.lead_ins, *self.endings, *self.openers) for word in phrase}
        self.longest = max(map(len, (*self.lead_ins, *self.endings, *self.openers)))

    def match(self, phrases: Phrases, words: list[str], at: int) -> int:
        """Return the number of words in the longest phrase that starts at `at`, or 0."""
        sizes = range(min(self.longest, len(words) - at), 0, -1)
        return next((size for size in sizes if tuple(words[at : at + size]) in phrases), 0)


def _phrases(table: dict[str, str], lead: str = "") -> Phrases:
    return {
        tuple(word for word in (lead + phrase).split() if word != "the"): Symbol(terminal)
        for terminal, phrases in table.items()
        for phrase in re.split(r"[|\n]", phrases.strip())
    }


wording = cache(Terminals)


def read(text: str) -> "Tree[Any] | None":
    """Parse a sum. Return None unless the grammar covers every word and there is something to calculate."""
    if len(text) > MAX_MESSAGE_CHARS:
        return None
    tokens = [token for token in tokenize(text) if token.word not in wording().fillers]
    words = [token.word if token.value is None else "#th" if token.ordinal else "#" for token in tokens]
    if not wording().words.issuperset(words):
        return None
    if _DATE_OR_PHONE.search(text) or _BARE_DATE_OR_PHONE.fullmatch(text.strip(" .?!")):
        return None
    for start, end in _bodies(words):
        symbols = _symbols(tokens[start:end], words[start:end])
        if _operates(symbols) and (tree := _parse(symbols)):
            return tree
    return None


def _bodies(words: list[str]) -> Iterator[tuple[int, int]]:
    """Yield the spans where the sum may lie. A word such as "raise" may be a lead-in or part of the sum."""
    said, end = wording(), len(words)
    lone_mark = words.count("!") == 1 and sum(word.startswith("#") for word in words) > 1
    while end:
        sizes = range(min(said.longest, end), 0, -1)
        size = next((size for size in sizes if tuple(words[end - size : end]) in said.endings), 0)
        exclaims = words[end - 1] == "!" and (
            words[end - 2] not in ("#", ")") or (lone_mark and end == len(words))
        )
        if not size and not exclaims:
            break
        end -= size or 1
    starts = [0]
    while size := said.match(said.lead_ins, words[:end], starts[-1]):
        starts.append(starts[-1] + size)
    return ((start, end) for start in reversed(starts[-2:]))


def _symbols(tokens: list[Numeral], words: list[str]) -> list[Symbol]:
    said, at = wording(), 0
    symbols: list[Symbol] = []
    while at < len(words):
        phrases = said.terminals if symbols else said.openers
        size = said.match(phrases, words, at)
        if not size and words[at] == "a":  # "a third of 9"
            at += 1
            continue
        if not size:
            return []
        symbol = phrases[tuple(words[at : at + size])]
        numbers = [token.value for token in tokens[at : at + size] if token.value is not None]
        symbols.append(Symbol(symbol.terminal, numbers[0]) if numbers else symbol)
        at += size
    return _tidied(symbols)


def _tidied(symbols: list[Symbol]) -> list[Symbol]:
    """Resolve the cases that the grammar cannot tell apart with one symbol of look-ahead."""
    tidy: list[Symbol] = []
    column = {symbol.terminal for symbol in symbols[1:]} == {"NUMBER"}
    for symbol in symbols:
        last = tidy[-1].terminal if tidy else ""
        if last == "_PERCENT" and symbol.terminal == "NUMBER":  # 17 % 5
            tidy[-1] = Symbol("_MODULO")
        elif last == "PART" and symbol.terminal == "NUMBER":  # half 9
            tidy.append(Symbol("_OF"))
        elif column and last == "NUMBER" and tidy[0].terminal in ("_TOTAL", "_MEAN", "_MEDIAN"):  # sum 3 4 5
            tidy.append(Symbol("_COMMA"))
        tidy.append(symbol)
    return tidy


def _operates(symbols: list[Symbol]) -> bool:
    """Whether there is more here than one number, however it is written."""
    kinds = [symbol.terminal for symbol in symbols if symbol.terminal not in ("_OPEN", "_CLOSE")]
    while kinds and kinds[0] in _SIGNS:
        del kinds[0]
    thousands = len(kinds) == 2 and symbols[-1] == Symbol("SCALED", Fraction(1000))
    return not thousands and (not _NO_OPERATION.issuperset(kinds) or kinds.count("NUMBER") > 1)


@cache
def _parser() -> "Lark":
    from lark import Lark

    return Lark((files("kaiverse.tools") / "data" / "maths.lark").read_text("utf-8"), parser="lalr")


def _parse(symbols: list[Symbol]) -> "Tree[Any] | None":
    import lark

    parser = _parser().parse_interactive("")
    try:
        for symbol in symbols:
            token = lark.Token(symbol.terminal, "")
            token.value = symbol.value  # Lark would make a string of it.
            parser.feed_token(token)
        tree = parser.feed_token(lark.Token("$END", ""))
    except lark.UnexpectedInput:
        return None
    return tree if isinstance(tree, lark.Tree) else None
