"""The scene graph: a line ─► HEAR ─► CHOOSE ─► SPEAK, once for each speaker."""

from langgraph.graph import END, START
from langgraph.graph.state import CompiledStateGraph

from kaiverse.graphs.binding import BoundGraph
from kaiverse.nodes.scene.choose import choose
from kaiverse.nodes.scene.hear import hear
from kaiverse.nodes.scene.speak import speak
from kaiverse.nodes.scene.state import SceneContext, SceneInput, SceneOutput, SceneState

SceneGraph = CompiledStateGraph[SceneState, SceneContext, SceneInput, SceneOutput]


def _has_speakers(state: SceneState) -> bool:
    return bool(state["speakers"])


def build_scene_graph(context: SceneContext) -> SceneGraph:
    graph = BoundGraph(context, SceneState, SceneInput, SceneOutput)
    graph.add_node("HEAR", hear)
    graph.add_node("CHOOSE", choose)
    graph.add_node("SPEAK", speak)

    graph.add_edge(START, "HEAR")
    graph.add_edge("HEAR", "CHOOSE")
    graph.add_conditional_edges("CHOOSE", _has_speakers, {True: "SPEAK", False: END})
    graph.add_conditional_edges("SPEAK", _has_speakers, {True: "SPEAK", False: END})
    return graph.compile(name="scene")
