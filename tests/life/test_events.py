import queue
import threading

import pytest

from kaiverse.storage.database import Sqlite
from kaiverse.storage.feeds import EventStore
from kaiverse.storage.schema import migrate


@pytest.fixture
def db(tmp_path):
    db = Sqlite(tmp_path / "record")
    migrate(db)
    yield db
    db.close()


def test_events_are_numbered_and_resumable(db, clock):
    events = EventStore(db)
    for number in range(5):
        events.publish("run", "Leo", "Leo ran.", {"number": number}, at=clock.now())
    assert [(event.id, event.data["number"], event.at) for event in events.after(2, 2)] == [
        (3, 2, clock.now()),
        (4, 3, clock.now()),
    ]


def test_only_the_latest_events_are_kept(db):
    events = EventStore(db, keep=50)
    for _ in range(450):
        events.publish("run", "Leo", "Leo ran.")
    kept = events.after(0, 1000)
    assert 50 <= len(kept) <= 151 and kept[-1].id == 450


def test_a_stuck_or_broken_listener_holds_up_nobody(db):
    events, release, slow, quick = EventStore(db), threading.Event(), queue.Queue(), queue.Queue()
    events.subscribe(lambda event: release.wait(30) and slow.put(event.id))
    events.subscribe(lambda event: (quick.put(event.id), 1 / 0))
    for _ in range(3):
        events.publish("run", "Leo", "Leo ran.")
    assert [quick.get(timeout=10) for _ in range(3)] == [1, 2, 3] and slow.empty()
    release.set()
    assert [slow.get(timeout=10) for _ in range(3)] == [1, 2, 3]
    events.close()


def test_a_listener_hears_only_what_happens_while_it_is_subscribed(db):
    events, heard = EventStore(db), []
    events.publish("run", "Leo", "before")
    unsubscribe = events.subscribe(lambda event: heard.append(event.text))
    events.publish("run", "Leo", "during")
    unsubscribe()
    events.publish("run", "Leo", "after")
    assert heard == ["during"]


def test_with_a_shared_record_a_listener_hears_other_processes(db, monkeypatch):
    monkeypatch.setattr(Sqlite, "shared", True)
    here, heard = EventStore(db), queue.Queue()
    here.subscribe(heard.put)
    EventStore(db).publish("run", "Leo", "elsewhere")
    assert heard.get(timeout=10).text == "elsewhere"
    here.close()
