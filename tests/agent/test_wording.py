"""Everyday wordings of the built-in tools, and look-alikes that must do nothing."""

import pytest

FILES = {"a.txt": "6", "b.txt": "7", "list.txt": "1\n2"}


@pytest.fixture
def attempt(leo, work):
    """Runs a goal on fresh files, and gives the run and the files that changed."""

    def attempt(goal):
        for file in work.iterdir():
            file.unlink()
        for name, text in FILES.items():
            (work / name).write_text(text)
        run = leo.run(goal, thread=goal[:50])
        now = {file.name: file.read_text() for file in work.iterdir()}
        return run, dict(now.items() - FILES.items())

    return attempt


def test_sums_among_other_words(attempt):
    for goal, answer in {
        "just wondering, what's 13 x 13": "169",
        "add a.txt and b.txt": "13",
        "work out 15% of 80, then add 3 and tell me": "15",
        "read list.txt and tell me the total": "3",
    }.items():
        assert attempt(goal)[0].outcome == answer, goal


def test_what_is_written(attempt):
    for goal, changed in {
        "would you mind saving Hello, World! to r.txt": {"r.txt": "Hello, World!"},
        "write 15% of 200 to r.txt": {"r.txt": "30"},
        "write '15% of 200' to r.txt": {"r.txt": "15% of 200"},
        'write "a.txt\'s contents" to r.txt': {"r.txt": "a.txt's contents"},
        "append a.txt to b.txt": {"b.txt": "7\n6"},
        "read a.txt and write its contents to r.txt": {"r.txt": "6"},
        "write jam to list.txt as well": {"list.txt": "1\n2\njam"},
        "add an entry to list.txt saying paid": {"list.txt": "1\n2\npaid"},
        "put coffee at the end of list.txt": {"list.txt": "1\n2\ncoffee"},
    }.items():
        run, files = attempt(goal)
        assert (run.done, files) == (True, changed), goal


def test_look_alikes_do_nothing(attempt):
    for goal in (
        'I put "x" in a.txt',
        'you put "x" in a.txt',
        '"x" was added to a.txt',
        'a.txt says "hello"',
        "write hello in French to r.txt",
        "write two paragraphs about cats to r.txt",
        "export contacts to r.csv",
        "write hello to r.pdf",
        "log in to example.com",
        "store that box in the attic",
        "I got 5/10",
    ):
        run, files = attempt(goal)
        assert (run.done, files) == (False, {}), goal


def test_a_fact_can_be_dictated_and_its_name_alone_is_none(leo):
    assert leo.run("here's something to remember: my rent is 900").done
    assert not leo.run("don't forget my rent").done


def test_the_longest_goals_are_taken_whole(leo, work):
    for content in ("a" * 9_900, "x to " * 1_900 + "z", "x" + " " * 9_900 + "z"):
        assert leo.run(f"write {content} to r.txt").done
        assert (work / "r.txt").read_text() == content


@pytest.mark.parametrize("rest", [["write x to r.txt"], ["write to r.txt"], ["write to r.txt", "x"]])
def test_forgetting_inside_a_longer_goal_leaves_no_byte(open_universe, home, rest):
    universe = open_universe()
    for goal in ("remember that my PIN is 48213", f"forget that my PIN is 48213, then {rest[0]}", *rest[1:]):
        run = universe["Leo"].run(goal, user="u1")
    assert run.status == ("needs_input" if rest == ["write to r.txt"] else "done")
    universe.close()
    assert not [file for file in home.rglob("*") if file.is_file() and b"48213" in file.read_bytes()]
