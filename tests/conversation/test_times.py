from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kaiverse.speech.listening.times import read_time

ZONE = ZoneInfo("America/Chicago")
NOW = datetime(2027, 3, 14, 15, 10, tzinfo=ZONE)  # A Sunday. The clocks went forward at 02:00.


@pytest.mark.parametrize(
    ("text", "start", "end"),
    [
        ("at 4am", "14 04:00", None),
        ("at 4 p.m.", "13 16:00", None),
        ("at 3", "14 15:00", None),
        ("around half past nine", "14 09:30", None),
        ("at noon yesterday", "13 12:00", None),
        ("at midnight", "14 00:00", None),
        ("at 1 last night", "14 01:00", None),
        ("at 23:15 on friday", "12 23:15", None),
        ("half an hour ago", "14 14:40", None),
        ("a couple of hours ago", "14 13:10", None),
        ("about 20 minutes ago", "14 14:50", None),
        ("fourteen hours ago", "14 00:10", None),
        ("in the last 2 hours", "14 13:10", "14 15:10"),
        ("this morning", "14 05:00", "14 12:00"),
        ("last night", "13 21:00", "14 06:00"),
        ("your evening", "13 18:00", "14 00:00"),
        ("the day before yesterday", "12 00:00", "13 00:00"),
        ("three days ago", "11 00:00", "12 00:00"),
        ("last sunday", "07 00:00", "08 00:00"),
    ],
)
def test_times_are_read_on_the_residents_clock(text, start, end):
    window = read_time(text, NOW)
    assert [f"{edge.astimezone(ZONE):%d %H:%M}" for edge in (window.start, window.end)] == [
        start,
        end or start,
    ]


WORDS = "at last this an half 0 7 12 24 99 999999 4:30 pm am hour years days ago night monday week noon"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=6), st.integers(0, 24 * 7))
def test_any_run_of_time_words_gives_a_window_or_none(tokens, hours):
    window = read_time(" ".join(tokens), NOW + timedelta(hours=hours))
    assert window is None or (window.start <= window.end and window.start.tzinfo is UTC)
