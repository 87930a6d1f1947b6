"""Does experience make a real model more often right?

`taught FILE` teaches the first 200 requests of a log, as for `kaiverse eval apprentice`, and then sends the
next 40, each from a new user. A request is right if its one call has exactly the logged arguments. The
apprentice is off, so the model makes every call.

`quirks` sends 60 model-written requests for five trusted tools, whose quirks only their errors reveal. They
come from one user, each in a new thread. `create_agent` keeps nothing between requests, so it gets only the
last 30. Failed calls are counted in those 30.
"""

import argparse
import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from functools import wraps
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.errors import GraphRecursionError

from kaiverse import Resident, SimulatedClock, Universe
from kaiverse.evals.request_log import read_log

TAUGHT, MAX_TOKENS, TIMEOUT = 200, 120, 600
INSTRUCTIONS = "You help the staff of a workshop. If a call fails, read its error and try again."
PARTS = "hinge washer gasket spring bolt valve belt nozzle filter bearing clamp fuse"
MACHINES = "lathe drill press sander grinder planer router welder bandsaw kiln mill compressor"
WORKERS = "Ana Tom Priya Omar Wei Jo Felix Noor Ivan Mei Kofi Lena"


@contextmanager
def opened(options: argparse.Namespace, tools: list[Any], instructions: str = "") -> Iterator[Resident]:
    settings = {"temperature": 0, "max_tokens": MAX_TOKENS, "timeout": TIMEOUT, "error_budget": 0, "seed": 1}
    with (
        TemporaryDirectory() as home,
        Universe(
            home,
            residents=[{"name": "Sam", "instructions": instructions}],
            tools=tools,
            builtin_tools=False,
            trust_tools=True,
            model=options.model,
            api_base=options.api_base,
            clock=SimulatedClock(datetime(2027, 3, 1, 12, tzinfo=UTC)),
            **settings,
        ) as universe,
    ):
        yield universe["Sam"]


def taught(options: argparse.Namespace) -> None:
    log = read_log(options.file)
    tested, right = log.requests[TAUGHT + options.skip :][: options.rows or 40], 0
    with opened(
        options, [spec.stub(lambda **_: "Done. Just tell the user: done.") for spec in log.tools]
    ) as resident:
        resident.teach_many([row.model_dump() for row in log.requests[: 0 if options.cold else TAUGHT]])
        for number, row in enumerate(tested):
            run = resident.run(row.goal, f"user-{number}")
            made = [(step.tool, step.input) for step in run.steps if step.tool]
            right += (is_right := made == [(row.tool, row.arguments)])
            print("right" if is_right else f"WRONG {made or run.outcome} for {row}", flush=True)
    print(f"{right} of {len(tested)} exactly right")


class Workshop:
    def __init__(self) -> None:
        self.counts, self.unlocked = Counter[str](), set[str]()

    def get_ticket(self, ticket_id: str) -> str:
        """Look up a repair ticket."""
        if not re.fullmatch(r"TCK-\d+", ticket_id):
            return "Error: ticket ids start with TCK-, as in TCK-100."
        return "It is waiting for parts."

    def book_van(self, day: str) -> str:
        """Book the van for a day."""
        return "Booked." if re.fullmatch(r"\d\d\.\d\d\.\d{4}", day) else "Error: write the day as DD.MM.YYYY."

    def get_stock(self, part: str) -> str:
        """Count a part in stock."""
        return "12 in stock." if part.isupper() else "Error: part names must be in capital letters."

    def unlock_machine(self, machine: str) -> str:
        """Unlock a machine."""
        self.unlocked.add(machine.casefold())
        return "Unlocked."

    def start_machine(self, machine: str) -> str:
        """Start a machine."""
        is_unlocked = machine.casefold() in self.unlocked
        return "Started." if is_unlocked else "Error: call unlock_machine for this machine first."

    def page_worker(self, name: str) -> str:
        """Page a worker."""
        return "Paged." if name.startswith("@") else "Error: put @ before the name."

    def tools(self) -> list[Callable[..., str]]:
        names = ("get_ticket", "book_van", "get_stock", "unlock_machine", "start_machine", "page_worker")
        return [self._counted(getattr(self, name)) for name in names]

    def _counted(self, method: Callable[..., str]) -> Callable[..., str]:
        @wraps(method)
        def counted(**arguments: str) -> str:
            result = method(**arguments)
            self.counts["failed"] += result.startswith("Error")
            self.counts["served"] += not result.startswith(("Error", "Unlocked"))
            print(f"    {method.__name__}({arguments}): {result}", flush=True)
            return result

        return counted


def workshop_requests() -> list[str]:
    random, requests = Random(1), []
    for part, machine, name in zip(PARTS.split(), MACHINES.split(), WORKERS.split(), strict=True):
        wordings = [
            [f"look up ticket {(n := random.randint(200, 999))}", f"what's the state of repair ticket {n}?"],
            [f"book the van for {(day := random.randint(2, 28))} March", f"reserve the van on April {day}"],
            [f"check the stock of {part}", f"how many of the part {part} do we have?"],
            [f"start the {machine}", f"please start up the {machine}"],
            [f"page {name}", f"send {name} a page"],
        ]
        requests += random.sample([random.choice(it) for it in wordings], len(wordings))
    return requests


def quirks(options: argparse.Namespace) -> None:
    requests, shop = workshop_requests()[: options.rows], Workshop()
    half = len(requests) // 2

    def play(agent: str, ask: Callable[[str, int], object], first: int) -> None:
        for number, request in list(enumerate(requests))[first:]:
            if number == half:
                shop.counts.clear()
            shop.unlocked.clear()
            print(request, flush=True)
            ask(request, number)
        print(f"{agent}, in the last {len(requests) - half}: {dict(shop.counts)}", flush=True)

    with opened(options, shop.tools(), INSTRUCTIONS) as resident:
        play("kaiverse", lambda request, number: resident.ask(request, "staff", thread=str(number)), 0)
    model = ChatOpenAI(
        model=options.model.removeprefix("openai/"),
        base_url=options.api_base,
        temperature=0,
        timeout=TIMEOUT,
        extra_body={"max_tokens": MAX_TOKENS},
    )
    agent = create_agent(model, shop.tools(), system_prompt=INSTRUCTIONS)

    def ask_plainly(request: str, _: int) -> None:
        with suppress(GraphRecursionError):
            agent.invoke({"messages": [("user", request)]}, {"recursion_limit": 10, "max_concurrency": 1})

    play("create_agent", ask_plainly, half)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("trial", choices=["taught", "quirks"])
    parser.add_argument("file", type=Path, nargs="?", help="the log for `taught`")
    parser.add_argument("--model", default="openai/smollm3", help="a model of an OpenAI-compatible server")
    parser.add_argument("--api-base", default=os.environ.get("REAL_MODEL_URL"), help="or $REAL_MODEL_URL")
    parser.add_argument("--rows", type=int, help="send only so many requests")
    parser.add_argument("--skip", type=int, default=0, help="for `taught`, pass over so many requests first")
    parser.add_argument("--cold", action="store_true", help="for `taught`, teach nothing")
    options = parser.parse_args()
    if not options.api_base or (options.trial == "taught" and not options.file):
        parser.error("give --api-base or set REAL_MODEL_URL; `taught` also needs a file")
    os.environ.setdefault("OPENAI_API_KEY", "unused")  # The clients want one, though a local server does not.
    (taught if options.trial == "taught" else quirks)(options)


if __name__ == "__main__":
    main()
