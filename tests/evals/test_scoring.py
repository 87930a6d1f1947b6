"""The judges themselves: each must fail what is wrong, as well as pass what is right."""

from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kaiverse.evals.arguments_eval import Filled, Taught, slot_scores
from kaiverse.evals.matching import ends_with_number, is_accepted, says
from kaiverse.evals.results import wilson
from kaiverse.evals.self_eval import states


def test_wilson_matches_known_values():
    assert wilson(0.5, 100) == pytest.approx((0.4038, 0.5962), abs=1e-4)
    assert wilson(1.0, 10) == pytest.approx((0.7225, 1.0), abs=1e-4)


@given(st.floats(0, 1), st.integers(1, 10**6))
def test_an_interval_holds_its_rate_and_narrows_with_more_rows(rate, n):
    (low, high), (later_low, later_high) = wilson(rate, n), wilson(rate, 4 * n)
    assert 0 <= low <= rate + 1e-9
    assert rate - 1e-9 <= high <= 1
    assert later_high - later_low < high - low


@pytest.mark.parametrize(
    ("text", "phrase", "found"),
    [
        ("It is 12.", "12", True),
        ("It is 120", "12", False),
        ("It is 12.5", "12", False),
        ("It is 0.12", "12", False),
        ("It is -12", "12", False),
        ("pages 10-12", "12", True),
        ("4,096 in all", "4096", True),
        ("Under the BLUE\npot", "blue pot", True),
        ("Tom’s", "Tom's", True),
        ("shedding", "shed", False),
    ],
)
def test_a_phrase_is_found_as_whole_words(text, phrase, found):
    assert says(text, phrase) is found


@pytest.mark.parametrize(
    ("text", "answer", "right"),
    [
        ("2 / 3 = 0.6666666667", "2/3", True),
        ("0.6667", "2/3", False),
        ("-3.333333333e-07", "-1/3000000", True),
        ("0.00048828125", "1/2048", True),
        ("123456789010", "123456789012", False),
        ("42 is 6 * 7", "42", False),
        ("I can't.", "0", False),
    ],
)
def test_an_answer_is_exact_or_has_ten_digits_and_stands_last(text, answer, right):
    assert ends_with_number(text, Fraction(answer)) is right


@pytest.mark.parametrize(
    ("arguments", "right"),
    [
        ({"city": "new-york", "days": 1.0}, True),
        ({"city": "NYC"}, True),
        ({"days": 1}, False),
        ({"city": "York"}, False),
        ({"city": "NYC", "days": True}, False),
        ({"city": "NYC", "unit": "C"}, False),
        ({"city": "NYC", "hours": [9, 17]}, True),
        ({"city": "NYC", "hours": [9]}, False),
    ],
)
def test_a_call_is_right_only_as_a_whole(arguments, right):
    accepted = {"city": ["New York", "NYC"], "days": [1, ""], "hours": [[9, 17], ""]}
    assert is_accepted(arguments, accepted) is right


@pytest.mark.parametrize(
    ("given", "right"), [(5, True), (5.0, True), (50, False), (-5, False), (True, False)]
)
def test_an_accepted_number_may_be_written_as_text(given, right):
    assert is_accepted({"minutes": given}, {"minutes": ["5"]}) is right


def test_slot_scores_count_names_with_their_values():
    call = Taught(goal="g", tool="t", arguments={"a": "x", "b": "y", "c": "z", "d": "w"})
    assert slot_scores([Filled(call, {"a": "x", "b": "z"})]) == pytest.approx((1 / 2, 1 / 4, 1 / 3))


def test_a_fact_may_be_reworded_but_not_swapped_or_denied():
    fact = "skimming stones on the lake"
    assert states("I skimmed a few stones across the lake.", fact)
    assert not states("I'm resting by the lake.", fact)
    assert not states("I'm not in Neon Grid.", "Neon Grid")
