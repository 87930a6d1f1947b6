"""Choose an encoder by name, or wrap a LangChain `Embeddings`."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from kaiverse.base.errors import InputError, KaiverseError, UnavailableError
from kaiverse.language.encoder import Encoder, Vector
from kaiverse.language.minilm import MiniLM
from kaiverse.language.rshl import Rshl

if TYPE_CHECKING:
    from langchain_core.embeddings import Embeddings

TEXTS_PER_CALL = 96
MAX_CHARS = 8_000
TIMEOUT = 30.0


class _ThirdParty(Encoder):
    """A third-party encoder. It may fail, and it limits the number and length of texts in a call."""

    def _call(self, texts: list[str]) -> list[list[float]]:
        raise NotImplementedError

    def _embed(self, texts: Sequence[str]) -> Vector:
        cut = [text[:MAX_CHARS] for text in texts]
        try:
            calls = (self._call(cut[at : at + TEXTS_PER_CALL]) for at in range(0, len(cut), TEXTS_PER_CALL))
            vectors = np.array([row for rows in calls for row in rows], dtype=np.float32)
        except KaiverseError:
            raise
        except Exception as error:  # Its message may quote the text, so only its kind is passed on.
            raise UnavailableError(
                f"The encoder {self.name} failed ({type(error).__name__}). Check its name, key and address. "
                "The built-in encoders are minilm and rshl."
            ) from error
        if (
            vectors.ndim != 2
            or len(vectors) != len(cut)
            or not vectors.size
            or not np.isfinite(vectors).all()
        ):
            raise UnavailableError(
                f"The encoder {self.name} did not give one vector of numbers for each text."
            )
        return vectors


class _LangChain(_ThirdParty):
    def __init__(self, embeddings: "Embeddings") -> None:
        super().__init__()
        self._embeddings = embeddings
        traits = (
            getattr(embeddings, key, None)
            for key in ("model", "model_name", "model_id", "size", "dimensions")
        )
        self.name = ":".join(
            [type(embeddings).__name__, *(str(t) for t in traits if isinstance(t, str | int))]
        )

    def _call(self, texts: list[str]) -> list[list[float]]:
        """Queries are encoded as documents too."""
        return self._embeddings.embed_documents(texts)


class _Litellm(_ThirdParty):
    def __init__(self, model: str, api_base: str | None) -> None:
        super().__init__()
        self.name, self._api_base = model, api_base

    def _call(self, texts: list[str]) -> list[list[float]]:
        from kaiverse.language.provider import declare, import_litellm

        declare(self.name)
        reply = import_litellm().embedding(self.name, texts, api_base=self._api_base, timeout=TIMEOUT)
        return [row["embedding"] for row in sorted(reply.data, key=lambda row: row["index"])]


@cache
def _named(name: str, api_base: str | None) -> Encoder:
    built_in: dict[str, type[MiniLM | Rshl]] = {"minilm": MiniLM, "rshl": Rshl}
    return built_in[name.lower()]() if name.lower() in built_in else _Litellm(name, api_base)


def load_encoder(choice: "str | Embeddings | Encoder", api_base: str | None = None) -> Encoder:
    """Return the encoder for `minilm`, `rshl`, a litellm embedding model's name or an `Embeddings`."""
    if isinstance(choice, Encoder):
        return choice
    if isinstance(choice, str) and choice.strip():
        return _named(choice.strip(), api_base)
    if isinstance(choice, str) or not hasattr(choice, "embed_documents"):
        raise InputError(
            "The encoder must be minilm, rshl, a litellm embedding model or a LangChain Embeddings."
        )
    return _LangChain(choice)
