"""Replay a log through `run`, with a scripted teacher that makes each call as the log says."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import BaseTool, StructuredTool

from kaiverse import Resident
from kaiverse.base.transcript import new_call_id
from kaiverse.evals.bench import NAME, Bench
from kaiverse.evals.calls import Arguments, Spec
from kaiverse.evals.log_rows import Logged
from kaiverse.planning.apprentice.example import without_defaults
from kaiverse.planning.model.functions import function_name

USERS = 50

Call = tuple[str, Arguments]


class Served(NamedTuple):
    alone: bool
    """True if the request was served without calling the model."""
    wrong: bool
    """True if the calls made differ from the one in the log."""
    calls: list[Call]


class ScriptedTeacher(BaseChatModel):
    """A fake model that makes the tool call in `call`, if any, and then answers in words."""

    call: Call | None = None

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Any, **_: Any) -> Any:
        return self.bind(can_call=True)

    def _generate(self, messages: list[BaseMessage], *_: Any, **options: Any) -> ChatResult:
        answer = AIMessage("All right.")
        if self.call and options.get("can_call") and not isinstance(messages[-1], ToolMessage):
            answer = AIMessage(
                "", tool_calls=[ToolCall(name=self.call[0], args=self.call[1], id=new_call_id())]
            )
        return ChatResult(generations=[ChatGeneration(message=answer)])


class Replay:
    """Sends logged requests to a resident, rotating through `USERS` different users."""

    def __init__(self, resident: Resident, teacher: ScriptedTeacher, made: list[Call]) -> None:
        self.resident, self._teacher, self._made = resident, teacher, made
        self._count = 0

    def serve(self, row: Logged) -> Served:
        deps = self.resident._deps
        self._teacher.call = (function_name(deps, row.tool), row.arguments) if row.tool else None
        self._made.clear()
        self._count += 1
        user = f"user{self._count % USERS}"
        run = self.resident.run(row.goal, user)
        # The resident asks to confirm the logged call.
        if run.status == "needs_input" and run.planned_by == "model":
            run = self.resident.run("yes", user)
        wanted = [(row.tool, row.arguments)] if row.tool else []
        return Served(not run.model_calls, self._bare(self._made) != self._bare(wanted), list(self._made))

    def settle(self) -> None:
        """Wait for the apprentice's training to finish, as it would while a real model answered."""
        if apprentice := self.resident._agent_context.apprentice:
            apprentice.trainer.wait()

    def _bare(self, calls: list[Call]) -> list[Call]:
        return [
            (name, without_defaults(given, self.resident._deps.tool(name).schema)) for name, given in calls
        ]


@contextmanager
def replaying(bench: Bench, tools: list[Spec]) -> Iterator[Replay]:
    teacher, made = ScriptedTeacher(), list[Call]()
    stubs = [_stub(tool, made.append) for tool in tools]
    with bench.universe(
        tools=stubs, builtin_tools=False, trust_tools=True, model=teacher, planning="auto"
    ) as universe:
        yield Replay(universe[NAME], teacher, made)


def _stub(tool: Spec, note: Callable[[Call], None]) -> BaseTool:
    def call(**arguments: Any) -> str:
        note((tool.name, arguments))
        return "Done."

    schema = {"type": "object", "properties": {}} | tool.parameters
    return StructuredTool(
        name=tool.name,
        description=tool.description or tool.name,
        args_schema=schema,
        func=call,
        metadata={"alone": True},
    )
