"""A small house, a scripted teacher, and one home in which the apprentice has been trained."""

import shutil
from random import Random

import pytest
from apprenticed import House, open_house, request


@pytest.fixture(scope="session")
def trained_home(tmp_path_factory):
    home, house, random = tmp_path_factory.mktemp("trained"), House(), Random(1)
    with open_house(home, house) as universe:
        for number in range(150):
            house.serve(universe["Leo"], *request(random), user=f"u{number % 10}")
            if number % 25 == 20:  # Or a busy machine would have fewer exams than an idle one.
                universe["Leo"]._deps.learner.wait()
    return home


@pytest.fixture
def house():
    return House()


@pytest.fixture
def reopen(trained_home, tmp_path, house):
    """Opens a copy of the trained home, which is a restart, and gives the universe."""
    shutil.copytree(trained_home, tmp_path / "home")
    opened = []

    def reopen(**settings):
        while opened:
            opened.pop().close()
        opened.append(open_house(tmp_path / "home", house, **settings))
        return opened[0]

    yield reopen
    while opened:
        opened.pop().close()
