"""A small game: walk around a fishing village, talk to its people, and see a storm and a fire change it.

python examples/village.py                    # needs no model
python examples/village.py --model ollama_chat/llama3.2
"""

import argparse
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from kaiverse import KaiverseError, Line, Resident, SimulatedClock, Universe, tool

PLAYER = "player"
DAWN = datetime(2027, 3, 1, 8, tzinfo=UTC)
STORM, FIRE = DAWN + timedelta(hours=1), DAWN + timedelta(hours=5)
PLACES = ["the Cottages", "the Quay", "the Inn", "the Market"]
VILLAGERS: list[dict[str, Any]] = [
    {
        "name": "Bram",
        "role": "a fisherman",
        "schedule": [{"from": "05:00", "to": "11:00", "activity": "fishing", "world": "the Quay"}],
        "projects": [
            {
                "name": "a skiff",
                "activity": "building my skiff",
                "world": "the Quay",
                "hours": 20,
                "milestones": ["I laid the keel.", "I planked the hull.", "I launched her."],
            }
        ],
        "reactions": [{"to": "a storm", "activity": "hauling in the boats", "minutes": 120}],
        "relationships": {"Marta": "my oldest friend"},
        "secrets": ["I cannot swim."],
    },
    {
        "name": "Marta",
        "role": "the innkeeper",
        "schedule": [{"from": "08:00", "to": "22:00", "activity": "serving ale", "world": "the Inn"}],
        "relationships": {"Bram": "my oldest friend", "Odo": "my cousin"},
        "hands_off_to": ["Odo"],
    },
    {
        "name": "Odo",
        "role": "the baker",
        "schedule": [
            {"from": "04:00", "to": "14:00", "activity": "baking bread", "world": "the Market"},
            {
                "from": "17:00",
                "to": "20:00",
                "activity": "having an ale",
                "world": "the Inn",
                "status": "Idle",
            },
        ],
        "reactions": [{"to": "a fire", "activity": "fetching help", "world": "the Inn"}],
    },
]
HELP = """\
look          see who is here              go PLACE      walk to the Cottages, Quay, Inn or Market
say WORDS     speak to all who are here    NAME: WORDS   have a word in private
listen        hear them talk               help NAME     lend someone a hand
wait HOURS    let time pass                save, load, quit
Try "say Bram, give me the item herring", and this evening "say Marta, heard any news?". Bram has a secret."""


