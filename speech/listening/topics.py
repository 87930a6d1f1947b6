"""Whether a topic accounts for a message. The router gives every message its nearest topic."""

from collections import Counter
from collections.abc import Iterable
from functools import cache

from kaiverse.language.router.corpus import WORLD, written
from kaiverse.language.router.labels import TOPICS, Topic
from kaiverse.language.router.names import addressed
from kaiverse.language.text import STOP_WORDS, stem, terms, words
from kaiverse.speech.context import SpeechContext
from kaiverse.speech.listening.acts import LIVED, OWN_TOPICS, REMARKS, chance
from kaiverse.speech.parts import Subject
from kaiverse.speech.phrases import cue, heard, holds
from kaiverse.speech.sheet.matters import chance_of

USUAL = 4
"""A topic of the sheet has one answer, which suits only its usual words: "earn" is not asking for the job."""

SECONDED, SMALL_TALK_SECONDED = 0.25, 0.45
"""A topic stands if the classifier of acts gives it this chance."""
MATTERS = {
    "job": ("job", "employer", "other"),
    "home": ("home", "location", "origin", "other"),
    "interests": ("pastime", "likes", "other"),
}
"""What a question may ask after, if a field of the sheet is to answer it."""
AKIN, ELSEWHERE, REMARKED = 0.4, 0.1, 0.7


def topic_of(context: SpeechContext, text: str) -> Subject:
    """The router's topic if it is seconded. Else "personal", which gets the sheet's answer or none."""
    topic, encoder = context.router.topic(text, context.name), context.store.encoder
    text = addressed(text, context.name)
    if topic not in OWN_TOPICS and chance(text, encoder, *REMARKS) > REMARKED:
        return "personal"
    if topic in MATTERS:
        return topic if chance_of(text, encoder, *MATTERS[topic]) >= ELSEWHERE else "personal"
    # The answers to these two check what is named, but "what was she like?" names nobody.
    checked = topic in ("relationship", "secret") and not holds(heard(text), "third_person")
    if checked or topic not in OWN_TOPICS:
        return topic
    doubted = topic in cue("small_talk") and chance(text, encoder, *cue("small_talk")) < REMARKED
    least = SMALL_TALK_SECONDED if doubted else SECONDED
    akin = topic in LIVED and any(chance(text, encoder, it) > AKIN for it in LIVED)
    return topic if akin or chance(text, encoder, topic) >= least else "personal"


@cache
def _vocabularies() -> dict[str | None, Counter[str]]:
    found: dict[str | None, Counter[str]] = {}
    for row in written():
        if row.kind != WORLD:
            found.setdefault(TOPICS[row.kind], Counter()).update(terms(row.text))
    return found


def _uses(topic: Subject | None, word: str) -> int:
    return _vocabularies().get(topic, Counter())[stem(word)]


def is_usual(topic: Subject | None, word: str) -> bool:
    """Whether it is a word of the asking, such as "gossip", and not the subject of one or two examples."""
    return _uses(topic, word) >= USUAL


def topics_named(text: str) -> dict[Topic, str]:
    """For a list such as "mood and location", the topic that uses each noun most. Empty if one has none."""
    nouns = [word for word in words(text) if word not in STOP_WORDS]
    found = {max(TOPICS, key=lambda topic: (topic == it, _uses(topic, it))): it for it in nouns}
    known = all(topic == it or (topic != "personal" and _uses(topic, it) > 1) for topic, it in found.items())
    return found if known and len(nouns) <= text.count(",") + 2 else {}


def strange_to(topic: Subject | None, words: Iterable[str]) -> list[str]:
    """The words that the router's examples of the topic lack. A follow-up's topic has none."""
    known, least = _vocabularies().get(topic), USUAL if topic in cue("of_the_sheet") else 1
    return [word for word in words if known[stem(word)] < least] if known else []
