"""Agents that live between messages and get better by acting."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kaiverse.base.apprentice import Procedure, Stats
    from kaiverse.base.clock import SimulatedClock
    from kaiverse.base.errors import KaiverseError
    from kaiverse.base.later import Job, Message
    from kaiverse.base.life import Activity, Announcement, MindEvent, SelfState
    from kaiverse.base.memories import Erasure, Hit, Profile, ProfileFact
    from kaiverse.base.runs import AgentStep, Run
    from kaiverse.base.transcript import Call, Reply, Turn
    from kaiverse.language.router import Route
    from kaiverse.resident import Resident
    from kaiverse.tools.injection import CurrentUser
    from kaiverse.tools.tool import Candidate, tool
    from kaiverse.universe import Universe
    from kaiverse.world.characters.character import Character
    from kaiverse.world.characters.pastimes import Pastime
    from kaiverse.world.places import World

__all__ = [
    "Activity",
    "AgentStep",
    "Announcement",
    "Call",
    "Candidate",
    "Character",
    "CurrentUser",
    "Erasure",
    "Hit",
    "Job",
    "KaiverseError",
    "Message",
    "MindEvent",
    "Pastime",
    "Procedure",
    "Profile",
    "ProfileFact",
    "Reply",
    "Resident",
    "Route",
    "Run",
    "SelfState",
    "SimulatedClock",
    "Stats",
    "Turn",
    "Universe",
    "World",
    "tool",
]

# Imported on first use, so that `kaiverse --help` loads none of the heavy libraries.
_MODULES = {
    "Activity": "base.life",
    "AgentStep": "base.runs",
    "Announcement": "base.life",
    "Call": "base.transcript",
    "Candidate": "tools.tool",
    "Character": "world.characters.character",
    "CurrentUser": "tools.injection",
    "Erasure": "base.memories",
    "Hit": "base.memories",
    "Job": "base.later",
    "Message": "base.later",
    "KaiverseError": "base.errors",
    "MindEvent": "base.life",
    "Pastime": "world.characters.pastimes",
    "Reply": "base.transcript",
    "Procedure": "base.apprentice",
    "Profile": "base.memories",
    "ProfileFact": "base.memories",
    "Resident": "resident",
    "Route": "language.router",
    "Run": "base.runs",
    "SelfState": "base.life",
    "SimulatedClock": "base.clock",
    "Stats": "base.apprentice",
    "Turn": "base.transcript",
    "Universe": "universe",
    "World": "world.places",
    "tool": "tools.tool",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module 'kaiverse' has no attribute {name!r}")
    return getattr(import_module(f"kaiverse.{_MODULES[name]}"), name)
