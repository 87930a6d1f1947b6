"""`kaiverse serve`: the life loop, the API and the dashboard."""

import gc
import os
from typing import Annotated

import typer

from kaiverse.cli.common import DEFAULT_HOME, Home, Model, errors


def serve(
    home: Home = DEFAULT_HOME,
    host: Annotated[str, typer.Option(help="Any address but loopback needs KAI_TOKEN.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    model: Model = None,
    speed: Annotated[
        float | None,
        typer.Option(min=1, max=3600, help="Serve a scratch copy whose time runs this many times faster."),
    ] = None,
) -> None:
    """Keep the residents living, and serve the API and the dashboard."""
    from kaiverse import Universe, server
    from kaiverse.scratch import scratch_universe

    def ready(url: str) -> None:
        gc.freeze()  # A full garbage collection would scan every loaded library, and stall all requests.
        errors.print(f"Kaiverse is serving {home} at {url}", style="bold")
        errors.print(f"The API is described at {url}/docs. OpenAI clients take {url}/v1.", style="dim")
        if speed:
            errors.print(
                f"This is a scratch copy at {speed:g} times real time: nothing is kept.", style="dim"
            )

    given = {"model": model} if model else {}
    opening = (
        scratch_universe(home, tick_seconds=60 / speed, **given) if speed else Universe(home, model=model)
    )
    with opening as universe:
        finished = server.serve(universe, host, port, on_ready=ready)
    if not finished:
        os._exit(0)  # A normal exit would wait for request threads, which may be stuck in a tool.
