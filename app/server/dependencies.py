"""What the routes depend on: the open universe, who is calling, and the fields that requests share."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from ipaddress import ip_address
from secrets import compare_digest, token_hex
from typing import Annotated

from fastapi import Depends, HTTPException, Path, Query, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import AfterValidator, BaseModel, ConfigDict, Field, SecretStr

from kaiverse.base.errors import InputError
from kaiverse.base.transcript import ANONYMOUS
from kaiverse.language.text import MAX_MESSAGE_CHARS, checked
from kaiverse.memory.lattice import MAX_USER_CHARS
from kaiverse.resident import Resident
from kaiverse.server.guards import is_loopback
from kaiverse.server.workers import Workers
from kaiverse.settings import Settings
from kaiverse.storage.schema import default_meta
from kaiverse.universe import Universe


class Service:
    """What the routes share. It keeps no user data, so servers on one database are interchangeable."""

    def __init__(self, universe: Universe, owner_token: SecretStr | None) -> None:
        self.universe, self.core, self.owner_token = universe, universe._core, owner_token
        self.workers = Workers(self.core.store)
        self.home_id = default_meta(self.core.store.db, "home", token_hex(8))
        self.stopping = False
        self.streams = 0

    def resident(self, name: str | None) -> Resident:
        return self.universe._resident_or_default(name)

    @property
    def is_open(self) -> bool:
        return not (self.stopping or self.core.closed)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    service.core.check_open()
    return service


Serving = Annotated[Service, Depends(_service)]


async def _named(
    service: Serving,
    resident: Annotated[str, Path(max_length=200, description="A name, in any case.", examples=["Leo"])],
) -> Resident:
    return service.universe[resident]


Named = Annotated[Resident, Depends(_named)]
RESIDENT_PATH = "/api/residents/{resident:path}"
"""The `path` converter is used because a resident's name may contain a slash."""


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


async def require_owner(caller: Calling) -> None:
    if not caller.is_owner:
        raise HTTPException(403, "Only the owner can do this. Send the owner's token.")


WHO = "Whom to act as. The default is `anonymous`; for the owner it is no user, which is open to all."


def _checked_text(text: str) -> str:
    checked(text, "text", len(text))
    return text


Text = Annotated[str, Field(min_length=1, max_length=MAX_MESSAGE_CHARS), AfterValidator(_checked_text)]
Name = Annotated[str, Field(min_length=1, max_length=MAX_USER_CHARS), AfterValidator(_checked_text)]
Id = Annotated[Name, Path()]
UserQuery = Annotated[Name | None, Query(description=WHO)]


def _plausible(moment: datetime) -> datetime:
    if not 1971 <= moment.year <= 9000:
        raise ValueError("the year must be from 1971 to 9000")
    return moment


def _sent_whole(picture: str) -> str:
    if not picture.startswith("data:"):  # Any other text would name a file or a host for the server to open.
        raise ValueError("send each picture as a data URL")
    return picture


Moment = Annotated[datetime, AfterValidator(_plausible)]
DataUrl = Annotated[str, AfterValidator(_sent_whole)]
CONTEXT = "The situation, for this turn's prompt alone."


class StrictBody(BaseModel):
    # A misspelt "user" must not file a secret under `anonymous`, nor a misspelt "where" show an event to all.
    model_config = ConfigDict(extra="forbid", strict=True)


class FromUser(StrictBody):
    user: Name | None = Field(None, description=WHO)


THREAD = "Names one of several talks with the user. Each has its own transcript."
ThreadQuery = Annotated[Name | None, Query(description=THREAD)]
