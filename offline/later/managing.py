"""Understand a request to list, move or cancel jobs, to stop check-ins, or to set a time zone."""

import re
from typing import Any

from kaiverse.base.later import Job
from kaiverse.language.likeness import LabelledExamples
from kaiverse.language.text import STOP_WORDS, bundled, stem, terms, words
from kaiverse.offline.later.requests import is_readable
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.history import earlier_runs
from kaiverse.planning.jobs.tools import CANCEL, CHECK_IN, DO, LIST, MOVE, REMIND, described
from kaiverse.planning.plan import Intent
from kaiverse.planning.preferences import SET_USER
from kaiverse.tools import phrases

MIN_LIKENESS, MAX_WORDS = 0.55, 20
_JOBS = LabelledExamples(bundled("kaiverse.offline.later", "later.toml")["jobs"])
_CHECK_INS = LabelledExamples(bundled("kaiverse.offline.later", "later.toml")["check_ins"])
_NAMES_A_JOB = re.compile(r"remind|schedul|standing order", re.IGNORECASE)
_MOVES = re.compile(
    r"(?P<verb>move|reschedule|change|snooze)(?P<which> \D+?)??(?: (?:to |until |for |(?=\d))(?P<when>.+))?",
    re.IGNORECASE,
)
_STATES_A_ZONE = re.compile(r"(?:my time ?zone is|set my time ?zone to) (\S+(?: \S+)?)", re.IGNORECASE)
SNOOZE = "10 minutes"
_NEGATION = re.compile(r"\b(?:not|never|dont)\b|n['’]t\b", re.IGNORECASE)


def about_jobs(deps: PlanningDeps, goal: str, user: str | None, thread: str | None) -> Intent | None:
    """Return the call that lists or cancels jobs, or sets check-ins, if the goal asks for one."""
    text = phrases.bare(goal)
    if len(words(text)) > MAX_WORDS:
        return None
    if CHECK_IN in deps.unranked and user and (intent := _about_check_ins(deps, text, user, thread)):
        return intent
    named = bool(_NAMES_A_JOB.search(text))
    if not {LIST, CANCEL} <= deps.unranked.keys() or not (named or deps.agenda.job_store.any_of(user)):
        return None
    jobs = deps.agenda.jobs(user)
    if not jobs and any(_NAMES_A_JOB.search(it.wording) for it in deps.tools.values() if not it.built_in):
        return None
    meant, rest = _named_jobs(text, jobs)
    label, likeness = _JOBS.nearest(rest or text, deps.ranker.toolbox.encoder)
    if likeness < MIN_LIKENESS or label == "other":
        return None
    examples = _JOBS.texts[label]
    exact = _stems(rest) <= _stems(" ".join(examples))
    if label == "list":
        return _intent(text, LIST, {}, exact=exact) if exact or (named and jobs) else None
    if _NEGATION.search(text) and not any(_stems(rest) <= _stems(it) for it in examples):
        return None  # "Don't remind me" cancels, but "don't stop reminding me" does not.
    if meant and not named and len(words(text)) - len(words(rest)) < len(set(terms(meant[0].text))):
        return None  # "Stop the oven" is for the oven, though a job would start it.
    if not meant and exact:  # "Cancel that" is about a job only if one was just made.
        latest = [job for job in jobs if label == "cancel" and job.id == _just_made(deps, user, thread)]
        meant = latest or (jobs if named else [])
    return (
        _cancelling(text, meant, exact=exact, all_of_them=label == "cancel_all") if meant or named else None
    )


def about_times(deps: PlanningDeps, goal: str) -> Intent | None:
    """Match "move the vet reminder to 6pm", "snooze" and "my time zone is Tokyo" by their exact grammar."""
    text = phrases.bare(goal)
    if SET_USER in deps.unranked and (zone := _STATES_A_ZONE.fullmatch(text)):
        return _intent(text, SET_USER, {"timezone": zone[1]}, exact=True)
    if MOVE not in deps.unranked or len(words(text)) > MAX_WORDS:
        return None
    names_a_job = "reminder" in words(text)
    if not (found := _MOVES.fullmatch(text)) or not (names_a_job or found["verb"].lower() == "snooze"):
        return None
    if (
        any(found["verb"].lower() in it.name.lower() for it in deps.tools.values() if not it.built_in)
        and not names_a_job
    ):
        return None  # The owner has a tool that snoozes.
    said = found["when"] or SNOOZE
    when = next(filter(is_readable, (said, f"at {said}", f"in {said}")), None)
    is_whole = found["when"] or not terms(found["which"] or "")
    arguments = {"which": (found["which"] or "that").strip(), "when": when}
    return _intent(text, MOVE, arguments, exact=True) if when and is_whole else None


def _stems(text: str) -> set[str]:
    return set(map(stem, words(text)))


def _intent(text: str, tool: str, arguments: dict[str, Any], *, exact: bool, offer: str = "") -> Intent:
    return Intent(
        text=text,
        tool=tool,
        arguments=arguments,
        thought="It is about this user's reminders and tasks.",
        claimed=True,
        learnable=False,
        exact=exact,
        doubt=offer,
        question=offer,
    )


def _cancelling(text: str, meant: list[Job], *, exact: bool, all_of_them: bool) -> Intent:
    listed, offer = "; ".join(map(described, meant)), ""
    if len(meant) > 1 and not all_of_them:
        offer = f"That could be {listed}. Say yes to cancel them all, or name the one to cancel."
    elif meant and not exact:
        offer = f"Shall I cancel {listed}? Say yes, and I will."
    return _intent(text, CANCEL, {"ids": [job.id for job in meant]}, exact=exact, offer=offer)


def _named_jobs(text: str, jobs: list[Job]) -> tuple[list[Job], str]:
    """Return the jobs that share the most words with the text, and the text without those words."""
    said = {term for term in terms(text) if not _NAMES_A_JOB.match(term)}
    shared = {job.id: said & {*terms(job.text), job.id} for job in jobs}
    most = max(map(len, shared.values()), default=0)
    meant = [job for job in jobs if most and len(shared[job.id]) == most]
    theirs = {term for job in meant for term in shared[job.id]}
    return meant, " ".join(word for word in words(text) if word in STOP_WORDS or stem(word) not in theirs)


def _just_made(deps: PlanningDeps, user: str | None, thread: str | None) -> str | None:
    runs = [run for run in earlier_runs(deps, user, thread, 1) if run.done and run.steps]
    made = runs and runs[0].steps[-1].tool in (REMIND, DO) and isinstance(runs[0].value, dict)
    return runs[0].value.get("id") if made else None


def _about_check_ins(deps: PlanningDeps, text: str, user: str, thread: str | None) -> Intent | None:
    """Match a request to stop or resume check-ins. Right after a check-in, a bare "stop" is enough."""
    label, likeness = _CHECK_INS.nearest(text, deps.ranker.toolbox.encoder)
    if likeness < MIN_LIKENESS or label == "other":
        return None
    latest = deps.lattice.transcript(user, thread).recent(2)
    if label == "enough" and not any(it.data.get("check_in") for it in latest):
        return None
    if label == "resume" and not _stems(text) <= _stems(" ".join(_CHECK_INS.texts[label])):
        return None
    return _intent(text, CHECK_IN, {"allowed": label == "resume"}, exact=True)
