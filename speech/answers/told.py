"""Answer a user from what they have told this resident, and say when they did."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from kaiverse.base.memories import ProfileFact
from kaiverse.language.dating import pinned
from kaiverse.language.facts.lexicon import words_of
from kaiverse.language.text import terms, words
from kaiverse.memory.episodes.episodes import JUDGED, Episodes, Told, latest_first, standing
from kaiverse.memory.episodes.hops import BRANCHES, chain_for, leads_from
from kaiverse.memory.episodes.profile import facts_of
from kaiverse.speech.context import SpeechContext
from kaiverse.speech.listening.recollection import Recollection, of_speaker, recollection
from kaiverse.speech.listening.times import day_name
from kaiverse.speech.phrases import data, sentence

MAX_ANSWERS = 4
MAX_LISTED = 24
MAX_QUOTED = 600
AS_GOOD = 0.35
"""Answers that score within this of the best are given too."""
JUDGES_SAY = 0.2
NEAR = 3
SHORT = 120
COVERED = 0.6
"""The share of a question's words that an episode must hold to be offered though not judged to answer."""
MAY_ANSWER = 0.25
"""From this chance, a long episode among the best matches is offered, though only as a guess."""
LONG_QUESTION = 3
FOR_A_TIME = 48
FOR_A_QUESTION, FOR_A_REMARK = 32, 5

_PERSON = re.compile(r"\b(?:i (?:am|wasn't|was)|i'\w+|\w+)\b", re.IGNORECASE)


class Recalled(NamedTuple):
    text: str
    cells: tuple[str, ...]


def episodes_of(context: SpeechContext, user: str) -> Episodes:
    return Episodes(context.store, context.name, user, context.character.zone)


def is_question(context: SpeechContext, text: str) -> bool:
    """Read as it is, and with "whens" and the like spelt out."""
    spelt = " ".join(word.text for word in words_of(text))
    hurried = spelt.split()[:1] != words(text)[:1]
    return context.kind(text) == "question" or (hurried and context.kind(spelt) == "question")


def recollected(context: SpeechContext, user: str, text: str) -> Recalled | None:
    """The answer to "what do you know about me?" or "what did I tell you last week?"."""
    now, table = _now(context), data("told")
    asked = recollection(text, now)
    if not asked or (asked.subject and not asked.window):
        if len(text) > SHORT or context.read(text).topic != "profile":
            return None
        asked = Recollection("", None)
    episodes = episodes_of(context, user)
    ever = (datetime.fromtimestamp(0, now.tzinfo), now)
    found, facts = list[Told](), list[ProfileFact]()
    if asked.window:
        found = _in_window(episodes, asked)
        said = [_said(it, now) for it in found] or [table["nothing_then"].format(when=asked.window.label)]
    elif asked.of_talk and (found := episodes.during(ever)):
        said = [_said(it, now) for it in found]
    elif facts := facts_of(episodes):
        said = [table["profile"], *(_known(fact.text) for fact in facts)]
    else:
        found = [it for it in episodes.during(ever) if not it.pasted][:MAX_ANSWERS]
        said = [table["no_profile"], *(_said(it, now) for it in found)]
    cells = [*(it.cell.id for it in found), *(it.cell for it in facts)][:MAX_LISTED]
    return Recalled(" ".join(said[:MAX_LISTED] + [table["more"]] * (len(said) > MAX_LISTED)), tuple(cells))


def answered(context: SpeechContext, user: str, question: str, *, hedging: bool) -> Recalled | None:
    """All that answers, if brief the latest first. Failing that, `hedging` gives the nearest in words."""
    episodes, now = episodes_of(context, user), _now(context)
    if chain := chain_for(episodes, question):
        return _recalled(reversed(chain), now)
    candidates = standing(episodes.bearing_on(question, JUDGED))
    question = _only_asking(context, question)
    # The "I" of a pasted text is not the one who asks.
    candidates = [it for it in candidates if not (it.pasted and of_speaker(question))]
    if (asked := recollection(question, now)) and asked.subject:
        about = [it for it in candidates if set(terms(asked.subject)) <= set(terms(it.cell.text))]
        if about:
            return _recalled(latest_first(about[:MAX_ANSWERS]), now)
    found = episodes.answering(question, candidates)
    # The judge knows short facts best, so among long sentences the search has the greater say.
    near = [it for it in candidates[:NEAR] if len(it.cell.text) > SHORT and _covers(it, question)]
    if not found:
        long = [it for it in candidates[:NEAR] if len(it.cell.text) > SHORT]
        near = near or episodes.answering(question, long, MAY_ANSWER)
        return _recalled(near[:1], now, "unsure") if near and hedging else None
    likely = {it.cell.id: it.score for it in found}
    worth = {it: it.score + JUDGES_SAY * likely.get(it.cell.id, 0) for it in candidates}
    kept = [it for it in candidates if it.cell.id in likely or it in near]
    kept.sort(key=worth.__getitem__, reverse=True)
    kept = [it for it in kept[:MAX_ANSWERS] if worth[it] >= worth[kept[0]] - AS_GOOD]
    brief = all(len(it.cell.text) <= SHORT for it in kept)
    return _recalled(latest_first(kept) if brief else kept, now)


