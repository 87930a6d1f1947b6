"""The MCP server behind `kaiverse mcp`: its tools, and how they reach the residents."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, TextIO, get_type_hints

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import BaseModel, Field, TypeAdapter

from kaiverse import Reply, Resident, Run, SelfState, Universe
from kaiverse.address import find
from kaiverse.base.errors import InputError, NotFoundError, UnavailableError
from kaiverse.cli.remote import Connection, RemoteResident
from kaiverse.planning.plan import MAX_STEPS
from kaiverse.storage.runs import KEPT

INSTRUCTIONS = (
    "Residents are characters and assistants with lives, memories and tools of their own. "
    "A run whose status is needs_input has asked a question: answer it with the same tool. "
    "One whose status is needs_approval has not made its next call, and waits for {approver}."
)

Name = Annotated[str | None, Field(description="A resident's name. Leave it out for the default one.")]
RunId = Annotated[str, Field(description="The run's id.")]
Steps = Annotated[int | None, Field(ge=1, le=MAX_STEPS, description="Most calls: 25, or 8 with no model.")]


class ResidentRole(BaseModel):
    name: str
    role: str


class ResidentList(BaseModel):
    residents: list[ResidentRole]


@dataclass(frozen=True)
class ResidentTools:
    """Each public method is an MCP tool. The calling agent always acts as the user that the owner named."""

    home: Path
    universe: Universe | None
    """None if a server is running on the home, in which case calls go through that server."""
    default: str | None
    user: str

    def list_residents(self) -> ResidentList:
        """List the residents and their roles."""
        if self.universe is not None:
            roles = [ResidentRole(name=it.name, role=it.character.role) for it in self.universe]
            return ResidentList(residents=roles)
        with self._server() as server:
            return ResidentList(residents=[ResidentRole(**it) for it in server.residents()])

    def get_state(self, resident: Name = None) -> SelfState:
        """Read where a resident is, what it is doing and why, and how it feels."""
        with self._resident(resident) as asked:
            return asked.state

    def ask(self, message: Annotated[str, Field(description="What to say.")], resident: Name = None) -> Reply:
        """Say something to a resident and get its reply. It uses its tools if the message calls for them."""
        with self._resident(resident) as asked:
            return asked.ask(message, self.user)

    def run(
        self,
        goal: Annotated[str, Field(description="What to do, in plain words.")],
        max_steps: Steps = None,
        resident: Name = None,
    ) -> Run:
        """Give a resident a goal to pursue with its tools. Gives the run: its status, outcome and steps."""
        with self._resident(resident) as asked:
            return asked.run(goal, self.user, max_steps)

    def get_run(self, run_id: RunId, resident: Name = None) -> Run:
        """Read one of your runs again, such as one that waited for approval."""
        with self._resident(resident) as asked:
            if found := [run for run in asked.runs(self.user, KEPT) if run.id == run_id]:
                return found[0]
            raise NotFoundError(f"{asked.name} has no run with the id {run_id!r}.")

    def approve(
        self,
        run_id: RunId,
        approved: Annotated[bool, Field(description="True allows the call; false denies it.")],
        step: Annotated[int, Field(ge=0, description="How many steps the run had when it asked.")],
        resident: Name = None,
    ) -> Run:
        """Allow or deny the call that one of your runs waits on."""
        with self._resident(resident) as asked:
            return asked.approve(self.get_run(run_id, resident).id, approved, step)

    def _server(self) -> Connection:
        """Connect to the server. Its address is read for each call, since a restart can change its token."""
        if address := find(self.home):
            return Connection(address)
        raise UnavailableError("The server that held this home has stopped. Start `kaiverse serve` again.")

    @contextmanager
    def _resident(self, name: str | None) -> Iterator[Resident | RemoteResident]:
        if self.universe is not None:
            yield self.universe._resident_or_default(name or self.default)
        else:
            with self._server() as server:
                yield RemoteResident(server, name or self.default)


async def serve_tools(tools: ResidentTools, allow_approve: bool, requests: TextIO, responses: TextIO) -> None:
    """Answer until the client closes `requests`."""
    names = ["list_residents", "get_state", "ask", "run", "get_run", *(["approve"] if allow_approve else [])]
    methods = {name: getattr(tools, name) for name in names}
    approver = "the approve tool" if allow_approve else "a person. You cannot approve it"
    server: Server[Any] = Server("kaiverse", version("kaiverse"), INSTRUCTIONS.format(approver=approver))

    async def list_tools() -> list[types.Tool]:
        return [
            types.Tool(
                name=name,
                description=method.__doc__,
                inputSchema=TypeAdapter(method).json_schema(),
                outputSchema=get_type_hints(method)["return"].model_json_schema(mode="serialization"),
                annotations=types.ToolAnnotations(readOnlyHint=name.startswith(("list_", "get_"))),
            )
            for name, method in methods.items()
        ]

    async def call_tool(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """Run one tool. If this raises, the MCP SDK returns the error's message as the result."""
        if name not in methods:
            raise InputError(f"There is no tool named {name!r}. The tools are: {', '.join(names)}.")
        call = TypeAdapter[Any](methods[name]).validate_python
        result: BaseModel = await anyio.to_thread.run_sync(call, arguments)
        return result.model_dump(mode="json")

    server.list_tools()(list_tools)  # type: ignore[no-untyped-call]
    server.call_tool()(call_tool)
    async with stdio_server(anyio.wrap_file(requests), anyio.wrap_file(responses)) as (read, write):
        await server.run(read, write, server.create_initialization_options())
