"""What the routes share. It keeps no user data, so servers on one database are interchangeable."""

from secrets import token_hex
from typing import Annotated

from fastapi import Depends, Path, Request
from pydantic import SecretStr

from kaiverse.resident import Resident
from kaiverse.server.workers import Workers
from kaiverse.storage.schema import default_meta
from kaiverse.universe import Universe


class Service:
    def __init__(self, universe: Universe, owner_token: SecretStr | None) -> None:
        self.universe, self.core, self.owner_token = universe, universe._core, owner_token
        self.workers = Workers(self.core.store)
        self.home_id = default_meta(self.core.store.db, "home", token_hex(8))
        self.stopping = False
        self.streams = 0

    def resident(self, name: str | None) -> Resident:
        """Return the named resident. The default is Leo, or the first resident if there is no Leo."""
        if name is None and "Leo" not in self.universe:
            return next(iter(self.universe))
        return self.universe["Leo" if name is None else name]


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
