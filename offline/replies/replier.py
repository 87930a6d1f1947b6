"""The replier that stands in for a model: it divides a message, and answers each part by its topic."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from random import Random

from kaiverse.base.life import SelfState
from kaiverse.base.runs import Run
from kaiverse.base.transcript import FORGOTTEN
from kaiverse.conversation.context import ResidentContext
from kaiverse.conversation.local_replier import Answer, Part
from kaiverse.conversation.own_life import is_woken
from kaiverse.conversation.prompt import Asked
from kaiverse.conversation.routing import route_of
from kaiverse.language.router import Route
from kaiverse.language.topics import Topic
from kaiverse.offline.replies import log, present, recall, runs, sheet, society
from kaiverse.offline.replies.dividing import (
    LIKELY_TOPIC,
    POSSIBLE_TOPIC,
    REMARKS,
    SMALL_TALK,
    divide,
)
from kaiverse.offline.replies.question import PhrasePicker, Question, joined
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.recording import FORGETTING
from kaiverse.planning.waiting import Waiting, answered
from kaiverse.tools.builtin.knowledge import THAT, takes_back

LIKE_A_PASSAGE = 0.55

Source = Callable[[Question], Answer | None]

ANSWERS: dict[Topic, Source] = {
    "activity": present.activity,
    "place": present.place,
    "address": present.place,
    "scenery": present.scenery,
    "mood": lambda question: question.say("mood.now"),
    "energy": lambda question: question.say("mood.energy"),
    "awake": present.awake,
    "since": present.since,
    "company": present.company,
    "musing": present.musing,
    "clock": present.clock,
    "reason": present.reason,
    "place_reason": present.place_reason,
    "mood_reason": present.mood_reason,
    "sleep": present.sleep,
    "plans": present.plans,
    "past": log.past,
    "event": lambda question: society.named_news(question) or log.event(question),
    "meetings": log.meetings,
    "reading": partial(log.latest, kind="reading"),
    "dream": partial(log.latest, kind="dream"),
    "before": log.before,
    "after": log.after,
    "last_run": runs.last_run,
    "identity": sheet.identity,
    "character": sheet.character,
    "nature": lambda question: question.say("sheet.nature"),
    "job": sheet.job,
    "home": sheet.home,
    "interests": sheet.interests,
    "abilities": sheet.abilities,
    "news": society.news,
    "source": lambda question: society.source(question) or runs.explanation(question),
    "relationship": lambda question: society.person(question) or society.acquaintances(question),
    "secret": society.secret,
    "colleague": society.colleague,
    "residents": society.residents,
    "profile": recall.profile,
    "told": recall.conversation,
}
"""The answer for each topic. A topic with none, or whose answer is None, is left to the sheet."""
OF_THE_SHEET = ("origin", "personal", "job", "home", "interests", "other")
NEVER_OF_THE_SHEET = (
    "activity", "mood", "energy", "awake", "company", "meetings", "before", "after",
    "nature", "character", "secret", "colleague",
)  # fmt: skip
"""Any other topic may be about its life story, so a sentence of the sheet that surely answers goes first."""
WHY: dict[str, Source] = {
    "activity": present.reason,
    "since": present.reason,
    "awake": present.reason,
    "place": present.place_reason,
    "mood": present.mood_reason,
    "energy": present.mood_reason,
    "last_run": runs.explanation,
}
"""The answer to a bare "why?" after each topic."""


class OfflineReplier:
    """Implements `LocalReplier` for one resident.

    Args:
        acts: False when its agent graph is off.
        apprentice_is_plain: Whether no model may reword the outcome of a run that the apprentice planned.
        seed: Fixes the choice among the phrases.
    """

    def __init__(
        self,
        context: ResidentContext,
        deps: PlanningDeps,
        *,
        acts: bool,
        apprentice_is_plain: bool,
        seed: int | None,
    ) -> None:
        self._context, self._deps, self._acts = context, deps, acts
        self._apprentice_is_plain = apprentice_is_plain
        self._picker = PhrasePicker(Random(None if seed is None else f"{seed} {context.name}"))

    def route(self, message: str, user: str | None) -> Route:
        whole = route_of(self._context, message, user)
        is_self = all(part.label == "SELF" for part in divide(self._context, message, whole))
        return (
            whole
            if is_self == (whole.label == "SELF")
            else Route(label="SELF" if is_self else "WORLD", confidence=0.5)
        )

    def divide(self, asked: Asked, waiting: Waiting | None) -> list[Part]:
        context, deps, message = self._context, self._deps, asked.message
        parts = divide(context, message, route_of(context, message, asked.user))
        if not self._acts:
            return parts
        if takes_back(message) and self._has_only_been_told(asked):
            return [
                Part(f"forget {THAT}", "WORLD")
            ]  # It reads like "never mind", which would leave the fact.
        # A waiting run may take any text as its missing value, but never "where are you?".
        changes_subject = all(_is_a_sure_question(part) for part in parts)
        if waiting and not changes_subject and answered(deps, waiting, message):
            return [Part(message, "WORLD")]
        is_for_jobs = deps.local_planner.is_about_jobs(deps, message, asked.user, asked.thread)
        return [Part(message, "WORLD")] if is_for_jobs else parts

    def _has_only_been_told(self, asked: Asked) -> bool:
        """After a turn that also did or offered something, "forget it" may mean that, and not a fact."""
        lattice = self._context.lattice
        calls = [
            call for turn in lattice.transcript(asked.user, asked.thread).recent(1) for call in turn.calls
        ]
        only_talked = all(call.tool in ("remember", *runs.RECALLING) for call in calls)
        return only_talked and bool(lattice.just_told(asked.user, asked.thread))

    def reply(self, asked: Asked, parts: Sequence[Part], state: SelfState, run: Run | None) -> Answer:
        answers: list[Answer] = []
        for part in parts:
            topic = part.topic or self._context.read(part.text).topic
            question = Question(
                context=self._context,
                picker=self._picker,
                asked=asked,
                text=part.text,
                topic=topic,
                state=state,
                earlier=answers[-1] if answers else None,
                is_last=part is parts[-1],
            )
            answer = _answer(question, part.chance) if part.topic else self._outcome(question, run)
            answers.append(replace(answer, topic=answer.topic or part.topic or "last_run"))
        says_it_slept = any(part.topic in ("sleep", "awake", "farewell", "again") for part in parts)
        may_wake = question.asleep and not says_it_slept and any(part.label == "SELF" for part in parts)
        if may_wake and is_woken(self._context, state, question.earlier_turns(runs.TURNS_BACK)):
            answers.insert(0, question.say("sleep.woken"))
        return joined(answers)

    def _outcome(self, question: Question, run: Run | None) -> Answer:
        """Answer a goal with its run's outcome. If that came to nothing, look for an answer elsewhere."""
        context = question.context
        if run is None or runs.came_to_nothing(context, run):
            return _unanswered(question, looked_up=bool(context.called(run)))
        if runs.only_used(context, run, "remember") and context.kind(question.text) == "remark":
            return _remark(question, context.read(question.text).topic_chance, kept=True)
        if runs.only_used(context, run, *runs.RECALLING) and (told := _recalled(question, run)):
            return replace(told, wording="facts")
        # A model's wording might lose when a job falls due, or in which time zone.
        schedules = any(step.tool in self._deps.timekeeping for step in run.steps)
        is_plain = schedules or (run.planned_by == "apprentice" and self._apprentice_is_plain)
        return Answer(run.outcome, "facts" if run.done and not is_plain else "fixed")


