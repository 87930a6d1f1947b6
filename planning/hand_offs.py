"""The tool by which a resident passes a thread to a colleague or to a person."""

from collections.abc import Callable
from contextvars import ContextVar
from functools import partial

from kaiverse.base.transcript import PERSON, scene_of
from kaiverse.planning.deps import prompts
from kaiverse.storage.hand_offs import HandOffStore
from kaiverse.tools.tool import TEXT, Arguments, CallContext, Tool, ToolOptions, ToolResult
from kaiverse.world.characters.character import Character
from kaiverse.world.simulation.life import Life

HAND_OFF = "hand_off"

had_the_message: ContextVar[tuple[str, ...]] = ContextVar("had_the_message", default=())
"""The residents who have passed the present message on. None of them gets it again, so a loop stops."""


def hand_off_tool(
    who: Character, life: Life, hand_offs: HandOffStore, tell_owner: Callable[[str], None]
) -> Tool:
    roles = {
        name: it.role if (it := life.cast.get(name.lower())) and it.trusted else ""
        for name in who.hands_off_to
    }
    listed = "; ".join(", ".join(filter(None, pair)) for pair in roles.items())
    schema = {"type": "object", "properties": {"to": TEXT | {"enum": who.hands_off_to}}, "required": ["to"]}
    call = partial(_hand_off, life, hand_offs, tell_owner)
    about = prompts()["hand_offs"]["tool"].format(listed)
    return Tool(HAND_OFF, about, schema, call, ToolOptions(trusted=True), built_in=True, lendable=False)


def _hand_off(
    life: Life,
    hand_offs: HandOffStore,
    tell_owner: Callable[[str], None],
    arguments: Arguments,
    call: CallContext,
) -> ToolResult:
    texts, colleague = prompts()["hand_offs"], life.cast.get(arguments["to"].lower())
    if scene_of(call.thread) or not (colleague or arguments["to"] == PERSON):
        return ToolResult(kind="refused", text=f"This talk cannot be passed to {arguments['to']}.")
    holder = colleague.name if colleague else PERSON
    if holder in had_the_message.get():
        return ToolResult(kind="refused", text=texts["loop"].format(holder))
    hand_offs.give(call.lattice.transcript(call.user, call.thread).key, holder, life.engine.clock.now())
    tell_owner(holder)
    text = texts["passed"].format(holder) if colleague else texts["to_a_person"]
    return ToolResult(kind="ok", text=text, ends_turn=True)
