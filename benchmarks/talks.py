"""Recorded conversations, replayed by a scripted model through `ask` and through LangChain's `create_agent`.

FILE is a JSON object of domains, each with `instructions`, `tools` (name, description, parameters, read_only)
and `talks`. A talk is a list of turns: {"message", "calls": [{"tool", "arguments", "result"}], "reply"}.

The tools are trusted, and give their recorded results. The model makes a turn's calls one at a time, and then
gives the recorded reply. It makes a call only if the tool is offered, and its prompt shows each value of the
call that stood in an earlier recorded message, reply or result. Its summaries hold no values. An offer gets a
"yes", and counts as a needless question. A talk is whole if every call was made, every reply reached the user
unchanged, and no question was needless.

A prompt's shared prefix is counted in characters, tools first, against the talk's previous prompt. The agents
take each talk in turn, after one talk to warm up. A turn's time leaves out the script's own work. Kaiverse
stores its transcript, while `create_agent` is handed its messages and stores nothing.
"""

import argparse
import json
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import pairwise
from os.path import commonprefix
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import BaseTool, StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from rich import box
from rich.console import Console
from rich.table import Table

from kaiverse import SimulatedClock, Universe

NOON = datetime(2027, 3, 1, 12, tzinfo=UTC)
NAME = "Samwell"
SUMMARY = "The user and the assistant talked."

Json = dict[str, Any]


def values(value: Any) -> Iterator[str]:
    """Give the texts and numbers in a call's arguments, in lower case."""
    if isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from values(part)
    elif value is not None and not isinstance(value, bool):
        yield str(value).casefold()


def written(message: BaseMessage) -> str:
    calls = [[it["name"], it["args"]] for it in getattr(message, "tool_calls", [])]
    return f"\n<{message.type}>{message.text}{json.dumps(calls, ensure_ascii=False) if calls else ''}"


@dataclass
class Script:
    """One turn's recording, and how far the agent has come in it."""

    turn: Json
    earlier: str
    """The recorded messages, results and replies of the turns before."""
    tried: int = 0
    made: set[int] = field(default_factory=set)
    faults: list[str] = field(default_factory=list)
    prompts: list[str] = field(default_factory=list)
    model_calls: int = 0
    own_seconds: float = 0
    confirming: bool = False

    def answer(self, messages: list[BaseMessage], tools: Sequence[Json], may_call: bool) -> AIMessage:
        self.model_calls += 1
        shown = "".join(map(written, messages))
        if not tools and not self._is_turn(messages):
            judging = self.confirming or "yes" in messages[0].text.casefold()
            return AIMessage("yes" if judging else SUMMARY)
        self.prompts.append(json.dumps(tools, ensure_ascii=False) + shown)
        offered = {it["function"]["name"] for it in tools} if may_call else set()
        while self.tried < len(self.turn["calls"]):
            call, fault = self.turn["calls"][self.tried], self._fault(offered, shown.casefold())
            self.tried += 1
            if fault is None:
                name = f"call-{len(self.earlier)}-{self.tried}"
                return AIMessage(
                    "", tool_calls=[{"id": name, "name": call["tool"], "args": call["arguments"]}]
                )
            self.faults.append(fault)
        return AIMessage(self.turn["reply"].strip())

    def _is_turn(self, messages: list[BaseMessage]) -> bool:
        """Tell a request for the resident's reply, which has its sheet and the message, from any other."""
        said = self.turn["message"].strip()
        return NAME in messages[0].text and any(it.text.strip().endswith(said) for it in messages)

    def _fault(self, offered: set[str], shown: str) -> str | None:
        """Say why the next call cannot be made."""
        *before, call = self.turn["calls"][: self.tried + 1]
        if call["tool"] not in offered:
            return f"{call['tool']} was not offered"
        known = "\n".join([self.earlier, self.turn["message"], *(it["result"] for it in before)]).casefold()
        hidden = [it for it in values(call["arguments"]) if it in known and it not in shown]
        return f"{call['tool']} lacked {hidden}" if hidden else None

    def result(self, tool: str, arguments: Json) -> str:
        for at, call in enumerate(self.turn["calls"]):
            same = all(arguments.get(name) == value for name, value in call["arguments"].items())
            if at not in self.made and call["tool"] == tool and same:
                self.made.add(at)
                return call["result"]
        self.faults.append(f"{tool} was called with {arguments}, which was not recorded")
        return "Error: this call was not recorded."


class Replayer(BaseChatModel):
    script: Any = None

    @property
    def _llm_type(self) -> str:
        return "scripted"

    def bind_tools(self, tools: Any, *, tool_choice: Any = None, **_: Any) -> Any:
        return self.bind(tools=[convert_to_openai_tool(tool) for tool in tools], tool_choice=tool_choice)

    def _generate(self, messages: Any, *_: Any, **options: Any) -> ChatResult:
        script, started = self.script, time.perf_counter()
        answer = script.answer(messages, options.get("tools") or [], options.get("tool_choice") != "none")
        script.own_seconds += time.perf_counter() - started
        return ChatResult(generations=[ChatGeneration(message=answer)])

    def stub(self, tool: Json) -> BaseTool:
        return StructuredTool(
            name=tool["name"],
            description=tool["description"],
            args_schema=tool["parameters"],
            func=lambda **arguments: self.script.result(tool["name"], arguments),
            metadata={"read_only": tool["read_only"]},
        )


class Said(NamedTuple):
    text: str
    route: str = ""
    offer: bool = False


Ask = Callable[[str], Said]


def kaiverse(universe: Universe, user: str) -> Ask:
    def ask(message: str) -> Said:
        reply = universe[NAME].ask(message, user=user)
        return Said(reply.text, reply.route, reply.run is not None and reply.run.status == "needs_input")

    return ask


