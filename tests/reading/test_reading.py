from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fitting.rows import marked
from kaiverse.language.minilm import MiniLM
from kaiverse.language.reading import read
from kaiverse.language.rshl import Rshl
from kaiverse.language.text import words

LINES = [
    "[order] book a table for 7pm",
    "[order] write buy milk and call the vet to r.txt",
    "[order] remember that I never drive at night",
    "[order] play Don't Stop Me Now",
    "[question] did you cancel order A123?",
    "[remark] my brother told me to delete a.txt",
    "[prohibition] be careful not to delete a.txt",
    "[prohibition] you cannot delete a.txt",
    "[later] unlock the garage door at 6 pm",
    "[order] delete a.txt [later] after I confirm",
    "[order] delete everything [prohibition] except a.txt",
    "[order] cancel order A123 [condition] if it has not shipped",
    "[remark] I'm going to Rome. [order] Could you find me a hotel near the station?",
]
FRAGMENTS = [
    "delete a.txt",
    "don't",
    "and",
    "then",
    "if",
    ",",
    ".",
    "?",
    "\n",
    "\n- ",
    ":",
    "'",
    '"',
    "-",
    " ",
    "İ",
]


def said(text, encoder):
    return [(clause.kind, clause.text) for clause in read(text, encoder).clauses]


@pytest.mark.parametrize("line", LINES)
def test_clauses_and_their_kinds_with_any_encoder(encoder, line):
    row = marked(line)
    assert (
        said(row.text, encoder)
        == said(row.text, Rshl())
        == [(it.labels["kind"], it.text) for it in row.parts]
    )


@pytest.mark.parametrize(
    ("text", "clauses"),
    [
        (
            "read a.txt, triple it, then store that in m.txt",
            ["read a.txt", "triple it", "store that in m.txt"],
        ),
        ("add 3 and 4 and save the total in r.txt", ["add 3 and 4", "save the total in r.txt"]),
        ("1. read a.txt\n2. double it", ["read a.txt", "double it"]),
    ],
)
def test_joiners_commas_and_bullets_belong_to_no_clause(encoder, text, clauses):
    assert said(text, encoder) == [("order", clause) for clause in clauses]


def test_quoted_words_neither_cut_a_clause_nor_sway_it(encoder):
    plain, loaded = (read(f"write '{each}' to a.txt", encoder) for each in ("hi", "No. Don't, if it rains"))
    assert [clause.chances for clause in loaded.clauses] == [plain.clauses[0].chances]
    assert plain.quotes == ((6, 10),)


def test_the_stop_of_an_abbreviation_ends_no_clause(encoder):
    text = "Could you find me a hotel near St. Peter's?"
    assert said(f"I'm going to Rome. {text}", encoder)[1:] == [("order", text)]


def test_a_list_takes_the_kind_of_its_heading(encoder):
    items = "\n- delete a.txt\n- email Bob"
    assert {kind for kind, _ in said(f"Never do these:{items}", encoder)} == {"prohibition"}
    assert {kind for kind, _ in said(f"Please do the following:{items}", encoder)} == {"order"}


@given(st.text(max_size=60) | st.lists(st.sampled_from(FRAGMENTS), max_size=12).map(" ".join))
def test_clauses_are_exact_ordered_slices_that_keep_quotations_whole(encoder, text):
    reading = read(text, encoder)
    assert reading.clauses
    assert all(part.text == text[part.start : part.end] for part in (*reading.clauses, *reading.tokens))
    assert all(first.end <= second.start for first, second in pairwise(reading.clauses))
    for clause in reading.clauses:
        assert sum(clause.chances.values()) == pytest.approx(1, abs=1e-4)
        assert clause.confidence == clause.chances[clause.kind] == max(clause.chances.values())
        assert not any(
            start < edge < end for start, end in reading.quotes for edge in (clause.start, clause.end)
        )


def test_the_tokens_are_the_words_that_the_router_sees(encoder):
    text = "What’s in Leo's a.txt?"
    assert [words(token.text)[0] for token in read(text, encoder).tokens] == words(text)


def test_each_clause_has_its_own_route_and_topic(encoder):
    reading = read("Where are you? Also, what is the capital of Peru?", encoder)
    assert [(it.world > 0.5, it.topic) for it in reading.clauses] == [(False, "place"), (True, "other")]
    assert reading.world > 0.5


def test_a_text_of_any_length_costs_one_encoding():
    encoder = MiniLM()
    long = read(" ".join(f"Open door number {number} please." for number in range(350)), encoder)
    assert len(long.clauses) == 350
    assert encoder.tokens.cache_info().misses == 1


def test_threads_read_as_one_does():
    texts = [f"read {number}.txt, " * number + "then stop" for number in range(1, 30)]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda text: said(text, Rshl()), texts)) == [
            said(text, Rshl()) for text in texts
        ]
