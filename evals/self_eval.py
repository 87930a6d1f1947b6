"""The self evaluation: ask a resident about itself at seeded moments, and check each reply."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from random import Random
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from kaiverse import Reply, Resident
from kaiverse.base.errors import InputError
from kaiverse.evals.bench import NAME, NO_MODEL, START, Bench, Home, progress, resident_sheet
from kaiverse.evals.matching import says
from kaiverse.evals.results import Figure, Result, Table, average, count, share
from kaiverse.evals.rows import Data, StrictRow, Text, read_rows, title
from kaiverse.language.text import bundled, terms

DAY = 24 * 60
MOMENTS, MOMENTS_WITH_MODEL, MAX_MOMENTS = 500, 50, 10_000
PARAPHRASE = 0.6
"""The fraction of a fact's meaningful words that a reply must contain to count as stating it."""
DENIALS = ("no", "not", "never", "didn't", "wasn't", "haven't")
WORLDS = [world["name"] for world in bundled("kaiverse.world", "worlds.toml")["worlds"]]


class MomentRow(StrictRow):
    question: Text
    about: Literal["activity", "location", "reason", "mood", "energy", "name", "nothing"]
    minutes_ago: int = Field(0, ge=0, le=DAY)

    @model_validator(mode="after")
    def _is_logged(self) -> Self:
        if self.minutes_ago and self.about not in ("activity", "location", "reason"):
            raise ValueError("minutes_ago needs a question about activity, location or reason")
        return self


@dataclass(frozen=True)
class Moment:
    question: MomentRow
    asked: str
    truth: str
    elsewhere: list[str]
    """The worlds that a true reply has no reason to mention."""
    reply: Reply

    @property
    def true(self) -> bool:
        text = self.reply.text
        if self.question.about == "nothing":
            return any(says(text, word) for word in DENIALS)
        return states(text, self.truth) and not any(says(text, world) for world in self.elsewhere)


def states(reply: str, fact: str) -> bool:
    """Return whether a reply contains a fact, or most of its words, and does not deny it."""
    wanted = set(terms(fact))
    close = bool(wanted) and len(wanted.intersection(terms(reply))) >= PARAPHRASE * len(wanted)
    denied = any(says(reply, f"not {link}{fact}") for link in ("", "in ", "feel ", "feeling "))
    return (says(reply, fact) or close) and not denied


def self_answers(
    data: Data = None, *, moments: int | None = None, seed: int = 1, home: Home = None, **settings: Any
) -> Result:
    """Ask a resident about itself at random moments, and check each reply against its real state.

    For comparison, the same days are simulated with the flag `live_self_in_prompt` off and, if a model is
    set, without the model.

    Args:
        data: The path of a JSON or JSON Lines file of rows. None uses the bundled set.
        moments: How many questions to ask. The default is 500, or 50 with a model.
        seed: Seeds the choice of moments and the resident's life.
        home: The home whose encoder, model and related settings are used. The evaluation itself runs in
            temporary homes.
        **settings: Overrides for those settings, such as `encoder`.
    """
    questions = read_rows(MomentRow, data, "self.jsonl")
    bench = Bench(home, settings)
    has_model = bool(bench.settings["model"])
    if moments is None:
        moments = MOMENTS_WITH_MODEL if has_model else MOMENTS
    if not 1 <= moments <= MAX_MOMENTS:
        raise InputError(f"moments must be from 1 to {MAX_MOMENTS:,}, not {moments}.")
    plan = _plan(questions, moments, Random(seed))
    lived = list(_live(bench, plan, "Flag on", seed=seed))
    others = {"flag off": list(_live(bench, plan, "Flag off", seed=seed, residents=[resident_sheet(False)]))}
    if has_model:
        others["no model"] = list(_live(bench, plan, "No model", seed=seed, **NO_MODEL))
    figures = _figures(lived, others)
    return bench.result("self", title(data), figures, _tables(lived, others["flag off"]))


