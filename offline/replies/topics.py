"""Choose the answer to a part of a message by its topic."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from kaiverse.base.transcript import FORGOTTEN
from kaiverse.conversation.local_replier import Answer
from kaiverse.conversation.routing import ASKS_OF_A_PROJECT
from kaiverse.language.topics import Topic
from kaiverse.offline.replies import diary, log, present, recall, runs, scenes, sheet, society
from kaiverse.offline.replies.dividing import LIKELY_TOPIC, POSSIBLE_TOPIC, REMARKS, SMALL_TALK
from kaiverse.offline.replies.question import Question, joined
from kaiverse.planning.recording import FORGETTING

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
    "event": lambda question: first_answer(
        question, society.named_news, diary.named_entry, scenes.overheard, log.event
    ),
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
    "news": diary.whats_new,
    "source": lambda question: society.source(question) or runs.explanation(question),
    "relationship": lambda question: society.person(question) or society.acquaintances(question),
    "secret": society.secret,
    "colleague": society.colleague,
    "residents": society.residents,
    "profile": recall.profile,
    "told": recall.conversation,
}
"""The answer for each topic. A topic with none, or whose answer is None, is left to the sheet."""
OF_THE_SHEET = ("job", "home", "interests")
"""For these, a sentence of the sheet goes before the field that the topic names."""
NEVER_OF_THE_SHEET = (
    "activity", "mood", "energy", "awake", "company", "meetings", "before", "after",
    "nature", "character", "secret", "colleague",
)  # fmt: skip
"""Any other topic may be about its life story, so a sentence of the sheet that surely answers goes first."""
OF_UNDERTAKINGS = ("event", "plans", "news", "mood", "last_run", "other")
NAMES_A_PROJECT = 0.45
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


def answer_by_topic(question: Question, chance: float) -> Answer:
    """Answer a part that needs no run. `chance` is that of its topic."""
    topic = question.topic
    if topic in ("again", "why", "when"):
        return _follow_up(question)
    if topic in SMALL_TALK and chance >= POSSIBLE_TOPIC:
        return _small_talk(question)
    is_a_remark = question.context.kind(question.text) == "remark" and "?" not in question.text
    if topic in REMARKS and (chance >= LIKELY_TOPIC or is_a_remark):
        return react(question, chance)
    if found := (not is_a_remark and _of_its_undertakings(question, chance)) or _on_the_sheet(
        question, chance
    ):
        return found
    source = _by_the_time_named(question) or (
        diary.whats_new if diary.asks_what_is_new(question) else ANSWERS.get(topic)
    )
    if source and chance >= POSSIBLE_TOPIC and (found := source(question)):
        return found
    if is_a_remark:
        return react(question, chance)
    found = first_answer(
        question, society.named_news, society.person, scenes.overheard, recall.just_told, sheet.in_documents
    )
    return found or question.say("unknown.of_itself" if chance >= POSSIBLE_TOPIC else "unknown.meaning")


def _of_its_undertakings(question: Question, chance: float) -> Answer | None:
    """A question that names a project or a dated event is about that, unless it plainly is not."""
    if chance < LIKELY_TOPIC or question.topic in OF_UNDERTAKINGS:
        event = diary.dated_event(question)
        return diary.project(question, ASKS_OF_A_PROJECT) or event or diary.project(question, NAMES_A_PROJECT)
    return diary.project(question, ASKS_OF_A_PROJECT)


def _on_the_sheet(question: Question, chance: float) -> Answer | None:
    topic = question.topic
    is_of_another = topic == "mood" and question.has_a_name  # "How is Biscuit?" reads like "how are you?".
    if topic not in ANSWERS or topic in OF_THE_SHEET or chance < LIKELY_TOPIC or is_of_another:
        return sheet.find(question)
    if topic in NEVER_OF_THE_SHEET or question.period:
        return None
    return sheet.find(question, sheet.ANSWERS_SURELY)


def _by_the_time_named(question: Question) -> Source | None:
    """A question such as "where are you at 5?" is for the log or the schedule, and not for the state."""
    if question.topic not in ("activity", "place", "awake", "sleep") or not (period := question.period):
        return None
    if period.end < question.now and (question.topic != "sleep" or period.start == period.end):
        return log.past
    return present.plans if period.start > question.now and question.topic != "sleep" else None


def first_answer(question: Question, *sources: Source) -> Answer | None:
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


def react(question: Question, chance: float, *, kept: bool = False) -> Answer:
    """React to a remark, and ask something back. A neutral reaction suits good and bad news alike."""
    is_likely = chance >= LIKELY_TOPIC
    if question.topic in SMALL_TALK and is_likely:
        return question.say(f"small_talk.{question.topic}", "open")
    tone = question.topic if question.topic in REMARKS and is_likely else "neutral"
    keys: list[str] = [tone]
    if kept and tone != "sorry":  # Bad news is no moment to say that it was stored.
        keys.append("kept")
    if question.is_last:
        keys.append(f"{tone}_question")
    return joined(question.say(f"remark.{key}", "open") for key in keys)
