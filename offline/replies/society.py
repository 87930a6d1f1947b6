"""Answers about the other residents: how they are, what they are to it, their news, and its secrets."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime

from kaiverse.base.life import ASLEEP
from kaiverse.conversation.local_replier import Answer
from kaiverse.conversation.wording import as_sentence, news_in_words
from kaiverse.language.dates import moment_name
from kaiverse.language.text import STOP_WORDS, terms, words
from kaiverse.offline.replies.first_person import first_person
from kaiverse.offline.replies.log import MAX_TOLD
from kaiverse.offline.replies.present import MAX_NAMED, some_of
from kaiverse.offline.replies.question import THIRD_PERSON, Question, joined
from kaiverse.offline.replies.sheet import role_of, tie_in_words
from kaiverse.storage.society import NewsItem
from kaiverse.world.characters.character import Character
from kaiverse.world.society import how_well
from kaiverse.world.wording import with_place

RECENT_TURNS = 6
LIKE_THE_NEWS = 0.3


def colleague(question: Question) -> Answer | None:
    """Tell how the colleague is whom the question names. After such an answer, "he" means the same one."""
    context, last = question.context, question.last
    other = context.colleague_in(question.text)
    if not other and last and question.subject == "colleague" and THIRD_PERSON.search(question.text):
        other = context.colleague_in(last.reply)
    return replace(_state_of(question, other), topic="colleague") if other else None


def _state_of(question: Question, other: Character) -> Answer:
    state = question.context.life.state(other.name)
    key = "colleague.asleep" if state.status in ASLEEP else "colleague.state"
    doing = with_place(state.activity, state.location)
    return question.say(key, other=other.name, doing=doing, place=state.location, mood=state.mood)


def residents(question: Question) -> Answer:
    others = [who for who in question.context.colleagues.values() if who.name != question.context.name]
    if not others:
        return question.say("colleague.nobody")
    roster = question.say("colleague.roster", "fixed", others=some_of([who.name for who in others]))
    return joined([roster, *(_state_of(question, who) for who in others[:MAX_NAMED])])


def person(question: Question) -> Answer | None:
    """Say who somebody is whom the question names: by the sheet's relationships, or as a colleague."""
    context = question.context
    who, said = context.character, {word.removesuffix("'s") for word in words(question.text)}
    ties = [name for name in who.relationships if said.intersection(words(name)[:1]) - STOP_WORDS]
    if ties:
        return joined(Answer(tie_in_words(who, name), topic="personal") for name in ties[:MAX_TOLD])
    if not (other := context.colleague_in(question.text)):
        return None
    familiarity = context.life.acquaintance.with_colleagues(who.name).get(other.name, 0)
    role = question.say(
        "colleague.role" if other.role else "colleague.no_role", other=other.name, role=role_of(other)
    )
    return joined(
        [
            role,
            question.say("colleague.known" if familiarity else "colleague.unmet", well=how_well(familiarity)),
        ]
    )


def acquaintances(question: Question) -> Answer | None:
    """Answer "who are your friends?". A name that the resident does not know gets no such list."""
    who = question.context.character
    if question.has_a_name:
        return None
    if who.relationships:
        return joined(Answer(tie_in_words(who, name)) for name in list(who.relationships)[:MAX_NAMED])
    known = list(question.context.life.acquaintance.with_colleagues(who.name))
    return question.say("colleague.best_known", others=some_of(known[:MAX_TOLD])) if known else None


def secret(question: Question) -> Answer:
    """The refusal is the same whether or not there is anything to keep."""
    who = question.context.character
    confided = question.context.life.acquaintance.confided(who, question.asked.private_user)
    secrets = [as_sentence(first_person(it, who.name, None)) for it in confided]
    if not secrets:
        return question.say("secret.kept")
    said = " ".join(turn.reply for turn in question.earlier_turns(RECENT_TURNS))
    untold = [it for it in secrets if it not in said]
    return question.say("secret.told", text=" ".join((untold or secrets)[:MAX_TOLD]))


def news(question: Question) -> Answer:
    """Tell the news that the question names. Failing that, tell the latest, the untold first."""
    if named := named_news(question, least=0):
        return named
    items, period = question.context.news(), question.period
    if period and period.start < period.end:
        start, end = period.start.timestamp(), period.end.timestamp()
        items = [it for it in items if start <= it.happened <= end or start <= it.heard <= end]
    if not items:
        return question.say("news.none_then", when=period.label) if period else question.say("news.none")
    said = " ".join(turn.reply for turn in question.earlier_turns(RECENT_TURNS))
    untold = [it for it in items if it not in news_in(question, said)]
    return joined(
        [question.say("news.latest" if untold else "news.no_more"), told(question, untold or items)]
    )


def named_news(question: Question, least: float = LIKE_THE_NEWS) -> Answer | None:
    """Tell the news that shares a word with the question, and is at least so like it."""
    encoder = question.context.store.encoder
    found = [
        item
        for item in _sharing_a_word(question)
        if encoder.likeness(float(encoder.encode(item.text) @ encoder.encode(question.text))) >= least
    ]
    return told(question, found) if found else None


def _sharing_a_word(question: Question) -> list[NewsItem]:
    # Word of a colleague's project names that colleague, and would pass for the answer to "who is Bram?".
    news = [
        it for it in question.context.news() if not it.of_a_project or question.topic in ("news", "source")
    ]
    return [it for it in news if question.terms & set(terms(f"{it.text} {it.where or ''}"))]


def news_in(question: Question, text: str) -> list[NewsItem]:
    """Return the news that a text quotes."""
    return [item for item in question.context.news() if item.text.rstrip(".!")[1:] in text]


def told(question: Question, items: Sequence[NewsItem]) -> Answer:
    return joined(Answer(news_in_words(item, question.now), topic="news") for item in items[:MAX_TOLD])


def source(question: Question) -> Answer | None:
    """Say who told it the news that the question names, or else the news that it told last."""
    items = _sharing_a_word(question) or news_in(question, question.last.reply if question.last else "")
    if not items:
        return None
    item = items[0]
    return question.say(
        ("news.seen", "news.from_a_witness", "news.from_hearsay")[min(len(item.tellers), 2)],
        teller="".join(item.tellers[-1:]),
        their_source="".join(item.tellers[-2:-1]),
        when=moment_name(datetime.fromtimestamp(item.heard, UTC), question.now),
        text=as_sentence(item.text),
    )
