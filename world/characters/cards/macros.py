"""Fills in a card's placeholders, such as {{char}} and {{random:a,b}}."""

import random
import re
from dataclasses import dataclass, field

from kaiverse.world.characters.cards.files import storable

MAX_NAME_CHARS = 60
MAX_NESTING = 8

_SPACING = dict.fromkeys(("//", "comment", "original", "trim", "noop"), "") | {"newline": "\n"}
_BRACES = re.compile(r"({{(?!{)|}})")
_CALL = re.compile(r"\s*(//|\w*)\s*:{0,2}(.*)", re.DOTALL)
_DICE = re.compile(r"(?i)(?:(\d{0,2})d)?([1-9]\d{0,8})([+-]\d{1,9})?")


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
