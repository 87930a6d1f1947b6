"""What came of past tool calls: one agency cell for each subtask and tool, holding the latest verdict."""

from typing import Any, Literal

from kaiverse.memory.store import Store
from kaiverse.storage.cells.cell import Cell
from kaiverse.storage.cells.skills import SkillStore

Verdict = Literal["worked", "failed", "praised", "taught", "rejected"]

WEIGHTS: dict[Verdict, float] = {"worked": 1.0, "praised": 2.0, "taught": 3.0, "rejected": 0.0}
"""How many successes each verdict counts for. A failure leaves the count as it was."""
RETRIEVED, USED = 20, 16
QUOTED_CHARS = 300


def is_vouched(data: dict[str, Any]) -> bool:
    """Whether a person taught, confirmed or praised the call. Merely succeeding does not count."""
    return bool(data["weight"] >= WEIGHTS["praised"])


def _key(subtask: str, tool: str) -> str:
    return f"{tool}\n{' '.join(subtask.casefold().split())}"


class Experience:
    def __init__(self, store: Store, resident: str) -> None:
        self._store, self._lattice = store, store.lattice(resident)
        self.skills = SkillStore(store.db, resident)

    def similar(
        self, subtask: str, user: str | None, *, noted: bool = False
    ) -> tuple[list[Cell], list[Cell]]:
        """Return the nearest agency cells, re-ranked by the workspace, as (used, left out)."""
        nearest = self._lattice.nearest(
            self._store.encoder.encode(subtask), RETRIEVED, user=user, region="agency"
        )
        cells = [cell for cell, _ in self._lattice.workspace.rerank(nearest, user)]
        used, left_out = cells[:USED], cells[USED:]
        if noted:
            self._lattice.thoughts.note(subtask, [it.id for it in used], [it.id for it in left_out], user)
        return used, left_out

    def record(
        self,
        subtask: str,
        tool: str,
        verdict: Verdict,
        observation: str,
        user: str | None,
        *,
        summed: bool,
        self_filed: bool = False,
    ) -> str:
        """Store a verdict and return its cell's id. `summed` also adds it to the skills that users share."""
        key, now = _key(subtask, tool), self._store.now().timestamp()
        twin = self._lattice.by_key(key, user=user, region="agency")
        old = twin.data if twin else {}
        data = {"subtask": subtask, "tool": tool, "summed": summed or old.get("summed", False)}
        data |= _judged(old, verdict, now) | ({"self_filed": True} if self_filed else {})
        vector = self._store.encoder.encode(subtask)
        if data["summed"]:
            self._sum(data, old, verdict, now)
        text = f"{subtask} → {tool} ({verdict}): {observation[:QUOTED_CHARS]}"
        return self._lattice.remember(text, user=user, region="agency", key=key, vector=vector, data=data)

    def _sum(self, data: dict[str, Any], old: dict[str, Any], verdict: Verdict, now: float) -> None:
        vector = self._store.encoder.encode(data["subtask"])
        gain = data["weight"] - (old["weight"] if old.get("summed") else 0.0)
        if gain or (verdict == "worked" and old.get("verdict") == "failed"):
            self.skills.credit(data["tool"], vector, gain)
        if verdict in ("failed", "rejected"):
            self.skills.blame(data["tool"], vector, now)


def _judged(old: dict[str, Any], verdict: Verdict, now: float) -> dict[str, Any]:
    """Combine a new verdict with the old one. A call's own result never overrides a user's rejection."""
    weight = old.get("weight", 0.0)
    if verdict in ("worked", "failed") and old.get("verdict") == "rejected":
        return {name: old[name] for name in ("verdict", "weight", "at")}
    if verdict == "rejected":
        weight = 0.0
    elif verdict != "failed":
        weight = max(weight, WEIGHTS[verdict])
    return {"verdict": verdict, "weight": weight, "at": now}
