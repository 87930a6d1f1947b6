from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kaiverse import KaiverseError
from kaiverse.language.dates import due_time

LONDON = ZoneInfo("Europe/London")
NOW = datetime(2027, 3, 1, 12, tzinfo=UTC)


def times(said, count=1, now=NOW):
    table, found = due_time(said, now, "Europe/London").timetable, [now]
    while len(found) <= count and (following := table.after(found[-1])):
        found.append(following)
    return found[1:]


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("in 2 hours", "03-01 14:00"),
        ("in an hour and a half", "03-01 13:30"),
        ("in 1h30m", "03-01 13:30"),
        ("forty-five minutes from now", "03-01 12:45"),
        ("in 30 days", "03-31 12:00"),
        ("in 2 days at noon", "03-03 12:00"),
        ("at 9am", "03-02 09:00"),
        ("at 5", "03-01 17:00"),
        ("at half past six in the morning", "03-02 06:30"),
        ("tonight at 8", "03-01 20:00"),
        ("at midnight", "03-02 00:00"),
        ("12:15 AM tomorrow", "03-02 00:15"),
        ("Friday, 7.30pm", "03-05 19:30"),
        ("on the 3rd of May at 10:00", "05-03 10:00"),
        ("2027-03-02T07:00:00", "03-02 07:00"),
        ("March 28 at 1:30am", "03-28 02:30"),
        ("at 3pm New York time", "03-01 20:00"),
        ("every day at 7am", "03-02 07:00, 03-03 07:00, 03-04 07:00"),
        ("every other day at 18:00", "03-01 18:00, 03-03 18:00, 03-05 18:00"),
        ("every monday and thursday at 8am", "03-04 08:00, 03-08 08:00, 03-11 08:00"),
        ("on weekends at 10am", "03-06 10:00, 03-07 10:00, 03-13 10:00"),
        ("every 90 minutes", "03-01 13:30, 03-01 15:00, 03-01 16:30"),
        ("the 31st of every month at 9am", "03-31 09:00, 04-30 09:00, 05-31 09:00"),
        ("every night at 11 for 2 days", "03-01 23:00, 03-02 23:00"),
        ("2027-03-02T15:00+05:30", "03-02 09:30"),
        ("2027-03-02T15:00:00Z", "03-02 15:00"),
        ("2027-03-02T15:00+09:00[Asia/Tokyo]", "03-02 06:00"),
        ("2027-03-01T09:00 FREQ=MONTHLY;BYDAY=-1FR", "03-26 09:00, 04-30 09:00, 05-28 09:00"),
        ("2027-03-04 09:00 RRULE:FREQ=WEEKLY;BYDAY=MO,TU,WE,TH;COUNT=2", "03-04 09:00, 03-08 09:00"),
        ("2027-03-13T09:00 America/New_York FREQ=DAILY;UNTIL=20270314", "03-13 14:00, 03-14 13:00"),
        ("2017-03-01T09:00 FREQ=MINUTELY;INTERVAL=30;BYHOUR=9", "03-02 09:00, 03-02 09:30, 03-03 09:00"),
        ("daily at 8am until Wednesday", "03-02 08:00, 03-03 08:00"),
    ],
)
def test_a_time_is_read(said, expected):
    assert ", ".join(f"{it.astimezone(LONDON):%m-%d %H:%M}" for it in times(said, 3)) == expected


@pytest.mark.parametrize(
    "said",
    [
        "soon",
        "after supper",
        "for 3 days",
        "at 180",
        "tomorrow if it is dry",
        "2 days ago",
        "last night",
        "next month",
        "every weekday except Friday",
        "the last Friday of every month",
        "3pm in Tokyo",
    ],
)
def test_anything_else_is_no_time(said):
    assert due_time(said, NOW, "UTC") is None


@pytest.mark.parametrize(
    ("said", "cause"),
    [
        ("today at 9am", "has passed"),
        ("30 February", "no such date"),
        ("every 10 seconds", "every minute at most"),
        ("in 50 years", "10 years"),
        ("in 9999 years", "no such date"),
        ("at 3pm EST", "time zone"),
        ("yesterday at 9am", "has passed"),
        ("4/5/2027", "Which is the month"),
        ("Friday 3 May", "is a Monday"),
        ("2027-03-01T11:00", "has passed"),
        ("2027-03-02T09:00+01:00 Asia/Tokyo", "offset"),
        ("2027-03-02T09:00 FREQ=SECONDLY", "FREQ must be"),
        ("2027-03-02T09:00 FREQ=DAILY;INTERVAL=0", "INTERVAL=0"),
        ("2027-03-02T09:00 FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30", "no date fits"),
        ("2027-03-02T09:00 FREQ=DAILY;BYHOUR=25", "cannot use the rule"),
        ("2027-03-02T09:00 FREQ=WEEKLY;BYDAY=-1FR", "needs FREQ=MONTHLY"),
        ("2027-03-02T09:00 FREQ=MINUTELY;BYSETPOS=2", "takes only"),
        ("2027-03-02T09:00 FREQ=DAILY except Friday", "cannot use"),
    ],
)
def test_a_time_that_cannot_be_kept_is_refused_with_its_cause(said, cause):
    with pytest.raises(KaiverseError, match=cause):
        due_time(said, NOW, "UTC")


@given(st.integers(0, 23), st.sampled_from([0, 30]), st.sampled_from([(3, 25), (10, 28)]))
def test_a_daily_time_comes_once_a_day_across_a_clock_change(hour, minute, start):
    found = times(f"every day at {hour:02}:{minute:02}", 7, datetime(2027, *start, tzinfo=UTC))
    days = [it.astimezone(LONDON).date() for it in found]
    assert days == [days[0] + timedelta(offset) for offset in range(7)]


WORDS = "to in at on every the 0 1 13 31st 2.5 7:30 pm a half and hours month may sat night for until"


@given(st.lists(st.sampled_from(WORDS.split()), max_size=7).map(" ".join))
def test_any_words_give_a_future_time_or_none_or_a_clear_error(said):
    try:
        due = due_time(said, NOW, "Europe/London")
    except KaiverseError:
        return
    assert due is None or due.timetable.after(NOW) > NOW
