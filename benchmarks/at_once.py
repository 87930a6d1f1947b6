"""Time many talks at once beside `create_agent`, with a scripted model that takes a second for each answer.

Each talk is another user's, and has three messages. Each message takes a look-up and a reply.
"""

import argparse
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from tempfile import TemporaryDirectory
from typing import Any

from langchain.agents import create_agent

from kaiverse import Universe, tool
from kaiverse.testing import ScriptedModel, call

MESSAGES = ["where is order {}?", "and has order {}1 left the depot?", "please look up order {}2 as well"]


@tool(read_only=True, trusted=True)
def get_order(number: int) -> str:
    """Look up an order."""
    return "It is on its way."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--talks", type=int, default=64)
    parser.add_argument("--seconds", type=float, default=1, help="for each of the model's answers")
    options = parser.parse_args()

    def answer(messages: list[Any]) -> object:
        time.sleep(options.seconds)
        return "It is on its way." if messages[-1].type == "tool" else call("get_order", number=7)

    def timed(talk: Callable[[int], None]) -> float:
        talk(0)  # The first loads what all the others use.
        began = time.perf_counter()
        with ThreadPoolExecutor(options.talks) as threads:
            list(threads.map(talk, range(1, options.talks + 1)))
        return time.perf_counter() - began

    agent = create_agent(ScriptedModel(answer), [get_order])

    def plain_talk(number: int) -> None:
        messages: list[Any] = []
        for message in MESSAGES:
            messages = agent.invoke({"messages": [*messages, ("user", message.format(number))]})["messages"]

    plain = timed(plain_talk)
    with (
        TemporaryDirectory() as home,
        Universe(home, residents=["Leo"], tools=[get_order], model=ScriptedModel(answer)) as universe,
    ):

        def own_talk(number: int) -> None:
            for message in MESSAGES:
                assert universe["Leo"].ask(message.format(number), f"user-{number}").tools_used

        own = timed(own_talk)
    print(
        f"{options.talks} talks: {own:.1f} s, {own / plain:.2f} times as long as create_agent ({plain:.1f} s)"
    )


if __name__ == "__main__":
    main()
