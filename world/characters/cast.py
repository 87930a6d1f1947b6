"""Check the character sheets against the worlds and each other, and fill in their defaults."""

import logging
from collections.abc import Callable, Sequence
from datetime import time
from difflib import get_close_matches
from typing import Any

from kaiverse.base.errors import InputError
from kaiverse.base.transcript import PERSON
from kaiverse.world.characters.character import Character
from kaiverse.world.characters.pastimes import Pastime
from kaiverse.world.characters.schedule import minute_of, night_around, time_of
from kaiverse.world.places import World, world_named

BEDTIME, NIGHT_MINUTES = time(23), 8 * 60
"""The default bedtime and length of sleep when the bundled worlds are off."""
MISSPELT = 0.8

log = logging.getLogger("kaiverse")


def checked_cast(
    characters: Sequence[Character], worlds: Sequence[World], activities: Sequence[Pastime], builtin: bool
) -> list[Character]:
    """Return the characters with names spelt consistently, and default homes and sleep times filled in.

    Raises `InputError` for two residents with the same name, or a world that does not exist.
    """
    for pastime in activities:
        if pastime.world:
            world_named(worlds, pastime.world, f"Activity {pastime.activity!r}: world")
    names: dict[str, str] = {}
    for character in characters:
        if character.name.casefold() in names:
            raise InputError(f"Two residents are named {character.name!r}.")
        names[character.name.casefold()] = character.name
    cast = []
    for character in characters:
        fitted = _places(character, worlds, builtin) | _night(character, builtin)
        fitted["relationships"] = _relationships(character, names)
        fitted["hands_off_to"] = _hands_off_to(character, names)
        changes = {key: value for key, value in fitted.items() if value != getattr(character, key)}
        cast.append(character.model_copy(update=changes) if changes else character)
    return cast


def _places(character: Character, worlds: Sequence[World], builtin: bool) -> dict[str, Any]:
    def known(name: str, key: str) -> str:
        return world_named(worlds, name, f"Resident {character.name}: {key}")

    if builtin or "home" in character.model_fields_set:
        home = known(character.home, "home")
    else:
        home = next((world for world in worlds if "fatigue" in world.draws), worlds[0]).name
    lists = {
        key: _placed(getattr(character, key), key, known)
        for key in ("activities", "schedule", "projects", "reactions")
    }
    return {"home": home, **lists}


def _placed(entries: Sequence[Any], key: str, known: Callable[[str, str], str]) -> list[Any]:
    return [
        it.model_copy(update={"world": known(it.world, f"{key}.{at}.world")}) if it.world else it
        for at, it in enumerate(entries)
    ]


def _night(character: Character, builtin: bool) -> dict[str, time]:
    bedtime, wake_time = character.bedtime, character.wake_time
    given = character.model_fields_set & {"bedtime", "wake_time"}
    if not builtin and given == {"wake_time"}:
        bedtime = time_of(minute_of(wake_time) - NIGHT_MINUTES)
    elif not builtin and "wake_time" not in given:
        bedtime = bedtime if given else BEDTIME
        wake_time = time_of(minute_of(bedtime) + NIGHT_MINUTES)
    if not given and (weekly := tuple(it for it in character.schedule if not it.date)):
        bedtime, wake_time = night_around(weekly, bedtime, wake_time)
    return {"bedtime": bedtime, "wake_time": wake_time}


def _hands_off_to(character: Character, residents: dict[str, str]) -> list[str]:
    """A colleague may have left or be yet to arrive, so a name that fits nobody is only logged."""
    known = residents | {PERSON: PERSON}
    for name in character.hands_off_to:
        if name.casefold() == character.name.casefold():
            raise InputError(f"Resident {character.name}: hands_off_to: it cannot pass a thread to itself.")
        if name.casefold() not in known:
            log.warning(
                "Resident %s: hands_off_to: %r is neither a resident nor %r.", character.name, name, PERSON
            )
    return [known.get(name.casefold(), name) for name in character.hands_off_to]


def _relationships(character: Character, residents: dict[str, str]) -> dict[str, str]:
    """Match names to residents. Other names, such as a late brother's, are kept; a likely typo is logged."""
    for name in character.relationships:
        if name.casefold() in residents:
            continue
        for meant in get_close_matches(name.casefold(), residents, 1, MISSPELT):
            log.warning(
                "Resident %s: relationships: no resident is named %r. Is %s meant?",
                *(character.name, name, residents[meant]),
            )
    return {residents.get(name.casefold(), name): text for name, text in character.relationships.items()}
