"""Whom a resident seeks out or avoids. A relationship on either resident's sheet applies to both."""

from collections.abc import Sequence

from kaiverse.language.encoder import Encoder
from kaiverse.world.characters.character import Character
from kaiverse.world.society.leanings import leaning

WITH_A_FOE, WITH_ANYONE_ELSE = 0.1, 0.6
"""The chance of stopping to talk to a foe, and to an unrelated resident if one has friends."""


class Ties:
    def __init__(self, cast: Sequence[Character], encoder: Encoder) -> None:
        self._encoder = encoder
        self._words: dict[str, dict[str, list[str]]] = {}
        names = {who.name for who in cast}
        for who in cast:
            for name in sorted(names.intersection(who.relationships)):
                for one, other in ((who.name, name), (name, who.name)):
                    self._words.setdefault(one, {}).setdefault(other, []).append(who.relationships[name])

    def friends(self, name: str) -> list[str]:
        return [other for other in self._words.get(name, ()) if not self._at_odds(name, other)]

    def willingness(self, name: str, other: str) -> float:
        if other in self._words.get(name, ()):
            return WITH_A_FOE if self._at_odds(name, other) else 1.0
        return WITH_ANYONE_ELSE if self.friends(name) else 1.0

    def _at_odds(self, name: str, other: str) -> bool:
        return any(leaning("relationships", it, self._encoder) == "cold" for it in self._words[name][other])
