"""Encode a home's cells again, and rebuild its vector index."""

import json
from collections.abc import Mapping, Sequence
from secrets import token_hex
from typing import Any

from kaiverse.base.progress import progress
from kaiverse.language.encoder import Encoder
from kaiverse.storage.cells import shelves, skills
from kaiverse.storage.cells.cell import by_ids
from kaiverse.storage.database import Database
from kaiverse.storage.schema import delete_meta, set_meta
from kaiverse.storage.vectors.index import BATCH, PAGE, Index


def encoded_text(text: str, data: Mapping[str, Any]) -> str:
    """Return the text to encode: an agency cell's subtask, a passage with its headings, or the text."""
    return str(data.get("subtask") or f"{data.get('context', '')}\n{text}".strip())


def _encode(db: Database, encoder: Encoder, rows: Sequence[tuple[str, str, str]]) -> None:
    vectors = encoder.encode_many([encoded_text(text, json.loads(data)) for _, text, data in rows])
    changes = [(vector.tobytes(), row[0]) for vector, row in zip(vectors, rows, strict=True)]
    db.run_many("UPDATE cells SET vector = ? WHERE id = ?", changes)
    set_meta(db, "dimensions", str(vectors.shape[1]))


def _sum_skills(db: Database) -> None:
    """Skills are sums of vectors, so they are added up again from the agency cells."""
    db.run("DELETE FROM skills")
    for (cell_id,) in db.run("SELECT id FROM cells WHERE region = 'agency'"):
        for cell in by_ids(db, [cell_id]):
            skills.rebuild(db, cell.resident, cell)


def reencode(db: Database, index: Index, encoder: Encoder) -> None:
    """Encode every cell again in one transaction, so that an interrupted home keeps its old encoder."""
    prefix, last = f"kai-{token_hex(6)}", ""
    with db.transaction(), progress("Encoding", db.value("SELECT count(*) FROM cells")) as advance:
        delete_meta(db, "dimensions")
        while rows := db.run(
            "SELECT id, text, data FROM cells WHERE id > ? ORDER BY id LIMIT ?", [last, PAGE]
        ):
            _encode(db, encoder, rows)
            last = rows[-1][0]
            advance(len(rows))
        _sum_skills(db)
        db.run("UPDATE shelves SET indexed_seq = 0")
        set_meta(db, "encoder", encoder.name)
        set_meta(db, "index", prefix)
    index.clear(prefix)
    index.flush(shelves.at_least(db, BATCH))
