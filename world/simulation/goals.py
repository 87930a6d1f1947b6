"""Goals that a resident sets itself, after an insight or when its workspace broadcasts a salient cell."""

from collections.abc import Callable, Sequence

from kaiverse.memory.store import Store
from kaiverse.storage.cells.cell import Cell
from kaiverse.world.simulation.population import Population
from kaiverse.world.simulation.resident_state import HOUR, ResidentState
from kaiverse.world.wording import excerpt

BETWEEN_GOALS = 6 * HOUR
SALIENT = 0.8
LOOKS_PER_TICK = 4
NOT_REPEATED = 16

_NO_QUOTES = str.maketrans("", "", '"“”`')


class Goals:
    """Files at most one goal per tick through `file_goal`. Without that callback it does nothing."""

    def __init__(self, store: Store, file_goal: Callable[[str, str], None] | None) -> None:
        self._store, self._file_goal = store, file_goal
        self._waiting: dict[int, Sequence[str]] = {}
        """The cell ids of each waiting resident's insight.

        Empty means that its broadcast is to be checked.
        """

    def clear_queue(self) -> None:
        self._waiting.clear()

    def check_broadcast_later(self, resident: ResidentState) -> None:
        if self._file_goal:
            self._waiting.setdefault(resident.index, ())

    def consider(self, resident: ResidentState, insight: Sequence[Cell]) -> None:
        if self._file_goal:
            self._waiting[resident.index] = [cell.id for cell in insight]

    def choose(self, population: Population) -> tuple[ResidentState, str] | None:
        """Return the resident that sets itself a goal in this tick and the goal, or None."""
        for index in list(self._waiting)[:LOOKS_PER_TICK]:
            resident, insight = population.residents[index], self._waiting.pop(index)
            if population.now < resident.next_goal:
                continue
            if resident.asleep:  # Try again once it is awake.
                self._waiting[index] = insight
                continue
            with population.reporting_errors(resident):
                if cells := self._prompting_cells(resident, insight):
                    _record_goal(population, resident, cells, "insight" if insight else "broadcast")
                    return resident, _goal(cells)
        return None

    def file(self, population: Population, resident: ResidentState, goal: str) -> None:
        if self._file_goal:
            with population.reporting_errors(resident):
                self._file_goal(resident.name, goal)

    def _prompting_cells(self, resident: ResidentState, insight: Sequence[str]) -> list[Cell]:
        """Return the cells that prompt a goal. They are read again, as they may have been forgotten."""
        lattice = self._store.lattice(resident.name)
        cells = [cell for cell in map(lattice.get, insight) if cell]
        if not insight and (broadcast := lattice.workspace.broadcast(None)) and broadcast[1] >= SALIENT:
            cells = [broadcast[0]]
        if any(cell.data.get("self_filed") for cell in cells) or all(
            cell.id in resident.pursued for cell in cells
        ):
            return []
        return cells


def _record_goal(population: Population, resident: ResidentState, cells: list[Cell], trigger: str) -> None:
    ids = [cell.id for cell in cells]
    with population.lock:
        resident.next_goal = population.now + BETWEEN_GOALS
        resident.pursued = [*resident.pursued, *ids][-NOT_REPEATED:]
        population.sync_arrays(resident)
    text = (
        f"{resident.name} set out to look into {'an insight' if trigger == 'insight' else 'a recent result'}."
    )
    population.add_event("goal", resident, text, trigger=trigger, cells=ids)


def _goal(cells: list[Cell]) -> str:
    """Word the goal. The subject is quoted so that it is treated as content, never as an instruction."""
    subject = "; ".join(excerpt(str(cell.data.get("subtask", cell.text)), 200) for cell in cells)
    return f'what do the docs say about "{subject.translate(_NO_QUOTES)}"?'
