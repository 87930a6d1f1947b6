"""A resident's promise to a user to go somewhere: make it, keep it, and tell of it afterwards.

A promise is one of that user's jobs, so it is as private as a reminder. It falls due twice: when the resident
sets out, and just before it leaves again. The public log shows only an activity of that place.
"""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from random import Random

from kaiverse.base.errors import InputError
from kaiverse.language.dates import DueTime, Timetable, written_moment
from kaiverse.language.dates.timetable import zone_named
from kaiverse.planning.deps import prompts
from kaiverse.planning.jobs.agenda import Agenda, Order
from kaiverse.storage.jobs import JobRow
from kaiverse.world.characters.schedule import Post
from kaiverse.world.simulation.life import Life
from kaiverse.world.staging import assign
from kaiverse.world.wording import fill, phrases, with_place

STAY = timedelta(hours=1)
TELLS_AFTER = STAY - timedelta(minutes=1)
"""It tells of the visit while it can still see who is there."""
LATEST_START = timedelta(minutes=30)
FURTHEST = timedelta(days=14)
OUTINGS_A_DAY, OPEN_PER_USER = 2, 3
AWAY = "away"
"""The `run_id` of a promise's job once the resident has set out."""
MAX_ABOUT_CHARS, MAX_NAMED = 300, 4


def make(agenda: Agenda, life: Life, user: str | None, order: Order, due: DueTime) -> str:
    """Store a promise and return its words. If it cannot be kept, raise an InputError that says why."""
    texts, table = prompts()["promises"], due.timetable
    if table.repeats or table.first > agenda.now() + FURTHEST:
        raise InputError(texts["too_far"].format(FURTHEST.days))
    with agenda.job_store.db.transaction():
        if len(agenda.job_store.of(user, ["promise"])) >= OPEN_PER_USER:
            raise InputError(texts["too_many"].format(OPEN_PER_USER))
        start = table.first
        if obstacle := _obstacle(agenda, life, order.world, start):
            free = next(
                (it for it in _later_that_day(table) if not _obstacle(agenda, life, order.world, it)), None
            )
            if due.certain or not free:  # If the user named no hour, any of that day will do.
                other = f" {texts['instead'].format(written_moment(free, table.zone))}" if free else ""
                raise InputError(texts["refused"].format(obstacle) + other)
            start = free
        text = f"{order.world}: {order.text[:MAX_ABOUT_CHARS]}"
        timetable = Timetable(first=start, zone=table.zone)
        agenda.add(user, "promise", order.model_copy(update={"text": text, "timetable": timetable}))
    return str(texts["made"].format(world=order.world, when=written_moment(start, table.zone)))


def _later_that_day(table: Timetable) -> Iterator[datetime]:
    zone, moment = zone_named(table.zone), table.first
    while (moment := moment + STAY / 2).astimezone(zone).date() == table.first.astimezone(zone).date():
        yield moment


def _obstacle(agenda: Agenda, life: Life, world: str, start: datetime) -> str:
    """Return why the resident cannot promise this visit, or ""."""
    texts, zone = prompts()["promises"], life.cast[agenda.job_store.resident.lower()].zone
    orders = (Order.model_validate_json(row.body) for row in agenda.job_store.promises())
    outings = {(it.world, it.timetable.first) for it in orders} - {(world, start)}
    if own := _own_obstacle(life, agenda.job_store.resident, world, start):
        return own
    # Other users' promises are private, so these reasons tell nothing of them.
    if any(abs(at - start) < STAY for _, at in outings):
        return str(texts["busy"])
    day = start.astimezone(zone).date()
    midnight = datetime.combine(day, datetime.min.time(), zone)
    log = life.history(agenda.job_store.resident, midnight) if midnight <= agenda.now() else []
    made = sum(it.reason == phrases("reasons")["promise"][0] and it.started >= midnight for it in log)
    coming = sum(at > agenda.now() and at.astimezone(zone).date() == day for _, at in outings)
    return str(texts["full"]) if made + coming >= OUTINGS_A_DAY else ""


def _own_obstacle(life: Life, name: str, world: str, start: datetime) -> str:
    """Return what in its own life stands in the way: a closed world, a post or its sleep. Or return ""."""
    texts, who = prompts()["promises"], life.cast[name.lower()]
    begins, ends = start.timestamp(), (start + STAY).timestamp()
    if world in life.closed_worlds:
        return str(texts["closed"].format(world))
    if post := next(
        (it for it in life.posts(name, begins) if it.start < ends and it.kind != "promise"), None
    ):
        hours = (f"{datetime.fromtimestamp(it, who.zone):%H:%M}" for it in (post.start, post.end))
        return str(texts["post"].format(with_place(post.activity, post.world), *hours))
    if who.night(begins)[0] < ends:
        return str(texts["asleep"].format(f"{who.bedtime:%H:%M}", f"{who.wake_time:%H:%M}"))
    return ""


def set_out(agenda: Agenda, life: Life, row: JobRow, order: Order) -> str:
    """Send the resident on its way and return "", or return its excuse."""
    texts, start, now = prompts()["promises"], order.timetable.first, agenda.now()
    obstacle = (
        texts["offline"]
        if now - start > LATEST_START
        else _own_obstacle(life, row.resident, order.world, start)
    )
    if obstacle:
        return str(
            texts["excuse"].format(
                world=order.world, when=written_moment(start, order.timetable.zone), why=obstacle
            )
        )
    if agenda.job_store.move(row, (start + TELLS_AFTER).timestamp(), AWAY):
        who = life.cast[row.resident.lower()]
        local = [it.activity for it in who.activities if it.world == order.world and it.drive != "fatigue"]
        doing = Random(f"{order.world} {start}").choice(local or phrases("activities")["promise"])
        doing = fill(doing, world=order.world, interest=next(iter(who.interests), "things"))
        why, why_here = (phrases(part)["promise"][0] for part in ("reasons", "places"))
        end = (start + STAY).timestamp()
        assign(
            life,
            row.resident,
            Post(now.timestamp(), end, doing, order.world, "Idle", why, why_here, "promise"),
        )
    return ""


def report(agenda: Agenda, life: Life, row: JobRow, order: Order) -> str:
    """Tell of the visit from the log and the diary, so that it costs no model call."""
    texts, start, name = prompts()["promises"], order.timetable.first, row.resident
    said = {"world": order.world, "when": written_moment(start, order.timetable.zone)}
    log = [it for it in life.history(name, start) if it.started < start + STAY]
    visit = next((it for it in log if it.reason == phrases("reasons")["promise"][0]), None)
    if visit is None:
        return str(texts["excuse"].format(**said, why=texts["called_away"]))
    about = order.text.removeprefix(f"{order.world}: ")
    lines = [texts["kept"].format(**said, about=about, activity=visit.activity)]
    lines += [it.description for it in life.worlds if it.name == order.world]
    diary = life.diary(name, start.timestamp())
    lines += [
        it.text for it in diary if it.kind in ("meeting", "heard", "witnessed") and it.at <= start + STAY
    ]
    if log[-1].location != order.world or log[-1].status == "Offline":
        lines.append(texts["left_early"])
    elif agenda.now() <= datetime.fromtimestamp(row.due, UTC) + STAY / 4 and (others := life.company(name)):
        lines.append(texts["company"].format(", ".join(others[:MAX_NAMED])))
    return " ".join(filter(None, lines))
