"""The model's request. What seldom changes comes first, so that a provider's prefix cache holds.

In order: the sheet, the rules and the instructions; the transcript; this turn's notes; the message; and the
calls of this turn with their results.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel, Field

from kaiverse.base.life import SelfState
from kaiverse.base.transcript import Call, Summary, Turn, origin_of, scene_of
from kaiverse.conversation import history, notes, own_life, scenes
from kaiverse.conversation.context import ResidentContext
from kaiverse.conversation.diary import diary_sections
from kaiverse.conversation.history import Form
from kaiverse.conversation.lessons import lesson_sections, lessons_shown
from kaiverse.conversation.pictures import checked_pictures
from kaiverse.conversation.sections import Section, fitted, joined, texts
from kaiverse.conversation.sheet import sheet_sections
from kaiverse.language.model import Messages
from kaiverse.language.text import checked
from kaiverse.learning.advice import Advice, advice_for
from kaiverse.learning.procedures import OFFERED, procedures_for
from kaiverse.planning.deps import PlanningDeps, prompts
from kaiverse.planning.model.functions import shown_tools, stubs
from kaiverse.planning.output import checked_schema
from kaiverse.planning.permission import is_private

SHEET_SHARE, NOTES_SHARE = 0.35, 0.25
"""The most of the budget that each may take. The transcript has what the sheet leaves of the rest."""


class Extras(BaseModel):
    """What came with a message for its turn alone. None of it is stored."""

    context: str = ""
    images: list[str] = []
    output: dict[str, Any] | None = Field(None, description="The JSON schema that the answer must fit.")
    speaker: str = Field("", description="In a scene, the name under which the user speaks.")

    @classmethod
    def given_in(cls, request: Mapping[str, Any]) -> "Extras":
        context, output = request.get("context"), request.get("output")
        return cls(
            context="" if context in (None, "") else checked(context, "context"),
            images=checked_pictures(request.get("images")),
            output=None if output is None else checked_schema(output),
            speaker=request.get("speaker") or "",
        )


class Asked(BaseModel):
    """A message that is being answered, with what its client sent along."""

    message: str
    user: str | None = None
    thread: str | None = None
    turn: int = Field(0, description="Its turn's id, if the transcript has that turn already.")
    kind: str = "talk"
    instructions: str | None = None
    history: Sequence[tuple[str, str]] | None = None
    extras: Extras = Extras()

    @property
    def scene(self) -> str | None:
        return scene_of(self.thread)

    @property
    def private_user(self) -> str | None:
        """The user whose private memories and secrets may be drawn on. In a scene there is none."""
        return None if self.scene else self.user


class Prompt(BaseModel):
    """All that stays the same through a turn. The `trusted_` fields leave untrusted text out."""

    system: str
    trusted_system: str
    summary: Summary | None
    turns: list[Turn]
    notes: str
    trusted_notes: str
    message: str
    images: list[str] = []
    tools: list[str] = Field(description="The names of those that the model is shown.")
    lessons: dict[str, list[str]] = Field(description="For each tool, the ids of the lessons in the notes.")
    retrieved: str = Field(description="The part of the notes that a call may take values from.")
    unsummarised: int = Field(description="The id of the last turn that gave way with no summary, or 0.")

    @property
    def exposed(self) -> bool:
        """Whether it holds any text that may be a stranger's."""
        return (
            bool(self.images)
            or (self.system, self.notes) != (self.trusted_system, self.trusted_notes)
            or (self.summary is not None and not self.summary.trusted)
            or not all(turn.trusted and all(call.trusted for call in turn.calls) for turn in self.turns)
        )

    def known_text(self, calls: Sequence[Call]) -> str:
        """All that a value may have been taken from. A lesson's values are for another request."""
        made = [call for turn in self.turns for call in turn.calls] + list(calls)
        said = [text for turn in self.turns for text in (turn.message, turn.reply)]
        results = [call.result for call in made if call.status == "ok"]
        return "\n".join(
            [self.system, self.summary.text if self.summary else "", *said, self.retrieved, *results]
        )

    def messages(
        self,
        deps: PlanningDeps,
        form: Form,
        calls: Sequence[Call] = (),
        provider_data: Mapping[int, Any] | None = None,
        *,
        trusted_only: bool = False,
    ) -> Messages:
        system, noted = (
            (self.trusted_system, self.trusted_notes) if trusted_only else (self.system, self.notes)
        )
        if form == "blocks":
            system += f"\n\n{stubs(deps, self.tools)}"
        # What a provider wants back is its reasoning, which may repeat a stranger's text.
        returned = {} if trusted_only else provider_data or {}
        # Many chat templates take one system message only, so the notes go with the message.
        request = texts()["message"].format(notes=noted, message=self.message)
        messages = history.alternating(
            [
                {"role": "system", "content": system},
                *history.messages_of(deps, self.summary, self.turns, form, trusted_only=trusted_only),
                {"role": "user", "content": request},
                *history.calls_as_messages(deps, calls, form, returned, trusted_only=trusted_only),
            ]
        )
        if self.images and not trusted_only:
            own = next(it for it in reversed(messages) if it["role"] == "user" and request in it["content"])
            pictures = [{"type": "image_url", "image_url": {"url": url}} for url in self.images]
            own["content"] = [{"type": "text", "text": own["content"]}, *pictures]
        return messages


