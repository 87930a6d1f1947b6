"""A throwaway copy of a home, whose time can run fast without touching the real one."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from kaiverse.base.clock import SimulatedClock
from kaiverse.settings import load_settings
from kaiverse.storage.opening import copy_record
from kaiverse.storage.schema import delete_meta
from kaiverse.universe import Universe
from kaiverse.world.characters.character import character

ISOLATION: dict[str, Any] = {
    "database_url": "",
    "chroma_url": "",
    "mcp_servers": {},
    "agent_shell": False,
    "discord_webhook": "",
}
"""Settings that stop a scratch copy from affecting anything outside itself."""


@contextmanager
def scratch_universe(home: Path, **overrides: Any) -> Iterator[Universe]:
    """Open a copy on a simulated clock that starts now. PostgreSQL data is not copied, so it starts empty."""
    settings = load_settings(home)
    values = {key: getattr(settings, key) for key in settings.model_fields_set}
    if settings.residents is not None:
        values["residents"] = [character(sheet, home) for sheet in settings.residents]
    if settings.mcp_servers:  # The copy has no MCP tools, so no setting may name them.
        residents = [it.model_copy(update={"tools": None}) for it in values.get("residents", [])]
        values |= {"tool_options": {}, "residents": residents or None}
    with TemporaryDirectory(prefix="kaiverse-") as folder:
        scratch = Path(folder)
        copy_record(home, scratch)
        values |= ISOLATION | {"workspace": scratch / "workspace"} | overrides
        with Universe(scratch, clock=SimulatedClock(datetime.now(UTC)), **values) as universe:
            # The copy's future is its own, so a client must not take it for the home or for another copy.
            delete_meta(universe._core.store.db, "home")
            yield universe
