"""The global workspace's table: its cells for each resident and user, with their salience levels."""

from kaiverse.storage.database import Database


def post(
    db: Database, resident: str, user: str | None, cell_id: str, level: float, *, crowding: float, kept: int
) -> None:
    """Lower the other entries by `crowding`, add this one, and keep only the strongest."""
    mine, key = "resident = ? AND owner = ?", [resident, user or ""]
    with db.transaction():
        db.run(f"UPDATE workspace SET level = level - ? WHERE {mine}", [crowding, *key])
        db.run(
            "INSERT INTO workspace VALUES (?, ?, ?, ?) "
            "ON CONFLICT (resident, owner, cell) DO UPDATE SET level = excluded.level",
            [*key, cell_id, level],
        )
        db.run(
            f"DELETE FROM workspace WHERE {mine} AND cell NOT IN "
            f"(SELECT cell FROM workspace WHERE {mine} ORDER BY level DESC LIMIT ?)",
            [*key, *key, kept],
        )


def levels(db: Database, resident: str, user: str | None, limit: int) -> dict[str, float]:
    """The entries that this user sees, by their cells' ids, strongest first."""
    rows = db.run(
        "SELECT cell, max(level) FROM workspace JOIN cells ON cells.id = cell "
        "WHERE workspace.resident = ? AND workspace.owner IN ('', ?) AND cells.owner IN ('', ?) "
        "GROUP BY cell ORDER BY 2 DESC LIMIT ?",
        [resident, user or "", user or "", limit],
    )
    return dict(rows)
