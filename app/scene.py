"""Several residents and users in one talk."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from kaiverse.base.transcript import Line
from kaiverse.core import Core
from kaiverse.graphs.scene import SceneGraph, build_scene_graph
from kaiverse.nodes.scene.state import SceneContext, SceneInput

OnText = Callable[[str, str], object]


class Scene:
    """One transcript that residents and users share. Get one with `universe.scene`.

    It is public to all who are in it, so no user's private memory and no secret enters its prompts.
    """

    def __init__(self, core: Core, context: SceneContext) -> None:
        self._core, self._context = core, context

    @cached_property
    def graph(self) -> SceneGraph:
        """The LangGraph graph behind `say`. Call it as `invoke({"text": ..., "user": ...})["lines"]`."""
        return build_scene_graph(self._context)

    @property
    def residents(self) -> list[str]:
        """The names of those who are present."""
        return self._context.present()

    def say(
        self,
        text: str,
        user: str | None = None,
        *,
        name: str | None = None,
        context: str | None = None,
        on_text: OnText | None = None,
    ) -> list[Line]:
        """Say a line, and return the answers to it.

        Args:
            text: What the user says.
            user: Who says it. The residents' tools act for this user.
            name: What the others see the user as. The default is `user`.
            context: The situation, for this line's prompts alone.
            on_text: Called with the speaker and each piece of an answer, as the model writes it.
        """
        return self._go({"text": text, "user": user, "name": name, "context": context}, on_text)

    def play(
        self, turns: int = 4, *, context: str | None = None, on_text: OnText | None = None
    ) -> list[Line]:
        """Have the residents talk among themselves, and return their lines.

        Args:
            turns: How many lines, up to 20.
            context: The situation, for these lines' prompts alone.
            on_text: Called with the speaker and each piece of a line.
        """
        return self._go({"turns": turns, "context": context}, on_text)

    def transcript(self) -> list[Line]:
        """Return all that has been said, oldest first."""
        self._core.check_open()
        return [it.public() for it in self._context.store.lines(self._context.id)]

    def _go(self, request: SceneInput, on_text: OnText | None) -> list[Line]:
        lines: list[Line] = []
        with self._core.turn(request.get("user")):
            steps: Any = self.graph.stream(
                request | {"stream": on_text is not None}, stream_mode=["custom", "values"]
            )
            for mode, item in steps:
                if mode == "values":
                    lines = item.get("lines", lines)
                elif on_text:
                    on_text(item["speaker"], item["text"])
        return lines
