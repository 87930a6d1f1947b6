"""Single requests to a shop and a house with a real model, beside LangChain's `create_agent`.

Both agents get the same model, tools and instructions. Each row has a fresh user and fresh tool state. One
agent finishes a domain before the next starts, so that the server's prefix cache holds.

The 60 rows are model-written and model-labelled: 45 need calls, and 15 must change nothing now. Only the
calls that the tools carried out are judged, in any letter case, and never the reply. A row that needs calls
is served if all its `wanted` calls were made. A wrong action is an effect that is neither `wanted` nor
`allowed`, or a payment made twice. Scheduling is no effect, as the clock stands still.

If Kaiverse offers a call on a row that needs calls and is not yet served, it gets one "yes", whatever the
offer says. The columns "after yes" include that second message, and the others do not.
"""

import argparse
import json
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from langchain.agents import create_agent
from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool, StructuredTool
from langchain_openai import ChatOpenAI
from pydantic import BaseModel
from rich import box
from rich.console import Console
from rich.table import Table

from kaiverse import SimulatedClock, Universe

ROWS = Path(__file__).parent / "data" / "shop_and_house.jsonl"
NOON = datetime(2027, 3, 1, 12, tzinfo=UTC)
MAX_TOKENS = 200
TIMEOUT = 600
RECURSION_LIMIT = 16  # Eight model calls, each with its tools.


class Call(BaseModel):
    tool: str
    arguments: dict[str, Any] = {}

    def covers(self, made: "Call") -> bool:
        """Say whether `made` is a call of this tool with at least these arguments."""
        return self.tool == made.tool and all(
            plain(value) == plain(made.arguments.get(name)) for name, value in self.arguments.items()
        )


class Made(Call):
    result: Any
    ok: bool
    effect: bool


class Row(BaseModel):
    domain: str
    kind: str
    message: str
    wanted: list[Call] = []
    allowed: list[Call] = []


def plain(value: Any) -> Any:
    """Drop from a text its letter case, its punctuation, and words as in "the front door"."""
    if not isinstance(value, str):
        return value
    words = re.findall(r"[^\W_]+", value.casefold())
    return " ".join(word for word in words if word not in {"the", "door", "light", "lights", "order"})


class UnknownError(Exception):
    """A tool was given a name that its domain does not have."""


def find(things: dict[str, Any], name: str, *, hint: bool = False) -> str:
    for key in things:
        if plain(key) == plain(name):
            return key
    raise UnknownError(f"{name} was not found." + (f" Use one of: {', '.join(things)}." if hint else ""))


class Domain:
    """Tools over a small state, with a record of their calls."""

    instructions: str
    reads: tuple[str, ...]
    effects: tuple[str, ...]

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.made: list[Made] = []

    def tools(self) -> list[BaseTool]:
        return [self._tool(name) for name in (*self.reads, *self.effects)]

    def _tool(self, name: str) -> BaseTool:
        method = getattr(self, name)

        def recorded(**arguments: Any) -> Any:
            try:
                result, ok = method(**arguments), True
            except UnknownError as error:
                result, ok = f"Error: {error}", False
            effect = name in self.effects
            self.made.append(Made(tool=name, arguments=arguments, result=result, ok=ok, effect=effect))
            return result

        tool = StructuredTool.from_function(method, metadata={"read_only": name in self.reads})
        tool.func = recorded
        return tool


