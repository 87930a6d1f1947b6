"""MiniLM with its token vectors kept on disk, since encoding the corpus takes as long as fitting on it."""

import json
import sqlite3

import numpy as np
from platformdirs import user_cache_path

from kaiverse.language.encoder import Vector
from kaiverse.language.minilm import DIMENSIONS, MiniLM

STEP = 0.04
"""Each number is rounded to a byte. The rounding is far finer than what tells two meanings apart."""


class CachedMiniLM(MiniLM):
    def __init__(self) -> None:
        super().__init__()
        path = user_cache_path("kaiverse", ensure_exists=True) / "fitting.sqlite"
        self._db = sqlite3.connect(path, isolation_level=None)
        self._db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS tokens (text TEXT PRIMARY KEY, spans TEXT, vectors BLOB)"
        )

    def _tokens(self, text: str) -> tuple[list[tuple[int, int]], Vector]:
        row = self._db.execute("SELECT spans, vectors FROM tokens WHERE text = ?", [text]).fetchone()
        if row is None:
            spans, vectors = super()._tokens(text)
            row = json.dumps(spans), np.round(vectors / STEP).clip(-127, 127).astype(np.int8).tobytes()
            self._db.execute("INSERT OR REPLACE INTO tokens VALUES (?, ?, ?)", [text, *row])
        rounded = np.frombuffer(row[1], dtype=np.int8).reshape(-1, DIMENSIONS)
        return json.loads(row[0]), rounded.astype(np.float32) * STEP
