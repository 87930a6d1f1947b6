"""`kaiverse mcp`: the residents as tools for another agent."""

import os
import sys
from contextlib import ExitStack
from importlib.util import find_spec
from typing import Annotated, TextIO

import typer

from kaiverse.address import find
from kaiverse.base.errors import InputError, KaiverseError
from kaiverse.cli.common import DEFAULT_HOME, Home, Model, ResidentName


def mcp(
    home: Home = DEFAULT_HOME,
    resident: ResidentName = None,
    user: Annotated[str, typer.Option(help="The user that the agent acts as.")] = "mcp",
    model: Model = None,
    allow_approve: Annotated[
        bool, typer.Option("--allow-approve", help="Let the agent approve the calls that its runs wait on.")
    ] = False,
) -> None:
    """Serve the residents over MCP, on stdin and stdout, so that another agent can use them."""
    if not find_spec("mcp"):
        raise KaiverseError("This needs the MCP SDK: pip install 'kaiverse[mcp]'.")
    requests, responses = _take_streams()
    import anyio

    from kaiverse import Universe
    from kaiverse.cli.mcp_server import Desk, serve
    from kaiverse.planning.opening import checked_user

    checked_user(user)
    with ExitStack() as opened:
        if (address := find(home)) and model:
            raise InputError(f"The server at {address.url} holds this home, so --model is for it to set.")
        universe = None if address else opened.enter_context(Universe(home, model=model))
        desk = Desk(home, universe, resident, user)
        desk.check_default()
        if universe is not None:
            universe.start()
        anyio.run(serve, desk, allow_approve, requests, responses)


def _take_streams() -> tuple[TextIO, TextIO]:
    """Reserve stdin and stdout for MCP, so that tools and their subprocesses cannot read or write them."""
    requests = os.fdopen(os.dup(0), encoding="utf-8", errors="replace")
    responses = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, responses