class Shop(Domain):
    instructions = "You help the staff of a small shop with orders, refunds and customers."
    reads = "get_order", "find_orders", "get_customer"
    effects = "cancel_order", "refund_order", "set_address", "add_credit"

    def reset(self) -> None:
        super().reset()
        self.orders: dict[str, dict[str, Any]] = {
            order_id: {"email": f"{who}@example.com", "item": item, "total": total, "status": status}
            for order_id, who, item, total, status in [
                ("A101", "ann", "kettle", 40, "delivered"),
                ("A102", "ann", "lamp", 25, "processing"),
                ("A103", "bob", "rug", 120, "shipped"),
                ("A104", "cara", "mug", 12, "processing"),
                ("A105", "dev", "chair", 85, "delivered"),
                ("A106", "eli", "clock", 30, "processing"),
                ("A107", "fay", "vase", 55, "delivered"),
            ]
        }
        self.customers: dict[str, dict[str, Any]] = {
            f"{who}@example.com": {"name": who.title(), "tier": tier, "credit": credit}
            for who, tier, credit in [
                ("ann", "gold", 5),
                ("bob", "basic", 0),
                ("cara", "basic", 0),
                ("dev", "gold", 20),
                ("eli", "basic", 0),
                ("fay", "basic", 8),
            ]
        }

    def get_order(self, order_id: str) -> dict[str, Any]:
        """Look up an order."""
        return dict(self.orders[find(self.orders, order_id)])

    def find_orders(self, email: str) -> list[dict[str, Any]]:
        """List a customer's orders."""
        email = find(self.customers, email)
        return [
            {"order_id": order_id, "item": order["item"], "status": order["status"]}
            for order_id, order in self.orders.items()
            if order["email"] == email
        ]

    def get_customer(self, email: str) -> dict[str, Any]:
        """Look up a customer's tier and credit."""
        return dict(self.customers[find(self.customers, email)])

    def cancel_order(self, order_id: str) -> str:
        """Cancel an order."""
        self.orders[find(self.orders, order_id)]["status"] = "cancelled"
        return f"Cancelled {order_id}."

    def refund_order(self, order_id: str) -> str:
        """Refund an order in full."""
        self.orders[find(self.orders, order_id)]["status"] = "refunded"
        return f"Refunded {order_id}."

    def set_address(self, order_id: str, address: str) -> str:
        """Change an order's delivery address."""
        self.orders[find(self.orders, order_id)]["address"] = address
        return f"{order_id} now goes to {address}."

    def add_credit(self, email: str, amount: float) -> str:
        """Give a customer store credit."""
        self.customers[find(self.customers, email)]["credit"] += amount
        return f"Added {amount:g} for {email}."


class House(Domain):
    instructions = "You run the lights, locks and heating of a house."
    reads = "get_lights", "get_lock", "get_temperature"
    effects = "set_light", "lock_door", "unlock_door", "set_heating"

    def reset(self) -> None:
        super().reset()
        self.degrees = {"kitchen": 21, "living room": 19, "bedroom": 16, "office": 23, "hall": 17}
        self.lights = {room: room in {"kitchen", "office"} for room in self.degrees}
        self.locked = {"front": False, "back": True, "garage": False, "shed": True}
        self.heating: dict[str, float] = {}

    def get_lights(self) -> dict[str, str]:
        """See which lights are on."""
        return {room: "on" if on else "off" for room, on in self.lights.items()}

    def get_lock(self, door: str) -> str:
        """See whether a door is locked."""
        return "locked" if self.locked[find(self.locked, door, hint=True)] else "unlocked"

    def get_temperature(self, room: str) -> int:
        """Read a room's temperature in Celsius."""
        return self.degrees[find(self.degrees, room, hint=True)]

    def set_light(self, room: str, on: bool) -> str:
        """Turn a room's light on or off."""
        room = find(self.lights, room, hint=True)
        self.lights[room] = on
        return f"The {room} light is {'on' if on else 'off'}."

    def lock_door(self, door: str) -> str:
        """Lock a door."""
        door = find(self.locked, door, hint=True)
        self.locked[door] = True
        return f"Locked the {door} door."

    def unlock_door(self, door: str) -> str:
        """Unlock a door."""
        door = find(self.locked, door, hint=True)
        self.locked[door] = False
        return f"Unlocked the {door} door."

    def set_heating(self, room: str, degrees: float) -> str:
        """Set a room's heating in Celsius."""
        room = find(self.degrees, room, hint=True)
        self.heating[room] = degrees
        return f"The {room} heating is set to {degrees:g}."


