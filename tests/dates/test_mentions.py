from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kaiverse.language.dates import ISO, find_times, formatted, period_in, pinned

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
        ("Between 2 and 4pm yesterday?", "13 14:00", "13 16:00"),
        ("Yesterday, where were you at 9pm?", "13 21:00", None),
        ("yesterday evening", "13 18:00", "14 00:00"),
        ("what time did you get up on 3 March", "03 00:00", "04 00:00"),
        ("tomorrow at 9am", "15 09:00", None),
        ("last week", "01 00:00", "08 00:00"),
        ("last sunday", "07 00:00", "08 00:00"),
    ],
)
def test_times_are_read_on_the_residents_clock(text, start, end):
    period = period_in(text, NOW)
    assert [f"{edge.astimezone(ZONE):%d %H:%M}" for edge in (period.start, period.end)] == [
        start,
        end or start,
    ]


WORDS = "at last this an half 0 7 12 24 99 999999 4:30 pm am hour years days ago night monday week noon"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=6), st.integers(0, 24 * 7))
def test_any_run_of_time_words_gives_a_period_or_none(tokens, hours):
    period = period_in(" ".join(tokens), NOW + timedelta(hours=hours))
    assert period is None or (period.start <= period.end and period.start.tzinfo is UTC)


def test_a_question_about_the_future_means_the_next_such_time():
    assert period_in("at 9am", NOW, coming=True).label == "at 09:00 tomorrow"
    assert period_in("on Friday", NOW, coming=True).label == "on 19 March"


@pytest.mark.parametrize(
    "text", ["at one point", "did you sit in the sun", "what time is it", "every morning", "good night"]
)
def test_words_that_only_look_like_a_time_name_no_period(text):
    assert period_in(text, NOW) is None


@pytest.mark.parametrize(
    ("said", "meant"),
    [
        ("the dentist is tomorrow", "the dentist is Tuesday 2 March 2027"),
        ("Yesterday I fell", "Sunday 28 February 2027 I fell"),
        ("I fly next Friday", "I fly Friday 5 March 2027"),
        ("we met 3 years ago", "we met 3 years ago (2024)"),
        ("I start next month", "I start next month (April 2027)"),
        ("it died last month and I was sad", "it died last month (February 2027) and I was sad"),
        ("dentist tmrw", "dentist Tuesday 2 March 2027"),
        ("we go this weekend", "we go this weekend (6 March 2027)"),
        ("she turned 4 yesterday", "she turned 4 on Sunday 28 February 2027"),
        ("it is at 3pm tomorrow", "it is at 3pm on Tuesday 2 March 2027"),
        ("I saw her this morning", "I saw her this morning (1 March 2027)"),
        ("my interview is on Friday", "my interview is on Friday (5 March 2027)"),
        ("it was on Friday", "it was on Friday (26 February 2027)"),
        ("tomorrow's exam is hard", "tomorrow's (2 March 2027) exam is hard"),
        ("payday is the last Friday of the month", None),
        ("I haven't seen him in 3 years", None),
        ("I swim on Friday", None),
        ("I was born on 3 May", None),
        ("I am 35 years old", None),
        ("I have been here for a week", None),
        ("we may sit in the sun all day", None),
    ],
)
def test_only_a_date_that_points_one_way_is_pinned(said, meant):
    assert pinned(said, date(2027, 3, 1)) == (meant or said)


def test_each_time_in_a_request_is_found_with_its_place():
    text = "a room on the 3rd floor from Monday until 9 May, arriving at 6pm for 2 days"
    assert [text[it.start : it.end] for it in find_times(text)] == ["from Monday", "9 May", "at 6pm"]


@pytest.mark.parametrize(
    ("text", "pattern", "expected"),
    [
        ("on the 2nd of June 2028", "%Y-%m-%d", "2028-06-02"),
        ("last Monday", "%Y-%m-%d", "2027-03-08"),
        ("Friday next week", "%Y-%m-%d", "2027-03-19"),
        ("in two weeks", "%d/%m/%Y", "28/03/2027"),
        ("03/04/2027", "%d %B", "03 April"),
        ("03/04/2027", "%Y-%m-%d", "2027-03-04"),
        ("at 7 in the evening", "%H:%M", "19:00"),
        ("at 9am", ISO, "2027-03-15T09:00:00-05:00"),
        ("in 2 hours", ISO, "2027-03-14T17:10:00-05:00"),
        ("tomorrow at 9am Tokyo time", ISO, "2027-03-16T09:00:00+09:00"),
        ("2027-04-05T10:00:00Z", ISO, "2027-04-05T10:00:00+00:00"),
        ("2027-04-05T10:00+02:00", ISO, "2027-04-05T10:00:00+02:00"),
        ("at 7", "%H:%M", None),
        ("tomorrow", ISO, None),
        ("at 9am", "%Y-%m-%d", None),
        ("next month", "%Y-%m-%d", None),
        ("30 February", "%Y-%m-%d", None),
    ],
)
def test_an_argument_is_written_only_if_the_words_settle_it(text, pattern, expected):
    assert formatted(text, pattern, NOW) == expected
