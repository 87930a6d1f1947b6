from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kaiverse.base.errors import InputError
from kaiverse.tools.maths import calculate, is_sum

SUMS = {
    "what is 19 * 21?": "399",
    "0.1 + 0.2": "0.3",
    "10-3": "7",
    "2 + 3 times 4": "14",
    "2(3 + 4)": "14",
    "-2^2": "-4",
    "2 ** 3 ** 2": "512",
    "2^-1": "0.5",
    "17 % 5": "2",
    "remainder when 17 is divided by 5": "2",
    "5!": "120",
    "what is 6 * 7!": "42",
    "forty-one times twelve": "492",
    "a hundred and five minus a dozen": "93",
    "sum of two hundred and three hundred": "500",
    "2.5 million / 4": "625000",
    "two and a half times 4": "10",
    "two thirds of nine": "6",
    "a third of 9": "3",
    "8% of 12,500": "1000",
    "add 15% to 80": "92",
    "80 - 25%": "60",
    "20% off $50": "40",
    "$60 after a 10% discount": "54",
    "42.50 with a 20% tip": "51",
    "increase 14 by 10%": "15.4",
    "what percent of 80 is 20": "25",
    "20 is what percent of 80?": "25",
    "percent change from 50 to 40": "-20",
    "triple 14": "42",
    "halve 9": "4.5",
    "square -12": "144",
    "take 3 away from 14": "11",
    "subtract 3 from 14": "11",
    "What is 3 less than 14?": "11",
    "What is the distance between -3 and 14?": "17",
    "Put together 4 and -9.": "-5",
    "Multiply 1.5 and 4.": "6",
    "split £120 between 4 people": "30",
    "add up 3, 4, 5": "12",
    "sum 10,200,30": "240",
    "sum 3\n4\n5": "12",
    "max(3, 9, 4)": "9",
    "could you please work out the average of 3, 4 and 8 for me?": "5",
    "the sum of 3 and 4 divided by 2": "3.5",
    "gcd of 12 and 18": "6",
    "round 3.456 to 2 decimal places": "3.46",
    "round -2.5": "-3",
    "round 1234 to the nearest hundred": "1200",
    "round 0.012345 to 3 significant figures": "0.0123",
    "2 / 3": "0.6666666667",
    "1 / 3000000000000": "0.0000000000003333333333",
    "1 / 2 ** 20": "0.00000095367431640625",
    "10 ** 25 + 1": "10000000000000000000000001",
    "square root of 2": "1.414213562",
    "sqrt(2) ** 2 - 2": "0",
    "cube root of -27": "-3",
    "What is 130 to the power of 1/3, to the nearest integer?": "5",
    "What is the fifth root of 40 to the nearest integer?": "2",
    "1.001 ^ 3650": "38.40456051",
    "In base 16, what is ff + 1?": "100",
}


@pytest.mark.parametrize(("text", "answer"), SUMS.items())
def test_a_sum_gets_its_answer(text, answer):
    assert is_sum(text)
    assert calculate(text) == answer


@pytest.mark.parametrize(
    "text",
    [
        *("42", "-5", "(7)", "50%", "5k", "forty-one", "a half", "what is 5?", "pi", "?", "!"),
        *(
            "2027-03-01",
            "what is 25/12/2027",
            "555-0134",
            "+1-202-555-0134",
            "(202) 555-0134",
            "2020-2024",
            "24/7",
        ),
        *(
            "order 2 pizzas and 3 colas",
            "convert 5 km to miles",
            "add milk to the list",
            "2 + 2 and email Bo",
        ),
        *("9 to 5", "3,5 + 2", "1 1/2 + 2", "10:30 + 2", "__import__('os').getcwd()", "2 +", "1 + 1" * 5000),
    ],
    ids=lambda text: text[:30],
)
def test_other_text_is_no_sum(text):
    assert not is_sum(text)
    with pytest.raises(InputError):
        calculate(text)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("7 / 0", "zero"),
        ("0 ** -1", "zero"),
        ("9 ** 9 ** 9", "too large"),
        ("0.5 ** 9 ** 9", "too large"),
        ("1e9999 + 1", "too large"),
        ("99999999!", "too large"),
        ("product of " + ", ".join(["1e900"] * 500), "too large"),
        ("round 1 to 999999999 decimal places", "too large"),
        ("(" * 2000 + "1 + 1" + ")" * 2000, "nested"),
        ("sqrt(-4)", "negative"),
        ("2.5!", "whole number"),
    ],
    ids=lambda text: text[:30],
)
def test_a_sum_without_an_answer_names_the_cause(text, cause):
    assert is_sum(text)
    with pytest.raises(InputError, match=cause):
        calculate(text)


def test_a_long_chain_needs_no_deep_stack():
    assert calculate("+".join(["1"] * 4000)) == "4000"


def _combine(parts):
    (left, a), sign, (right, b) = parts
    if sign == "/" and not b:
        return left, a
    value = a + b if sign == "+" else a - b if sign == "-" else a * b if sign == "*" else a / b
    return f"({left} {sign} {right})", value


@given(
    st.recursive(
        st.decimals(-999, 999, places=2).map(lambda number: (str(number), Fraction(number))),
        lambda sums: st.tuples(sums, st.sampled_from("+-*/"), sums).map(_combine),
        max_leaves=8,
    )
)
def test_answers_agree_with_fractions(case):
    text, value = case
    assert abs(Fraction(calculate(f"{text} + 0")) - value) <= abs(value) / 10**9


WORDS = (
    "0 2 -3 0.5 1e300 + - * / ^ % ! ( ) , and of to half third root sum round pi squared mod nearest places"
)


@given(st.lists(st.sampled_from(WORDS.split()), min_size=1, max_size=6).map(" ".join))
def test_any_wording_gives_a_plain_number_or_a_clear_error(text):
    try:
        answer = calculate(text)
    except InputError:
        return
    assert is_sum(text)
    assert answer.lstrip("-").replace(".", "", 1).isdigit()
