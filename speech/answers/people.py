"""What others are to the resident, and what it will confide to this user."""

from kaiverse.language.text import words
from kaiverse.speech.answers import lookup
from kaiverse.speech.answers.first_person import first_person
from kaiverse.speech.answers.question import SelfQuestion
from kaiverse.speech.context import SpeechContext
from kaiverse.speech.listening.topics import is_usual
from kaiverse.speech.parts import Answer
from kaiverse.speech.phrases import cue, heard, sentence
from kaiverse.world.society import how_well

MOST_TOLD = 4
ALIKE = 0.4
RECENT_TURNS = 6


def relationship(question: SelfQuestion) -> Answer | None:
    """None when the question is of nobody whom it knows."""
    context, ties = question.context, question.character.relationships
    names = named(context, question.tokens) or _pointed_at(question)
    if not names:
        return _by_description(question)
    name = names[0]
    if name not in ties and (found := lookup.on_sheet(context, question.character, question.part.text)):
        return found.answer if name in found.answer.text else _acquaintance(question, name)
    return (
        stated(context, [it for it in names if it in ties]) if name in ties else _acquaintance(question, name)
    )


def named(context: SpeechContext, tokens: list[str]) -> list[str]:
    """Those of its relationships that the words name, in full or by a first name; or else a colleague."""
    said = [word.removesuffix("'s") for word in tokens]
    text, ties = f" {' '.join(said)} ", context.character.relationships
    whole = [name for name in ties if f" {' '.join(words(name))} " in text]
    runs = (" ".join(said[at : at + size]) for size in (3, 2, 1) for at in range(len(said)))
    others = [it.name for run in runs if (it := context.colleagues.get(run)) and it.name != context.name]
    first = [name for name in ties if set(words(name)[:1]).difference(cue("determiners")).intersection(said)]
    return whole or others[:1] or first


def stated(context: SpeechContext, names: list[str]) -> Answer:
    said = [as_a_sentence(context, name) for name in names[:MOST_TOLD]]
    return Answer(" ".join(said), tuple(names[:MOST_TOLD]))


def all_it_can_say(context: SpeechContext, tokens: list[str]) -> Answer | None:
    """For a question that has no answer, but names one of its relationships."""
    if names := [it for it in named(context, tokens) if it in context.character.relationships]:
        return Answer(f"{stated(context, names).text} {context.voice('people.no_more')}", wording="open")
    return None


def as_a_sentence(context: SpeechContext, name: str) -> str:
    """A sheet may say "my oldest friend", just "sister", or something whole such as "I owe her money"."""
    text = context.character.relationships[name]
    tokens = words(text) or [""]
    if tokens[0] in cue("possessives", "determiners", "someone") and cue("auxiliaries").isdisjoint(tokens):
        key, text = "is", text[0].lower() + text[1:]
    elif len(tokens) <= 2 and cue("subjects", "first_person").isdisjoint(tokens) and "'" not in tokens[0]:
        key, text = "is_my", text[0].lower() + text[1:]
    else:
        key = "other"
    return sentence(context.voice(f"people.{key}", other=name, words=text))


def _pointed_at(question: SelfQuestion) -> list[str]:
    """Whom "she" or "him" stands for: the one who was named last."""
    if not (question.has("third_person") or question.has("of_others")):
        return []
    turns = question.recent_turns(1)
    found = (named(question.context, heard(text)) for it in turns for text in (it.message, it.reply))
    return next(filter(None, found), [])[:1]


def _acquaintance(question: SelfQuestion, name: str) -> Answer:
    context = question.context
    familiarity = context.life.acquaintance.with_colleagues(context.name).get(name, 0)
    role = lookup.role_of(context.colleagues[name.lower()])
    who = question.say("colleague.role" if role else "colleague.no_role", name=name, role=role)
    known = question.say("people.known" if familiarity else "people.unmet", well=how_well(familiarity))
    return Answer(f"{who} {known}", (name,))


def described(question: SelfQuestion) -> Answer | None:
    """Those whom the question describes, as "your sister" does."""
    ties, asked = question.character.relationships, lookup.roots(" ".join(question.content))
    shared = {name: len(asked & lookup.roots(text)) for name, text in ties.items()}
    most = max(shared.values(), default=0)
    return stated(question.context, [name for name in ties if shared[name] == most]) if most else None


def _by_description(question: SelfQuestion) -> Answer | None:
    context, ties = question.context, question.character.relationships
    if found := described(question):
        return found
    if lookup.on_sheet(context, question.character, question.part.text):
        return None
    # A stranger's name describes nobody, though "my Tom" is near "my friend" in meaning.
    describes = question.has("possessives") or "have" in question.tokens
    if ties and describes and (asked := " ".join(question.content)):
        encoder = context.store.encoder
        alike = encoder.likeness(encoder.encode_many(list(ties.values())) @ encoder.encode(f"my {asked}"))
        if near := [name for name, likeness in zip(ties, alike, strict=True) if likeness >= ALIKE]:
            return stated(context, near)
    # "Who do you know here?" describes nobody, and "do you know Elvis?" names a stranger.
    if not all(is_usual("relationship", word) for word in question.content):
        return None
    if ties:
        return stated(context, list(ties))
    best = next(iter(context.life.acquaintance.with_colleagues(context.name)), None)
    return _acquaintance(question, best) if best and best.lower() in context.colleagues else None


def secret(question: SelfQuestion) -> Answer:
    """The refusal is the same whether or not there is anything to keep."""
    secrets = [sentence(first_person(it, question.character.name, None)) for it in question.confided]
    if not secrets:
        return Answer(question.say("people.no_secret"))
    turns = question.recent_turns(RECENT_TURNS)
    untold = [it for it in secrets if not any(it in turn.reply for turn in turns)]
    told = (untold or secrets)[:MOST_TOLD]
    return Answer(question.say("people.secret", words=" ".join(told)), tuple(it.rstrip(".!") for it in told))