class Game:
    universe: Universe

    def __init__(self, slot: Path) -> None:
        self.clock, self.slot, self.place = SimulatedClock(DAWN), slot, "the Quay"
        self.inventory: list[str] = []
        self._saved: tuple[str, list[str]] = (self.place, [])

    @tool(trusted=True)
    def give_item(self, item: Literal["herring", "loaf", "ale", "rope"]) -> str:
        """Give the player an item."""
        self.inventory.append(item)
        return f"Here is your {item}."

    @tool(trusted=True)
    def take_item(self, item: Literal["herring", "loaf", "ale", "rope"]) -> str:
        """Take an item that the player hands over."""
        if item not in self.inventory:
            return f"Error: the player has no {item}."
        self.inventory.remove(item)
        return f"Thank you for the {item}."

    @property
    def carrying(self) -> str:
        return f"The player carries {', '.join(self.inventory) or 'nothing'}."

    def play(self, line: str) -> str:
        verb, _, rest = line.strip().partition(" ")
        scene = self.universe.scene(place=self.place)
        if verb.endswith(":"):
            reply = self.here(verb[:-1]).ask(rest, PLAYER, context=self.carrying)
            return f"{reply.speaker}: {reply.text}"
        actions = {
            "say": lambda: shown(scene.say(rest, PLAYER, context=self.carrying)),
            "listen": lambda: shown(scene.play(turns=4)),
            "look": self.look,
            "go": lambda: self.go(rest),
            "wait": lambda: self.wait(float(rest or 1)) if re.fullmatch(r"(\d?\d(\.\d+)?)?", rest) else HELP,
            "help": lambda: self.lend_a_hand(self.here(rest)) if rest else HELP,
            "save": self.save,
            "load": self.load,
        }
        return actions[verb]() if verb in actions else HELP

    def here(self, name: str) -> Resident:
        villager = self.universe[name]
        if villager.state.location != self.place:
            raise KaiverseError(f"{villager.name} is not here, but in {villager.state.location}.")
        return villager

    def look(self) -> str:
        states = {it.name: it.state for it in self.universe if it.state.location == self.place}
        seen = [f"{name} is {state.activity}, and seems {state.mood}." for name, state in states.items()]
        return " ".join([f"{self.clock.now():%A %H:%M}, {self.place}.", *(seen or ["Nobody is here."])])

    def go(self, where: str) -> str:
        found = [name for name in PLACES if where.strip() and where.strip().lower() in name.lower()]
        if len(found) != 1:
            return f"You can go to {', '.join(PLACES)}."
        if found == ["the Market"] and self.clock.now() >= FIRE:
            return "The Market has been closed since the fire."
        self.place = found[0]
        return self.wait(0.1)

    def wait(self, hours: float) -> str:
        end, told = self.clock.now() + timedelta(hours=hours), []
        for at, happen in ((STORM, self.storm), (FIRE, self.fire)):
            if self.clock.now() < at <= end:
                self.universe.advance(at - self.clock.now())
                told.append(happen())
        self.universe.advance(end - self.clock.now())
        return "\n".join([*told, self.look()])

    def storm(self) -> str:
        storm = self.universe.announce("A storm wrecks two boats.", where="the Quay")
        return storm.text if self.place == storm.where else "You hear thunder from the sea."

    def fire(self) -> str:
        self.universe.announce("The bakery burns down.", where="the Market")
        self.universe.close_world("the Market")
        self.universe.add_resident({"name": "Wick", "role": "a carpenter", "interests": ["timber"]})
        self.place = "the Inn" if self.place == "the Market" else self.place
        return "Smoke rises over the Market. A carpenter comes to the village."

    def lend_a_hand(self, villager: Resident) -> str:
        if villager.state.activity != "hauling in the boats":
            return f"{villager.name} needs no help just now."
        villager.reveal(0, user=PLAYER)
        villager.change_regard(0.5, user=PLAYER, because="they helped me in the storm")
        return f"You haul beside {villager.name}, who looks ready to tell you a secret.\n{self.wait(0.5)}"

    def save(self) -> str:
        self.universe.save(self.slot)
        self._saved = (self.place, [*self.inventory])  # The game's own state is the game's to keep.
        return "Saved."

    def load(self) -> str:
        self.universe.load(self.slot)
        self.place, self.inventory = self._saved[0], [*self._saved[1]]
        return self.look()


def shown(lines: list[Line]) -> str:
    return "\n".join(f"{line.speaker}: {line.text}" for line in lines)


@contextmanager
def opened(folder: Path, model: str | None) -> Iterator[Game]:
    game = Game(folder / "slot-1")
    setting: dict[str, Any] = {"builtin_worlds": False, "worlds": PLACES, "residents": VILLAGERS, "seed": 1}
    tools = [game.give_item, game.take_item]
    with Universe(folder / "home", clock=game.clock, model=model, tools=tools, **setting) as game.universe:
        yield game


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", help="a litellm name")
    model = parser.parse_args().model
    with (
        TemporaryDirectory() as folder,
        opened(Path(folder), model) as game,
        suppress(EOFError, KeyboardInterrupt),
    ):
        print(HELP, game.look(), sep="\n\n")
        while (line := input("> ")).strip() != "quit":
            try:
                print(game.play(line))
            except KaiverseError as error:
                print(error)


if __name__ == "__main__":
    main()
