"""The apprentice's routes, and its commands with and without a server."""

import json

import pytest
from apprenticed import House, leaving, song
from typer.testing import CliRunner

from kaiverse.cli import app
from kaiverse.storage.apprenticeship import Tally

LEO = "/api/residents/Leo"


@pytest.fixture
def taught(open_universe):
    house = House()
    universe = open_universe(tools=house.tools, model=house.model)
    for goal in (song("Red Rain"), leaving("kim@example.org")):
        house.serve(universe["Leo"], *goal, user="ann")
    return universe


def test_anyone_reads_the_stats_and_only_the_owner_the_procedures(serve, taught):
    served = serve(taught)
    stats = served.http.get(f"{LEO}/stats")
    assert stats.json()["total"]["requests"] == 2
    assert not any(word in stats.text for word in ("Rain", "kim", "ann"))
    assert served.http.get(f"{LEO}/stats?days=0").status_code == 422
    [procedure] = served.http.get(f"{LEO}/procedures", headers=served.owner).json()
    path = f"{LEO}/procedures/{procedure['name']}"
    assert served.http.get(f"{LEO}/procedures").status_code == served.http.delete(path).status_code == 403
    assert [served.http.delete(path, headers=served.owner).status_code for _ in range(2)] == [204, 404]


@pytest.mark.parametrize("through_a_server", [True, False])
def test_the_commands_count_list_show_and_delete(serve, taught, home, through_a_server):
    def command(*arguments):
        return CliRunner().invoke(app, [*arguments, "--home", str(home)])

    name = taught["Leo"].procedures()[0].name
    taught["Leo"]._agent_context.apprentice.store.add_tally(Tally("2027-03-01", "set_heat", withheld=20))
    serve(taught) if through_a_server else taught.close()
    assert json.loads(command("stats", "--json", "--days", "400").stdout)["total"]["requests"] == 2
    assert "play_song" in command("stats", "--days", "400").stdout
    assert "alone=True on set_heat, it would have served 19" in command("stats", "--days", "400").stdout
    assert command("procedures").stdout == f"{name}(email)  calls find_guest, check_out\n"
    assert "find_guest(email=email)" in command("procedures", name).stdout
    assert "Name the procedure" in str(command("procedures", "--delete").exception)
    assert command("procedures", name, "--delete").exit_code == 0
    assert "no procedure named" in str(command("procedures", name).exception)
    assert json.loads(command("procedures", "--json").stdout) == []
