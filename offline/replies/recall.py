"""Answers from what this user has told the resident. Each says when they told it."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import takewhile

from kaiverse.conversation.episodes import told_during
from kaiverse.conversation.local_replier import Answer
from kaiverse.conversation.wording import as_sentence
from kaiverse.language.dates import Period, day_name
from kaiverse.language.text import terms, words
from kaiverse.memory.episodes.episodes import JUDGED, Told, latest_first, standing
from kaiverse.memory.episodes.hops import chain_for
from kaiverse.memory.episodes.profile import facts_of
from kaiverse.offline.replies.question import THIRD_PERSON, Question, joined

MAX_ANSWERS, MAX_LISTED = 4, 24
MAX_QUOTED = 600
MAX_QUESTION_CHARS = 400
"""A longer text shares words with many a memory, and asks for none of them."""
SHORT = 120
"""The pair judge was fitted on statements of up to so many characters."""
JUDGE_WEIGHT, NEARLY_AS_GOOD = 0.2, 0.35
JUST_NOW = timedelta(minutes=30)

_SECOND_PERSON = {
    "i": "you", "me": "you", "my": "your", "mine": "yours", "myself": "yourself",
    "i'm": "you're", "im": "you're", "i've": "you've", "ive": "you've", "i'll": "you'll", "i'd": "you'd",
    "i am": "you are", "i was": "you were", "i wasn't": "you weren't",
}  # fmt: skip
_WORD = re.compile(r"\b(?:i (?:am|wasn't|was)|i'\w+|\w+)\b", re.IGNORECASE)
_CONFUSING = re.compile(r"""["“?]| '|\b(?:you|yours?|we|our|us)\b|(?<!\bi) am\b""", re.IGNORECASE)


def profile(question: Question) -> Answer:
    """Answer "what do you know about me?"."""
    user = question.asked.private_user
    facts = facts_of(question.context.episodes(user)) if user else []
    if not facts:
        return question.say("told.no_profile", "open")
    said = [
        Answer(
            as_sentence(_in_the_second_person(it.text) or f"“{it.text[:MAX_QUOTED]}”"),
            "open",
            cells=(it.cell,),
        )
        for it in facts
    ]
    return _at_most(question, [question.say("told.profile", "open"), *said])


def conversation(question: Question) -> Answer:
    """Answer "what did I tell you last week?" or "what did I say about the shed?"."""
    user, ever = question.asked.private_user, Period(datetime.fromtimestamp(0, UTC), question.now, "yet")
    period = question.period or ever
    found = told_during(question.context, user, question.text, period) if user else []
    if not found:
        return question.say("told.nothing", "open", when=period.label)
    return _at_most(question, [_quoted(question, it) for it in standing(found[: MAX_LISTED + 1])])


def _at_most(question: Question, answers: list[Answer]) -> Answer:
    more = [question.say("told.more", "open")] if answers[MAX_LISTED:] else []
    return joined([*answers[:MAX_LISTED], *more])


def answer(question: Question) -> Answer | None:
    """Quote what answers the question, if anything that the user said does."""
    user, text = question.asked.private_user, _only_the_question(question)
    if not user or len(question.text) > MAX_QUESTION_CHARS:
        return None
    episodes = question.context.episodes(user)
    if chain := chain_for(episodes, text):
        return _all_quoted(question, chain[::-1])
    candidates = standing(episodes.bearing_on(question.text, JUDGED))
    if {"i", "my", "me"}.intersection(words(text)):  # The "I" of a pasted text is not the one who asks.
        candidates = [it for it in candidates if not it.pasted]
    chances = {it.cell.id: it.score for it in episodes.answering(text, candidates)}
    # The judge misses answers in long sentences, so one that the search ranks high is given as well.
    long = [it for it in candidates[:3] if len(it.cell.text) > SHORT and _shares_most_words(text, it)]
    scores = {
        it: it.score + JUDGE_WEIGHT * chances.get(it.cell.id, 0)
        for it in candidates
        if it.cell.id in chances or it in long
    }
    best = sorted(scores, key=scores.__getitem__, reverse=True)[:MAX_ANSWERS]
    best = [it for it in best if scores[it] >= scores[best[0]] - NEARLY_AS_GOOD]
    if not chances:
        return _quoted(question, best[0], "told.unsure") if best else None
    are_short = all(len(it.cell.text) <= SHORT for it in best)
    return _all_quoted(question, latest_first(best) if are_short else best)


def _only_the_question(question: Question) -> str:
    """Leave out what stands around the question, such as "I keep forgetting" or "keep it short"."""
    asking = [it.text for it in question.context.read(question.text).clauses if it.kind == "question"]
    return asking[0] if len(asking) == 1 and len(terms(asking[0])) > 1 else question.text


def _shares_most_words(text: str, told: Told) -> bool:
    """In a short question each word matters: "my cat's name" is not "my dog's name"."""
    asked = set(terms(text))
    return len(asked.intersection(terms(told.cell.text))) >= max(0.5 * len(asked), min(len(asked), 3), 1)


def just_told(question: Question) -> Answer | None:
    """Answer "how old is she?" with what the user has just said, back to where they said who "she" is."""
    user, pronoun = question.asked.private_user, THIRD_PERSON.search(question.text)
    if not (user and pronoun and question.last):
        return None
    said = " ".join(turn.message for turn in question.earlier_turns(MAX_ANSWERS)).casefold()
    recent = question.context.episodes(user).during((question.now - JUST_NOW, question.now))
    recent = [it for it in recent if it.cell.text.casefold() in said]
    if not recent or recent[0].cell.text.casefold() not in question.last.message.casefold():
        return None
    referring = list(takewhile(lambda it: THIRD_PERSON.search(it.cell.text), recent))
    found = recent[: len(referring) + 1][::-1]
    quotes = ", and then ".join(f"“{it.cell.text[:MAX_QUOTED]}”" for it in found)
    text = question.say("told.just_now", quotes=quotes).text
    return Answer(text, "open", cells=tuple(it.cell.id for it in found))


def _all_quoted(question: Question, found: Sequence[Told]) -> Answer:
    return joined(_quoted(question, it) for it in found)


def _quoted(question: Question, told: Told, key: str = "") -> Answer:
    today = question.now.date()
    text = told.cell.text if told.at.date() == today else told.text  # There, "tomorrow" is a date.
    key = "told.pasted" if told.pasted else key
    turned = None if key else _in_the_second_person(text)
    shown = turned or (text if len(text) <= MAX_QUOTED else f"{text[:MAX_QUOTED]}…")
    key = key or ("told.that" if turned else "told.quoted")
    said = question.say(key, when=day_name(told.at.date(), today), text=shown)
    return Answer(said.text, "open", cells=(told.cell.id,), topic="told")


def _in_the_second_person(text: str) -> str | None:
    """Turn "my sister is Ana" into "your sister is Ana", unless another person in it could be confused."""
    text = text.replace("’", "'")
    if not re.match(r"(?i)(?:i|my|im|ive)\b", text) or len(text) > MAX_QUOTED or _CONFUSING.search(text):
        return None
    # A capital within the text makes a name of it, as in "My Little Pony".
    return _WORD.sub(
        lambda it: it[0] if it.start() and it[0][0] == "M" else _SECOND_PERSON.get(it[0].lower(), it[0]), text
    )
