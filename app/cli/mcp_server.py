"""The MCP server: its tools, and how they reach the residents."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple, TextIO

import anyio
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from kaiverse import Reply, Resident, Run, SelfState, Universe
from kaiverse.address import find
from kaiverse.base.errors import InputError, NotFoundError, UnavailableError, invalid
from kaiverse.cli.remote import Connection, RemoteResident
from kaiverse.cli.session import chosen
from kaiverse.planning.plan import MAX_STEPS
from kaiverse.storage.runs import KEPT

INSTRUCTIONS = (
    "Residents are characters and assistants with lives, memories and tools of their own. "
    "A run whose status is needs_input has asked a question: answer it with the same tool. "
    "One whose status is needs_approval has not made its next call, and waits for {approver}."
)


class NoArguments(BaseModel):
    model_config = ConfigDict(extra="forbid")


class ResidentArguments(NoArguments):
    resident: str | None = Field(None, description="A resident's name. Leave it out for the default one.")


class AskArguments(ResidentArguments):
    message: str = Field(description="What to say.")


class GoalArguments(ResidentArguments):
    goal: str = Field(description="What to do, in plain words.")
    max_steps: int | None = Field(
        None, ge=1, le=MAX_STEPS, description="The most tool calls: 25, or 8 with no model."
    )


class RunArguments(ResidentArguments):
    run_id: str = Field(description="The run's id.")


class ApproveArguments(RunArguments):
    approved: bool = Field(description="True allows the call; false denies it.")
    step: int = Field(ge=0, description="How many steps the run had when it asked. This names the call.")


class ResidentRole(BaseModel):
    name: str
    role: str


class ResidentList(BaseModel):
    residents: list[ResidentRole]


@dataclass(frozen=True)
class Desk:
    """Implements the MCP tools. The calling agent always acts as the one user that the owner named."""

    home: Path
    universe: Universe | None
    """None if a server is running on the home, in which case calls go through that server."""
    default: str | None
    user: str

    def check_default(self) -> None:
        self.state(ResidentArguments(resident=None))

    def residents(self, _: NoArguments) -> ResidentList:
        if self.universe is not None:
            roles = [ResidentRole(name=it.name, role=it.character.role) for it in self.universe]
            return ResidentList(residents=roles)
        with self._server() as server:
            return ResidentList(residents=[ResidentRole(**it) for it in server.residents()])

    def state(self, given: ResidentArguments) -> SelfState:
        with self._resident(given) as resident:
            return resident.state

    def ask(self, given: AskArguments) -> Reply:
        with self._resident(given) as resident:
            return resident.ask(given.message, self.user)

    def run(self, given: GoalArguments) -> Run:
        with self._resident(given) as resident:
            return resident.run(given.goal, self.user, given.max_steps)

    def own_run(self, given: RunArguments) -> Run:
        with self._resident(given) as resident:
            for run in resident.runs(self.user, KEPT):
                if run.id == given.run_id:
                    return run
            raise NotFoundError(f"{resident.name} has no run with the id {given.run_id!r}.")

    def approve(self, given: ApproveArguments) -> Run:
        with self._resident(given) as resident:
            return resident.approve(self.own_run(given).id, given.approved, given.step)

    def _server(self) -> Connection:
        """Connect to the server. Its address is read for each call, since a restart can change its token."""
        if not (address := find(self.home)):
            raise UnavailableError(
                "The server that held this home has stopped. Start `kaiverse serve` again."
            )
        return Connection(address)

    @contextmanager
    def _resident(self, given: ResidentArguments) -> Iterator[Resident | RemoteResident]:
        name = given.resident or self.default
        if self.universe is not None:
            yield chosen(self.universe, name)
        else:
            with self._server() as server:
                yield RemoteResident(server, name)


class DeskTool(NamedTuple):
    call: Callable[[Desk, Any], BaseModel]
    takes: type[BaseModel]
    gives: type[BaseModel]
    read_only: bool
    description: str


TOOLS = {
    "list_residents": DeskTool(
        Desk.residents, NoArguments, ResidentList, True, "List the residents and their roles."
    ),
    "get_state": DeskTool(
        Desk.state,
        ResidentArguments,
        SelfState,
        True,
        "Read where a resident is, what it is doing and why, and how it feels.",
    ),
    "ask": DeskTool(
        Desk.ask,
        AskArguments,
        Reply,
        False,
        "Say something to a resident and get its reply. If the message calls for its tools, it uses them.",
    ),
    "run": DeskTool(
        Desk.run,
        GoalArguments,
        Run,
        False,
        "Give a resident a goal to pursue with its tools. Gives the run: its status, outcome and steps.",
    ),
    "get_run": DeskTool(
        Desk.own_run,
        RunArguments,
        Run,
        True,
        "Read one of your runs again, such as one that waited for approval.",
    ),
}
APPROVE = DeskTool(
    Desk.approve, ApproveArguments, Run, False, "Allow or deny the call that one of your runs waits on."
)


async def serve(desk: Desk, allow_approve: bool, requests: TextIO, responses: TextIO) -> None:
    """Answer until the client closes `requests`."""
    tools = TOOLS | ({"approve": APPROVE} if allow_approve else {})
    approver = "the approve tool" if allow_approve else "a person. You cannot approve it"
    server: Server[Any] = Server("kaiverse", version("kaiverse"), INSTRUCTIONS.format(approver=approver))

    async def list_tools() -> list[types.Tool]:
        return [
            types.Tool(
                name=name,
                description=it.description,
                inputSchema=it.takes.model_json_schema(),
                outputSchema=it.gives.model_json_schema(mode="serialization"),
                annotations=types.ToolAnnotations(readOnlyHint=it.read_only),
            )
            for name, it in tools.items()
        ]

    async def call_tool(name: str, arguments: dict[str, Any]) -> dict[str, Any]:
        """Run one tool. If this raises, the MCP SDK returns the error's message as the result."""
        if not (tool := tools.get(name)):
            raise InputError(f"There is no tool named {name!r}. The tools are: {', '.join(tools)}.")
        try:
            given = tool.takes.model_validate(arguments)
        except ValidationError as error:
            raise invalid(name, error) from None
        return (await anyio.to_thread.run_sync(tool.call, desk, given)).model_dump(mode="json")

    server.list_tools()(list_tools)  # type: ignore[no-untyped-call]
    server.call_tool()(call_tool)
    async with stdio_server(anyio.wrap_file(requests), anyio.wrap_file(responses)) as (read, write):
        await server.run(read, write, server.create_initialization_options())
