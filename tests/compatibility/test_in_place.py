"""A record that the released SQL of format version 2 made is migrated where it lies."""

import json
from base64 import b64decode
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest
from compatibility.old_rows import check_rows, check_transcripts

from kaiverse import SimulatedClock
from kaiverse.storage.database import Sqlite, marks
from kaiverse.storage.opening import FILE, open_record
from kaiverse.storage.schema import FORMAT_VERSION, _statements, get_meta, set_meta
from kaiverse.storage.transfer.exporting import export_lines
from kaiverse.testing import ScriptedModel

LINES = Path(__file__).with_name("home-v2.jsonl").read_text("utf-8").splitlines()
# An export has no vectors, so its cells are not rows of the record.
ROWS = [row for row in map(json.loads, LINES[1:]) if row["table"] != "cells"]


def find_guest(email: str) -> dict:
    """Find a guest."""
    raise AssertionError("A call that was made is not repeated.")


def check_out(guest_id: int) -> str:
    """Check a guest out."""
    return f"Guest {guest_id} has left."


@pytest.fixture(params=["SQLite", "PostgreSQL"])
def urls(request, home):
    """Where the old record is."""
    urls = request.getfixturevalue("server_urls") if request.param == "PostgreSQL" else {}
    if urls:
        from kaiverse.storage.postgres import Postgres

        db = Postgres(urls["database_url"])
    else:
        (home / FILE).parent.mkdir(parents=True)
        db = Sqlite(home / FILE)
    with closing(db), db.transaction():
        for statement in [*_statements(db, 1), *_statements(db, 2)]:
            db.run(statement)
        set_meta(db, "format", "2")
        for line in ROWS:
            values = [b64decode(it["base64"]) if isinstance(it, dict) else it for it in line["row"].values()]
            db.run(f"INSERT INTO {line['table']} ({', '.join(line['row'])}) VALUES ({marks(values)})", values)
    return urls


def test_every_row_is_there_and_a_second_opening_changes_none(home, urls):
    exports = []
    for _ in range(2):
        with open_record(home, urls.get("database_url")) as db:
            assert (get_meta(db, "format"), "shapes" in db.tables()) == (str(FORMAT_VERSION), False)
            exports.append([json.loads(line) for line in list(export_lines(db))[1:]])
    check_rows(ROWS, exports[0])
    assert exports[0] == exports[1]


@pytest.mark.parametrize("words", [None, "All done."])
def test_the_transcripts_are_whole_and_an_approval_resumes(open_universe, urls, words):
    universe = open_universe(
        residents=["Bram", "Marta"],
        worlds=["Quay"],
        builtin_worlds=False,
        clock=SimulatedClock(datetime(2027, 3, 1, 15, tzinfo=UTC)),
        tools=[find_guest, check_out],
        model=words and ScriptedModel(words),
        **urls,
    )
    check_transcripts(ROWS, universe)
    bram = universe["Bram"]
    assert bram.approve(bram.runs("cy")[0].id).value == "Guest 14 has left."
    assert bram.transcript("cy")[-1].calls[-1].result == "Guest 14 has left."
