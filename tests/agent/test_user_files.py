"""Each user's files are their own, and go where the user's data goes."""

import json
import os

import pytest
from fastapi.testclient import TestClient
from typer.testing import CliRunner

from kaiverse import Universe
from kaiverse.base.errors import InputError
from kaiverse.cli.memory import app
from kaiverse.server import create_app
from kaiverse.storage.folders import USERS
from kaiverse.storage.transfer.importing import import_lines
from kaiverse.tools.calling import call_tool
from kaiverse.tools.tool import CallContext

NAMES = [
    "ann",
    "Ann",
    "ann ",
    "anonymous",
    "..",
    ".",
    "a/b",
    "a\\b",
    "/",
    "\xe9",
    "e\u0301",
    "x" * 256,
    "CON",
]
FILES = {"a.txt": "Zoë\r\n".encode(), "deep/er/b.bin": bytes(range(256)), "c": b"", "d": "a\u2028b".encode()}


@pytest.fixture
def universe(open_universe, work):
    return open_universe()


def use(universe, user, tool, goal="", **arguments):
    caller = CallContext(goal, user, None, 5)
    return call_tool(universe._core.tool_access.toolbox[tool], arguments, caller)


def fill(folder):
    for name, content in FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def held(folder):
    return {it.relative_to(folder).as_posix(): it.read_bytes() for it in folder.rglob("*") if it.is_file()}


def memory(home, *arguments):
    result = CliRunner().invoke(app, [*map(str, arguments), "--home", str(home)], catch_exceptions=False)
    assert result.exit_code == 0, result.output


def test_each_user_has_their_own_file_of_a_name(universe, work):
    leo = universe["Leo"]
    for at, user in enumerate(NAMES):
        assert "missing" in leo.run("read notes.txt", user).outcome
        assert leo.run(f"write 'secret {at}' to notes.txt", user).done
    for at, user in enumerate(NAMES):
        assert leo.run("read notes.txt", user).outcome == f"secret {at}"
        assert use(universe, user, "search_files", text="secret").value == [f"notes.txt:1: secret {at}"]
        assert use(universe, user, "list_files").value == ["notes.txt"]
    assert (
        use(universe, None, "list_files").value == use(universe, None, "search_files", text="s").value == []
    )
    assert [it.name for it in work.iterdir()] == [USERS]


def test_a_folders_name_cannot_be_worked_out_from_the_users(universe, tmp_path):
    with Universe(tmp_path / "other", residents=["Leo"]) as other:
        assert other.user_folder("ann").name != universe.user_folder("ann").name
    with pytest.raises(InputError, match="user is empty"):
        universe.user_folder("")


def test_the_owners_files_are_read_second_and_never_changed(universe, work):
    leo = universe["Leo"]
    (work / "sub").mkdir()
    for name in ("a.txt", "list.txt", "sub/b.txt"):
        (work / name).write_text("eggs")
    assert leo.run("read list.txt", "ann").outcome == "eggs"
    assert leo.run("append 'milk' to list.txt", "ann").done
    for path in (work / "z.txt", "../workspace/sub/c.txt"):
        assert use(universe, "ann", "write_file", path=str(path), content="no eggs").kind == "ok"
    assert [leo.run("read list.txt", it).outcome for it in ("ann", "bob", None)] == [
        "eggs\nmilk",
        "eggs",
        "eggs",
    ]
    assert use(universe, "ann", "list_files").value == ["list.txt", "sub/", "z.txt", "a.txt"]
    assert use(universe, "ann", "list_files", folder="sub").value == ["sub/c.txt", "sub/b.txt"]
    found = [it.partition(":")[0] for it in use(universe, "ann", "search_files", text="eggs").value]
    assert found == ["list.txt", "z.txt", "sub/c.txt", "a.txt", "sub/b.txt"]
    assert held(universe.user_folder("ann")).keys() == {"list.txt", "z.txt", "sub/c.txt"}


