"""Corrections and answers, on the model-written sets in data/."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fitting.pairs import parsed
from kaiverse.language.answering import ANSWERS, Question
from kaiverse.language.encoders import load_encoder
from kaiverse.language.facts import corrects, topic_of
from kaiverse.language.facts.lexicon import data
from kaiverse.language.facts.quotation import Quotation

DATA = Path(__file__).parent / "data"


def rows(name):
    return [line for line in (DATA / name).read_text("utf-8").splitlines() if not line.startswith("#")]


def graded(answer, lines):
    """The questions that were left unanswered, and those that were answered wrongly."""
    asked = [(question, word, answer(question)) for question, word in (line.split(" | ") for line in lines)]
    missed = [question for question, word, hit in asked if hit is None and word != "-"]
    return missed, [
        question for question, word, hit in asked if hit and (word == "-" or word not in hit.text)
    ]


def test_corrections_supersede_and_nothing_else_does():
    lines = rows("facts.txt")
    pairs = [line.split(" | ") for line in lines]
    split = lines.index("[keeps]")
    assert [(old, new) for old, new in pairs[1:split] if not corrects(new, old)] == []
    assert [(old, new) for old, new in pairs[split + 1 :] if corrects(new, old)] == []


@pytest.mark.parametrize(
    ("encoder", "most_wrong", "most_missed"), [("minilm", 0.03, 0.12), ("rshl", 0.08, 0.23)]
)
def test_facts_answer_their_questions_and_no_others(open_home, encoder, most_wrong, most_missed):
    lattice = open_home(encoder).lattice("Leo")
    lines = rows("answers.txt")
    lattice.remember_many(line[2:] for line in lines if line.startswith("+"))
    questions = [line for line in lines if not line.startswith("+")]
    missed, wrong = graded(lattice.answer, questions)
    assert len(wrong) <= most_wrong * len(questions), wrong
    assert len(missed) <= most_missed * len(questions), missed


def test_a_fact_that_only_mentions_a_thing_is_no_answer(encoder):
    judged = [
        (fact, question, mark, Question(question, encoder).probability(fact) >= ANSWERS)
        for fact, question, mark in (line.split(" | ") for line in rows("near_misses.txt"))
    ]
    for mark, wrongly, most in (("-", True, 0.08), ("+", False, 0.12)):
        wrong = [row for row in judged if row[2:] == (mark, wrongly)]
        assert len(wrong) <= most * sum(row[2] == mark for row in judged), wrong


def test_held_out_facts_remarks_sheets_and_passages(encoder):
    found = {True: [], False: []}
    for row in parsed((DATA / "held_out.txt").read_text("utf-8")):
        question = Question(row.question, encoder, addressee=row.addressee)
        found[row.answers].append(question.probability(row.text, context=row.context) >= ANSWERS)
    assert sum(found[True]) >= 0.72 * len(found[True])
    assert sum(found[False]) <= 0.08 * len(found[False])


def test_of_two_facts_that_stay_the_later_answers_and_a_figure_of_speech_does_not(open_home):
    lattice = open_home().lattice("Leo")
    cases = [
        ("when does the pharmacy open?", "The pharmacy opens at 8", "The pharmacy opens at 9", 1),
        ("what am I allergic to?", "I am allergic to peanuts", "I am allergic to penicillin", 1),
        ("what do I like?", "I like cocoa", "I don't like cocoa any more, I like tea now", 1),
        ("who is my dentist?", "My dentist is Dr. Okafor", "My dentist is Dr. Lund", 1),
        ("what colour is my car?", "My car is red", "My car is blue", 1),
        ("how much is my rent?", "My rent is 900 euros", "My rent went up to 950", 1),
        ("where is the spare key?", "the spare key is under the mat", "the spare key is in bad shape", 0),
        ("where do I live?", "I live in Leeds", "I live in fear of spiders", 0),
    ]
    for question, older, newer, right in cases:
        ids = [lattice.remember(text, user=question) for text in (older, newer)]
        assert lattice.size(user=question) == 2
        assert lattice.answer(question, user=question).id == ids[right], question
    assert len(lattice.answers(cases[1][0], user=cases[1][0])) == 2


def test_a_fragment_never_comes_before_the_fact(open_home):
    lattice = open_home().lattice("Leo")
    fact, _ = lattice.remember_many(["the alarm code is 6021", "the alarm code"])
    for question in ("what is the alarm code?", "the alarm code", "what do you know about the alarm code?"):
        assert lattice.answer(question).id == fact, question


def test_passages_answer_their_questions_and_few_others(open_home):
    questions = rows("passages.txt")
    missed, wrong = graded(open_home().library(DATA / "docs").answer, questions)
    assert len(wrong) <= 0.1 * len(questions), wrong
    assert len(missed) <= 0.1 * len(questions), missed


def test_a_paraphrase_of_a_verb_answers(encoder):
    assert Question("who gets sick notes", encoder).probability("Sick notes go to Marisol.") >= ANSWERS


def test_a_name_that_half_the_turns_hold_does_not_hide_the_reply(open_home):
    lattice = open_home().lattice("Leo")
    chatter = [
        f"{a}: Thanks {b}, talk number {n} was good."
        for n in range(15)
        for a, b in (("Ola", "PlanningDeps"), ("PlanningDeps", "Ola"))
    ]
    ids = lattice.remember_many([*chatter, "Kit: Which instrument did you take up?", "Ola: The cello."])
    assert ids[-1] in [hit.id for hit in lattice.recall("Which instrument does Ola play?", 2)]


def test_a_description_means_only_the_users_own_clear_matches(open_home):
    lattice = open_home().lattice("Leo")
    facts = [
        "my PIN is 4410",
        "my gate code is 12",
        "I live in Porto",
        "Omar likes figs",
        "Omar's car is red",
    ]
    lattice.remember_many([*facts, "I moved the sofa to the hall", "I drive a Skoda"], user="ann")
    lattice.remember("my password is open to all")
    for description, meant in {
        "my PIN": facts[:1],
        "4410": facts[:1],
        "where I live": facts[2:3],
        "my address": facts[2:3],
        "that Omar likes figs": facts[3:4],
        "everything about Omar": facts[3:],
        "my name": [],
        "the colour": [],
        "my bike": [],
        "my password": [],
        "it": [],
    }.items():
        assert {hit.text for hit in lattice.about(description, user="ann")} == set(meant), description


_listed = " ".join(words for name in ("words", "links") for words in data()[name].values())
_vocabulary = [*sorted(set(_listed.replace("_", " ").split())), "Omar's", "Porto", "12", "3pm", ":", "."]
_common = ["my", "I", "is", "the", "to", "moved", "not", "in", "name", "of", "from", "what"]
phrases = (
    st.lists(st.sampled_from(_vocabulary) | st.sampled_from(_common), max_size=8).map(" ".join) | st.text()
)


@given(phrases, phrases)
def test_any_words_can_be_read(one, other):
    encoder = load_encoder("rshl")
    assert not corrects(one, one)
    assert not corrects(one, other) or topic_of(one) == topic_of(other)
    assert 0 <= Question(one, encoder).probability(other) <= 1
    assert not one.strip() or Quotation(one).within(f"You said: {one}")


def test_a_paraphrase_is_found_among_rows_that_share_the_keyword(open_home):
    lattice = open_home().lattice("Leo")
    lattice.remember_many(f"Tenant {n} lives in flat {n}" for n in range(40))
    home = lattice.remember("I moved to Porto")
    assert lattice.answer("where do I live?").id == home


@pytest.mark.parametrize(
    ("old", "new", "question"),
    [
        ("I work at the docks", "I now work at Acme", "where do I work?"),
        ("I work at Acme", "I currently work at the museum", "where do I work?"),
    ],
)
def test_a_correction_answers_what_the_old_fact_did(open_home, old, new, question):
    lattice = open_home().lattice("Leo")
    lattice.remember(old, user="ann")
    lattice.remember(new, user="ann")
    assert lattice.answer(question, user="ann").text == new
