"""Temporary homes for evaluations. They use the user's encoder and model, but no other outside service."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

from kaiverse import SimulatedClock, Universe
from kaiverse.base.errors import InputError
from kaiverse.base.progress import progress as progress_bar
from kaiverse.evals.results import Curve, Figure, Result, Table
from kaiverse.language.encoder import Encoder
from kaiverse.language.encoders import load_encoder
from kaiverse.language.model.settings import ModelSettings
from kaiverse.scratch import ISOLATION
from kaiverse.settings import load_settings

T = TypeVar("T")
Home = str | os.PathLike[str] | None

NAME = "Leo"
START = datetime(2027, 3, 1, 12, tzinfo=UTC)
BORROWED = {
    "model",
    "encoder",
    "encoder_api_base",
    "routing_examples",
    "blend",
    "planning",
    "error_budget",
    "trust_tools",
    *ModelSettings.model_fields,
}
# These are passed as arguments to override the KAI_ variables, which a temporary home would also read.
ISOLATION_SETTINGS: dict[str, Any] = {
    **ISOLATION,
    "tool_options": {},
    "worlds": [],
    "activities": [],
    "agent_core": True,
    "agent_proactive": False,
    "builtin_tools": True,
    "seed": 1,
}
NO_MODEL: dict[str, Any] = {"model": ""}


def resident_sheet(knows_itself: bool = True) -> dict[str, Any]:
    return {"name": NAME, "flags": {"live_self_in_prompt": knows_itself}}


class Bench:
    """Opens temporary universes with the `BORROWED` settings of `home`, overridden by `settings`."""

    def __init__(self, home: Home, settings: dict[str, Any]) -> None:
        if unknown := settings.keys() - BORROWED:
            raise InputError(f"An evaluation takes {', '.join(sorted(BORROWED))}; not {min(unknown)}.")
        with scratch() as empty:
            own = load_settings(empty if home is None else Path(home).expanduser().resolve())
        given = {key: value for key, value in settings.items() if value is not None}
        self.settings = {key: getattr(own, key) for key in BORROWED} | given

    @property
    def encoder(self) -> Encoder:
        """The configured encoder, which the baselines use directly."""
        return load_encoder(self.settings["encoder"], self.settings["encoder_api_base"])

    def open(self, folder: Path, **arguments: Any) -> Universe:
        """Open a universe in `folder`. Opening the same folder again simulates a restart."""
        paths: dict[str, Any] = {"workspace": folder / "workspace", "docs": folder / "docs"}
        life: dict[str, Any] = {"residents": [resident_sheet()], "clock": SimulatedClock(START)}
        return Universe(folder / "home", **self.settings | ISOLATION_SETTINGS | paths | life | arguments)

    @contextmanager
    def universe(self, **arguments: Any) -> Iterator[Universe]:
        with scratch() as folder, self.open(folder, **arguments) as universe:
            yield universe

    def result(
        self,
        name: str,
        data: str,
        figures: dict[str, Figure],
        tables: dict[str, Table],
        curve: Curve | None = None,
    ) -> Result:
        model = self.settings["model"] or None
        return Result(
            name=name,
            data=data,
            encoder=self.encoder.name,
            model=model if isinstance(model, str | None) else type(model).__name__,
            headline=next(iter(figures.values())).value,
            figures=figures,
            tables=tables,
            curve=curve,
        )


@contextmanager
def scratch() -> Iterator[Path]:
    with TemporaryDirectory(prefix="kaiverse-eval-") as folder:
        yield Path(folder).resolve()


def progress(items: Sequence[T], label: str) -> Iterator[T]:
    """Yield the items while a bar shows on stderr, if that is a terminal."""
    with progress_bar(label, len(items)) as advance:
        for item in items:
            yield item
            advance(1)
