"""Put the routes and the guards together."""

from collections.abc import Sequence

from fastapi import Depends, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from pydantic import SecretStr

from kaiverse.server import problems
from kaiverse.server.access import check_exposure, identify
from kaiverse.server.guards import Guard, Shed
from kaiverse.server.openai import routes as openai
from kaiverse.server.routes import apprentice, events, health, later, lives, pages, private, talk, users
from kaiverse.server.service import Service
from kaiverse.universe import Universe


def create_app(universe: Universe, *, owner_token: str | None = None, hosts: Sequence[str] = ()) -> FastAPI:
    """Build the ASGI application, to run under your own ASGI server.

    Give that server a time limit for graceful shutdown, since event streams do not end.

    Args:
        universe: An open universe. The caller starts and closes it.
        owner_token: The owner's bearer token. It overrides the setting of that name.
        hosts: Host names to accept in addition to the `allowed_hosts` setting.
    """
    settings = universe._core.settings
    check_exposure(settings)
    app = FastAPI(
        title="Kaiverse",
        summary="Residents that live between messages and get better by acting.",
        version=health.VERSION,
        docs_url=None,  # FastAPI's own pages load their scripts from a CDN.
        redoc_url=None,
        exception_handlers=dict.fromkeys(problems.HANDLED, problems.handle),
    )
    app.state.service = Service(universe, SecretStr(owner_token) if owner_token else settings.owner_token)
    for routes in (talk, openai, lives, events, private, users, later, apprentice):
        errors = problems.documented(problems.OpenAIProblem if routes is openai else problems.Problem)
        app.include_router(routes.router, dependencies=[Depends(identify)], responses=errors)
    app.include_router(health.router)
    app.include_router(pages.router)
    app.add_middleware(Shed, store=universe._core.store)
    origins = [origin.lower().rstrip("/") for origin in settings.allowed_origins]
    if origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["*"],
            expose_headers=["Retry-After"],
        )
    app.add_middleware(Guard, hosts=[*settings.allowed_hosts, *hosts], origins=origins)
    return app
