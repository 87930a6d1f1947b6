"""The steps of a tick: read the notes, let time pass, choose activities, and summarise the old log."""

from collections import Counter
from datetime import datetime, time
from itertools import groupby
from random import Random
from typing import cast

from kaiverse.storage.life import CUE, LEASE_SECONDS, LogEntry
from kaiverse.world.simulation import diary, drives, projects
from kaiverse.world.simulation.cues import apply_cue
from kaiverse.world.simulation.drives import SOCIAL
from kaiverse.world.simulation.engine import SUSPENDED, Engine, Feeling
from kaiverse.world.simulation.population import NextActivity, Population
from kaiverse.world.simulation.predictions import ROUND_SECONDS, JudgedRound, subject_of
from kaiverse.world.simulation.resident_state import DAY, HOUR, ResidentState
from kaiverse.world.simulation.routine import activity_by_the_clock, keep_on_duty, project_session
from kaiverse.world.simulation.starting import go_offline, start_simple_activity
from kaiverse.world.simulation.travel import destination
from kaiverse.world.simulation.work import log_work
from kaiverse.world.wording import fill, phrases

TOLD_ONE_IN, TOLD_PER_ROUND = 23, 10
"""Only a sample of the predictions is published as events, or they would crowd out all others."""

STRONG_WISH = 0.55
BETWEEN_WISHES = 6 * HOUR


def apply_notes(engine: Engine, now: float) -> None:
    population, busy = engine.population, set()
    for note in engine.saver.inbox.notes():
        if note.ended is None and now - note.started < LEASE_SECONDS:
            busy.add(note.resident)
        elif note.id not in population.unsaved.notes:
            population.unsaved.notes.add(note.id)
            resident = population.by_name.get(note.resident)
            if resident is None or note.ended is None:
                continue
            if note.what == "work":
                log_work(population, resident, note.started, min(note.ended, now))
            elif note.what.startswith(CUE):
                apply_cue(population, resident, note, now)
            else:
                engine.apply_feeling(resident, cast(Feeling, note.what), note.started)
    engine.work.elsewhere = busy


