"""The default encoder: all-MiniLM-L6-v2, quantised, on onnxruntime."""

import os
import sys
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from kaiverse.base.errors import UnavailableError
from kaiverse.language.encoder import RELATED, UNRELATED, Encoder, Vector

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
MAX_TOKENS = 256
DIMENSIONS = 384


def _fetch() -> list[str]:
    """The model's files, from the Hugging Face cache. Only a missing file touches the network."""
    from huggingface_hub import constants, hf_hub_download, try_to_load_from_cache

    cached = [path for name in FILES if isinstance(path := try_to_load_from_cache(REPOSITORY, name), str)]
    if len(cached) == len(FILES):
        return cached
    print(f"Downloading the encoder {REPOSITORY} (23 MB) from Hugging Face, once.", file=sys.stderr)
    constants.HF_HUB_DISABLE_TELEMETRY = True  # Its environment variable is only read at import.
    try:
        return [hf_hub_download(REPOSITORY, name) for name in FILES]
    except Exception as error:
        raise UnavailableError(
            f"Could not download the encoder {REPOSITORY} ({type(error).__name__}). Check the connection "
            "and try again, or set HF_ENDPOINT to a mirror. On a closed network, set KAI_ENCODER=rshl, "
            "which needs no download."
        ) from error


class MiniLM(Encoder):
    name = "minilm"
    scale = (UNRELATED, RELATED)

    def __init__(self) -> None:
        super().__init__()
        self.tokens = lru_cache(maxsize=16)(self._tokens)  # Text and word vectors share one model run.

    def clear_cache(self) -> None:
        super().clear_cache()
        self.tokens.cache_clear()

    @cached_property
    def _model(self) -> tuple[Any, Any]:
        model, vocabulary = _fetch()
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        tokenizer = Tokenizer.from_file(vocabulary)
        tokenizer.no_padding()  # The file pads to 128 tokens, which costs seven times as much.
        tokenizer.enable_truncation(MAX_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        return tokenizer, onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])

    def _tokens(self, text: str) -> tuple[list[tuple[int, int]], Vector]:
        """Each token's span in the text, and its vector in context."""
        tokenizer, session = self._model
        encoding = tokenizer.encode(text)
        ids = np.array([encoding.ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        return encoding.offsets, session.run(None, inputs)[0][0]

    def _embed(self, texts: Sequence[str]) -> Vector:
        # One at a time: an int8 vector shifts with the other texts in its batch.
        return np.array([self.tokens(text)[1].mean(axis=0) for text in texts], dtype=np.float32)
