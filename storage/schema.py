"""The record's format version and its numbered migrations: `migrations/N/*.sql` leads to version N."""

from importlib.resources import files
from string import Template

from kaiverse.base.errors import KaiverseError
from kaiverse.storage.database import Database
from kaiverse.storage.upgrades import upgrade

FORMAT_VERSION = 3


def get_meta(db: Database, key: str) -> str | None:
    value: str | None = db.value("SELECT value FROM meta WHERE key = ?", [key])
    return value


def set_meta(db: Database, key: str, value: str) -> None:
    db.run(
        "INSERT INTO meta VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value", [key, value]
    )


def default_meta(db: Database, key: str, value: str) -> str:
    """Set a key unless it already has a value, and return the stored value."""
    db.run("INSERT INTO meta VALUES (?, ?) ON CONFLICT DO NOTHING", [key, value])
    return get_meta(db, key) or ""


def delete_meta(db: Database, key: str) -> None:
    db.run("DELETE FROM meta WHERE key = ?", [key])


def _statements(db: Database, version: int) -> list[str]:
    folder = files("kaiverse.storage") / "migrations" / str(version)
    script = "".join(file.read_text("utf-8") for file in sorted(folder.iterdir(), key=lambda file: file.name))
    return [part for part in Template(script).substitute(db.types).split(";\n") if part.strip()]


def migrate(db: Database) -> None:
    """Bring the record to this release's format, or refuse a newer one untouched."""
    with db.transaction():
        found = int(get_meta(db, "format") or 0) if "meta" in db.tables() else 0
        if found > FORMAT_VERSION:
            raise KaiverseError(
                f"This home has format version {found}, and this Kaiverse reads up to {FORMAT_VERSION}. "
                "Upgrade Kaiverse to open it. Nothing was changed."
            )
        for version in range(found + 1, FORMAT_VERSION + 1):
            for statement in _statements(db, version):
                db.run(statement)
            set_meta(db, "format", str(version))
        upgrade(db, found)
