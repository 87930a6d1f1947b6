"""The import paths that a release's manual showed keep working."""

from importlib import import_module

import pytest

RELEASED = {
    "kaiverse.evals": "routing",
    "kaiverse.graphs": "",
    "kaiverse.language.encoders": "load_encoder",
    "kaiverse.language.examples": "read_examples",
    "kaiverse.language.router": "Router",
    "kaiverse.memory.memory": "Memory",
    "kaiverse.memory.store": "Store",
    "kaiverse.nodes": "",
    "kaiverse.server": "create_app serve",
    "kaiverse.tools": "",
    "kaiverse.world.clock": "SimulatedClock WallClock",
    "kaiverse.world.places": "World",
}


@pytest.mark.parametrize("path", RELEASED)
def test_a_released_path_gives_its_names(path):
    module = import_module(path)
    assert [name for name in RELEASED[path].split() if not callable(getattr(module, name, None))] == []
