"""Agents that live between messages and get better by acting."""

# ruff: noqa: I001  (The sorter would give each re-export a line of its own.)

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kaiverse.base.apprentice import Procedure as Procedure, Stats as Stats
    from kaiverse.base.clock import SimulatedClock as SimulatedClock
    from kaiverse.base.errors import KaiverseError as KaiverseError
    from kaiverse.base.later import Job as Job, Message as Message
    from kaiverse.base.lessons import Lesson as Lesson
    from kaiverse.base.life import (
        Activity as Activity,
        Announcement as Announcement,
        DiaryEntry as DiaryEntry,
        MindEvent as MindEvent,
        Project as Project,
        SelfState as SelfState,
    )
    from kaiverse.base.memories import (
        Erasure as Erasure,
        Hit as Hit,
        Profile as Profile,
        ProfileFact as ProfileFact,
    )
    from kaiverse.base.runs import AgentStep as AgentStep, Run as Run
    from kaiverse.base.transcript import (
        Call as Call,
        HandOff as HandOff,
        Line as Line,
        Reply as Reply,
        Turn as Turn,
    )
    from kaiverse.language.router import Route as Route
    from kaiverse.resident import Resident as Resident
    from kaiverse.scene import Scene as Scene
    from kaiverse.tools.injection import CurrentUser as CurrentUser
    from kaiverse.tools.tool import Candidate as Candidate, tool as tool
    from kaiverse.universe import Universe as Universe
    from kaiverse.world.characters.character import Character as Character
    from kaiverse.world.characters.pastimes import Pastime as Pastime
    from kaiverse.world.places import World as World

# Each name is imported on first use, so that `kaiverse --help` loads none of the heavy libraries.
_EXPORTS = {
    "base.apprentice": ["Procedure", "Stats"],
    "base.clock": ["SimulatedClock"],
    "base.errors": ["KaiverseError"],
    "base.later": ["Job", "Message"],
    "base.lessons": ["Lesson"],
    "base.life": ["Activity", "Announcement", "DiaryEntry", "MindEvent", "Project", "SelfState"],
    "base.memories": ["Erasure", "Hit", "Profile", "ProfileFact"],
    "base.runs": ["AgentStep", "Run"],
    "base.transcript": ["Call", "HandOff", "Line", "Reply", "Turn"],
    "language.router": ["Route"],
    "resident": ["Resident"],
    "scene": ["Scene"],
    "tools.injection": ["CurrentUser"],
    "tools.tool": ["Candidate", "tool"],
    "universe": ["Universe"],
    "world.characters.character": ["Character"],
    "world.characters.pastimes": ["Pastime"],
    "world.places": ["World"],
}
__all__ = sorted(name for names in _EXPORTS.values() for name in names)


def __getattr__(name: str) -> Any:
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(import_module(f"kaiverse.{module}"), name)
    raise AttributeError(f"module 'kaiverse' has no attribute {name!r}")