@pytest.mark.parametrize("shell", [False, True])
@pytest.mark.parametrize("user", ["bob", "new", None])
def test_no_path_or_link_leads_to_anothers_files(open_universe, work, user, shell):
    universe = open_universe(agent_shell=shell)
    anns, bobs = universe.user_folder("ann"), universe.user_folder("bob")
    (anns / "My Notes.txt").write_text("secret")
    (work / "link").symlink_to(anns)
    (work / "link.txt").symlink_to(anns / "My Notes.txt")
    (bobs / "mine").symlink_to(anns)
    folders = [anns, f"{USERS}/{anns.name}", f"{USERS.upper()}\\{anns.name}", f"x/../{USERS}/{anns.name}"]
    folders += ["link", f"{bobs}/../{anns.name}", bobs / "mine", *["mine"] * (user == "bob")]
    for path in ["link.txt", *(f"{it}/My Notes.txt" for it in folders)]:
        assert use(universe, user, "read_file", path, path=path).kind == "refused"
        for append in (False, True):
            assert (
                use(universe, user, "write_file", path, path=path, content="x", append=append).kind
                == "refused"
            )
    assert {use(universe, user, "list_files", folder=str(it)).kind for it in [USERS, *folders]} == {"refused"}
    assert (
        use(universe, user, "list_files").value == use(universe, user, "search_files", text="s").value == []
    )
    for folder in ("link", "mine", f"{USERS}/{anns.name}"):
        assert "My Notes" not in universe["Leo"].run(f"read {folder}/my notes.txt", user).model_dump_json()
    assert held(anns) == {"My Notes.txt": b"secret"}


def test_names_of_several_words_are_looked_up_where_the_user_reads(universe, work):
    (universe.user_folder("ann") / "Trip Plans.txt").write_text("Oslo")
    (work / "House Rules.txt").write_text("No dogs")
    leo = universe["Leo"]
    assert [leo.run(f"read {it}.txt", "ann").outcome for it in ("trip plans", "house rules")] == [
        "Oslo",
        "No dogs",
    ]
    assert "Trip" not in leo.run("read trip plans.txt", "bob").model_dump_json()


def test_the_shell_starts_in_the_users_folder(open_universe):
    universe = open_universe(agent_shell=True)
    assert universe["Leo"].run("run `echo hi > a.txt`", "ann").done
    assert held(universe.user_folder("ann")) == {"a.txt": b"hi\n"}


@pytest.mark.parametrize("way", ["python", "chat", "command", "http"])
def test_erasing_removes_the_folder_and_nothing_else(open_universe, home, tmp_path, way):
    work = tmp_path / "given as an argument"
    universe = open_universe(workspace=work)
    anns, bobs = universe.user_folder("ann"), universe.user_folder("bob")
    for folder in (anns, bobs):
        fill(folder)
    (anns / "link").symlink_to(bobs)
    if way == "python":
        assert universe.erase_user("ann").removed["files"] == len(FILES)
    elif way == "chat":
        universe["Leo"].ask("delete all my data", "ann")
        assert "erased" in universe["Leo"].ask("yes", "ann").text
    elif way == "http":
        client = TestClient(create_app(universe), base_url="http://localhost")
        assert "Zoë" in client.get("/api/user-data?user=ann").text
        assert client.delete("/api/user-data?user=ann").status_code == 200
    else:
        universe.close()
        memory(home, "erase", "--user", "ann", "--yes")
    assert (list(anns.parent.iterdir()), held(bobs)) == ([bobs], FILES)


@pytest.mark.parametrize("whose", [["--user", "ann"], []])
def test_an_export_holds_the_files_and_an_import_puts_them_back(universe, home, work, tmp_path, whose):
    anns = universe.user_folder("ann")
    fill(anns)
    (anns / os.fsdecode(b"caf\xe9")).write_text("an old name")
    wanted = held(anns)
    (universe.user_folder("bob") / "b.txt").write_text("figs")
    (anns / "link.txt").symlink_to(universe.user_folder("bob") / "b.txt")
    assert "figs" not in universe.export_user("ann")
    universe.close()
    memory(home, "export", tmp_path / "out", *whose)
    with Universe(tmp_path / "new") as new:
        (new.user_folder("ann") / "c").write_text("newer")
    memory(tmp_path / "new", "import", tmp_path / "out")
    with Universe(tmp_path / "new") as new:
        assert held(new.user_folder("ann")) == wanted | {"c": b"newer"}
        assert held(new.user_folder("bob")) == ({} if whose else {"b.txt": b"figs"})


@pytest.mark.parametrize(
    "bad",
    [
        *(
            {"table": "files", "row": {"owner": "cy", "path": it, "content": ""}}
            for it in ("../x", "", "a/b/c")
        ),
        {"table": "folders", "row": {"owner": "di", "name": ".."}},
    ],
)
def test_a_bad_import_leaves_no_file(universe, work, bad):
    good = {"table": "files", "row": {"owner": "cy", "path": "a/b", "content": "x"}}
    with pytest.raises(InputError, match=r"line 3.*Nothing was imported"):
        import_lines(
            universe._core.store, [json.dumps(it) for it in ({"kaiverse_export": 3}, good, bad)], "x"
        )
    assert list(work.iterdir()) == []
