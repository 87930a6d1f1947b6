"""Answer a goal with the outcome of its run. If that came to nothing, look for an answer elsewhere."""

from dataclasses import replace

from kaiverse.base.runs import Run
from kaiverse.conversation.local_replier import Answer
from kaiverse.offline.replies import diary, recall, runs, scenes, sheet, society
from kaiverse.offline.replies.dividing import LIKELY_TOPIC
from kaiverse.offline.replies.question import Question, joined
from kaiverse.offline.replies.topics import ANSWERS, first_answer, react

LIKE_A_PASSAGE = 0.55


def answer_goal(question: Question, run: Run | None, *, is_exact: bool) -> Answer:
    """Answer with the run's outcome, which no model rewords if it `is_exact` or tells of a failure."""
    context = question.context
    if run is None or runs.came_to_nothing(context, run):
        return _unanswered(question, looked_up=bool(context.called(run)))
    if runs.only_used(context, run, "remember") and context.kind(question.text) == "remark":
        return react(question, context.read(question.text).topic_chance, kept=True)
    if runs.only_used(context, run, *runs.RECALLING) and (told := _recalled(question, run)):
        return replace(told, wording="facts")
    return Answer(run.outcome, "facts" if run.done and not is_exact else "fixed")


def _recalled(question: Question, run: Run) -> Answer | None:
    """Tell a recalled memory with its origin: as news, or as one of the things that this user said."""
    if question.topic in ("profile", "told"):
        return ANSWERS[question.topic](question)
    if items := society.news_in(question, run.outcome):
        return society.told(question, items)
    hit = question.context.lattice.answer(question.text, user=question.asked.private_user)
    cell = question.context.lattice.get(hit.id) if hit else None
    return recall.answer(question) if cell is None or cell.user else None


def _unanswered(question: Question, *, looked_up: bool) -> Answer:
    context, topic = question.context, question.topic
    chance, kind = context.read(question.text).topic_chance, context.kind(question.text)
    if topic == "foreign":
        return question.say("unknown.language", "open")
    of_its_life = ("address", "news") if context.character.flags.live_self_in_prompt else ()
    if topic == "told" and question.asked.scene and (said := scenes.overheard(question)):
        return said
    if topic in ("profile", "told", "clock", "residents", *of_its_life) and chance >= LIKELY_TOPIC:
        return ANSWERS[topic](question) or question.say("unknown.question", "open")
    if kind == "prohibition":
        return question.say("unknown.prohibition", "open")
    if (kind == "remark" or topic == "gesture") and "?" not in question.text:
        return react(question, chance)
    # "Tell me about owls" is an order that asks to know.
    if kind not in ("question", "remark") and not looked_up and " about " not in question.text:
        return question.say("unknown.order", "open")
    found = first_answer(
        question,
        recall.answer,
        scenes.overheard,
        sheet.find,
        diary.dated_event,
        recall.just_told,
        society.named_news,
        _named,
        _near_passage,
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