def pass_time(engine: Engine, now: float) -> None:
    population = engine.population
    with population.lock:
        before, population.now = population.now, now
        if now - before > SUSPENDED:
            for resident in population.residents:
                go_offline(population, resident, before)
                start_simple_activity(population, engine.pastimes, resident)
            return
        population.levels = drives.drifted(population.levels, population.courses, now - before)
    for number in range(int(before // ROUND_SECONDS) + 1, int(now // ROUND_SECONDS) + 1):
        _predict(engine, number)


def _predict(engine: Engine, number: int) -> None:
    population = engine.population
    sizes = engine.saver.activity_store.memory_sizes() if subject_of(number) == "memory" else {}
    with population.lock:
        for name in sizes.keys() & population.by_name.keys():
            population.predictions.note_cells(
                population.by_name[name].index, sizes[name], number * ROUND_SECONDS - 1
            )
        verdict, levels = population.predictions.play(number, population.awake), population.levels
        levels[verdict.right] = drives.after_event(levels[verdict.right], "right")
        levels[verdict.wrong] = drives.after_event(levels[verdict.wrong], "wrong")
    for index in range(number % TOLD_ONE_IN, len(population.residents), TOLD_ONE_IN)[:TOLD_PER_ROUND]:
        _report_prediction(population, population.residents[index], verdict)


def _report_prediction(population: Population, resident: ResidentState, verdict: JudgedRound) -> None:
    right = bool(verdict.right[resident.index])
    if right or verdict.wrong[resident.index]:
        expected = bool(verdict.happened[resident.index]) == right
        bet = phrases("predictions")[verdict.subject][expected]
        text = (
            f"{resident.name} predicted that {bet} within the hour, and was {'right' if right else 'wrong'}."
        )
        population.add_event(
            "prediction", resident, text, subject=verdict.subject, expected=expected, right=right
        )


def start_next_activity(engine: Engine, resident: ResidentState, now: float) -> tuple[str, str] | None:
    """Start the next activity. If the resident wants to travel instead, return the world and the reason."""
    population, random = engine.population, resident.random(now)
    with population.lock:
        projects.count_hours(population, resident, now)
        diary.note_events(population, resident, now)
        if projects.needs_a_new_one(resident, now) and not engine.has_a_model(resident.character):
            projects.take_up(resident, None, now, resident.random(now, stream=7))
    resident.check_the_time(now)
    if post := resident.post(now):
        keep_on_duty(population, resident, post, now)
        engine.meetings.chat(population, resident, random)
        return None
    if trip := destination(population, resident, random, engine.meetings.ties):
        return trip
    plan = activity_by_the_clock(resident, now, random) or _by_the_drives(engine, resident, now, random)
    if plan.kind == resident.entry.kind == "sleep":
        population.prolong(resident, plan.until)
    else:
        population.begin(resident, plan, now)
    return None


def _by_the_drives(engine: Engine, resident: ResidentState, now: float, random: Random) -> NextActivity:
    population = engine.population
    urge = population.urge(resident)
    if meeting := engine.meetings.plan(population, resident, random, with_anyone=urge == "social"):
        return meeting
    if session := project_session(resident, urge, now, random):
        return session
    if urge == "curiosity" and (reading := engine.reading.plan(resident, now, random)):
        return reading
    _wish(population, resident, now)
    return engine.pastimes.plan(resident, urge, now, random)


def _wish(population: Population, resident: ResidentState, now: float) -> None:
    if now >= resident.next_wish and population.levels[resident.index, SOCIAL] >= STRONG_WISH:
        resident.next_wish = now + BETWEEN_WISHES
        population.add_event("wish", resident, f"{resident.name} would like someone to talk to.")


def _summaries(resident: ResidentState, entries: list[LogEntry], ended: float) -> list[LogEntry]:
    """Return one summary entry for each day in the resident's time zone."""
    ends = [entry.started for entry in entries[1:]] + [ended]
    spans = [(entry, end - entry.started) for entry, end in zip(entries, ends, strict=True)]
    zone = resident.character.zone
    days = groupby(spans, lambda span: datetime.fromtimestamp(span[0].started, zone).date())
    return [_summary(list(day)) for _, day in days]


def _summary(spans: list[tuple[LogEntry, float]]) -> LogEntry:
    first = spans[0][0]
    if len(spans) == 1:
        return first
    places, doings, offline = Counter[str](), Counter[str](), 0
    for entry, seconds in spans:
        if entry.kind == "offline":
            offline += int(seconds)
        elif entry.kind not in ("sleep", "dream", "move"):
            places[entry.location] += int(seconds)
            doings[entry.activity] += int(seconds)
    if not doings or offline > sum(seconds for _, seconds in spans) / 2:
        return max(spans, key=lambda span: span[1])[0]._replace(started=first.started)
    *others, last = (activity for activity, _ in doings.most_common(3))
    longest = f"{', '.join(others)}, and {last}" if others else last
    activity, reason = fill(phrases("activities")["day"][0], doings=longest), phrases("reasons")["day"][0]
    return LogEntry(first.started, "day", places.most_common(1)[0][0], "Idle", activity, reason)


def summarise_old_days(engine: Engine, resident: ResidentState, now: float) -> None:
    """Sum up the whole days that are older than `keep_days`, in the log and in the diary."""
    zone, activity_store = resident.character.zone, engine.saver.activity_store
    oldest_kept = datetime.fromtimestamp(now - engine.keep_days * DAY, zone).date()
    cut = datetime.combine(oldest_kept, time(), zone).timestamp()
    log = activity_store.read(resident.name, resident.detailed_from, now)
    old = [entry for entry in log[:-1] if resident.detailed_from <= entry.started < cut]
    if old:
        ended = log[log.index(old[-1]) + 1].started
        activity_store.replace(resident.name, old, _summaries(resident, old, ended))
    engine.saver.diary_store.roll_up(resident.name, cut)
    resident.detailed_from = max(cut, resident.detailed_from)
