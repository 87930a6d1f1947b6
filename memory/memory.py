"""A resident's memory, as the Python API offers it."""

from collections.abc import Iterable

from kaiverse.base.memories import Hit
from kaiverse.memory.lattice import Lattice


class Memory:
    """What is stored with a `user` is that user's alone. What is stored without one is open to all."""

    def __init__(self, lattice: Lattice) -> None:
        self._lattice = lattice

    def remember(self, text: str, user: str | None = None) -> str:
        """Store a fact and give its cell's id. A repeat merges, and a correction supersedes."""
        return self._lattice.remember(text, user=user)

    def remember_many(self, texts: Iterable[str], user: str | None = None) -> list[str]:
        """Store facts in order, and give their ids in that order."""
        return self._lattice.remember_many(texts, user=user)

    def recall(self, query: str, k: int = 5, user: str | None = None) -> list[Hit]:
        """The best k facts, however weak, best first."""
        with self._lattice.admit(wait=True):
            return self._lattice.recall(query, k, user=user)

    def answer(self, question: str, user: str | None = None) -> Hit | None:
        """The fact that answers a question, or None when nothing known does."""
        with self._lattice.admit(wait=True):
            return self._lattice.answer(question, user=user)

    def history(self, cell_id: str) -> list[str]:
        """The facts that this one superseded, latest first."""
        return [cell.text for cell in self._lattice.history(cell_id)]

    def forget(self, cell_id: str) -> None:
        """Delete a fact in all its forms, and blank the replies and calls that may repeat it."""
        self._lattice.forget(cell_id)

    def forget_many(self, cell_ids: Iterable[str]) -> None:
        """Forget facts in one pass, which is far quicker than one by one."""
        self._lattice.forget_many(cell_ids)
