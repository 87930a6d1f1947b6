"""What only a shared home does. These need TEST_POSTGRES_URL and TEST_CHROMA_URL."""

import socket
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from transcripts import add_turn

from kaiverse.base.errors import InputError, UnavailableError
from kaiverse.storage.schema import get_meta
from kaiverse.storage.transfer.exporting import export_lines
from kaiverse.storage.transfer.importing import import_lines
from kaiverse.storage.vectors.chroma import ChromaServer
from kaiverse.storage.vectors.index import BATCH


def test_two_stores_share_one_home(server_urls, open_home):
    lattices = [open_home("rshl", **server_urls).lattice("Leo") for _ in range(2)]

    def work(n):
        cell_id = lattices[n % 2].remember(f"wrote w{n}")
        lattices[n % 2].remember("said by all")
        return lattices[1 - n % 2].recall(f"w{n}", 1)[0].id == cell_id

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(2 * BATCH)))
    assert lattices[0].get(lattices[1].remember("said by all")).count == 2 * BATCH + 1


def test_an_embedded_home_moves_over(server_urls, open_home):
    embedded, shared = open_home("rshl"), open_home("rshl", **server_urls)
    embedded.lattice("Leo").remember_many(["I live in Leeds", "I moved to Porto"], user="ann")
    add_turn(embedded.lattice("Leo"), "ann", "100% sure?", "Yes.")
    lines = list(export_lines(embedded.db))
    import_lines(shared, lines, "home.jsonl")
    assert list(export_lines(shared.db)) == lines


def test_a_collection_lost_on_the_server_is_filled_again(server_urls, open_home):
    store = open_home("rshl", **server_urls)
    lattice = store.lattice("Leo")
    cell = lattice.get(lattice.remember_many([f"crate {n}" for n in range(BATCH)])[3])
    open_home("rshl", **server_urls).index.clear(get_meta(store.db, "index"))
    assert lattice.nearest(cell.vector, 1, region="facts")[0][0].id == cell.id


def test_a_lost_connection_is_named_and_then_mended(server_urls, open_home):
    store = open_home("rshl", **server_urls)
    with pytest.raises(UnavailableError, match="PostgreSQL"), store.db.transaction():
        store.lattice("Leo").remember("never acknowledged")
        store.db.run("SELECT pg_terminate_backend(pg_backend_pid())")
    assert store.lattice("Leo").size() == 0


def test_errors_never_show_the_password(open_home):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{unused.getsockname()[1]}"
        for url in (f"postgresql://kai:hunter2@{address}/kai", f"postgres:/kai:hunter2@{address}"):
            with pytest.raises((UnavailableError, InputError)) as caught:
                open_home("rshl", database_url=url, chroma_url=f"http://{address}")
            assert "hunter2" not in str(caught.value)


def test_a_frozen_chroma_server_is_given_up(monkeypatch):
    monkeypatch.setattr(ChromaServer, "TIMEOUT", 0.05)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with socket.create_server(("127.0.0.1", 0)) as silent, pytest.raises(httpx.TimeoutException):
        ChromaServer(f"http://127.0.0.1:{silent.getsockname()[1]}").connect()


def test_the_time_out_reaches_chromas_requests(server_urls, monkeypatch):
    client, send, waits = ChromaServer(server_urls["chroma_url"]).connect(), httpx.Client.send, []

    def noting(self, request, **options):
        waits.append(request.extensions["timeout"]["read"])
        return send(self, request, **options)

    monkeypatch.setattr(httpx.Client, "send", noting)
    client.heartbeat()
    client.close()
    assert waits == [ChromaServer.TIMEOUT]
