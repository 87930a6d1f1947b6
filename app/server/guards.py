"""Middleware that checks each request's Host, Origin and size, limits load, and adds security headers."""

from collections.abc import Collection
from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kaiverse.base.errors import BusyError
from kaiverse.memory.store import Store
from kaiverse.server.problems import problem

MAX_BODY_BYTES = 2**20
MAX_BYTES_WITH_PICTURES = 32 * 2**20
PICTURE = b"data:image"
WITH_PICTURES = ("/v1/chat/completions", "/api/ask", "/api/ask/stream", "/api/agent/run")
TOO_LARGE = "The body is past the limit of {:,} bytes."
POLICY = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def hostname(authority: str) -> str:
    """The name in a Host header, in lower case and without its port; '' if it is malformed."""
    try:
        parts = urlsplit(f"//{authority}")
    except ValueError:
        return ""
    return (parts.hostname or "") if parts.netloc == authority and "@" not in authority else ""


class Guard:
    """Rejects oversized bodies, and the foreign Host or Origin of a web page that tries to reach loopback."""

    def __init__(self, app: ASGIApp, hosts: Collection[str], origins: Collection[str]) -> None:
        self._app, self._origins = app, origins
        self._hosts = {hostname(host) for host in hosts} - {""}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
        elif refusal := self._refusal(scope):
            await problem(scope["path"], *refusal)(scope, receive, _with_policy(send))
        else:
            await self._app(scope, _bounded(receive, _limit(scope)), _with_policy(send))

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host, origin = headers.get("host", "").lower(), headers.get("origin")
        name, reached_at = hostname(host), (scope.get("server") or [None])[0]
        if not (is_loopback(name) or name == reached_at or name in self._hosts):
            return 403, "This Host is not allowed. The owner can add it to allowed_hosts."
        own = (f"http://{host}", f"https://{host}")
        if origin is not None and origin.lower() not in (*own, *self._origins):
            return 403, "This Origin is not allowed. The owner can add it to allowed_origins."
        length = headers.get("content-length", "")
        if length.isdecimal() and float(length) > _limit(scope):
            return 413, TOO_LARGE.format(_limit(scope))
        return None


class LoadShedder:
    """Rejects a POST unread when the server is full, since parsing it would slow the admitted requests."""

    def __init__(self, app: ASGIApp, store: Store) -> None:
        self._app, self._store = app, store

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            if scope.get("method") == "POST":
                with self._store.admit():
                    pass
        except BusyError as error:
            await problem(scope["path"], 429, str(error))(scope, receive, send)
        else:
            await self._app(scope, receive, send)


def _limit(scope: Scope) -> int:
    return MAX_BYTES_WITH_PICTURES if scope["path"].endswith(WITH_PICTURES) else MAX_BODY_BYTES


def _bounded(receive: Receive, limit: int) -> Receive:
    """Enforce the size limit as the body arrives, since a chunked body declares no length.

    A limit above the usual one holds only for a body with pictures.
    """
    size, tail, has_pictures = 0, b"", False

    async def counted() -> Message:
        nonlocal size, tail, has_pictures
        message = await receive()
        body = message.get("body", b"")
        size, has_pictures, tail = (
            size + len(body),
            has_pictures or PICTURE in tail + body,
            body[-len(PICTURE) :],
        )
        if size > (most := limit if has_pictures else MAX_BODY_BYTES):
            raise HTTPException(413, TOO_LARGE.format(most))
        return message

    return counted


def _with_policy(send: Send) -> Send:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            MutableHeaders(scope=message).update(POLICY)
        await send(message)

    return sending
