"""Deleting a cell, and the rows of any table that hold a user's words."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

from kaiverse.base.runs import Run
from kaiverse.storage.cells import shelves
from kaiverse.storage.cells.cell import Cell, select
from kaiverse.storage.database import Database, Row, marks
from kaiverse.storage.jobs import JobRow, JobStore


class Scope(NamedTuple):
    """Whose rows to search for quotes: the user's for a private fact, or the residents' for an open one."""

    user: str | None
    residents: Sequence[str]


def _condition(scope: Scope) -> tuple[str, Sequence[str]]:
    if scope.user:
        return "owner = ?", [scope.user]
    return f"resident IN ({marks(scope.residents)})", scope.residents


def delete_cell(db: Database, cell: Cell) -> None:
    """Delete one cell and what points at it."""
    shelves.remove(db, cell)
    db.run("DELETE FROM synapses WHERE cell = ? OR other = ?", [cell.id, cell.id])
    db.run("DELETE FROM supersessions WHERE older = ? OR newer = ?", [cell.id, cell.id])
    db.run("DELETE FROM provenance WHERE cell = ?", [cell.id])
    db.run("DELETE FROM workspace WHERE resident = ? AND cell = ?", [cell.resident, cell.id])


def cell_texts(db: Database, scope: Scope, regions: Collection[str]) -> Iterator[Row]:
    """The id, text and data of each cell of these regions."""
    condition, parameters = _condition(scope)
    for shelf, region in db.run(f"SELECT id, region FROM shelves WHERE {condition}", parameters):
        if region in regions:
            yield from db.run("SELECT id, text, data FROM cells WHERE shelf = ?", [shelf])


def threads(db: Database, scope: Scope) -> list[tuple[str, str, str]]:
    condition, parameters = _condition(scope)
    return db.run(f"SELECT DISTINCT resident, owner, thread FROM turns WHERE {condition}", parameters)


def jobs(db: Database, scope: Scope) -> list[JobRow]:
    condition, parameters = _condition(scope)
    return list(map(JobRow._make, db.run(f"SELECT * FROM jobs WHERE {condition} ORDER BY due", parameters)))


def runs(db: Database, scope: Scope) -> list[Row]:
    condition, parameters = _condition(scope)
    columns = "id, resident, owner, thread, status, body, progress"
    return db.run(f"SELECT {columns} FROM runs WHERE {condition}", parameters)


def replace_run(db: Database, run: Run) -> None:
    replacing = "UPDATE runs SET status = ?, body = ?, progress = NULL WHERE id = ?"
    db.run(replacing, [run.status, run.model_dump_json(), run.id])


def delete_made_of(db: Database, resident: str, owner: str, cells: Sequence[Cell]) -> None:
    """Delete the profile lines, queued episodes and check-ins that were derived from these cells."""
    for table in ("profile", "undistilled"):
        naming = f"DELETE FROM {table} WHERE resident = ? AND owner = ? AND body LIKE ?"
        db.run_many(naming, [[resident, owner, f"%{cell.id}%"] for cell in cells])
    job_store = JobStore(db, resident)
    for job in job_store.of(owner, ["check_in"]):
        if any(cell.text in json.loads(job.body)["text"] for cell in cells):
            job_store.remove(owner, job.id)


def delete_rows(db: Database, scope: Scope, to_delete: Callable[[str, Row], bool]) -> None:
    """Delete the rows that `to_delete` selects, in every table with resident, owner and body columns."""
    condition, parameters = _condition(scope)
    for table in db.tables():
        columns = set(db.columns(table))
        if table == "turns" or not {"resident", "owner", "body"} <= columns:  # Turns are blanked.
            continue
        keys = db.primary_key(table)
        read = [*keys, "body", *({"progress"} & columns)]
        rows = db.run(f"SELECT {', '.join(read)} FROM {table} WHERE {condition}", parameters)
        db.run_many(
            f"DELETE FROM {table} WHERE {' AND '.join(f'{key} = ?' for key in keys)}",
            [row[: len(keys)] for row in rows if to_delete(table, row[len(keys) :])],
        )
    # A summary may paraphrase the fact, so it is deleted and later rewritten from the remaining turns.
    db.run(f"DELETE FROM summaries WHERE {condition}", parameters)


def owned_tables(db: Database) -> list[str]:
    """List the tables with an `owner` column. Their rows are erased and exported with their user."""
    return [table for table in db.tables() if "owner" in db.columns(table)]


def count_owned(db: Database, user: str) -> dict[str, int]:
    counts = {
        table: db.value(f"SELECT count(*) FROM {table} WHERE owner = ?", [user]) for table in owned_tables(db)
    }
    return {table: count for table, count in counts.items() if count}


def owned_cells(db: Database, user: str) -> list[Cell]:
    return select(db, "owner = ?", [user])


def delete_owned(db: Database, user: str, tables: Iterable[str]) -> None:
    for table in tables:
        db.run(f"DELETE FROM {table} WHERE owner = ?", [user])
