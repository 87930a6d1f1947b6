"""Understand a request to list or cancel jobs, or to stop reaching out, by its likeness to examples."""

import re

from kaiverse.base.later import Job
from kaiverse.language.facts import lexicon
from kaiverse.language.reading import read
from kaiverse.language.text import STOP_WORDS, stem, terms, words
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.history import earlier_runs
from kaiverse.planning.jobs.tools import CANCEL, CHECK_IN, DO, LIST, REMIND, described
from kaiverse.planning.later.likeness import examples, most_like, vocabulary
from kaiverse.planning.plan import Intent
from kaiverse.tools import phrases

ALIKE, MAX_WORDS = 0.55, 20
_NAMES_A_JOB = re.compile(r"remind|schedul|standing order", re.IGNORECASE)


def managing(deps: PlanningDeps, goal: str, user: str | None, thread: str | None) -> Intent | None:
    text = phrases.bare(goal)
    if len(words(text)) > MAX_WORDS:
        return None
    if CHECK_IN in deps.timekeeping and user and (intent := _of_check_ins(deps, text, user, thread)):
        return intent
    named = bool(_NAMES_A_JOB.search(text))
    if not {LIST, CANCEL} <= deps.timekeeping.keys() or not (named or deps.agenda.job_store.any_of(user)):
        return None
    jobs = deps.agenda.jobs(user)
    if not jobs and any(_NAMES_A_JOB.search(it.wording) for it in deps.tools.values() if not it.built_in):
        return None
    meant, rest = _named_jobs(text, jobs)
    kind, likeness = most_like(deps.ranker.toolbox.encoder, "jobs", " ".join(rest) or text)
    accounted = {stem(word) for word in rest} <= vocabulary("jobs", kind)
    if likeness < ALIKE or kind == "other":
        return None
    if kind == "list":
        return _intent(text, LIST, {}, exact=accounted) if accounted or (named and jobs) else None
    if _is_hedged(deps, text) and not _is_a_known_refusal(deps, kind, rest):
        return None
    if meant and not named and len(words(text)) - len(rest) < len(set(terms(meant[0].text))):
        return None  # "Stop the oven" is for the oven, though a job would start it.
    if not meant and accounted:  # "Cancel that" is about a job only if one was just made.
        latest = [job for job in jobs if kind == "cancel" and job.id == _just_made(deps, user, thread)]
        meant = latest or (jobs if named else [])
    return _cancelling(text, kind, meant, accounted) if meant or named else None


def _is_hedged(deps: PlanningDeps, text: str) -> bool:
    clauses = read(text, deps.ranker.toolbox.encoder).clauses
    return any(it.kind in ("prohibition", "condition") for it in clauses)


def _is_a_known_refusal(deps: PlanningDeps, kind: str, said: list[str]) -> bool:
    """Whether a prohibition matches one example of cancelling: "don't remind me", not "don't cancel it"."""
    text = " ".join(said)
    alike = (it for it in examples("jobs")[kind] if _is_negated(it) == _is_negated(text))
    return any(set(terms(text)) <= set(terms(it)) and _is_hedged(deps, it) for it in alike)


def _is_negated(text: str) -> bool:
    """Whether the text has a negation. The clause reader calls even "forget the reminder" a prohibition."""
    return lexicon.listed("negations").among(lexicon.words_of(text))


def _intent(text: str, tool: str, arguments: dict[str, object], **more: object) -> Intent:
    thought = "It is about this user's reminders and tasks."
    fixed = {"text": text, "tool": tool, "arguments": arguments, "thought": thought}
    return Intent.model_validate(fixed | {"claimed": True, "learnable": False} | more)


def _cancelling(text: str, kind: str, meant: list[Job], accounted: bool) -> Intent:
    arguments: dict[str, object] = {"ids": [job.id for job in meant]}
    listed = "; ".join(map(described, meant))
    if meant[1:] and kind != "cancel_all":
        offer = f"That could be {listed}. Say yes to cancel them all, or name the one to cancel."
    else:
        offer = "" if accounted or not meant else f"Shall I cancel {listed}? Say yes, and I will."
    return _intent(text, CANCEL, arguments, exact=accounted, doubt=offer, question=offer)


def _named_jobs(text: str, jobs: list[Job]) -> tuple[list[Job], list[str]]:
    """The jobs that share the most words with the text, and the text's other words."""
    said = set(terms(text)) - {term for term in terms(text) if _NAMES_A_JOB.match(term)}
    shared = {job.id: said & {*terms(job.text), job.id} for job in jobs}
    most = max(map(len, shared.values()), default=0)
    meant = [job for job in jobs if most and len(shared[job.id]) == most]
    theirs = {term for job in meant for term in shared[job.id]}
    return meant, [word for word in words(text) if word in STOP_WORDS or stem(word) not in theirs]


def _just_made(deps: PlanningDeps, user: str | None, thread: str | None) -> str | None:
    runs = [run for run in earlier_runs(deps, user, thread, 1) if run.done and run.steps]
    made = runs and runs[0].steps[-1].tool in (REMIND, DO) and isinstance(runs[0].value, dict)
    return runs[0].value.get("id") if made else None


def _of_check_ins(deps: PlanningDeps, text: str, user: str, thread: str | None) -> Intent | None:
    """Match a request to stop or resume check-ins. Right after a check-in, a bare "stop" is enough."""
    kind, likeness = most_like(deps.ranker.toolbox.encoder, "check_ins", text)
    if likeness < ALIKE or kind == "other":
        return None
    latest = deps.lattice.transcript(user, thread).recent(2)
    if kind == "enough" and not any(it.data.get("check_in") for it in latest):
        return None
    if kind == "resume" and not {stem(word) for word in words(text)} <= vocabulary("check_ins", kind):
        return None
    return _intent(text, CHECK_IN, {"allowed": kind == "resume"}, exact=True)