def _plan(questions: list[MomentRow], moments: int, random: Random) -> list[tuple[datetime, MomentRow]]:
    """Assign the questions in turn to random moments over up to three days.

    If any question is about the past, one extra day passes first to fill the activity log.
    """
    lead = DAY if any(it.minutes_ago or it.about == "nothing" for it in questions) else 0
    minutes = sorted(lead + random.randrange(min(3 * DAY, 60 * moments)) for _ in range(moments))
    order = random.sample(questions, len(questions))
    return [(START + timedelta(minutes=minute), order[n % len(order)]) for n, minute in enumerate(minutes)]


def _live(
    bench: Bench, plan: list[tuple[datetime, MomentRow]], label: str, **arguments: Any
) -> Iterator[Moment]:
    with bench.universe(**arguments) as universe:
        now = START
        for number, (at, question) in enumerate(progress(plan, label)):
            universe.advance(at - now)
            now = at
            yield _ask(universe[NAME], question, now, f"u{number}")


def _ask(resident: Resident, question: MomentRow, now: datetime, user: str) -> Moment:
    then = now - timedelta(minutes=question.minutes_ago)
    day = "" if then.date() == now.date() else " yesterday"
    asked = question.question.replace("{time}", f"{then:%H:%M}{day}")
    facts = _facts(resident, then if question.minutes_ago else None)
    cause = " ".join([asked, *facts.values()])
    elsewhere = [world for world in WORLDS if not says(cause, world)]
    return Moment(question, asked, facts[question.about], elsewhere, resident.ask(asked, user))


def _facts(resident: Resident, then: datetime | None) -> dict[str, str]:
    """Read the true answers. Call this before asking, because a message changes the drives."""
    if then:
        entry = [it for it in resident.history(then - timedelta(minutes=1)) if it.started <= then][-1]
        return entry.model_dump(include={"activity", "location", "reason"})
    state = resident.state
    facts = state.model_dump(include={"activity", "location", "reason", "mood"})
    return facts | {"energy": state.energy_label, "name": resident.name, "nothing": "it never happened"}


def _stale(lived: list[Moment]) -> Iterator[bool]:
    """Score a fixed persona as a baseline: it always repeats its first reply on each subject."""
    first: dict[str, Reply] = {}
    for moment in lived:
        yield replace(moment, reply=first.setdefault(moment.question.about, moment.reply)).true


def _figures(lived: list[Moment], others: dict[str, list[Moment]]) -> dict[str, Figure]:
    truthful = {name: average(it.true for it in moments) for name, moments in others.items()}
    calls = {name: float(sum(len(it.reply.tools_used) for it in moments)) for name, moments in others.items()}
    figures = {
        "true": share(
            "Replies that agree with the truth",
            (it.true for it in lived),
            truthful | {"fixed reply": average(_stale(lived))},
        ),
        "tool_calls": count("Tool calls", (len(it.reply.tools_used) for it in lived), calls),
    }
    if "no model" in others:  # A model that fails, or whose wording is set aside, must not get the credit.
        pairs = zip(lived, others["no model"], strict=True)
        own = (it.reply.usage.calls > 0 and it.reply.text != plain.reply.text for it, plain in pairs)
        figures["worded"] = share("Replies in the model's own words", own)
    return figures


def _tables(lived: list[Moment], flag_off: list[Moment]) -> dict[str, Table]:
    subjects: dict[str, list[tuple[bool, bool]]] = {}
    for on, off in zip(lived, flag_off, strict=True):
        subject = f"past {on.question.about}" if on.question.minutes_ago else on.question.about
        subjects.setdefault(subject, []).append((on.true, off.true))
    by_subject = Table(
        title="By subject",
        columns=["About", "Moments", "Flag on", "Flag off"],
        rows=[[name, len(it), *map(average, zip(*it, strict=True))] for name, it in sorted(subjects.items())],
    )
    misses = Table(
        title="Replies that do not agree",
        columns=["Question", "Truth", "Reply"],
        rows=[[it.asked, it.truth, it.reply.text] for it in lived if not it.true],
    )
    return {"subjects": by_subject, "misses": misses}
