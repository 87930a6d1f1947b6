"""`kaiverse memory`: inspect, edit, export and import a home's store without starting its residents."""

import json
import sys
import tempfile
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from kaiverse.base.errors import InputError, NotFoundError
from kaiverse.cli.common import (
    DEFAULT_HOME,
    Home,
    Json,
    ResidentName,
    User,
    errors,
    output,
    print_json,
    printable,
)

if TYPE_CHECKING:
    from kaiverse.memory.lattice import Lattice
    from kaiverse.memory.store import Store
    from kaiverse.storage.database import Database

app = typer.Typer(help="Search, edit, export and import what the residents remember.", no_args_is_help=True)


def _store(home: Path, *, reindex: bool = False) -> "Store":
    from kaiverse.base.clock import WallClock
    from kaiverse.core import open_store
    from kaiverse.settings import load_settings

    return open_store(home, load_settings(home), WallClock(), reindex=reindex)


def _record(home: Path) -> "AbstractContextManager[Database]":
    """Open only the database, which works whatever encoder the home uses."""
    from kaiverse.settings import load_settings
    from kaiverse.storage.opening import FOLDER, open_record

    url = load_settings(home).database_url
    if url is None and not (home / FOLDER).is_dir():
        raise InputError(f"Nothing is stored in {home}. Name the home with --home.")
    return open_record(home, url.get_secret_value() if url else None)


@contextmanager
def _lattice(home: Path, name: str | None) -> Iterator["Lattice"]:
    """Open a resident's memory. The resident may be named in the settings, or only in the stored data."""
    from kaiverse.settings import DEFAULT_RESIDENT, load_settings
    from kaiverse.storage.cells import shelves
    from kaiverse.world.characters.character import character, fleet

    sheets = load_settings(home).residents
    cast = fleet() if sheets is None else [character(sheet, home) for sheet in sheets]
    with _store(home) as store:
        stored = [row.resident for row in shelves.totals(store.db) if row.resident]
        names = [sheet.name for sheet in cast] + stored
        known = {one.lower(): one for one in reversed(names)}
        found = known.get((name or DEFAULT_RESIDENT).strip().lower(), None if name else names[0])
        if found is None:
            listing = ", ".join(sorted(known.values())[:20])
            raise NotFoundError(f"There is no resident named {name!r}. The residents are: {listing}.")
        yield store.lattice(found)


