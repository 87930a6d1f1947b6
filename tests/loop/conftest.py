import pytest
from hotel import Hotel

from kaiverse.testing import ScriptedModel


@pytest.fixture
def hotel():
    return Hotel()


@pytest.fixture
def desk(open_universe, hotel):
    """Opens the hotel with a tool-calling model that gives these answers in turn. Gives Leo and the model."""

    def desk(*script, tools=(), **settings):
        model, settings = ScriptedModel(*script), {"trust_tools": True} | settings
        return open_universe(tools=[*hotel.tools, *tools], model=model, **settings)["Leo"], model

    return desk
