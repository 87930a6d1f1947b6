import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from huggingface_hub import constants
from langchain_core.embeddings import DeterministicFakeEmbedding, Embeddings

from kaiverse.base.errors import InputError, KaiverseError, UnavailableError
from kaiverse.language import minilm
from kaiverse.language.encoders import load_encoder
from kaiverse.language.rshl import MAX_ACTIVE


class Sized(Embeddings):
    """Its name does not tell its size."""

    def __init__(self, width):
        self._inner = DeterministicFakeEmbedding(size=width)

    def embed_documents(self, texts):
        return self._inner.embed_documents(texts)

    def embed_query(self, text):
        return self._inner.embed_query(text)


class Provider(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        rows = [
            {"object": "embedding", "index": at, "embedding": [len(text), 4]}
            for at, text in enumerate(request["input"])
        ]
        usage = {"prompt_tokens": 1, "total_tokens": 1}
        self.send_response(200 if request["model"] == "good" else 400)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(
            json.dumps({"object": "list", "model": "m", "data": rows[::-1], "usage": usage}).encode()
        )

    def log_message(self, *_):
        pass


def test_rshl_is_sparse_ternary_and_forgives_a_typo():
    encoder = load_encoder("rshl")
    text, typo, other = encoder.encode_many(
        ["the lighthouse keeper", "the lighthuose keeper", "a tax return"]
    )
    assert len(np.unique(text)) == 3
    assert np.count_nonzero(encoder.encode(" ".join(f"w{n}" for n in range(500)))) <= MAX_ACTIVE
    assert text @ typo > 0.5 > 0.2 > text @ other


def test_a_langchain_encoder_is_recorded_with_its_size(open_home):
    with open_home(Sized(16)) as store:
        cell_id = store.lattice("Leo").remember("the oars are wet")
        assert store.lattice("Leo").recall("oars")[0].id == cell_id
    with pytest.raises(KaiverseError, match="kaiverse memory reindex"):
        open_home(DeterministicFakeEmbedding(size=16))
    with pytest.raises(KaiverseError, match=r"8 numbers.*kaiverse memory reindex"):
        open_home(Sized(8)).lattice("Leo").recall("oars")


def test_a_universe_takes_up_a_new_encoder_when_told_to_reindex(open_universe):
    with open_universe() as universe:
        cell_id = universe["Leo"].memory.remember("the oars are wet")
    with pytest.raises(KaiverseError, match="reindex=True"):
        open_universe(encoder=Sized(16))
    open_universe(encoder=Sized(16), reindex=True).close()
    assert open_universe(encoder=Sized(16))["Leo"].memory.recall("oars")[0].id == cell_id


def test_a_litellm_model_is_called_and_its_faults_are_named(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "test")
    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        base = f"http://127.0.0.1:{server.server_port}/v1"
        vectors = load_encoder("openai/good", base).encode_many(["abc", ""])
        with pytest.raises(UnavailableError, match="openai/bad failed") as caught:
            load_encoder("openai/bad", base).encode("private words")
        server.shutdown()
    assert vectors == pytest.approx(np.array([[0.6, 0.8], [0, 1]]))
    assert "private" not in str(caught.value)


def test_the_download_sends_no_telemetry_though_the_hub_was_imported_first(monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_DISABLE_TELEMETRY", False)
    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_: constants.HF_HUB_DISABLE_TELEMETRY)
    assert minilm._fetch() == [True, True]


@pytest.mark.parametrize("choice", ["", 3])
def test_what_is_no_encoder_is_refused(choice):
    with pytest.raises(InputError, match="minilm, rshl"):
        load_encoder(choice)