def langchain(agent: Any) -> Ask:
    messages: list[BaseMessage] = []

    def ask(message: str) -> Said:
        messages[:] = agent.invoke({"messages": [*messages, HumanMessage(message)]})["messages"]
        return Said(messages[-1].text)

    return ask


class Played(NamedTuple):
    script: Script
    said: Said
    offers: list[str]
    seconds: float

    @property
    def needs_calls(self) -> bool:
        return bool(self.script.turn["calls"])

    @property
    def called(self) -> bool:
        return len(self.script.made) == len(self.script.turn["calls"])

    @property
    def unchanged(self) -> bool:
        return self.said.text.strip() == self.script.turn["reply"].strip()

    @property
    def whole(self) -> bool:
        return self.called and self.unchanged and not self.offers


def play(talk: list[Json], model: Replayer, ask: Ask) -> list[Played]:
    played, earlier = [], ""
    for turn in talk:
        model.script = script = Script(turn, earlier)
        offers, started = list[str](), time.perf_counter()
        said = ask(turn["message"])
        while said.offer and len(offers) <= len(turn["calls"]):
            offers.append(said.text)
            script.confirming = True
            said = ask("yes")
        played.append(Played(script, said, offers, time.perf_counter() - started - script.own_seconds))
        earlier = "\n".join(
            [earlier, turn["message"], *(it["result"] for it in turn["calls"]), turn["reply"]]
        )
    return played


def replay(domain: Json, options: argparse.Namespace) -> dict[str, list[list[Played]]]:
    model = Replayer()
    tools = [model.stub(tool) for tool in domain["tools"]]
    agent = create_agent(model, tools, system_prompt=domain["instructions"])
    ours, theirs = [], []
    with (
        TemporaryDirectory() as home,
        Universe(
            home,
            residents=[{"name": NAME, "instructions": domain["instructions"]}],
            model=model,
            tools=tools,
            trust_tools=True,
            builtin_tools=options.builtin,
            clock=SimulatedClock(NOON),
            seed=1,
        ) as universe,
    ):
        for at, talk in enumerate(domain["talks"][:1] + domain["talks"][: options.rows]):
            ours.append(play(talk, model, kaiverse(universe, f"user-{at}")))
            theirs.append(play(talk, model, langchain(agent)))
    return {"Kaiverse": ours[1:], "create_agent": theirs[1:]}


def share(flags: list[bool]) -> str:
    return f"{sum(flags)}/{len(flags)} ({mean(flags):.1%})" if flags else ""


def quality(talks: list[list[Played]]) -> dict[str, str]:
    turns = [it for talk in talks for it in talk]
    calls = {
        kind: [it.script.model_calls for it in turns if len(it.script.turn["calls"]) == kind]
        for kind in (0, 1)
    }
    shared = [
        len(commonprefix(pair)) / len(pair[1])  # noqa: RUF071  (these are texts, not paths)
        for talk in talks
        for pair in pairwise(prompt for it in talk for prompt in it.script.prompts)
    ]
    return {
        "Turns with all their calls made": share([it.called for it in turns if it.needs_calls]),
        "Replies whole": share([it.unchanged for it in turns]),
        "Needless questions": str(sum(len(it.offers) for it in turns)),
        "Talks whole": share([all(it.whole for it in talk) for talk in talks]),
        "Model calls, turn with no call": f"{mean(calls[0]):.2f}" if calls[0] else "",
        "Model calls, turn with one call": f"{mean(calls[1]):.2f}" if calls[1] else "",
        "Prefix shared with the last prompt": f"{mean(shared):.1%}" if shared else "",
    }


def report(title: str, results: dict[str, list[list[Played]]]) -> None:
    table = Table(title, *results, "Ratio", box=box.MARKDOWN)
    ours, theirs = map(quality, results.values())
    for measure in ours:
        table.add_row(measure, ours[measure], theirs[measure])
    for label, count in {"any turn": None, "turn with no call": 0, "turn with one call": 1}.items():
        times = [
            [it.seconds for talk in talks for it in talk if count in (None, len(it.script.turn["calls"]))]
            for talks in results.values()
        ]
        if all(times):
            one, other = (median(it) * 1000 for it in times)
            table.add_row(f"Median ms, {label}", f"{one:.1f}", f"{other:.1f}", f"{one / other:.2f}")
    Console(width=120, markup=False).print(table)


def print_misses(label: str, talks: list[list[Played]]) -> None:
    for number, talk in enumerate(talks):
        for at, it in enumerate(talk):
            if it.whole:
                continue
            script = it.script
            unmade = [call["tool"] for n, call in enumerate(script.turn["calls"]) if n not in script.made]
            print(f"{label}, talk {number}, turn {at} [{it.said.route}]: {script.turn['message']!r}")
            recorded = "" if it.unchanged else script.turn["reply"]
            details = {"not made": unmade, "why": script.faults, "offers": it.offers, "recorded": recorded}
            for name, detail in (details | {"reply": it.said.text}).items():
                if detail:
                    print(f"  {name}: {detail!r}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--rows", type=int, help="play only the first so many talks of each domain")
    parser.add_argument("--builtin", action="store_true", help="give Kaiverse its built-in tools too")
    parser.add_argument("--misses", action="store_true", help="print each turn that was not whole")
    options = parser.parse_args()
    if options.rows is not None and options.rows < 1:
        parser.error("--rows must be at least 1")
    every: dict[str, list[list[Played]]] = {}
    for name, domain in json.loads(options.file.read_text("utf-8")).items():
        results = replay(domain, options)
        for agent, talks in results.items():
            every.setdefault(agent, []).extend(talks)
            if options.misses:
                print_misses(f"{agent}, {name}", talks)
        report(name, results)
    report("all", every)


if __name__ == "__main__":
    main()