def build_prompt(
    context: ResidentContext,
    deps: PlanningDeps,
    asked: Asked,
    purpose: Literal["self", "act", "speak"],
    *,
    now: SelfState | None = None,
    facts: Sequence[Section] = (),
) -> Prompt:
    """Only to act is the model shown tools. `now` is the state as the message found it."""
    budget, message, user = context.prompt_chars, asked.message, asked.private_user
    sheet = fitted(sheet_sections(context, asked.instructions), int(SHEET_SHARE * budget))
    summary, gone, turns = _transcript_in_view(context, asked, len(joined(sheet)))
    tools = shown_tools(deps, message, user, turns[-3:]) if purpose == "act" else []
    tools = [name for name in tools if not (asked.scene and is_private(deps.tool(name)))]
    sees = (
        context.model_client is not None and bool(asked.extras.images) and context.model_client.takes_pictures
    )
    procedures = procedures_for(deps, user, tools)[:OFFERED] if tools else []
    about_life = own_life.on_self if purpose == "self" else own_life.on_world
    now = now or context.life.state(context.name)
    woken = purpose == "self" and own_life.is_woken(context, now, turns)
    retrieved, cells = notes.retrieved(context, message, user, turns)
    context.lattice.provenance(asked.user, asked.thread).note_prompt(cells, asked.turn)
    advice = advice_for(deps, message, user, tools, turns[-3:]) if tools else Advice()
    sections = [
        *retrieved,
        Section(sorted(it.code for it in procedures), "procedures", 0.2),
        *scenes.remembered_sections(context, message, asked.user, asked.scene),
        *diary_sections(context, message, user, turns),
        notes.situation(context, user, turns, familiar=purpose == "self"),
        *about_life(context, message or "...", now),
        Section([texts()["notes"]["woken"]] * woken),
        *_circumstances(context, asked, sees),
        *facts,
        *lesson_sections(deps, advice),
    ]
    noted = fitted(sections, int(NOTES_SHARE * budget))
    return Prompt(
        system=joined(sheet),
        trusted_system=joined(sheet, trusted_only=True),
        summary=summary,
        turns=turns,
        notes=joined(noted),
        trusted_notes=joined(noted, trusted_only=True),
        message=history.opening_of(message, asked.kind),
        images=asked.extras.images if sees else [],
        tools=tools,
        lessons=lessons_shown(deps, advice, joined(noted)),
        retrieved=f"{joined(retrieved)}\n{asked.extras.context}",
        unsummarised=gone[-1].id if gone and asked.history is None and not asked.scene else 0,
    )


def _circumstances(context: ResidentContext, asked: Asked, sees: bool) -> list[Section]:
    """What the caller and the kind of thread add to the notes."""
    extras, said, origin = asked.extras, texts()["notes"], origin_of(context.name, asked.thread)[0]
    lines = [said["context"].format(extras.context)] * bool(extras.context)
    lines += [said["unseen_picture"]] * (bool(extras.images) and not sees)
    lines += [said["handed"].format(origin)] * (origin != context.name)
    lines += [said["scene"].format(name=context.name, speaker=extras.speaker)] * bool(extras.speaker)
    lines += [prompts()["output"]["wanted"].format(json.dumps(extras.output))] * (extras.output is not None)
    return [Section(lines)]


def _transcript_in_view(
    context: ResidentContext, asked: Asked, sheet_chars: int
) -> tuple[Summary | None, list[Turn], list[Turn]]:
    """The summary, the turns after it that gave way, and those that the prompt holds."""
    transcript, budget = context.lattice.transcript(asked.user, asked.thread), context.prompt_chars
    room = max(int((1 - NOTES_SHARE) * budget) - sheet_chars, budget // 4)
    if asked.scene:
        own = [it for it in transcript.turns() if it.id != asked.turn]
        return None, *history.in_view(
            scenes.as_turns(context, asked.scene, asked.user, asked.message, own), room
        )
    if asked.history is not None:
        stored = transcript.recent(len(asked.history))
        return None, *history.in_view(history.from_client(asked.history, stored, context.clock.now()), room)
    summary = transcript.summary()
    turns = [it for it in transcript.turns(summary.through if summary else 0) if it.id != asked.turn]
    return summary, *history.in_view(turns, room)
