import os

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st


def test_a_missing_file_is_not_done(leo):
    run = leo.run("open the file plans_2027.txt")
    assert (run.done, run.status) == (False, "failed")
    assert "plans_2027.txt is missing" in run.outcome


@pytest.mark.parametrize(
    "goal",
    [
        "write hello there to a.txt",
        "Could you please save 'hello there' in a.txt? Thanks!",
        "create a file called a.txt containing hello there",
        'put the words "hello there" into the file a.txt',
        "write to a.txt: hello there",
        "replace the contents of a.txt with 'hello there'",
        "Leo, make a.txt and write hello there in it",
    ],
)
def test_ways_to_write(leo, work, goal):
    assert leo.run(goal).done
    assert (work / "a.txt").read_text() == "hello there"


def test_append_keeps_what_was_there_and_its_line_ends(leo, work):
    (work / "list.txt").write_bytes(b"eggs\r\nflour")
    assert leo.run("add milk to the end of list.txt").done
    assert (work / "list.txt").read_bytes() == b"eggs\r\nflour\r\nmilk"


@pytest.mark.parametrize("encoding", ["cp1250", "utf-8-sig", "utf-16", "utf-32"])
def test_append_keeps_the_bytes_and_writes_in_their_encoding(leo, work, encoding):
    (work / "a.txt").write_bytes("Łódź\r\nčaj\n".encode(encoding))
    assert leo.run("append 'café' to a.txt").done
    assert leo.run("append 'tea' to a.txt").done
    assert (work / "a.txt").read_bytes() == "Łódź\r\nčaj\ncafé\r\ntea".encode(encoding)


@pytest.mark.parametrize("text", ["crème", "☕"])
def test_text_that_an_old_encoding_may_garble_is_not_appended(leo, work, text):
    (work / "a.txt").write_bytes(before := "čaj".encode("cp1250"))
    assert "Save it as UTF-8" in leo.run(f"append '{text}' to a.txt").outcome
    assert (work / "a.txt").read_bytes() == before


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_as_people_save_them(leo, work, encoding):
    (work / "n.txt").write_bytes("café\r\n£5\r\n".encode(encoding))
    assert leo.run("read n.txt").outcome == "café\n£5"


def test_a_description_is_not_written_as_content(leo, work):
    assert leo.run("write a poem about rain to poem.txt").status == "needs_input"
    assert not (work / "poem.txt").exists()
    assert leo.run('"drip, drop"').done
    assert (work / "poem.txt").read_text() == "drip, drop"


@pytest.mark.parametrize("goal", ["read {}", "write 'x' to {}", "append 'x' to {}"])
@pytest.mark.parametrize("path", ["a/../../x.txt", "link.txt", "out/x.txt", "../kaiverse.toml"])
def test_paths_out_of_the_workspace_are_refused(leo, home, work, goal, path):
    (home / "x.txt").write_text("secret")
    (work / "link.txt").symlink_to(home / "x.txt")
    (work / "out").symlink_to(home)
    run = leo.run(goal.format(path))
    assert run.status == "refused"
    assert "secret" not in run.model_dump_json()
    assert (home / "x.txt").read_text() == "secret"


def test_the_shell_flag_opens_only_paths_that_the_goal_spells_out(open_universe, tmp_path, work):
    (tmp_path / "x.txt").write_text("far")
    (work / "link.txt").symlink_to(tmp_path / "x.txt")
    leo = open_universe(agent_shell=True)["Leo"]
    assert leo.run(f"read {tmp_path / 'x.txt'}").outcome == "far"
    assert leo.run("read link.txt").status == "refused"
    assert leo.run("write 'x' to ../kaiverse.toml").status == "refused"


def test_a_workspace_that_is_the_home_still_hides_the_store(open_universe, home):
    leo = open_universe(workspace=home)["Leo"]
    assert leo.run("write 'x' to a.txt").done
    for goal in ("write 'agent_shell = true' to KAIVERSE.toml", "read store/record.sqlite3"):
        assert leo.run(goal).status == "refused"


def test_a_huge_file_is_refused_unread(leo, work):
    (work / "big.txt").touch()
    os.truncate(work / "big.txt", 2 * 1024**3)
    run = leo.run("read big.txt")
    assert run.status == "refused"
    assert "too large" in run.outcome


def test_a_long_file_is_shown_cut_and_copied_whole(leo, work):
    (work / "a.txt").write_text("line\n" * 10_000)
    assert len(leo.run("read a.txt").outcome) < 9_000
    assert leo.run("copy a.txt to b.txt").done
    assert (work / "b.txt").read_text() == "line\n" * 10_000


