"""A one-tool run with its learning stored: beside its floor, LangChain's agent, and itself at scale."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import cycle, product
from random import Random
from typing import Any

import chromadb
import numpy as np
from langchain.agents import create_agent
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from rich.console import Console
from rich.progress import track

from benchmarks.speed.timing import Line, Size, Work, at_most, bare_graph, faster, milliseconds
from kaiverse import Resident, Universe
from kaiverse.language.encoders import load_encoder

THINGS = (
    "bill ticket recipe flight hotel song film book plant tyre loan lease pen cup map poem lens seed rug kite"
)
ACTS = "Price Rate Compare Summarise Archive Insure Appraise Label Count Inspect"
CITIES = ["Paris", "Oslo", "Cairo", "Lima", "Hanoi", "Perth", "Quito", "Accra"]


def get_weather(query: str) -> str:
    """Get the weather forecast for a city."""
    return "Sunny"


def goal(number: int) -> str:
    return f"what is the weather in {CITIES[number % len(CITIES)]} on day {number}?"


def other_tools(count: int) -> list[Callable[[str], str]]:
    def made(act: str, thing: str) -> Callable[[str], str]:
        def function(query: str) -> str:
            return "Done"

        function.__name__, function.__doc__ = f"{act.lower()}_{thing}", f"{act} a {thing}."
        return function

    return [made(act, thing) for act, thing in product(ACTS.split(), THINGS.split())][:count]


@contextmanager
def resident(cells: int, tools: int) -> Iterator[Resident]:
    """All its cells are past subtasks, which is the region that THINK searches."""
    random, others = Random(1), other_tools(tools - 1)
    with (
        tempfile.TemporaryDirectory() as home,
        Universe(home, residents=["Leo"], tools=[get_weather, *others]) as universe,
    ):
        experience = universe["Leo"]._deps.ranker.experience
        names = cycle([tool.__name__ for tool in others] or ["math"])
        for number in track(range(cells), "Filling a memory", console=Console(stderr=True), transient=True):
            name = next(names)
            subtask = f"{name.replace('_', ' ')} {number} for the {random.choice(THINGS.split())} shop"
            experience.record(subtask, name, "worked", "Done", None, summed=bool(others))
        yield universe["Leo"]


def running(leo: Resident) -> Work:
    def run(number: int) -> None:
        assert [step.tool for step in leo.run(goal(number)).steps] == ["get_weather"]

    return run


@contextmanager
def floor(cells: int) -> Iterator[Work]:
    encoder, graph = load_encoder("minilm"), bare_graph(5)
    with tempfile.TemporaryDirectory() as folder:
        client = chromadb.PersistentClient(folder, chromadb.Settings(anonymized_telemetry=False))
        collection = client.create_collection(
            "floor", embedding_function=None, metadata={"hnsw:space": "cosine"}
        )
        texts = [f"rate the {thing} {number}" for number, thing in zip(range(cells), cycle(THINGS.split()))]
        collection.add([str(number) for number in range(cells)], encoder.encode_many(texts))
        yield lambda number: (
            collection.query(np.array([encoder.encode(goal(number))]), n_results=10),
            graph(),
        )
        client.close()


class InstantModel(BaseChatModel):
    """Calls the tool, then answers, in no time."""

    @property
    def _llm_type(self) -> str:
        return "instant"

    def bind_tools(self, *_: Any, **__: Any) -> "InstantModel":
        return self

    def _generate(self, messages: list[Any], *_: Any, **__: Any) -> ChatResult:
        call = {"name": "get_weather", "args": {"query": messages[-1].content}, "id": "1"}
        message = (
            AIMessage("Sunny") if isinstance(messages[-1], ToolMessage) else AIMessage("", tool_calls=[call])
        )
        return ChatResult(generations=[ChatGeneration(message=message)])


def langchain_agent(model: BaseChatModel, called: list[bool]) -> Work:
    agent = create_agent(model, [get_weather])

    def run(number: int) -> None:
        messages = agent.invoke({"messages": [("user", goal(number))]})["messages"]
        called.append(any(isinstance(message, ToolMessage) for message in messages))

    return run


def beside_a_real_model(ours: Work) -> Line:
    beside, address = "create_agent, real local model", os.environ.get("TEST_LIVE_API_BASE")
    if not address:
        return Line("The same run", "", beside, "", "not run: use make bench LIVE=1")
    from langchain_ollama import ChatOllama

    name, called = os.environ["TEST_LIVE_MODEL"].partition("/")[2], list[bool]()
    model = ChatOllama(model=name, base_url=address, temperature=0, num_predict=128)
    theirs = milliseconds({"peer": langchain_agent(model, called)}, rounds=5, calls=2)["peer"]
    cost = milliseconds({"run": lambda number: ours(10**6 + number)})["run"]
    return faster(
        "The same run", cost, f"{beside} (called the tool {sum(called)}/{len(called)})", theirs, 100
    )


def lines(size: Size) -> list[Line]:
    cells, few = size.cells, min(size.cells, 1_000)
    with resident(few, 1) as small, resident(cells, min(cells // 10, 200)) as large, floor(few) as least:
        peer = langchain_agent(InstantModel(), [])
        works = {"run": running(small), "large": running(large), "floor": least, "peer": peer}
        cost = milliseconds(works, size.rounds, size.calls)
        return [
            at_most(
                "A one-tool run, 1,000 cells", cost["run"], "encoding + query + graph", cost["floor"], 2.5
            ),
            faster("The same run", cost["run"], "create_agent, instant fake model", cost["peer"]),
            beside_a_real_model(running(small)),
            at_most(f"At {cells:,} cells, 200 tools", cost["large"], "itself at 1,000 cells", cost["run"], 5),
        ]
