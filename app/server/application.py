"""Build the ASGI application, run it until it is told to stop, and stop it cleanly."""

import asyncio
import logging
import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from ipaddress import ip_address
from secrets import token_urlsafe
from types import FrameType

import uvicorn
from fastapi import Depends, FastAPI
from fastapi.middleware.cors import CORSMiddleware
from pydantic import SecretStr

from kaiverse.address import Address, announced
from kaiverse.base.errors import InputError, UnavailableError
from kaiverse.language.provider import import_litellm
from kaiverse.server import problems
from kaiverse.server.dependencies import Service, check_exposure, identify
from kaiverse.server.guards import Guard, LoadShedder
from kaiverse.server.openai import routes as openai
from kaiverse.server.routes import events, game, lessons, public, residents, scenes, talk, users
from kaiverse.universe import Universe

GUARDED_ROUTERS = (
    talk.router,
    openai.router,
    residents.watch_router,
    scenes.router,
    scenes.hand_off_router,
    game.router,
    events.events_router,
    users.router,
    users.data_router,
    events.inbox_router,
    residents.apprentice_router,
    lessons.router,
)
"""Each of their routes needs the token, if the server has one."""
CLOSING_SECONDS = 2
"""Extra time after `shutdown_seconds` for the last responses to be sent."""

log = logging.getLogger("kaiverse")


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
        version=public.VERSION,
        docs_url=None,  # FastAPI's own pages load their scripts from a CDN.
        redoc_url=None,
        exception_handlers=dict.fromkeys(problems.HANDLED, problems.handle),
    )
    app.state.service = Service(universe, SecretStr(owner_token) if owner_token else settings.owner_token)
    for router in GUARDED_ROUTERS:
        errors = problems.documented(problems.OpenAIProblem if router is openai.router else problems.Problem)
        app.include_router(router, dependencies=[Depends(identify)], responses=errors)
    app.include_router(public.router)
    app.add_middleware(LoadShedder, store=universe._core.store)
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


class Server(uvicorn.Server):
    def __init__(self, app: FastAPI) -> None:
        self.service: Service = app.state.service
        self._grace = self.service.core.settings.shutdown_seconds
        # No access log: a URL can name a user. The keep-alive outlasts that of clients, which close first.
        super().__init__(
            uvicorn.Config(
                app,
                log_level="warning",
                access_log=False,
                ws="none",
                timeout_keep_alive=75,
                timeout_graceful_shutdown=int(self._grace) + CLOSING_SECONDS,
            )
        )

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """Only set the exit flags. Uvicorn's handler would re-raise the signal before the universe closes."""
        self.force_exit, self.should_exit = self.should_exit, True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.service.stopping = True
        workers, core = self.service.workers, self.service.core
        await asyncio.gather(super().shutdown(sockets), workers.drain(self._grace, lambda: self.force_exit))
        if workers.pending:
            log.warning("Stopping with %d requests unfinished.", len(workers.pending))
            # If this fails, the next process to open the database marks them.
            with suppress(UnavailableError):
                core.sweeper.interrupt_runs()


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listening = socket.create_server((host, port), family=family)
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot serve on {host}, port {port}: {error}. Try another port.") from None
    # Without this, a response's body is delayed after its headers.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return listening


def url_of(listening: socket.socket) -> str:
    """Return the URL at which this machine can reach the socket."""
    host, port = listening.getsockname()[:2]
    if ip_address(host).is_unspecified:
        host = "::1" if ":" in host else "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _warm_up(service: Service) -> None:
    """Load the lazy parts now. Loading them under a burst of first requests would stall ticks."""
    resident, core = service.resident(None), service.core
    if core.settings.model or any(sheet.model for sheet in core.cast.values()):
        import_litellm()
    try:
        resident.route("hello")
        resident.memory.recall("hello")
        resident.select("what is 1 + 1?")
    except UnavailableError as error:
        log.warning("%s", error)


def serve(
    universe: Universe,
    host: str = "127.0.0.1",
    port: int = 8000,
    *,
    on_ready: Callable[[str], object] | None = None,
    ticking: bool = True,
) -> bool:
    """Start the universe and serve it until SIGTERM or Ctrl-C. Return whether all requests finished.

    Args:
        universe: An open universe. The caller closes it.
        host: The address to listen on. Any address but loopback needs the `token` setting.
        port: The port to listen on, or 0 for any free one.
        on_ready: Called with the server's URL once it is listening.
        ticking: False leaves a simulated clock standing until the owner advances it.
    """
    core = universe._core
    check_exposure(core.settings, host)
    token = core.settings.owner_token.get_secret_value() if core.settings.owner_token else token_urlsafe(32)
    server = Server(create_app(universe, owner_token=token, hosts=[host]))
    with listen(host, port) as listening, announced(core.home, Address(url_of(listening), token)):
        _warm_up(server.service)
        if ticking:
            universe.start()
        # Capture signals first, since a supervisor may send one as soon as `on_ready` runs.
        with server.capture_signals():
            if on_ready:
                on_ready(url_of(listening))
            server.run([listening])
    return not server.service.workers.pending
