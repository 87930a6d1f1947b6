"""`kaiverse live`: watch the residents, or fast-forward a copy of the home."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from itertools import islice, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from kaiverse.address import Address, find
from kaiverse.base.errors import KaiverseError
from kaiverse.cli.common import DEFAULT_HOME, Home, ResidentName, errors, output, printable

if TYPE_CHECKING:
    from kaiverse import MindEvent, Resident, SelfState

States = Callable[[], list[tuple[str, "SelfState"]]]

COLOURS = {
    "Working": "yellow",
    "Socializing": "magenta",
    "Idle": "green",
    "Sleeping": "blue",
    "Dreaming": "blue",
}
SHOWN_RESIDENTS, SHOWN_EVENTS = 30, 10


def _table(title: str, *columns: str) -> Table:
    return Table(
        *columns,
        title=Text(title, "bold"),
        title_justify="left",
        box=None,
        header_style="dim",
        pad_edge=False,
    )


def _cells(*texts: str) -> list[Text]:
    return [Text(printable(text), COLOURS.get(text, "")) for text in texts]


def _states_table(states: States) -> Table:
    table = _table("The residents", "Resident", "World", "Status", "Activity", "Mood")
    for name, now in states():
        table.add_row(*_cells(name, now.location, now.status, now.activity, now.mood))
    return table


def _line(event: "MindEvent") -> Text:
    return Text.assemble((f"{event.at.astimezone():%H:%M} {event.kind:<10} ", "dim"), printable(event.text))


@contextmanager
def _watch_here(home: Path, on_event: Callable[["MindEvent"], object]) -> Iterator[States]:
    from kaiverse import Universe

    with Universe(home) as universe:
        universe.subscribe(on_event)
        universe.start()
        yield lambda: [(resident.name, resident.state) for resident in islice(universe, SHOWN_RESIDENTS)]


@contextmanager
def _watch_server(address: Address, on_event: Callable[["MindEvent"], object]) -> Iterator[States]:
    from kaiverse.cli.remote import Connection

    def relay() -> None:
        with suppress(KaiverseError):  # The next request for the residents' states will report the error.
            for event in server.events():
                on_event(event)

    with Connection(address) as server:
        threading.Thread(target=relay, name="kaiverse-events", daemon=True).start()
        yield lambda: server.states(SHOWN_RESIDENTS)


def _watch(home: Path) -> None:
    recent: deque[Text] = deque(maxlen=SHOWN_EVENTS)

    def on_event(event: "MindEvent") -> None:
        (recent.append if output.is_terminal else output.print)(_line(event))

    address = find(home)
    with (
        _watch_server(address, on_event) if address else _watch_here(home, on_event) as states,
        suppress(KeyboardInterrupt),
    ):
        doing = f"Watching the server at {address.url}" if address else "Living in real time, a tick a minute"
        errors.print(f"{doing}. Ctrl-C leaves; --hours 24 fast-forwards.", style="dim")
        if not output.is_terminal:
            output.print(_states_table(states), soft_wrap=False)
        with Live(console=output, auto_refresh=False, transient=not output.is_terminal) as screen:
            while True:
                screen.update(Group(_states_table(states), "", *recent.copy()), refresh=output.is_terminal)
                time.sleep(1)


def _log_table(resident: "Resident", since: datetime) -> Table:
    zone = resident.character.zone
    table = _table(f"{resident.name}'s log ({zone.key})", "From", "World", "Status", "Activity", "Because")
    for column in table.columns[:3]:
        column.no_wrap = True
    for entry in resident.history(since):
        started = f"{entry.started.astimezone(zone):%a %H:%M}"
        table.add_row(*_cells(started, entry.location, entry.status, entry.activity, entry.reason))
    return table


def _totals_table(residents: Iterable["Resident"], since: datetime, until: datetime) -> Table:
    table = _table("The residents", "Resident", "Asleep", "Activities", "Moves", "Meetings", "Ends in")
    for resident in islice(residents, SHOWN_RESIDENTS):
        log = resident.history(since)
        naps = [it for it in log if it.status in ("Sleeping", "Dreaming")]
        asleep = sum(((it.ended or until) - max(it.started, since)).total_seconds() for it in naps) / 3600
        moves = sum(before.location != after.location for before, after in pairwise(log))
        counts = (len({it.activity for it in log}), moves, sum(it.kind == "meeting" for it in log))
        table.add_row(*_cells(resident.name, f"{asleep:.1f} h", *map(str, counts), resident.state.location))
    return table


def _fast_forward(home: Path, hours: float, name: str | None) -> None:
    from kaiverse.scratch import scratch_universe

    kinds: Counter[str] = Counter()
    with scratch_universe(home) as universe:
        resident, since = universe._resident_or_default(name), universe._core.clock.now()
        stop = universe.subscribe(lambda event: kinds.update([event.kind]))
        with errors.status(f"Living through {hours:g} hours"):
            universe.advance(timedelta(hours=hours))
        stop()
        totals = _totals_table(universe, since, since + timedelta(hours=hours))
        output.print(_log_table(resident, since), "", totals, "", soft_wrap=False)
    output.print("Events: " + (", ".join(f"{count} {kind}" for kind, count in kinds.most_common()) or "none"))
    output.print("This was a scratch copy; the home is unchanged.", style="dim")


def live(
    home: Home = DEFAULT_HOME,
    hours: Annotated[
        float | None, typer.Option(min=0, max=24 * 90, help="Fast-forward a scratch copy, and print its log.")
    ] = None,
    resident: ResidentName = None,
) -> None:
    """Watch the fleet live, or see what its next hours would be like."""
    if hours is None:
        _watch(home)
    else:
        _fast_forward(home, hours, resident)
