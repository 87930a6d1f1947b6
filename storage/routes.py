"""The routes that users have corrected."""

from uuid import uuid4

from kaiverse.storage.database import Database, number_after

MAX_CORRECTIONS = 200
"""How many corrections are kept for each resident and user. The oldest are deleted first."""


def correct_route(db: Database, resident: str, user: str | None, message: str, label: str) -> None:
    mine, key = "FROM route_corrections WHERE resident = ? AND owner = ?", [resident, user or ""]
    with db.transaction():
        turn = number_after(db.value(f"SELECT max(turn) {mine}", key))
        db.run(f"DELETE {mine} AND body = ?", [*key, message])
        db.run(
            "INSERT INTO route_corrections VALUES (?, ?, ?, ?, ?, ?)",
            [uuid4().hex, *key, message, label, turn],
        )
        db.keep_first(mine, key, "id", "turn DESC", MAX_CORRECTIONS)


def corrected_routes(db: Database, resident: str, user: str | None) -> list[tuple[str, str]]:
    """Return this user's (message, label) rows. Later rows take priority, so their own follow open ones."""
    return db.run(
        "SELECT body, label FROM route_corrections WHERE resident = ? AND owner IN ('', ?) "
        "ORDER BY owner, turn",
        [resident, user or ""],
    )
