"""Answers from the resident's diary: what is new, how a project is going, and how an event went."""

from collections.abc import Sequence
from datetime import timedelta

from kaiverse.base.life import DiaryEntry
from kaiverse.conversation.diary import LATELY, last_talk, project_in_words, worth_telling
from kaiverse.conversation.local_replier import Answer
from kaiverse.conversation.wording import as_sentence, shift_in_words
from kaiverse.language.dates import day_name
from kaiverse.language.likeness import LabelledExamples
from kaiverse.language.text import terms
from kaiverse.offline.replies import society
from kaiverse.offline.replies.log import MAX_TOLD
from kaiverse.offline.replies.question import Question, joined, phrases

TURNS_BACK = 20
_QUESTIONS = LabelledExamples({label: " | ".join(ways) for label, ways in phrases()["questions"].items()})


def asks_what_is_new(question: Question) -> bool:
    """The reader gives "what's new?" the same topic as "what are you doing?", so examples tell them apart."""
    if question.topic not in ("activity", "past"):
        return False
    text = question.context.read(question.text).text
    return _QUESTIONS.nearest(text, question.context.store.encoder)[0] == "new"


def whats_new(question: Question) -> Answer:
    """Tell any fresh announcement first, and then what this user has not yet heard of its own days."""
    context, now, period = question.context, question.now, question.period
    if named := society.named_news(question, least=0):
        return named
    turns = question.earlier_turns(TURNS_BACK)[::-1]
    said, since = " ".join(turn.reply for turn in turns), last_talk(context, question.asked.user, turns)
    start, end = (
        (period.start, period.end) if period else (min(since or now, now - LATELY), now + timedelta(1))
    )
    # Announcements are told as news, with who saw them.
    own = [
        it
        for it in context.life.diary(context.name, start.timestamp())
        if it.kind not in ("witnessed", "heard")
    ]
    untold = [it for it in own if it.at <= end and it.text not in said]
    if not untold:
        is_quiet = question.topic != "news" and not context.news()
        return question.say("news.nothing_new") if is_quiet else society.news(question)
    news = [
        it
        for it in context.news()
        if not it.of_a_project and start.timestamp() <= it.heard <= end.timestamp()
    ]
    news = [it for it in news if it not in society.news_in(question, said)]
    return joined([*([society.told(question, news)] if news else []), _told(question, untold)])


def _told(question: Question, entries: Sequence[DiaryEntry]) -> Answer:
    now = question.now
    days: dict[str, list[str]] = {}
    for entry in worth_telling(entries, MAX_TOLD):
        days.setdefault(day_name(entry.at.astimezone(now.tzinfo).date(), now.date()), []).append(entry.text)
    return Answer(
        " ".join(as_sentence(f"{day}: {' '.join(said)}") for day, said in days.items()), topic="news"
    )


def project(question: Question, least: float) -> Answer | None:
    """Say how the project is going that the question names, if it is so like a question on that."""
    context = question.context
    if not (found := context.project_in(question.text, least)):
        return None
    return Answer(project_in_words(found, context.life.diary(context.name), question.now), topic="personal")


def dated_event(question: Question) -> Answer | None:
    """Tell of the dated event that the question names: from the diary if it is over, or else when it is."""
    context = question.context
    for event in context.character.schedule:
        if event.date and question.terms.intersection(terms(event.activity)):
            lived = [
                it
                for it in context.life.diary(context.name)
                if it.kind == "event" and event.activity in it.text
            ]
            is_to_come = event.date >= question.now.date() and event.world not in context.life.closed_worlds
            if lived and lived[-1].at.astimezone(question.now.tzinfo).date() >= event.date:
                return _told(question, lived[-1:])
            if is_to_come:
                return Answer(shift_in_words(event))
    return None


def named_entry(question: Question) -> Answer | None:
    diary = question.context.life.diary(question.context.name)
    found = [it for it in diary if it.project and question.terms and question.terms <= set(terms(it.text))]
    return _told(question, found) if found else None
