"""Have the model sum up the turns that gave way in a long transcript. No reply waits for it."""

import threading
from collections.abc import Sequence
from contextlib import suppress

from kaiverse.base.errors import UnavailableError
from kaiverse.base.transcript import Summary, Turn
from kaiverse.conversation.prompt import Prompt
from kaiverse.conversation.sections import texts
from kaiverse.language.model import ModelClient
from kaiverse.memory.lattice import Lattice
from kaiverse.storage.transcripts import TranscriptStore

SHARE = 0.08
"""Of the prompt's budget, for the summary."""
CHARS_A_WORD = 8
MAX_RESULT_CHARS = 1_000


class Summariser:
    """One resident's. Each summary is written on a thread of its own, and one at a time for a transcript."""

    def __init__(self, lattice: Lattice, model_client: ModelClient | None, budget: int) -> None:
        self._lattice, self._model_client, self._budget = lattice, model_client, budget
        self._lock = threading.Lock()
        self._writing: dict[object, threading.Thread] = {}

    def __call__(self, user: str | None, thread: str | None, prompt: Prompt) -> None:
        """Begin to write the summary that this prompt lacked, if it lacked one."""
        transcript = self._lattice.transcript(user, thread)
        with self._lock:
            if prompt.unsummarised and transcript.key not in self._writing:
                writer = threading.Thread(
                    target=self._write,
                    args=(transcript, prompt.unsummarised),
                    name="kaiverse-summary",
                    daemon=True,
                )
                self._writing[transcript.key] = writer
                writer.start()

    def wait(self, seconds: float = 2) -> None:
        """A summary that is not finished by then is written again at the next message."""
        for writer in list(self._writing.values()):
            writer.join(seconds)

    def _write(self, transcript: TranscriptStore, through: int) -> None:
        try:
            # The model has warned of its own fault, and a home that was closed meanwhile needs no summary.
            with suppress(UnavailableError):
                earlier = transcript.summary()
                gone: Sequence[Turn] = transcript.turns(earlier.through if earlier else 0)
                gone = [turn for turn in gone if turn.id <= through]
                while gone:
                    block, gone = self._split(gone)
                    summary = self._summary(earlier, block)
                    transcript.put_summary(summary, earlier, block)
                    earlier = summary
        finally:
            with self._lock:
                del self._writing[transcript.key]

    def _split(self, turns: Sequence[Turn]) -> tuple[Sequence[Turn], Sequence[Turn]]:
        """As many turns as one request holds, and the rest."""
        size = 0
        for at, turn in enumerate(turns):
            if (size := size + len(_in_lines(turn))) > (1 - 2 * SHARE) * self._budget and at:
                return turns[:at], turns[at:]
        return turns, []

    def _summary(self, earlier: Summary | None, turns: Sequence[Turn]) -> Summary:
        assert self._model_client is not None  # Only a model has a prompt.
        limit = int(SHARE * self._budget)
        before = [texts()["history"]["summary"].format(earlier.text)] if earlier else []
        talk = "\n".join([*before, *map(_in_lines, turns)])
        request = texts()["summarise"].format(words=limit // CHARS_A_WORD, talk=talk)
        trusted = all(turn.trusted and all(call.trusted for call in turn.calls) for turn in turns)
        return Summary(
            through=turns[-1].id,
            text=self._model_client.answer([{"role": "user", "content": request}]).text[:limit],
            trusted=trusted and (earlier is None or earlier.trusted),
        )


def _in_lines(turn: Turn) -> str:
    calls = [f"Call: {it.tool} {it.arguments} -> {it.result[:MAX_RESULT_CHARS]}" for it in turn.calls]
    return "\n".join([*[f"User: {turn.message}"] * bool(turn.message), *calls, f"Assistant: {turn.reply}"])
