"""Who is calling, and whom they may act as."""

import re
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from secrets import compare_digest
from typing import Annotated

from fastapi import Depends, HTTPException, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import SecretStr

from kaiverse.base.errors import InputError
from kaiverse.base.transcript import ANONYMOUS
from kaiverse.server.guards import is_loopback
from kaiverse.server.service import Serving
from kaiverse.settings import Settings

ADVICE = "Set KAI_TOKEN, or token in kaiverse.toml, to a long random text; clients send it as a bearer token."

_bearer = HTTPBearer(auto_error=False, description="Needed when the server has a token.")


@dataclass(frozen=True)
class Caller:
    is_owner: bool

    def acting_as(self, user: str | None) -> str | None:
        """Return the user to act as. Only the owner may act as no user, whose data all users can see."""
        return user or (None if self.is_owner else ANONYMOUS)

    def owns(self, holder: str | None, user: str | None) -> bool:
        """Whether the caller may read or change an item that belongs to the user `holder`."""
        return self.is_owner or holder == self.acting_as(user)


def check_exposure(settings: Settings, host: str = "localhost") -> None:
    """Check the tokens' format, and require a token if the shell is on or the host is not loopback."""
    for key in ("token", "owner_token"):
        if (token := getattr(settings, key)) and not re.fullmatch("[!-~]+", token.get_secret_value()):
            raise InputError(f"{key} travels in a header, so it must be ASCII, with no spaces or line ends.")
    if settings.token:
        return
    if settings.agent_shell:
        raise InputError(f"Serving with the shell on (KAI_AGENT_SHELL) needs a token. {ADVICE}")
    if not is_loopback(host):
        raise InputError(f"Serving on {host!r}, which other machines can reach, needs a token. {ADVICE}")


def _matches(given: HTTPAuthorizationCredentials | None, token: SecretStr | None) -> bool:
    if not (given and token):
        return False
    return compare_digest(given.credentials.encode(), token.get_secret_value().encode())


def _came_from_outside(request: Request) -> bool:
    """Whether the request arrived on a non-loopback address, which another ASGI server may have bound."""
    with suppress(ValueError):
        return not ip_address((request.scope.get("server") or [""])[0]).is_loopback
    return False


async def identify(
    request: Request,
    service: Serving,
    given: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)],
) -> Caller:
    if _matches(given, service.owner_token):
        return Caller(is_owner=True)
    token = service.core.settings.token
    if token and not _matches(given, token):
        raise HTTPException(401, "This server needs its token: send Authorization: Bearer <token>.")
    if not token and _came_from_outside(request):
        raise HTTPException(401, f"This server has no token, so it answers on loopback only. {ADVICE}")
    return Caller(is_owner=False)


Calling = Annotated[Caller, Depends(identify)]
