import pytest

from kaiverse.base.errors import InputError
from kaiverse.planning.running.numbers import CONVERSIONS, numbers_in


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("rent 1,200\ntea 6.50.", "1200 6.50"),
        ("250,000\n1,234,567.5", "250000 1234567.5"),
        ("1,2,3\n4, 5\n6;7\n1.5,2.5", "1 2 3 4 5 6 7 1.5 2.5"),
        ("10 20 300\n100 200", "10 20 300 100 200"),
        ("−5\n-$7\n- 8\n.5", "-5 -7 8 0.5"),
        ("1'200\n3\u00a0400", "1200 3400"),
        ("1. figs 30\n2) Q1 nuts 5kg", "30 5"),
        ("total: \x1b[32m9\x1b[0m", "9"),
        ("[10,20]", "10 20"),
        ("Jan 100\nFeb: 12", "100 12"),
    ],
)
def test_plain_numbers_are_read(text, numbers):
    assert numbers_in(text) == numbers.split()


@pytest.mark.parametrize(
    "line",
    [
        *(
            "1,5",
            "1.234,56",
            "1.234.567",
            "figs;1,5",
            "figs;1,250",
            'figs,"1,5"',
            "0,500",
            "1 200",
            "1,23,456",
        ),
        *("100,200,300", "figs,3,400", "2027-03-01 5", "1/3/2027", "01.03.27", "March 5", "5 Mar", "10:30"),
        *("(5.00)", "5-", "1e3", "5k", "2 million", "1½", "10-20"),
        *("Total,7", "figs,#REF!"),
    ],
)
def test_a_doubtful_number_is_refused_with_its_line(line):
    with pytest.raises(InputError, match="on line 2 may be"):
        numbers_in(f"7\n{line}")


@pytest.mark.parametrize("goal", ["read n.txt and add up the numbers", "sum n.txt and save it in r.txt"])
@pytest.mark.parametrize(
    ("text", "cause"), [("4\n2,5", '"2,5" on line 2'), ("1\n" * 501, "501 numbers")], ids=["comma", "many"]
)
def test_a_sum_of_such_a_file_fails_with_the_cause(leo, work, goal, text, cause):
    (work / "n.txt").write_text(text)
    run = leo.run(goal)
    assert run.status == "failed"
    assert cause in run.outcome
    assert not (work / "r.txt").exists()


def test_such_a_file_is_still_copied(leo, work):
    (work / "n.txt").write_text("2027-03-01;2,5")
    assert leo.run("read n.txt and save it in r.txt").done
    assert (work / "r.txt").read_text() == "2027-03-01;2,5"


SHEET = (
    'Expenses 2026\nid,shop,amount,unit price\n1,7-Eleven,10,1\n2,Co-op,20.5,2\n3,"Bob, Inc",5,3\n,,35.5,\n'
)


@pytest.mark.parametrize(
    ("goal", "answer"),
    [
        ("sum the amount column in e.csv", "35.5"),
        ("what's the total of the Amount column of e.csv?", "35.5"),
        ("open e.csv and give me the total of the amount column", "35.5"),
        ("sum column C in e.csv", "35.5"),
        ("write the sum of the third column of e.csv to r.txt", "35.5"),
    ],
)
def test_a_sum_takes_the_column_that_is_named(leo, work, goal, answer):
    (work / "e.csv").write_text(SHEET)
    run = leo.run(goal)
    assert (run.done, run.value in (answer, float(answer))) == (True, True)


@pytest.mark.parametrize(
    "goal", ["add up e.csv", "add up the amounts in e.csv", "sum the tax column in e.csv"]
)
def test_a_column_in_doubt_is_asked_about(leo, work, goal):
    (work / "e.csv").write_text(SHEET)
    run = leo.run(goal)
    assert run.status == "needs_input"
    assert run.outcome.endswith("Which column do you mean: id or amount or unit price?")
    assert leo.run("the unit price column").outcome == "6"


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("Expenses 2026\nshop,cost\n7-Eleven,10\nCo-op,20\n,30", "10, 20"),
        ("Year,2026\n\nshop,cost\na,10\nb,20\nSubtotal,30\nc,5\nshop,cost\nd,\nTotal,35", "10, 20, 5"),
        ("a,10\nb,20\nc,30", "10, 20, 30"),
        ('item,cost\nrent,"1,200"\ntea,-$3', "1200, -3"),
        ("day;item;cost\n01.02.2026;a;1.200,50 €\n02.02.2026;b;3,5", "1200.50, 3.5"),
        ("| item | cost |\n|--|--|\n| x | $4 |\n| y | $5 |", "4, 5"),
        ("Costs, March\nrent 1,200\ncar 3,400", "1200, 3400"),
        ("1\n2\n3", "1, 2, 3"),
        ("item,cost\nrent,1.2005E+03\ntea,-5.0E-01", "1200.5, -0.50"),
    ],
)
def test_the_only_column_of_amounts_needs_no_name(text, numbers):
    assert CONVERSIONS["as_numbers"](text, "") == numbers


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Expenses 2026\nrent 10\nfood 20", "line 1 may be a title"),
        ("Week 12\n10\n20", "line 1 may be a title"),
        ("Expenses 2026\nrent,10\nfood,20", "line 1 may be a title"),
        ("rent 10\n7-Eleven 20", "line 2 may be part of a name"),
        ("101 rent 10\n102 food 20", "line 1 may be a name or an id"),
        ("rent 10\nfood 20\n30", "line 3 may be the sum"),
        ("item,cost\na,1\nb,2\nTotal,4", "line 4 may be the sum"),
        ("item,cost\na,1\nb,2\nc,4\nGesamt,7", "line 5 may be the sum"),
        ("item,cost\nrent,1,200\ntea,3", "line 2 may be .* another number of cells"),
        ("item;cost\nrent;1.200\ntea;3", "line 2 may be thousands or a fraction"),
        ("item,cost\nrent,5\ntea,unknown", "line 3 may be no plain number"),
        ("1,10.5\n2,20.5", "column 1 or column 2"),
        ("shop,cost\n3M,10\nCo-op,20", "shop or cost"),
        ("Order #,item\n1001,a\n1002,b", "Which column"),
        ("orderId,item\n1001,a\n1002,b", "Which column"),
        ("item,2025,2026\na,1,2\nb,3,4", "2025 or 2026"),
        ("amount\n10\n20\n30\n60", "line 5 may be the sum"),
        ("id,name\n1,a\n2,b", "Which column"),
    ],
)
def test_what_may_be_no_amount_is_never_added(text, cause):
    with pytest.raises(InputError, match=cause):
        CONVERSIONS["as_numbers"](text, "")


def test_a_year_can_name_a_column():
    assert CONVERSIONS["as_numbers"]("item,2025,2026\na,1,2\nb,3,4", "2026") == "2, 4"


def test_a_total_under_a_lone_column_is_never_added():
    with pytest.raises(InputError, match="line 6 may be the sum"):
        CONVERSIONS["as_numbers"]("Costs 2026\namount\n10\n20\n30\n60", "amount")


@pytest.mark.parametrize(
    ("what", "done"),
    [("everything in", True), ("all of", True), ("all numbers in", True), ("even ones in", False)],
)
def test_words_for_a_whole_list_name_no_column(leo, work, what, done):
    (work / "n.txt").write_text("10\n20\n5")
    run = leo.run(f"sum {what} n.txt")
    assert (run.done, run.outcome == "35") == (done, done)
