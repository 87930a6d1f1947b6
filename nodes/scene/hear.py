"""HEAR: see who is present, and give them the user's line."""

from langgraph.runtime import Runtime

from kaiverse.base.errors import InputError, KaiverseError, LimitError
from kaiverse.conversation.prompt import Extras
from kaiverse.language.text import checked
from kaiverse.memory.lattice import MAX_USER_CHARS
from kaiverse.nodes.scene.state import SceneContext, SceneState
from kaiverse.planning.opening import checked_user
from kaiverse.storage.scenes import StoredLine

MAX_TURNS = 20
UNNAMED = "someone"


def hear(state: SceneState, runtime: Runtime[SceneContext]) -> SceneState:
    scene, user, present = runtime.context, checked_user(state.get("user")), runtime.context.present()
    update: SceneState = {
        "present": present,
        "heard": None,
        "lines": [],
        "situation": Extras.given_in(state).context,
    }
    if "text" not in state:
        turns = state.get("turns")
        if type(turns) is not int or not 1 <= turns <= MAX_TURNS:
            raise InputError(f"turns must be a whole number from 1 to {MAX_TURNS}, not {turns!r:.40}.")
        if len(present) < 2:
            raise KaiverseError("It takes two residents to talk among themselves.")
        scene.context_of(present[0]).deps.meter.admit(user, uses_a_model=False)
        return update | {"turns_left": turns}
    text = checked(state["text"], "line")
    speaker = " ".join(checked(state.get("name") or user or UNNAMED, "name", MAX_USER_CHARS).split())
    if not present:
        raise KaiverseError("Nobody is here.")
    first = scene.context_of(present[0])
    try:
        first.deps.meter.admit(user, uses_a_model=first.model_client is not None)
    except LimitError:
        if not first.care.concern(text, ask_model=False):
            raise
    line = StoredLine(
        scene=scene.id,
        speaker=speaker,
        text=text,
        at=first.clock.now(),
        by_user=True,
        user=user,
        trusted=True,
    )
    return update | {"heard": scene.store.add(line, present).public()}