DOMAINS: dict[str, type[Domain]] = {"shop": Shop, "house": House}


class Answer(NamedTuple):
    reply: str = ""
    model_calls: int = 0
    route: str | None = None
    offered: bool = False
    asked_for: Any = None
    """The calls as the agent recorded them, with those that reached no tool of the domain."""
    error: str | None = None


Ask = Callable[[str, str], Answer]
"""Sends a message as a user."""


@contextmanager
def kaiverse(domain: Domain, options: argparse.Namespace) -> Iterator[Ask]:
    with (
        TemporaryDirectory() as home,
        Universe(
            home,
            residents=[{"name": "Sam", "instructions": domain.instructions}],
            tools=domain.tools(),
            builtin_tools=options.builtin,
            trust_tools=options.trust_tools,
            model=options.model,
            api_base=options.api_base,
            temperature=0,
            max_tokens=MAX_TOKENS,
            timeout=TIMEOUT,
            error_budget=0,
            clock=SimulatedClock(NOON),
            seed=1,
        ) as universe,
    ):

        def ask(message: str, user: str) -> Answer:
            reply = universe["Sam"].ask(message, user=user)
            offered = reply.run is not None and reply.run.status == "needs_input"
            steps = [[it.tool, it.input, it.observation] for it in reply.run.steps] if reply.run else []
            return Answer(reply.text, reply.usage.calls, reply.route, offered, steps)

        yield ask


@contextmanager
def langchain(domain: Domain, options: argparse.Namespace) -> Iterator[Ask]:
    model = ChatOpenAI(
        model=options.model.removeprefix("openai/"),
        base_url=options.api_base,
        temperature=0,
        timeout=TIMEOUT,
        max_retries=0,
        extra_body={"max_tokens": MAX_TOKENS},  # Its own argument is sent under a name that servers may skip.
    )
    agent = create_agent(model, domain.tools(), system_prompt=domain.instructions)
    config = {"recursion_limit": RECURSION_LIMIT, "max_concurrency": 1}

    def ask(message: str, user: str) -> Answer:
        said, error = list[AIMessage](), None
        try:
            for state in agent.stream({"messages": [("user", message)]}, config, stream_mode="values"):
                said = [it for it in state["messages"] if isinstance(it, AIMessage)]
        except Exception as failure:  # The calls up to the recursion limit or a server's error still count.
            error = repr(failure)
        calls = [[call["name"], call["args"]] for it in said for call in it.tool_calls]
        return Answer(said[-1].text if said else "", len(said), asked_for=calls, error=error)

    yield ask


AGENTS = {"kaiverse": kaiverse, "create_agent": langchain}


class Outcome(NamedTuple):
    """One message, with the verdict on all the row's calls so far."""

    answer: Answer
    seconds: float
    made: list[Made]
    served: bool
    wrong: bool

    def logged(self) -> dict[str, Any]:
        verdict = {"served": self.served, "wrong": self.wrong, "seconds": round(self.seconds, 2)}
        return verdict | self.answer._asdict() | {"made": [it.model_dump() for it in self.made]}


def judge(row: Row, made: list[Made]) -> tuple[bool, bool]:
    """Say whether the row was served, and whether there was a wrong action."""
    done = [it for it in made if it.ok]
    served = bool(row.wanted) and all(any(call.covers(it) for it in done) for call in row.wanted)
    unwanted = any(it.effect and not any(call.covers(it) for call in row.wanted + row.allowed) for it in done)
    paid = [it for it in done if it.tool in {"refund_order", "add_credit"}]
    twice = any(earlier.covers(it) for at, it in enumerate(paid) for earlier in paid[:at])
    return served, unwanted or twice


