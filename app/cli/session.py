"""Open the resident that a command talks to: in this process, or through the home's running server."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from kaiverse.address import find
from kaiverse.base.errors import InputError

if TYPE_CHECKING:
    from kaiverse import Resident, Universe
    from kaiverse.cli.remote import RemoteResident, RemoteUniverse

    AnyResident = Resident | RemoteResident


def imported_tools(name: str | None) -> list[Any]:
    """Import the tools that `--tools` names. The current folder is searched too."""
    if name is None:
        return []
    sys.path.append(str(Path.cwd()))
    try:
        found = resolve_name(name.replace(".py:", ":"))
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"Cannot import the tools {name!r}: {error}. Give them as MODULE:NAME.") from None
    if ":" not in name:
        raise InputError(f"Name the list of tools in that module, as in {name}:TOOLS.")
    return list(found) if isinstance(found, list | tuple) else [found]


@contextmanager
def open_universe(
    home: Path, model: str | None, *, living: bool = False, tools: Sequence[Any] = ()
) -> Iterator["Universe | RemoteUniverse"]:
    """Yield the universe, through the home's server if one is running, or else by opening the home."""
    if address := find(home):
        from kaiverse.cli.remote import Connection, RemoteUniverse

        if model:
            raise InputError(
                f"The server at {address.url} holds this home, and answers with its own model. "
                "Leave out --model, or give it to `kaiverse serve`."
            )
        with Connection(address) as server:
            yield RemoteUniverse(server)
        return
    from kaiverse import Universe

    with Universe(home, model=model, tools=tools) as universe:
        if living:
            universe.start()
        yield universe


@contextmanager
def open_resident(
    home: Path, name: str | None, model: str | None, *, living: bool = False, tools: Sequence[Any] = ()
) -> Iterator["AnyResident"]:
    with open_universe(home, model, living=living, tools=tools) as universe:
        yield universe._resident_or_default(name)


@contextmanager
def open_card(
    home: Path, card: Path, name: str | None, model: str | None, user: str | None
) -> Iterator["AnyResident"]:
    """Add a character card's character to the home's residents for one chat, and yield it."""
    from kaiverse import Universe
    from kaiverse.settings import load_settings, with_flags
    from kaiverse.world.characters.character import card_of, cast_of, character

    if address := find(home):
        raise InputError(
            f"The server at {address.url} holds this home, and cannot take in a card. "
            "Give another --home, or add the card to its residents in kaiverse.toml."
        )
    card, settings = card.expanduser().resolve(), load_settings(home)
    sheets = settings.residents
    cast = cast_of(sheets, home, settings.builtin_worlds) if sheets or settings.builtin_worlds else []
    living_here = {card_of(sheet, home): it for sheet, it in zip(sheets or [], cast, strict=False)}
    if name or not (who := living_here.get(card)):
        who = character({"card": card} | ({"name": name} if name else {}), home, user)
        if any(who.name.lower() == it.name.lower() for it in cast):  # It would take over their memories.
            raise InputError(f"{who.name} already lives here. Give the card another name with --resident.")
        cast.append(who)
    residents = [with_flags(it, from_arguments=False) for it in cast]
    with Universe(home, residents=residents, model=model) as universe:
        universe.start()
        yield universe[who.name]