def _is_a_sure_question(part: Part) -> bool:
    is_a_question = part.topic in ANSWERS or part.topic in ("again", "personal", "origin")
    return (
        is_a_question
        and part.topic not in ("before", "after")
        and part.chance >= LIKELY_TOPIC
        and (part.topic in ("again", "colleague") or "?" in part.text or len(part.text.split()) > 2)
    )


def _answer(question: Question, chance: float) -> Answer:
    """Answer a part that needs no run. `chance` is that of its topic."""
    topic = question.topic
    if topic in ("again", "why", "when"):
        return _follow_up(question)
    if topic in SMALL_TALK and chance >= POSSIBLE_TOPIC:
        return _small_talk(question)
    is_a_remark = question.context.kind(question.text) == "remark" and "?" not in question.text
    if topic in REMARKS and (chance >= LIKELY_TOPIC or is_a_remark):
        return _remark(question, chance)
    # "How is Biscuit?" reads like a question about its own mood.
    if topic in OF_THE_SHEET or chance < LIKELY_TOPIC or (topic == "mood" and question.has_a_name):
        found = sheet.find(question)
    else:
        is_of_its_day = topic in NEVER_OF_THE_SHEET or question.period
        found = None if is_of_its_day else sheet.find(question, sheet.ANSWERS_SURELY)
    if found:
        return found
    source = _by_the_time_named(question) or ANSWERS.get(topic)
    if source and chance >= POSSIBLE_TOPIC and (found := source(question)):
        return found
    if is_a_remark:
        return _remark(question, chance)
    found = _first(question, society.named_news, society.person, recall.just_told, sheet.in_documents)
    return found or question.say("unknown.of_itself" if chance >= POSSIBLE_TOPIC else "unknown.meaning")


