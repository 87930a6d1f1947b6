"""The transcript as a model reads it: which turns fit, and the messages that they make."""

import json
from collections.abc import Mapping, Sequence
from datetime import datetime
from itertools import groupby
from typing import Any, Literal

from kaiverse.base.transcript import PERSON, Call, Summary, Turn
from kaiverse.conversation.sections import texts
from kaiverse.language.model import Messages
from kaiverse.planning.deps import RUN_PLAN, PlanningDeps, prompts
from kaiverse.planning.model.calls import code_of
from kaiverse.planning.model.functions import function_name

Form = Literal["calls", "blocks", "words"]
"""How calls are shown: as tool calls, as blocks of code, or in words where none can be made."""

DELIVERIES_IN_A_ROW = 5
MADE = ("ok", "failed", "running")


def in_view(turns: Sequence[Turn], room: int) -> tuple[list[Turn], list[Turn]]:
    """The turns that give way, and those that fit. The last always stays.

    Half of the room is freed at a time, so that the next prompts begin alike and a provider's cache holds.
    """
    runs = (list(run) for _, run in groupby(turns, lambda turn: turn.kind == "delivery"))
    turns = [
        turn for run in runs for turn in (run[-DELIVERIES_IN_A_ROW:] if run[0].kind == "delivery" else run)
    ]
    sizes, start, size = [_size(turn) for turn in turns], 0, 0
    for at, more in enumerate(sizes):
        if (size := size + more) > room:
            while size > room // 2 and start < at:
                size, start = size - sizes[start], start + 1
    return turns[:start], turns[start:]


def _size(turn: Turn) -> int:
    calls = sum(len(call.said) + len(str(call.arguments)) + len(call.result) for call in turn.calls)
    return len(turn.message) + calls + len(turn.reply)


def from_client(history: Sequence[tuple[str, str]], stored: Sequence[Turn], now: datetime) -> list[Turn]:
    """A client's own history as turns. Where the transcript has the same words, it adds their calls."""
    known = {(turn.message, turn.reply.strip()): turn for turn in stored}
    pairs: list[list[str]] = []
    for role, text in history:
        if role == "user" or (role == "assistant" and (not pairs or pairs[-1][1])):
            pairs.append(["", ""])
        if role in ("user", "assistant"):
            pairs[-1][role == "assistant"] = text.strip()
    return [
        known.get((message, reply)) or Turn(id=0, at=now, message=message, reply=reply)
        for message, reply in pairs
        if message or reply
    ]


def messages_of(
    deps: PlanningDeps, summary: Summary | None, turns: Sequence[Turn], form: Form, *, trusted_only: bool
) -> Messages:
    notes, messages = texts()["history"], Messages()
    if summary and (summary.trusted or not trusted_only):
        messages.append({"role": "user", "content": notes["summary"].format(summary.text)})
    for turn in turns:
        reply = turn.reply or notes["no_reply"] if turn.trusted or not trusted_only else notes["withheld"]
        if turn.data.get("overheard"):  # Somebody else's line in a scene, which may have had no reply.
            messages.append(
                {
                    "role": "user",
                    "content": turn.message if turn.trusted or not trusted_only else notes["withheld"],
                }
            )
            continue
        if turn.data.get("answers_a_scene") and messages:
            opening = "" if messages[-1]["role"] == "user" else notes["unasked"]
        else:
            opening = opening_of(turn.message, turn.kind)
        if turn.speaker == PERSON:
            opening += f"\n\n{notes['by_a_person']}"
        messages += [{"role": "user", "content": opening}] * bool(opening)
        if turn.reply and turn.data.get("from_client"):
            messages[-1]["content"] += f"\n\n{notes['from_client']}"
        messages += calls_as_messages(deps, turn.calls, form, {}, trusted_only=trusted_only)
        messages.append({"role": "assistant", "content": reply})
    return messages


def opening_of(message: str, kind: str) -> str:
    """Many chat templates need a user's message before each reply."""
    return message or str(texts()["history"].get(kind, texts()["history"]["unasked"]))


def calls_as_messages(
    deps: PlanningDeps,
    calls: Sequence[Call],
    form: Form,
    provider_data: Mapping[int, Any],
    *,
    trusted_only: bool,
) -> Messages:
    if trusted_only:  # A call that a stranger's text may have chosen, and that was never made, is left out.
        calls = [_without_untrusted(it) for it in calls if it.trusted_arguments or it.status in MADE]
    messages = Messages()
    for number, answer in groupby(calls, lambda call: call.answer):
        asked = list(answer)
        if form == "calls":
            extra = {"provider_data": provider_data[number]} if provider_data.get(number) else {}
            listed = [_as_tool_call(deps, call) for call in asked]
            messages.append({"role": "assistant", "content": asked[0].said, "tool_calls": listed} | extra)
            messages += [{"role": "tool", "tool_call_id": it.id, "content": _result(it)} for it in asked]
        else:
            messages += [message for call in asked for message in _as_text(deps, call, form)]
    return messages


def _without_untrusted(call: Call) -> Call:
    hidden: dict[str, Any] = {} if call.trusted else {"result": texts()["history"]["hidden"]}
    # The words that came with a call are not checked as its arguments are.
    return call.model_copy(
        update=hidden | {"said": ""} | ({} if call.trusted_arguments else {"arguments": {}})
    )


def _result(call: Call) -> str:
    return call.result or str(prompts()["results"]["running"])


def _as_tool_call(deps: PlanningDeps, call: Call) -> dict[str, Any]:
    name = call.tool if call.tool == RUN_PLAN else function_name(deps, call.tool)
    arguments = json.dumps(call.arguments, ensure_ascii=False)
    return {"id": call.id, "type": "function", "function": {"name": name, "arguments": arguments}}


def _as_text(deps: PlanningDeps, call: Call, form: Form) -> Messages:
    notes, code = texts()["history"], code_of(deps, call)
    if form == "words":
        return [{"role": "user", "content": notes["call"].format(call=code, result=_result(call))}]
    return [
        {
            "role": "assistant",
            "content": f"```python\n{code}\n```" if code else call.said or notes["withheld"],
        },
        {"role": "user", "content": notes["result"].format(_result(call))},
    ]


def alternating(messages: Messages) -> Messages:
    """Join a user's messages that follow each other, which strict chat templates refuse."""
    joined = Messages()
    for message in messages:
        if joined and joined[-1]["role"] == message["role"] == "user":
            joined[-1] = {"role": "user", "content": f"{joined[-1]['content']}\n\n{message['content']}"}
        else:
            joined.append(message)
    return joined