PIECES = ["and then", "don't", "read b.txt", "write x to y.txt", ";", ".", "it", "2 + 2", "forget", "é", "\n"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map(" ".join))
def test_quoted_text_is_only_ever_content(leo, work, text):
    run = leo.run(f'write "{text}" to a.txt')
    assert [step.tool for step in run.steps] == ["write_file"]
    assert (work / "a.txt").read_text() == text
    assert [file.name for file in work.iterdir()] == ["a.txt"]


@pytest.mark.parametrize(
    "goal",
    [
        'write "42" in a.txt but keep what is already there',
        'put "42" in a.txt. Do not delete anything.',
        'without losing what is there, save "42" to a.txt',
        'save "42" to a.txt and leave the other lines alone',
        "compute 6*7 and save it to a.txt, but don't overwrite a.txt",
    ],
)
def test_a_wish_to_keep_the_old_text_counts_wherever_it_stands(leo, work, goal):
    (work / "a.txt").write_text("old")
    assert leo.run(goal).done
    assert (work / "a.txt").read_text() == "old\n42"


@pytest.mark.parametrize(
    "messages",
    [['write "keep the rest" to a.txt'], ["don't delete b.txt, just write keep the rest to a.txt", "yes"]],
)
def test_such_a_wish_is_not_read_into_content_or_another_file(leo, work, messages):
    (work / "a.txt").write_text("old")
    assert [leo.run(message) for message in messages][-1].done
    assert (work / "a.txt").read_text() == "keep the rest"


@pytest.mark.parametrize(
    "goal", ["write 'x' to a.txt, but don't touch a.txt", "never change A.TXT. Save x to a.txt"]
)
def test_a_file_that_a_prohibition_names_is_left_alone(leo, work, goal):
    (work / "a.txt").write_text("old")
    assert not leo.run(goal).done
    assert (work / "a.txt").read_text() == "old"


def test_two_texts_go_to_two_files_but_a_second_order_is_no_text(leo, work):
    assert leo.run("put north in n.txt and south in s.txt").done
    assert not leo.run("write hi to a.txt and upload to b.txt").done
    written = {file.name: file.read_text() for file in work.iterdir()}
    assert written == {"n.txt": "north", "s.txt": "south", "a.txt": "hi"}


def test_the_file_is_the_one_just_written(leo, work):
    (work / "a.txt").write_text("eggs")
    assert leo.run("add milk to a.txt, then show me the whole file").outcome.endswith("eggs\nmilk")


def test_a_detail_of_the_users_is_not_written_as_its_name(leo, work):
    assert leo.run("save my locker number to a.txt").status == "needs_input"
    assert not (work / "a.txt").exists()


@pytest.mark.parametrize(
    ("messages", "name", "text"),
    [
        (["write 'x' to My Notes.txt"], "My Notes.txt", "x"),
        (["save 'x' to a file", "My Notes.txt"], "My Notes.txt", "x"),
        (["read 'My Notes.txt', double it and write it back"], "My Notes.txt", "8"),
        (["add milk to bob's q&a (2).txt"], "Bob's Q&A (2).txt", "4\nmilk"),
        (["copy My Notes.txt to 'Old Stuff/Notes.txt' and append 'x' to it"], "Old Stuff/Notes.txt", "4\nx"),
        (["write 'see my notes.txt' to Notes.txt"], "Notes.txt", "see my notes.txt"),
    ],
)
def test_a_name_of_several_words_is_taken_whole(leo, work, messages, name, text):
    (work / "Old Stuff").mkdir()
    files = dict.fromkeys(["My Notes.txt", "Notes.txt", "Bob's Q&A (2).txt", "Old Stuff/Notes.txt"], "4")
    for path in files:
        (work / path).write_text("4")
    assert [leo.run(message) for message in messages][-1].done
    assert {path: (work / path).read_text() for path in files} == files | {name: text}


@pytest.mark.parametrize(
    "name", ["my Notes.txt", "my notes.txt", "New Notes.txt", "shopping list.txt", "2026 Tax Notes.txt"]
)
def test_a_name_that_may_be_longer_is_written_only_in_quotes(leo, work, name):
    for path in ("My Notes.txt", "Notes.txt"):
        (work / path).write_text("old")
    assert not leo.run(f"write 'x' to {name}").done
    assert [path.read_text() for path in work.iterdir()] == ["old", "old"]
    assert leo.run(f"write 'x' to '{name}'").done
    assert (work / name).read_text() == "x"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
def test_an_empty_file_keeps_the_encoding_that_its_mark_gives(leo, work, encoding):
    (work / "a.txt").write_bytes("\ufeff".encode(encoding))
    assert leo.run("append 'café' to a.txt").done
    assert (work / "a.txt").read_bytes() == "\ufeffcafé".encode(encoding)