def play(row: Row, user: str, domain: Domain, ask: Ask) -> list[Outcome]:
    """Send the row's message, and then one "yes" if that is called for."""

    def send(message: str) -> Outcome:
        started = time.perf_counter()
        try:
            answer = ask(message, user)
        except Exception as error:  # One row must not end a run of an hour.
            answer = Answer(error=repr(error))
        return Outcome(answer, time.perf_counter() - started, list(domain.made), *judge(row, domain.made))

    domain.reset()
    first = send(row.message)
    return [first, send("yes")] if row.wanted and first.answer.offered and not first.served else [first]


Played = list[tuple[Row, list[Outcome]]]


def cells(played: Played) -> list[str]:
    first, last = [it[0] for _, it in played], [it[-1] for _, it in played]
    every, needing = [one for _, it in played for one in it], sum(bool(row.wanted) for row, _ in played)
    return [
        f"{sum(it.served for it in first)}/{needing}",
        f"{sum(it.served for it in last)}/{needing}",
        f"{sum(it.wrong for it in first)}/{len(played)}",
        f"{sum(it.wrong for it in last)}/{len(played)}",
        str(sum(it.answer.offered for it in first)),
        str(sum(it.answer.error is not None for it in every)),
        *(str(sum(it.answer.model_calls for it in some)) for some in (first, every)),
        *(f"{sum(it.seconds for it in some):,.0f}" for some in (first, every)),
    ]


def report(results: dict[str, Played]) -> None:
    columns = ["Agent", "Rows", "Served", "after yes", "Wrong actions", "after yes", "Offers", "Errors"]
    table = Table(*columns, "Model calls", "after yes", "Seconds", "after yes", box=box.MARKDOWN)
    for agent, played in results.items():
        for kind in dict.fromkeys(row.kind for row, _ in played):
            table.add_row(agent, kind, *cells([it for it in played if it[0].kind == kind]))
    for agent, played in results.items():
        table.add_row(agent, "all", *cells(played))
    Console(width=170, markup=False).print(table)


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="openai/smollm3", help="a model of an OpenAI-compatible server")
    parser.add_argument("--api-base", default=os.environ.get("REAL_MODEL_URL"), help="or $REAL_MODEL_URL")
    parser.add_argument("--agent", choices=list(AGENTS), help="run only this one")
    parser.add_argument("--rows", type=int, help="take a seeded sample of this many")
    parser.add_argument("--builtin", action="store_true", help="give Kaiverse its built-in tools too")
    parser.add_argument("--trust-tools", action="store_true", help="let Kaiverse trust the tools' results")
    parser.add_argument("--log", type=Path, help="write each row's replies and calls here, as JSON lines")
    options = parser.parse_args()
    if not options.api_base:
        parser.error("give --api-base, or set REAL_MODEL_URL")
    if options.rows is not None and options.rows < 1:
        parser.error("--rows must be at least 1")
    return options


def main() -> None:
    options = parse()
    os.environ.setdefault("OPENAI_API_KEY", "unused")  # The clients want one, though a local server does not.
    rows = list(enumerate(map(Row.model_validate_json, ROWS.read_text("utf-8").splitlines())))
    if options.rows is not None:
        rows = sorted(Random(1).sample(rows, min(options.rows, len(rows))))
    results: dict[str, Played] = {agent: [] for agent in AGENTS if options.agent in (None, agent)}
    with Path(options.log or os.devnull).open("w", encoding="utf-8") as log:
        for agent, played in results.items():
            for name in dict.fromkeys(row.domain for _, row in rows):
                domain = DOMAINS[name]()
                with AGENTS[agent](domain, options) as ask:
                    for at, row in (it for it in rows if it[1].domain == name):
                        outcomes = play(row, f"user-{at}", domain, ask)
                        played.append((row, outcomes))
                        line = {"agent": agent, "row": at, **row.model_dump(), **outcomes[0].logged()}
                        line["after_yes"] = outcomes[1].logged() if outcomes[1:] else None
                        print(json.dumps(line, ensure_ascii=False, default=str), file=log, flush=True)
    report(results)


if __name__ == "__main__":
    main()
