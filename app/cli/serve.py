"""`kaiverse serve`, for HTTP and the dashboard, and `kaiverse mcp`, for another agent."""

import gc
import os
import sys
from contextlib import ExitStack
from typing import Annotated, TextIO

import typer

from kaiverse.address import find, scratch_announced
from kaiverse.base.errors import InputError, require_extra
from kaiverse.cli.common import DEFAULT_HOME, Home, Model, ResidentName, errors


def serve(
    home: Home = DEFAULT_HOME,
    host: Annotated[str, typer.Option(help="Any address but loopback needs KAI_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    model: Model = None,
    speed: Annotated[
        float | None,
        typer.Option(min=1, max=3600, help="Serve a scratch copy whose time runs this many times faster."),
    ] = None,
    clock: Annotated[
        str | None,
        typer.Option(
            metavar="TIME", help="Start a clock that only the owner moves, as at 2027-03-01T08:00Z."
        ),
    ] = None,
) -> None:
    """Keep the residents living, and serve the API and the dashboard."""
    from kaiverse import Universe, server
    from kaiverse.scratch import scratch_universe

    def ready(url: str) -> None:
        gc.freeze()  # A full garbage collection would scan every loaded library, and stall all requests.
        token_file = speed and opened.enter_context(scratch_announced(home, universe._core.home))
        errors.print(f"Kaiverse is serving {home} at {url}", style="bold")
        errors.print(f"The API is described at {url}/docs. OpenAI clients take {url}/v1.", style="dim")
        if speed:
            errors.print(
                f"This is a scratch copy at {speed:g} times real time: nothing is kept.", style="dim"
            )
            errors.print(f"The owner's token is in {token_file}.", style="dim")

    given = {"model": model} if model else {}
    opening = (
        scratch_universe(home, tick_seconds=60 / speed, **given)
        if speed
        else Universe(home, model=model, simulated_time=clock)
    )
    with opening as universe, ExitStack() as opened:
        ticking = bool(speed) or not universe._core.settings.simulated_time
        finished = server.serve(universe, host, port, on_ready=ready, ticking=ticking)
    if not finished:
        os._exit(0)  # A normal exit would wait for request threads, which may be stuck in a tool.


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
    require_extra("mcp", "mcp", "This command")
    requests, responses = _take_streams()
    import anyio

    from kaiverse import Universe
    from kaiverse.cli.mcp_server import ResidentTools, serve_tools
    from kaiverse.planning.opening import checked_user

    checked_user(user)
    with ExitStack() as opened:
        if (address := find(home)) and model:
            raise InputError(f"The server at {address.url} holds this home, so --model is for it to set.")
        universe = None if address else opened.enter_context(Universe(home, model=model))
        tools = ResidentTools(home=home, universe=universe, default=resident, user=user)
        tools.get_state()  # Report a wrong --resident now, instead of at the first call.
        if universe is not None:
            universe.start()
        anyio.run(serve_tools, tools, allow_approve, requests, responses)


def _take_streams() -> tuple[TextIO, TextIO]:
    """Reserve stdin and stdout for MCP, so that tools and their subprocesses cannot read or write them."""
    requests = os.fdopen(os.dup(0), encoding="utf-8", errors="replace")
    responses = os.fdopen(os.dup(1), "w", encoding="utf-8", newline="\n")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return requests, responses
