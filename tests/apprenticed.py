"""The tools, requests and scripted teacher of the apprentice's tests."""

from datetime import UTC, datetime
from typing import Literal

from fakes import planner

from kaiverse import SimulatedClock, Universe, tool

SONGS = ["Blue Train", "Harvest Moon", "Red Rain", "Night Owl", "Paper Planes", "Slow River", "Gold Dust"]
ROOMS = ["kitchen", "hall", "attic", "study", "porch", "cellar"]


class House:
    def __init__(self):
        self.calls, self.plan = [], ""
        self.model = planner(lambda _: self.plan)
        self.tools = [self.play_song, self.set_heat, self.find_guest, self.check_out]

    def serve(self, leo, goal, plan, user="new"):
        self.plan = plan
        self.calls.clear()
        return leo.run(goal, user=user)

    @tool(alone=True)
    def play_song(self, title: str) -> str:
        """Play a song."""
        self.calls.append(("play_song", title))
        return f"Playing {title}."

    @tool(alone=True)
    def set_heat(self, room: str, degrees: int, mode: Literal["eco", "boost"] = "eco") -> None:
        """Set a room's temperature."""
        self.calls.append(("set_heat", room, degrees, mode))

    @tool(read_only=True)
    def find_guest(self, email: str) -> dict:
        """Find a guest."""
        return {"id": len(email)}

    @tool(alone=True)
    def check_out(self, guest_id: int) -> None:
        """Check a guest out."""
        self.calls.append(("check_out", guest_id))


def open_house(home, house, **settings):
    clock = SimulatedClock(datetime(2027, 3, 1, 12, tzinfo=UTC))
    given = {
        "residents": ["Leo", "Groq"],
        "tools": house.tools,
        "trust_tools": True,
        "model": house.model,
        "clock": clock,
        "seed": 1,
    }
    return Universe(home, **given | settings)


def song(title):
    return f"put on {title} for me", f"play_song(title={title!r})"


def leaving(email):
    return (
        f"{email} is leaving, sort it out",
        f"guest = find_guest(email={email!r})\ncheck_out(guest_id=guest['id'])",
    )


def request(random):
    room, degrees = random.choice(ROOMS), random.randint(15, 25)
    return random.choice(
        [
            song(random.choice(SONGS)),
            song(" ".join(random.sample(" ".join(SONGS).split(), random.randint(1, 3)))),
            (f"make the {room} {degrees} degrees", f"set_heat(room={room!r}, degrees={degrees})"),
            (
                f"quickly warm the {room} to {degrees}",
                f"set_heat(room={room!r}, degrees={degrees}, mode='boost')",
            ),
            leaving(f"{''.join(random.sample('abdeiklmnor', 4))}@example.org"),
            (f"order me a taxi to the {room}", "decline('no tool')"),
        ]
    )
