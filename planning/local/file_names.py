"""File names of several words. Only the workspace can tell that "My Notes.txt" is one name.

While a goal is planned, each such name is spelt as one word, which the grammars take for a path.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any

from kaiverse.language.quoting import PATH, mask
from kaiverse.language.text import STOP_WORDS
from kaiverse.planning.plan import Intent
from kaiverse.storage.folders import USERS
from kaiverse.tools.builtin.files import writing

MAX_NAMES, MAX_NAME_CHARS, MAX_NEW_NAME_WORDS = 20, 200, 4

_ENDING = re.compile(r"(?<=\S)\.[A-Za-z]\w{0,9}(?!\w|\.\w)")
_START = re.compile(r"(?<![^\s\"'`“‘(:])[^\s/\\]")
_CLAUSE_END = re.compile(r"[.;?!] | and | then ")
_CAPITALS = re.compile(rf"(?<=[\w\"'’”] )(?:[A-Z][\w'’]* ){{1,4}}({PATH})")


@dataclass(frozen=True)
class FileNames:
    text: str
    """The goal, with one word for each such name."""
    real: dict[str, str]
    """The name that each of those words stands for."""
    unsure: dict[str, str]
    """For a path that may not be the one meant, the other reading."""

    def restored(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self.restored(it) for key, it in value.items()}
        if isinstance(value, list):
            return [self.restored(it) for it in value]
        for word in sorted(self.real, key=len, reverse=True) if isinstance(value, str) else []:
            value = value.replace(word, self.real[word])
        return value

    def in_intent(self, intent: Intent, *, has_effects: bool) -> Intent:
        """With the real names. Nothing is done to a file that may not be the one meant."""
        intent = Intent.model_validate(self.restored(intent.model_dump())) if self.real else intent
        paths = [it for it in self.unsure if has_effects and it in intent.arguments.values()]
        if not paths:
            return intent
        doubt = f"If you mean “{self.unsure[paths[0]]}”, ask again with that name in quotes."
        return intent.model_copy(update={"doubt": doubt, "learnable": False, "rivals": []})


def _listing(roots: Sequence[Path], folder: Path) -> list[str]:
    """The names in that folder of each root. No link may show those of another user's files."""
    names = []
    for root in roots:
        with suppress(OSError, RuntimeError):
            if (place := (root / folder).resolve()).is_relative_to(root):
                names += sorted(it.name for it in place.iterdir() if USERS not in it.relative_to(root).parts)
    return names


def _on_disk(said: str, listing: Callable[[Path], list[str]]) -> str | None:
    """The name of the file that was meant, as it is spelt there."""
    found = Path()
    for part in re.split(r"[/\\]", said):
        alike = [name for name in listing(found) if _folded(name) == _folded(part)]
        if not alike:
            return None
        found /= part if part in alike else alike[0]
    return found.as_posix()


def _new_name(before: str, sayings: list[str]) -> str:
    """The fewest words that, taken as one name, make the clause an order to write that file."""
    for said in [it for it in reversed(sayings) if " " in it][:MAX_NEW_NAME_WORDS]:
        if any(word in STOP_WORDS for word in said.split()):
            break
        clause = _CLAUSE_END.split(before.removesuffix(said))[-1]
        if _writes(clause):
            # In "to file a.txt", the first word is the grammar's. In "to My Notes.txt" its capital says not.
            return "" if said[0].islower() and _writes(clause + said.rpartition(" ")[0] + " ") else said
    return ""


def _writes(opening: str) -> bool:
    return writing(f"{opening}x.txt")[0].get("path") == "x.txt"


def file_names(goal: str, roots: Sequence[Path]) -> FileNames:
    """`roots` are the folders where the user reads, in order."""
    listing = cache(partial(_listing, roots))
    text, done, masked = "", 0, mask(goal)
    real: dict[str, str] = {}
    unsure: dict[str, str] = {}
    for end in [it.end() for it in _ENDING.finditer(goal)][:MAX_NAMES]:
        starts = [it.start() for it in _START.finditer(goal, max(done, end - MAX_NAME_CHARS), end)]
        sayings = [goal[start:end] for start in starts if not re.fullmatch(PATH, goal[start:end])]
        said, name = next(((it, name) for it in sayings if (name := _on_disk(it, listing))), ("", ""))
        if masked[end - 1] != goal[end - 1]:  # What is in quotes stays as it was typed.
            name = said
        elif not said:
            said = name = _new_name(masked[:end], [it for it in sayings if masked[:end].endswith(it)])
            unsure |= {name: name.split()[-1]} if name else {}
        elif " " in said and said != name and (shorter := _on_disk(said.split()[-1], listing)):
            unsure[name] = shorter  # "my notes.txt", with both notes.txt and My Notes.txt at hand.
        if not said:
            continue
        stem, _, ending = name.rpartition(".")
        word = re.sub(r"\W", "_", stem) + f"_.{ending}"
        while word in goal or real.get(word, name) != name:
            word = f"_{word}"
        real[word], text, done = name, text + goal[done : end - len(said)] + word, end
    text += goal[done:]
    if any(word.islower() for word in re.sub(PATH, "", mask(text)).split()):  # Else capitals say nothing.
        unsure |= {it[1]: it[0] for it in _CAPITALS.finditer(mask(text))}
    return FileNames(text, real, unsure)


def _folded(name: str) -> str:
    return (
        name.lower() if name.isascii() else unicodedata.normalize("NFKC", name).casefold().replace("’", "'")
    )
