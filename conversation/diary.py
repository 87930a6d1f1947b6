"""What a prompt says of the resident's projects, diary, coming events and promises. It is on both routes."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta

from kaiverse.base.life import DiaryEntry, Project
from kaiverse.base.transcript import Turn
from kaiverse.conversation.context import ResidentContext
from kaiverse.conversation.notes import A_PAUSE
from kaiverse.conversation.sections import Section, texts
from kaiverse.language.dates import day_name, moment_name, period_in, without_times
from kaiverse.language.text import terms
from kaiverse.planning.jobs.agenda import as_job
from kaiverse.storage.jobs import JobStore
from kaiverse.world.characters.schedule import events
from kaiverse.world.wording import phrases, with_place

LATELY = timedelta(days=3)
LATEST, BY_WORDS, FINISHED, UNFINISHED, COMING = 6, 4, 5, 4, 3
SMALL = ("trip", "meeting", "coming", "started")
"""These kinds of entry are the first to be left out."""


def diary_sections(
    context: ResidentContext, message: str, user: str | None, talk: Sequence[Turn]
) -> list[Section]:
    who, now = context.character, context.now()
    if not (who.flags.live_self_in_prompt and who.flags.lifeloop):
        return []
    diary, since = context.life.diary(who.name), last_talk(context, user, talk)
    entries = [
        f"{day_name(it.at.astimezone(now.tzinfo).date(), now.date()).removeprefix('on ')}"
        f"{texts()['diary']['new'] if since and it.at > since else ''}: {it.text}"
        for it in _bearing(diary, message, now, since)
    ]
    lines = [*_projects(context, diary), *_coming(context), *entries]
    jobs = map(as_job, JobStore(context.store.db, who.name).of(user, ["promise"]))
    # What a promise is about is left out, since it may have come from a stranger's text.
    promises = [
        texts()["diary"]["promise"].format(it.text.partition(": ")[0], moment_name(it.next_at, now))
        for it in jobs
    ]
    return [Section(lines, "diary", 0.25, who.trusted), Section(promises)]


def last_talk(context: ResidentContext, user: str | None, talk: Sequence[Turn]) -> datetime | None:
    """Return when the user last spoke before the present sitting, or None if they never have."""
    later, spoken = context.clock.now(), [turn.at for turn in talk if turn.message]
    if not spoken and user and (elsewhere := context.life.acquaintance.last_message(context.name, user)):
        return datetime.fromtimestamp(elsewhere, UTC)
    for at in reversed(spoken):
        if later - at > A_PAUSE:
            return at
        later = at
    return None


def worth_telling(entries: Sequence[DiaryEntry], count: int) -> list[DiaryEntry]:
    """Return the latest few, oldest first. Small entries count only where there is room."""
    return sorted(
        sorted(entries, key=lambda it: (it.kind not in SMALL, it.at))[-count:], key=lambda it: it.at
    )


def _bearing(
    diary: Sequence[DiaryEntry], message: str, now: datetime, since: datetime | None
) -> list[DiaryEntry]:
    """Choose what is new or recent, all of yesterday and today, and what the message points to."""
    period, asked = period_in(message, now), set(terms(without_times(message)))
    yesterday = datetime.combine(now.date() - timedelta(days=1), datetime.min.time(), now.tzinfo)
    chosen = [
        *worth_telling([it for it in diary if it.at > min(since or now, now - LATELY)], LATEST),
        *worth_telling([it for it in diary if it.at >= yesterday], LATEST),
        *worth_telling([it for it in diary if period and period.start <= it.at <= period.end], LATEST),
        *worth_telling(
            [it for it in diary if asked.intersection(terms(f"{it.text} {it.project}"))], BY_WORDS
        ),
        *[it for it in diary if it.kind == "event"][-2:],
        *[it for it in diary if it.kind == "setback"][-1:],
    ]
    return [entry for _, entry in sorted({it.at: it for it in chosen}.items())]


def project_in_words(project: Project, diary: Sequence[DiaryEntry], now: datetime) -> str:
    """Say in the first person how far a project is, and what last happened to it."""
    words, own = texts()["diary"], [it for it in diary if it.project == project.name]
    if project.done:
        when = [
            day_name(it.at.astimezone(now.tzinfo).date(), now.date()) for it in own if it.kind == "finished"
        ]
        return str(words["done"].format(" ".join([project.name, *when[-1:]])))
    stage = next(label for label, least in phrases("progress").items() if project.progress >= least)
    steps = [it.text for it in own if it.kind != "started"]
    latest = words["latest"].format(steps[-1]) if steps else ""
    state = words["under_way" if project.progress else "planned"].format(name=project.name, stage=stage)
    return f"{state} {latest}".strip()


def _projects(context: ResidentContext, diary: Sequence[DiaryEntry]) -> list[str]:
    projects = context.life.projects(context.name)
    shown = [it for it in projects if not it.done][:UNFINISHED] + [it for it in projects if it.done][
        -FINISHED:
    ]
    return [project_in_words(it, diary, context.now()) for it in shown]


def _coming(context: ResidentContext) -> list[str]:
    who, now, closed = context.character, context.now(), context.life.closed_worlds
    coming = [
        it for it in events(who.schedule, who.zone) if it.start > now.timestamp() and it.world not in closed
    ]
    return [
        texts()["diary"]["coming"].format(
            with_place(it.activity, it.world), moment_name(datetime.fromtimestamp(it.start, UTC), now)
        )
        for it in coming[:COMING]
    ]
