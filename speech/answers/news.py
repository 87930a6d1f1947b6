"""What the resident has witnessed or heard of, and from whom."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from kaiverse.language.text import stem
from kaiverse.speech.answers.lookup import roots
from kaiverse.speech.answers.question import SelfQuestion
from kaiverse.speech.context import SpeechContext
from kaiverse.speech.listening.times import Window, moment_name
from kaiverse.speech.listening.topics import is_usual
from kaiverse.speech.parts import Answer, Part
from kaiverse.speech.phrases import cue, heard, sentence
from kaiverse.storage.society import NewsItem

MOST_TOLD = 3
RECENT_TURNS = 6
SURE = 0.95
ALIKE = 0.4
"""The likeness from which a question is about a piece of news, or a reply about a memory."""
RELATED = 0.3
"""The same, for a question that shares a word with it."""


def known(context: SpeechContext) -> list[NewsItem]:
    """The latest first."""
    return context.life.news.known(context.name, context.clock.now().timestamp())


def news(question: SelfQuestion) -> Answer:
    everything, window, named = known(question.context), question.window, _named(question)
    places = [world.name for world in question.worlds]
    items = [it for it in everything if _within(it, window) and (not places or _is_of(it, places))]
    items = [it for it in items if it.where in places] or items
    if named:
        items = about(question.context, items, named)
    elif items and not (window or places):
        items = _untold(question, items) or items
    if items:
        return told(question.context, items[:MOST_TOLD])
    if not (named or places or window):
        return Answer(question.say("news.none"))
    nothing = question.say(
        "news.not_that" if named or places else "news.not_then", when=window and window.label
    )
    # A model may know of what the question names, though nobody here has spoken of it.
    latest = told(question.context, everything[:1]) if everything else None
    more = f" {question.say('news.latest')} {latest.text}" if latest else ""
    return Answer(nothing + more, wording="open" if named else "state")


def touching(question: SelfQuestion) -> Answer | None:
    """The news that a question of another topic names, as "how was the storm?" does."""
    items = [it for it in known(question.context) if _within(it, question.window)] if question.content else []
    return on_the_matter(question.context, question.part.text, question.content, items)


def on_the_matter(
    context: SpeechContext, text: str, named: Sequence[str], items: list[NewsItem]
) -> Answer | None:
    """For a question that need not be about news at all, so the news must share a word and be like it too."""
    asked = roots(" ".join(named)).difference(map(stem, context.colleagues))
    found = [it for it in items if asked & roots(it.text) and _likeness(context, text, it.text) >= RELATED]
    return told(context, found[:MOST_TOLD]) if found else None


def in_case(context: SpeechContext, text: str) -> Answer | None:
    """For a question that went to WORLD and found no answer there: the news that it may have asked for."""
    if not (items := known(context)):
        return None
    if found := on_the_matter(context, text, heard(text), items):
        return found
    unsure = context.router.route(text, context.name, context.colleagues).confidence < SURE
    if not (unsure and context.router.topic(text, context.name) == "news"):
        return None
    return news(
        SelfQuestion(context, context.character, context.life.state(context.name), Part(text, "SELF", "news"))
    )


def just_told(question: SelfQuestion) -> Answer | None:
    """For "when was that?", which asks about the news of its last reply, and not about its own day."""
    context = question.context
    if question.part.about or question.has("you") or not (items := known(context)):
        return None
    if any(not is_usual("news", word) for word in question.content):
        return None
    turns = question.recent_turns(1)
    meant = [it for it in items for turn in turns if it.text.rstrip(".!") in turn.reply]
    return told(context, meant[:MOST_TOLD]) if meant else None


def with_witnessed(question: SelfQuestion, answer: Answer) -> Answer:
    """An account of a stretch of its day, with the latest thing that it saw happen then."""
    window = question.window or Window(question.now - timedelta(days=1), question.now, "")
    if window.start == window.end or question.closed or question.content or question.has("where"):
        return answer
    seen = [it for it in known(question.context) if not it.tellers and _within(it, window)][:1]
    if not seen or seen[0].text in answer.text:
        return answer
    return replace(answer, text=f"{answer.text} {told(question.context, seen).text}")


def told(context: SpeechContext, items: Sequence[NewsItem]) -> Answer:
    said = [_say(context, "heard" if it.tellers else "seen", it) for it in items]
    return Answer(" ".join(said), tuple(it.text.rstrip(".!") for it in items), at=items[0].happened)


def source(question: SelfQuestion) -> Answer:
    """Who told it what the question names, or else what it said last."""
    context, named = question.context, _named(question)
    items, last = known(context), next(iter(question.recent_turns(1)), None)
    if named:
        meant = about(context, items, named)[:1]
    elif last:
        at = (last.data.get("part") or {}).get("at")
        meant = [it for it in items if it.text.rstrip(".!") in last.reply]
        meant = meant or [it for it in items if it.happened == at][:1]
        meant = meant or [it for it in items[:MOST_TOLD] if _likeness(context, last.reply, it.text) >= ALIKE]
    else:
        meant = items[:1]
    if meant:
        return _sources(context, meant)
    if recalled := _of_a_memory(question, question.part.text if named or not last else last.reply):
        return recalled
    if not named and last and last.calls and (stored := context.runs.find(last.run_id)):
        tools = context.tool_names(stored.run)
        if stored.run.done and tools:
            return Answer(context.voice("why.done", tools=tools), wording="fixed")
    untold = {it.id for it in _untold(question, items)}
    if not named and (earlier := [it for it in items if it.id not in untold]):
        return _sources(context, earlier[:1])
    return Answer(question.say("news.no_source"), wording="open")


def _sources(context: SpeechContext, items: list[NewsItem]) -> Answer:
    said = [_say(context, f"source_{min(len(it.tellers), 2)}", it) for it in items[:MOST_TOLD]]
    return Answer(" ".join(said), tuple(items[0].tellers[-1:]), at=items[0].happened)


def _of_a_memory(question: SelfQuestion, text: str) -> Answer | None:
    context = question.context
    nearest = context.lattice.nearest(
        context.store.encoder.encode(text), 1, user=question.user, region="facts"
    )
    for cell, cosine in nearest:
        if context.store.encoder.likeness(cosine) >= ALIKE and "news" not in cell.data:
            key = "fact_heard" if cell.source else "fact_of_yours" if cell.user else "fact_given"
            said = question.say(f"news.{key}", teller=cell.source, text=sentence(cell.text))
            return Answer(said, (cell.source,) if cell.source else ())
    return None


def about(context: SpeechContext, items: list[NewsItem], named: Sequence[str]) -> list[NewsItem]:
    """The items that hold one of the words; failing that, those of much the same meaning."""
    asked = roots(" ".join(named))
    shared = {it.id: len(asked & roots(it.text)) for it in items}
    if most := max(shared.values(), default=0):
        return [it for it in items if shared[it.id] == most]
    return [it for it in items[: 5 * MOST_TOLD] if _likeness(context, " ".join(named), it.text) >= ALIKE]


def _named(question: SelfQuestion) -> list[str]:
    """The words that name what it asks about: "storm", but not "gossip" or "village"."""
    particular = [word for word in question.content if not is_usual(question.part.topic, word)]
    led = {word for lead, word in pairwise(question.tokens) if lead in cue("determiners", "naming")}
    in_the_news = {root for it in known(question.context) for root in roots(it.text)} if particular else set()
    return particular if led.intersection(particular) or in_the_news & roots(" ".join(particular)) else []


def _untold(question: SelfQuestion, items: list[NewsItem]) -> list[NewsItem]:
    turns = question.recent_turns(RECENT_TURNS)
    return [it for it in items if not any(it.text.rstrip(".!") in turn.reply for turn in turns)]


def _within(item: NewsItem, window: Window | None) -> bool:
    if window is None:
        return True
    slack = 1800 * (window.start == window.end)  # "At three" is no exact moment.
    start, end = window.start.timestamp() - slack, window.end.timestamp() + slack
    return start <= item.happened <= end or start <= item.heard <= end


def _is_of(item: NewsItem, places: list[str]) -> bool:
    return item.where in (None, *places) or any(it.casefold() in item.text.casefold() for it in places)


def _likeness(context: SpeechContext, one: str, other: str) -> float:
    encoder = context.store.encoder
    return encoder.likeness(float(encoder.encode(one) @ encoder.encode(other)))


def _say(context: SpeechContext, key: str, item: NewsItem) -> str:
    now = context.clock.now().astimezone(context.character.zone)
    happened, learnt = (
        moment_name(datetime.fromtimestamp(at, UTC), now) for at in (item.happened, item.heard)
    )
    *earlier, teller = item.tellers or [""]
    values = {"when": happened, "heard": learnt, "where": f" in {item.where}" if item.where else ""}
    said = context.voice(
        f"news.{key}", text=sentence(item.text), teller=teller, before="".join(earlier[-1:]), **values
    )
    return sentence(said)