@app.command()
def search(
    query: str,
    k: Annotated[int, typer.Option("--limit", "-k", min=1, help="How many to show.")] = 5,
    home: Home = DEFAULT_HOME,
    resident: ResidentName = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Show the facts that match best: id, score and text."""
    with _lattice(home, resident) as lattice:
        hits = lattice.recall(query, k, user=user)
    if as_json:
        print_json(hits)
    else:
        lines = [f"{hit.id}  {hit.score:.2f}  {printable(hit.text)}" for hit in hits]
        output.print("\n".join(lines) or "Nothing is remembered yet.")


@app.command()
def add(
    text: str,
    home: Home = DEFAULT_HOME,
    resident: ResidentName = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Store a fact, and print its id."""
    with _lattice(home, resident) as lattice:
        cell_id = lattice.remember(text, user=user)
    print(json.dumps({"id": cell_id}) if as_json else cell_id)


@app.command()
def forget(
    what: Annotated[str, typer.Argument(help='An id from `search`, or a description such as "my PIN".')],
    home: Home = DEFAULT_HOME,
    resident: ResidentName = None,
    user: User = None,
    as_json: Json = False,
) -> None:
    """Delete a fact, its history, and the runs and turns that quote it.

    With --user, "everything about me" means all that the user has told this resident.
    """
    with _lattice(home, resident) as lattice:
        cell = lattice.get(what)
        named = cell is not None and user in (None, cell.user)
        ids = [what] if named else [hit.id for hit in lattice.about(what, user=user)]
        if not ids:
            raise NotFoundError(
                "No memory has that id or clearly fits. Find it with `kaiverse memory search`."
            )
        lattice.forget_many(ids)
    print(json.dumps({"forgotten": ids}) if as_json else f"Forgot {', '.join(ids)}.")


@app.command()
def erase(
    user: Annotated[str, typer.Option(help="Whose data to erase.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    home: Home = DEFAULT_HOME,
    as_json: Json = False,
) -> None:
    """Remove all that any resident holds of a user. It cannot be undone."""
    with _record(home):  # Fail on a mistyped home, instead of reporting that there is nothing to erase.
        if not yes:
            typer.confirm(f"Erase all data of {user!r}?", abort=True, err=True)
    with _store(home) as store:
        erasure = store.erase_user(user)
    if as_json:
        print(erasure.model_dump_json())
    elif erasure.removed:
        output.print(f"Erased {sum(erasure.removed.values()):,} rows and files. {erasure.stays}")
    else:
        output.print("Nothing is stored with that user.")


@app.command()
def stats(home: Home = DEFAULT_HOME, as_json: Json = False) -> None:
    """Count the cells of each resident and region."""
    from kaiverse.storage.cells import shelves
    from kaiverse.storage.schema import get_meta

    with _record(home) as db:
        rows, encoder = shelves.totals(db), get_meta(db, "encoder")
    cells = sum(row.cells for row in rows)
    if as_json:
        print(json.dumps({"encoder": encoder, "cells": cells, "regions": [row._asdict() for row in rows]}))
        return
    table = Table("Resident", "Region", "Cells", "Private", box=None)
    for row in rows:
        table.add_row(printable(row.resident) or "(all)", row.region, f"{row.cells:,}", f"{row.private:,}")
    output.print(table, f"Cells in all: {cells:,}. Encoder: {encoder}.", sep="\n")


@app.command()
def export(
    file: Annotated[Path | None, typer.Argument(dir_okay=False, help="Default: standard output.")] = None,
    home: Home = DEFAULT_HOME,
    user: Annotated[str | None, typer.Option(help="Write only this user's data.")] = None,
) -> None:
    """Write the record and users' files as JSON Lines. Without --user, it holds every user's."""
    from kaiverse.language.text import checked
    from kaiverse.settings import load_settings
    from kaiverse.storage.folders import FolderStore
    from kaiverse.storage.transfer.exporting import export_lines

    if user is not None:
        checked(user, "user")
    if file is not None and not file.parent.is_dir():
        raise InputError(f"There is no folder {file.parent}.")
    workspace = load_settings(home).workspace
    with _record(home) as db, closing(export_lines(db, user, FolderStore(db, home, workspace))) as lines:
        encoded = (f"{line}\n".encode() for line in lines)
        if file is None or str(file) == "-":
            sys.stdout.buffer.writelines(encoded)
            return
        # Write to a temporary file first, so that a failed export never replaces a complete one.
        with tempfile.TemporaryDirectory(dir=file.parent) as scratch:
            draft = Path(scratch, "export")
            draft.touch(0o600)
            with draft.open("wb") as stream:
                stream.writelines(encoded)
            draft.replace(file)
    errors.print(f"Wrote {file}.")


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A file from `export`.")],
    home: Home = DEFAULT_HOME,
) -> None:
    """Add an export to this home, all or nothing. What the home has already stays.

    Of two facts at odds, the later stands. A resident gains the imported log up to where its own begins.
    Imported successes add to its experience of tools; failures and what colleagues passed on do not.
    """
    from kaiverse.language.text import decode
    from kaiverse.storage.transfer.importing import import_lines

    lines = decode(file.read_bytes(), str(file)).split("\n")
    with _store(home) as store:
        added = import_lines(store, lines, str(file))
    output.print(
        f"Imported. New cells: {added['cells']:,}. Other new rows: {added.total() - added['cells']:,}."
    )


@app.command()
def reindex(home: Home = DEFAULT_HOME) -> None:
    """Encode every cell with the encoder that is set now, and rebuild the vector index."""
    with _store(home, reindex=True) as store:
        output.print(f"Reindexed with {store.encoder.name}.")
