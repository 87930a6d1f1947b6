"""A resident's memory, as the Python API offers it."""

from collections.abc import Iterable

from kaiverse.base.memories import Hit
from kaiverse.memory.lattice import Lattice


class Memory:
    """A resident's memory of facts.

    A fact stored with a `user` is private to that user. A fact stored without one is open to everyone.
    """

    def __init__(self, lattice: Lattice) -> None:
        self._lattice = lattice

    def remember(self, text: str, user: str | None = None) -> str:
        """Store a fact and return its id.

        A repeated fact merges with the stored one. A correction supersedes the fact that it corrects.

        Args:
            text: The fact, such as "My sister lives in Lisbon."
            user: The user it is private to. With None, it is open to everyone.
        """
        return self._lattice.remember(text, user=user)

    def remember_many(self, texts: Iterable[str], user: str | None = None) -> list[str]:
        """Store several facts and return their ids in the same order.

        Args:
            texts: The facts. If any is invalid, none is stored.
            user: The user they are private to. With None, they are open to everyone.
        """
        return self._lattice.remember_many(texts, user=user)

    def recall(self, query: str, k: int = 5, user: str | None = None) -> list[Hit]:
        """Return the facts that best match a query, best first, however weak the match.

        Args:
            query: The text to search for, by meaning and by keywords.
            k: The most facts to return.
            user: Whose private facts to search, in addition to the open ones.
        """
        with self._lattice.admit(wait=True):
            return self._lattice.recall(query, k, user=user)

    def answer(self, question: str, user: str | None = None) -> Hit | None:
        """Return the fact that answers a question, or None if no stored fact does.

        Args:
            question: The question, such as "Where does my sister live?"
            user: Whose private facts to search, in addition to the open ones.
        """
        with self._lattice.admit(wait=True):
            return self._lattice.answer(question, user=user)

    def history(self, cell_id: str) -> list[str]:
        """Return the texts of the facts that this one superseded, latest first.

        Args:
            cell_id: The fact's id, from `remember` or a `Hit`. An unknown id raises `NotFoundError`.
        """
        return [cell.text for cell in self._lattice.history(cell_id)]

    def forget(self, cell_id: str) -> None:
        """Delete a fact with its repeats and history, and blank the replies and calls that may repeat it.

        Args:
            cell_id: The fact's id, from `remember` or a `Hit`. An unknown id raises `NotFoundError`.
        """
        self._lattice.forget(cell_id)

    def forget_many(self, cell_ids: Iterable[str]) -> None:
        """Forget several facts in one pass, which is much faster than one at a time.

        Args:
            cell_ids: The facts' ids. If any is unknown, `NotFoundError` is raised and none is forgotten.
        """
        self._lattice.forget_many(cell_ids)
