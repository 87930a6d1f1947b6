"""Reads a lorebook: a card's own, a V3 lorebook file, or SillyTavern's world info."""

import re
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import NonNegativeInt

from kaiverse.base.errors import InputError
from kaiverse.world.characters.card_files import Fields, Macros, log, read_object, split_list
from kaiverse.world.characters.lore import (
    MAX_ENTRIES,
    MAX_PATTERN_WEIGHT,
    MAX_REPLIES,
    SCAN_DEPTH,
    Lore,
    check_key,
    is_pattern,
    weight,
)

# SillyTavern's selectiveLogic.
AND_ANY, NOT_ALL, NOT_ANY, AND_ALL = range(4)

# Keys left out of the warning: editor labels, and numbers that only tune a setting that is itself reported.
_LABELS = {"id", "uid", "name", "comment", "addMemo", "displayIndex", "display_index", "spec", "spec_version"}
_LABELS |= {"depth", "weight", "groupWeight", "group_weight", "vectorized", "originalData"}

# The supported decorators, each with a regular expression for its value.
_DECORATORS = {
    "activate": "",
    "dont_activate": "",
    "ignore_on_max_context": "",
    "additional_keys": ".+",
    "exclude_keys": ".+",
    "scan_depth": r"\d{1,9}",
    "activate_only_after": r"\d{1,9}",
    "is_greeting": r"\d{1,9}",
}


def read_lorebook(path: Path, where: str, char: str, user: str) -> list[Lore]:
    book = Fields(read_object(path, where), where)
    if "entries" not in book:
        raise InputError(f"{where} is no lorebook: it has no entries.")
    lore = Book(book, Macros(char, user, book.dropped)).read()
    if not lore:
        log.warning("%s gives no lore: no entry is enabled and has its text under `content`.", where)
    book.warn()
    return lore


class Book:
    def __init__(self, fields: Fields, macros: Macros) -> None:
        self._fields, self._macros = fields, macros
        self._depth = fields.take("scan_depth", NonNegativeInt, SCAN_DEPTH)
        self._recursive = fields.take("recursive_scanning", bool, False)
        self._allowance = MAX_PATTERN_WEIGHT

    def read(self) -> list[Lore]:
        book = self._fields
        given: Any = book.take("entries", list[Any] | dict[str, Any], [], strict=True)
        entries = list(given.values()) if isinstance(given, dict) else given
        if len(entries) > MAX_ENTRIES:
            raise InputError(f"{book.where} has {len(entries):,} entries; the limit is {MAX_ENTRIES:,}.")
        if not all(isinstance(entry, dict) for entry in entries):
            raise InputError(f"{book.where}: entries: each entry must be a JSON object.")
        book.drop_rest(but=_LABELS)
        lore = [it for entry in entries if (it := self._entry(book.within("entries", entry)))]
        if entries and not lore:
            book.drop("entries")
        return lore

    def _entry(self, entry: Fields) -> Lore | None:
        # World info has its settings in the entry. Inside a card, the same ones are among the extensions.
        extra = entry.within("extensions")

        def setting(kind: Any, default: Any, *names: str) -> Any:
            for name in names:
                for fields in (extra, entry):
                    default = fields.take(name, kind, default)
            return default

        chance = setting(float, 100, "probability")
        if not setting(bool, True, "useProbability"):
            chance = 100
        if (
            not entry.take("enabled", bool, True, strict=True)
            or setting(bool, False, "disable")
            or not chance
        ):
            return None
        if chance < 100:
            entry.drop("probability")
        content, marks = _undecorated(_content(entry), entry)
        barred = "dont_activate" in marks or int(marks.get("is_greeting", 0))
        macros = replace(self._macros, hidden_keys=[])
        if (barred and "activate" not in marks) or not (text := macros.fill(content)):
            return None

        exact = setting(bool, False, "caseSensitive", "case_sensitive")
        # SillyTavern sets use_regex on all that it exports, but means only keys between slashes.
        regex = entry.take("use_regex", bool, False) and "selectiveLogic" not in extra

        def keys(given: list[str] | str) -> tuple[str, ...]:
            return self._keys(given, entry, regex, exact)

        listed = list[str] | str
        logic = setting(int, AND_ANY, "selectiveLogic")
        second = setting(listed, [], "keysecondary", "secondary_keys")
        second = keys(second) if setting(bool, False, "selective") else ()
        needed, barring = ((), second) if logic in (NOT_ALL, NOT_ANY) else (second, ())
        order = setting(float, 100, "order", "insertion_order")
        priority = setting(float, order, "priority")
        lore = Lore(
            text=text,
            keys=keys(setting(listed, [], "key", "keys")),
            secondary_keys=needed + keys(marks.get("additional_keys", [])),
            exclude_keys=barring + keys(marks.get("exclude_keys", [])),
            every_key=bool(second) and logic in (NOT_ALL, AND_ALL),
            constant=setting(bool, False, "constant") or "activate" in marks,
            case_sensitive=exact,
            order=order,
            priority=-sys.maxsize if "ignore_on_max_context" in marks else priority,
            scan_depth=int(
                marks.get("scan_depth", setting(NonNegativeInt, self._depth, "scanDepth", "scan_depth"))
            ),
            recursive=not setting(bool, False, "excludeRecursion", "exclude_recursion") and self._recursive,
            hidden_keys=tuple(macros.hidden_keys),
            after_replies=min(int(marks.get("activate_only_after", 0)), MAX_REPLIES),
        )
        for fields in (entry, extra):
            fields.drop_rest(but=_LABELS)
        # The specification says that @@activate overrides all other conditions.
        return (
            lore.model_copy(update={"exclude_keys": (), "after_replies": 0}) if "activate" in marks else lore
        )

    def _keys(self, given: list[str] | str, entry: Fields, regex: bool, exact: bool) -> tuple[str, ...]:
        if isinstance(given, str):
            given = [given] if is_pattern(given) else split_list(given)
        usable = []
        # {{user}} is left empty in keys, because nobody would type the placeholder name "the user".
        for key in replace(self._macros, user="").fill_all(given):
            if regex and not is_pattern(key) and re.search(r"[\\.*+?|()\[\]{}^$]", key):
                key = f"/{key}/{'' if exact else 'i'}"
            try:
                if weight(key) > self._allowance:
                    raise ValueError
                self._allowance -= weight(key)
                check_key(key)
                usable.append(key)
            except ValueError:
                entry.drop(f"keys {key[:40]}")
        return tuple(usable)


def _content(entry: Fields) -> str:
    if not (content := entry.take("content", str, "", strict=True)).strip():
        entry.drop_rest(but=_LABELS)  # The text may be under an unknown key, so report the other keys.
    return content


def _undecorated(content: str, entry: Fields) -> tuple[str, dict[str, Any]]:
    """Split off the @@ decorators. An @@@ line is a fallback, used only if those before it were not."""
    marks: dict[str, str] = {}
    lines, followed = [], False
    for line in content.split("\n"):
        if not (found := re.fullmatch(r"(@@@?)(\w+)(.*)", line.strip(), re.DOTALL)):
            lines.append(line)
        elif found[1] == "@@" or not followed:
            name, value = found[2], found[3].strip()
            if followed := name in _DECORATORS and bool(re.match(f"(?:{_DECORATORS[name]})$", value)):
                marks.setdefault(name, value)
            else:
                entry.drop(f"content @@{name}")
    return "\n".join(lines), marks
