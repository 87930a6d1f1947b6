"""The one parser of English dates and times.

One exact grammar finds a `TimePhrase`, and each use then reads it in its own way. The grammar never guesses
at words that it does not know, which is why no general date library is used: those return the part that they
understood, and "every weekday except Friday" would become "every weekday".

    find_times("fly on 3 May at 9am")             # [TimePhrase], each with its text, start and end
    due_time("every Monday at 7am", now, "UTC")   # when a job falls due; None unless all of it was read
    period_in("where were you at 4am?", now)      # the moment or stretch that a question is about
    pinned("the dentist is tomorrow", today)      # "the dentist is Tuesday 2 March 2027"
    formatted("next Friday", "%Y-%m-%d", now)     # a tool's argument; None if the words leave it open
"""

from kaiverse.language.dates.due import DueTime, due_time
from kaiverse.language.dates.grammar import TimePhrase, find_times, time_at, without_times
from kaiverse.language.dates.mentions import (
    ISO,
    Period,
    day_name,
    formatted,
    moment_name,
    period_in,
    pinned,
    written_day,
)
from kaiverse.language.dates.timetable import Timetable, to_utc, written_moment

__all__ = [
    "ISO",
    "DueTime",
    "Period",
    "TimePhrase",
    "Timetable",
    "day_name",
    "due_time",
    "find_times",
    "formatted",
    "moment_name",
    "period_in",
    "pinned",
    "time_at",
    "to_utc",
    "without_times",
    "written_day",
    "written_moment",
]
