"""CHOOSE: decide who speaks, and in which order. It calls no model."""

from itertools import cycle, islice

from langgraph.runtime import Runtime

from kaiverse.base.errors import KaiverseError
from kaiverse.conversation import speakers
from kaiverse.nodes.scene.state import SceneContext, SceneState
from kaiverse.planning.waiting import waiting_run

LINES_BACK = 30


def choose(state: SceneState, runtime: Runtime[SceneContext]) -> SceneState:
    scene, present, heard = runtime.context, state["present"], state["heard"]
    earlier = [it.public() for it in scene.store.lines(scene.id, LINES_BACK)]
    if heard is None:  # They take turns, beginning with whoever has been silent longest.
        last_spoke = {it.speaker: at for at, it in enumerate(earlier) if not it.by_user}
        in_turn = sorted(present, key=lambda name: last_spoke.get(name, -1))
        return {"speakers": list(islice(cycle(in_turn), state["turns_left"]))}
    earlier = earlier[:-1]
    if scene.chooser and (chosen := scene.chooser(heard, list(present), earlier)) is not None:
        names = {name.lower(): name for name in present}
        chosen = [chosen] if isinstance(chosen, str) else list(chosen)
        if unknown := [it for it in chosen if str(it).lower() not in names]:
            raise KaiverseError(f"The chooser named {unknown[0]!r:.80}, who is not in the scene.")
        return {"speakers": list(dict.fromkeys(names[it.lower()] for it in chosen))}
    first = scene.context_of(present[0])
    cast = [first.colleagues[name.lower()] for name in present]
    # Whoever has just asked this user something gets the answer, unless another is addressed.
    lately = {it.speaker for it in earlier if not it.by_user}.intersection(present)
    asking = [
        it for it in sorted(lately) if waiting_run(scene.context_of(it).deps, state.get("user"), scene.thread)
    ]
    chosen = speakers.addressed_in(heard.text, cast) or asking[:1]
    return {"speakers": chosen or speakers.concerned(heard.text, cast, earlier, first.store.encoder)}