def bearing_on(context: SpeechContext, user: str, message: str) -> list[Told]:
    """The candidates for a model to choose among. The most needed is first."""
    episodes, asked = episodes_of(context, user), recollection(message, _now(context))
    if asked and asked.window:
        return _in_window(episodes, asked)[:FOR_A_TIME]
    asks, brief = is_question(context, message) or context.kind(message) != "remark", message[:MAX_QUOTED]
    found = episodes.bearing_on(message, FOR_A_QUESTION if asks else FOR_A_REMARK, asking_too=asks)
    return found and [*chain_for(episodes, brief), *found[:BRANCHES], *leads_from(episodes, brief), *found]


def _only_asking(context: SpeechContext, text: str) -> str:
    """Without what stands around the question, such as "I keep forgetting" or "keep it short"."""
    clauses = context.read(text).clauses
    if len(asking := [it for it in clauses if it.kind == "question"]) != 1:
        return text
    start = asking[0].start
    asked = text[start : text.find("?", start) + 1 or len(text)]
    return asked if len(terms(asked)) > 1 else text  # "what is it called?" leans on what came before.


def _now(context: SpeechContext) -> datetime:
    return context.clock.now().astimezone(context.character.zone)


def _in_window(episodes: Episodes, asked: Recollection) -> list[Told]:
    assert asked.window
    found, named = episodes.during((asked.window.start, asked.window.end)), set(terms(asked.subject))
    return [it for it in found if not named.isdisjoint(terms(it.cell.text))] or found


def _covers(told: Told, question: str) -> bool:
    """In a short question each word matters: "my cat's name" is not "my dog's name"."""
    asked, held = set(terms(question)), set(terms(told.cell.text))
    needed = COVERED if len(asked) > LONG_QUESTION else 1
    return bool(asked and held - asked) and len(asked & held) >= needed * len(asked)


def _recalled(found: Iterable[Told], now: datetime, form: str | None = None) -> Recalled:
    found = list(found)
    return Recalled(" ".join(_said(it, now, form) for it in found), tuple(it.cell.id for it in found))


def _said(told: Told, now: datetime, form: str | None = None) -> str:
    day, form = told.at.date(), "pasted" if told.pasted else form
    text = told.cell.text if day == now.date() else pinned(told.cell.text, day)
    turned = None if form else _to_the_user(text)
    text = text if len(text) <= MAX_QUOTED else text[:MAX_QUOTED] + "…"
    template: str = data("told")[form or ("that" if turned else "quoted")]
    return template.format(when=day_name(day, now.date()), words=_stopped(turned) if turned else text)


def _known(fact: str) -> str:
    turned = _to_the_user(fact)
    return sentence(turned) if turned else f"“{fact[:MAX_QUOTED]}”"


def _stopped(text: str) -> str:
    return text if text.endswith((".", "!")) else f"{text}."


def _to_the_user(text: str) -> str | None:
    """ "My sister is Ana" as "your sister is Ana". None where another person in it could be confused."""
    text, table = text.replace("’", "'"), data("told")["second_person"]
    said = [word.partition("'")[0] for word in words(text)]
    if (
        not said
        or said[0] not in ("i", "my", "im", "ive")
        or len(text) > MAX_QUOTED
        or re.search(r'["“?]| \'', text)
    ):
        return None
    if not {"you", "your", "yours", "we", "our", "us"}.isdisjoint(said) or re.search(
        r"(?i)(?<!\bi) am\b", text
    ):
        return None
    # A capital within the text makes a name of it: "My Little Pony", "ME".
    return _PERSON.sub(
        lambda it: it[0] if it.start() and it[0][0] == "M" else table.get(it[0].lower(), it[0]), text
    )