def _by_the_time_named(question: Question) -> Source | None:
    """A question such as "where are you at 5?" is for the log or the schedule, and not for the state."""
    if question.topic not in ("activity", "place", "awake", "sleep") or not (period := question.period):
        return None
    if period.end < question.now and (question.topic != "sleep" or period.start == period.end):
        return log.past
    return present.plans if period.start > question.now and question.topic != "sleep" else None


def _first(question: Question, *sources: Source) -> Answer | None:
    return next(filter(None, (source(question) for source in sources)), None)


def _follow_up(question: Question) -> Answer:
    """Answer "say that again", "why?" or "when?" from the last turn."""
    last, subject = question.last, question.subject
    at = last.data.get("at") if last and not question.earlier else None
    if question.topic == "again":
        if not last or last.reply in ("", FORGOTTEN, FORGETTING["reply"]):
            return question.say("unknown.nothing_said", "fixed")
        answer = Answer(last.reply, "fixed", at=at)
    elif last and subject == "news" and (items := society.news_in(question, last.reply)):
        answer = (
            society.told(question, items) if question.topic == "when" else question.say("unknown.no_more")
        )
    elif at is not None:
        answer = log.last_entry_told(question)
    elif question.topic == "why" and subject in WHY:
        answer = WHY[subject](question) or question.say("unknown.of_itself")
    elif question.topic == "when" and subject in ("activity", "place", "reason", "place_reason", "since"):
        answer = present.since(question)
    else:
        answer = question.say("unknown.no_more", "open")
    return replace(answer, topic=subject)


def _small_talk(question: Question) -> Answer:
    greeting = question.context.character.greeting
    if question.topic == "greeting" and greeting and not (question.last and question.last.reply):
        return Answer(greeting)
    approval = runs.how_to_approve(question) if question.topic == "acknowledge" else None
    return approval or question.say(f"small_talk.{question.topic}")


def _remark(question: Question, chance: float, *, kept: bool = False) -> Answer:
    """React to a remark, and ask something back. A neutral reaction suits good and bad news alike."""
    is_likely = chance >= LIKELY_TOPIC
    if question.topic in SMALL_TALK and is_likely:
        return question.say(f"small_talk.{question.topic}", "open")
    tone = question.topic if question.topic in REMARKS and is_likely else "neutral"
    keys = [tone]
    if kept and tone != "sorry":  # Bad news is no moment to say that it was stored.
        keys.append("kept")
    if question.is_last:
        keys.append(f"{tone}_question")
    return joined(question.say(f"remark.{key}", "open") for key in keys)


def _recalled(question: Question, run: Run) -> Answer | None:
    """Tell a recalled memory with its origin: as news, or as one of the things that this user said."""
    if question.topic in ("profile", "told"):
        return ANSWERS[question.topic](question)
    if items := society.news_in(question, run.outcome):
        return society.told(question, items)
    hit = question.context.lattice.answer(question.text, user=question.asked.user)
    cell = question.context.lattice.get(hit.id) if hit else None
    return recall.answer(question) if cell is None or cell.user else None


def _unanswered(question: Question, *, looked_up: bool) -> Answer:
    context, topic = question.context, question.topic
    chance, kind = context.read(question.text).topic_chance, context.kind(question.text)
    if topic == "foreign":
        return question.say("unknown.language", "open")
    of_its_life = ("address", "news") if context.character.flags.live_self_in_prompt else ()
    if topic in ("profile", "told", "clock", "residents", *of_its_life) and chance >= LIKELY_TOPIC:
        return ANSWERS[topic](question) or question.say("unknown.question", "open")
    if kind == "prohibition":
        return question.say("unknown.prohibition", "open")
    if (kind == "remark" or topic == "gesture") and "?" not in question.text:
        return _remark(question, chance)
    # "Tell me about owls" is an order that asks to know.
    if kind not in ("question", "remark") and not looked_up and " about " not in question.text:
        return question.say("unknown.order", "open")
    found = _first(
        question, recall.answer, sheet.find, recall.just_told, society.named_news, _named, _near_passage
    )
    return replace(found, wording="open") if found else question.say("unknown.question", "open")


def _named(question: Question) -> Answer | None:
    """Say what it knows of a colleague, a relation or a world that the question names."""
    known = [it for it in (society.person(question), society.colleague(question)) if it]
    if not known and question.world and question.world.description:
        known = [question.say("place.described", world=question.world.name, text=question.world.description)]
    return joined([*known, question.say("unknown.all_known")]) if known else None


def _near_passage(question: Question) -> Answer | None:
    """Offer a passage that was not judged to answer, if it is very like the question."""
    library = question.context.documents()
    for cell, likeness in library.nearest(question.text, 1) if library else ():
        if likeness >= LIKE_A_PASSAGE:
            return question.say("unknown.passage", text=cell.text)
    return None
