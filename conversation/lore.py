"""Which of a character's lore bears on the talk."""

import re
from collections.abc import Sequence
from functools import lru_cache

from kaiverse.language.encoder import Encoder, Vector
from kaiverse.language.text import terms
from kaiverse.world.characters.character import Character
from kaiverse.world.characters.lore import Lore

ALIKE = 0.3
MAX_BY_MEANING = 3
RECURSIONS = 2


def lore_for(character: Character, encoder: Encoder, recent_texts: Sequence[str], budget: int) -> list[str]:
    """The entries that bear on the talk, constant ones first, in `budget` characters at most.

    `recent_texts` is both sides of the talk, oldest first, and ends with the message.
    """
    message = recent_texts[-1] if recent_texts else ""
    due = [it for it in character.lore if it.after_replies <= len(recent_texts) // 2]
    allowed = [it for it in due if not it.barred_by(_scanned(it, recent_texts))]
    alike = _likeness(character, encoder, message) if budget > 0 else {}
    keyed = [it for it in allowed if it.constant or it.called_by(_scanned(it, recent_texts))]
    keyed.sort(key=lambda it: (not it.constant, not it.called_by(message), -it.priority, -alike.get(it, 0)))
    # An entry with secondary keys is meant for one occasion, which likeness cannot tell from another.
    meant = [it for it in allowed if alike.get(it, 0) >= ALIKE and not it.secondary_keys]
    meant.sort(key=lambda it: -alike[it])

    chosen: dict[str, Lore] = {}

    def take(entries: list[Lore]) -> None:
        nonlocal budget
        for entry in entries:
            if entry.text not in chosen and len(entry.text) <= budget:
                chosen[entry.text] = entry
                budget -= len(entry.text)

    take([*keyed, *meant[:MAX_BY_MEANING]])
    for _ in range(RECURSIONS):
        told = "\n".join(text for it in chosen.values() for text in (it.text, *it.hidden_keys))
        take([it for it in allowed if it.recursive and it.called_by(told)])
    return [it.text for it in sorted(chosen.values(), key=lambda it: (not it.constant, it.order))]


def _scanned(entry: Lore, texts: Sequence[str]) -> str:
    return "\n".join(texts[max(0, len(texts) - entry.scan_depth) :])


def _likeness(character: Character, encoder: Encoder, message: str) -> dict[Lore, float]:
    entries = [entry for entry in character.lore if not entry.constant]
    # Most entries hold the character's name, so "hi Zoë" would be like them all.
    name = "|".join(map(re.escape, character.name.split()))
    message = re.sub(rf"(?i)(?<!\w)(?:{name})(?!\w)", "", message)
    if not entries or not terms(message):
        return {}
    cosines = _vectors(encoder, tuple(entry.text for entry in entries)) @ encoder.encode(message)
    return dict(zip(entries, encoder.likeness(cosines).tolist(), strict=True))


@lru_cache(maxsize=256)
def _vectors(encoder: Encoder, texts: tuple[str, ...]) -> Vector:
    return encoder.encode_many(texts)
