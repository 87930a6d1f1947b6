"""Migration steps that need Python. They leave rows in newer formats alone, so imports use them too."""

import ast
import json
import keyword
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from kaiverse.base.apprentice import Procedure
from kaiverse.base.later import Message
from kaiverse.base.runs import Run
from kaiverse.base.transcript import Call, Turn
from kaiverse.language.keywords import UNSPACED
from kaiverse.language.mentions import NUMBERS, Passage, as_number
from kaiverse.storage.cells import shelves
from kaiverse.storage.cells.cell import by_ids
from kaiverse.storage.database import Database
from kaiverse.storage.lessons import StoredLesson, insert_row
from kaiverse.storage.transcripts import TranscriptStore

DROPPED_TABLES = ("shapes",)
ADDED_COLUMNS: dict[str, dict[str, Any]] = {
    "turns": {"thread": "", "delivered": 0},
    "runs": {"thread": None},
    "tallies": {"withheld": 0},
}
"""Default values for the columns that an export in an older format lacks."""


def upgrade(db: Database, version: int) -> None:
    """Convert rows from an older format. Call it after the tables have been migrated."""
    if version < 3:
        owners = "SELECT resident, owner FROM "
        for resident, owner in db.run(f"{owners} turns UNION {owners} runs UNION {owners} messages"):
            _build_transcript(db, resident, owner)
        _join_lessons(db)
        _unshare_procedures(db)
        _plan_waiting_runs(db)
        unspaced = [it for it, terms in db.run("SELECT id, terms FROM cells") if UNSPACED.search(terms)]
        for cell_id in unspaced:
            shelves.index_again(db, by_ids(db, [cell_id])[0])


def in_this_format(table: str, row: dict[str, Any]) -> tuple[str, dict[str, Any]]:
    """Convert a row of an older format, and return it with the table that it now belongs in."""
    if table == "examples" or (table == "lessons" and "topic" in row):
        try:
            lesson = _from_example(row) if table == "examples" else _from_argument_lesson(row)
            return "lessons", lesson.as_row(row["resident"])
        except LookupError as error:
            raise ValueError(f"a row of {table} is damaged ({error})") from None
    return table, ADDED_COLUMNS.get(table, {}) | row


def _join_lessons(db: Database) -> None:
    """Move the rows of the two older tables of lessons into the one. An import has converted its own."""
    for old, name in (("examples", "examples"), ("argument_lessons", "lessons")):
        if old in db.tables():
            columns = db.columns(old)
            for values in db.run(f"SELECT {', '.join(columns)} FROM {old}"):
                insert_row(db, in_this_format(name, dict(zip(columns, values, strict=True)))[1])
            db.run(f"DROP TABLE {old}")


def _from_argument_lesson(row: dict[str, Any]) -> StoredLesson:
    request, arguments = json.loads(row["body"])
    return StoredLesson(
        request=request,
        label=row["topic"],
        arguments=arguments,
        source="taught" if row["taught"] else "call",
        user=row["owner"] or None,
        turn=row["turn"],
    )


def _from_example(row: dict[str, Any]) -> StoredLesson:
    """An example had the tokens of each value instead of the value, which is read from them again."""
    body = json.loads(row["body"])
    passage, said_at = Passage(body["text"]), datetime.fromtimestamp(row["turn"] / 1e6, UTC)
    values: dict[str, list[Any]] = {}
    for place in body["placed"]:
        first, stop, style = place["first"], place["stop"], place["styles"][0]
        numbers = [
            as_number(it.value) for it in passage.mentions if it.kind in NUMBERS and first <= it.first < stop
        ]
        value = numbers[0] if style == "number" and numbers else passage.value(first, stop, style, said_at)
        values.setdefault(place["argument"], []).append(passage.span(first, stop) if value is None else value)
    return StoredLesson(
        request=body["text"],
        label=row["label"],
        arguments=body["chosen"] | {name: it if it[1:] else it[0] for name, it in values.items()},
        source="taught" if body["by_user"] else "model",
        user=row["owner"] or None,
        fingerprint=row["fingerprint"],
        turn=row["turn"],
    )


def _plan_waiting_runs(db: Database) -> None:
    """Give a plan to each run that was waiting in format 1, which had subtasks instead."""
    for run_id, started, text in db.run("SELECT id, started, progress FROM runs WHERE progress IS NOT NULL"):
        if "version" not in (old := json.loads(text)):
            try:
                progress = _with_a_plan(old) | {"now": datetime.fromtimestamp(started, UTC).isoformat()}
            except (KeyError, AttributeError) as error:
                raise ValueError(f"the waiting run {run_id} is damaged ({error})") from None
            db.run("UPDATE runs SET progress = ? WHERE id = ?", [json.dumps(progress), run_id])


def _with_a_plan(old: dict[str, Any]) -> dict[str, Any]:
    """Write a plan of the calls that were made and the one that waits.

    Format 1 chose each tool only when its turn came. Later subtasks therefore have no call, and the plan ends
    by saying that they were not done.
    """
    made, choice, texts = old["achieved"], old["choice"], [subtask["text"] for subtask in old["plan"]]
    calls = [{"tool": call["tool"], "arguments": call["arguments"]} for call in [*made, choice]]
    intents = [
        call | {"text": text, "claimed": it.get("by_grammar", False)}
        for call, it, text in zip(calls, [*made, choice], texts, strict=False)
    ]
    intents[-1] |= {"missing": choice["missing"], "thought": choice.get("thought", "")}
    lines = [f"{_name_in_a_plan(call['tool'])}(**{call['arguments']!r})" for call in calls]
    if choice["missing"]:
        lines[-1] = f"ask(question={old['run']['outcome']!r})"
    if rest := "; ".join(texts[len(calls) :]):
        refusal = f"I was upgraded while this waited, so please ask again for the rest: {rest}"
        intents.append({"text": rest, "refusal": refusal})
        lines.append(f"decline(reason={refusal!r})")
    return {
        "version": 2,
        "goal": old["run"]["goal"],
        "request": old["run"]["goal"],
        "plan": {"code": "\n".join(lines), "by": "local", "intents": intents},
        "made": [call | {"result": it["result"]} for call, it in zip(calls, made, strict=False)],
        "waiting": None if choice["missing"] else calls[-1] | {"line": len(calls)},
        **{key: old[key] for key in ("user", "max_steps", "self_filed", "commands")},
    }


def _name_in_a_plan(tool: str) -> str:
    name = re.sub(r"\W|^(?=\d)", "_", tool, flags=re.ASCII)
    reserved = ("ask", "decline", "interpret", "as_text", "as_number", "as_numbers", "last", "run_plan")
    return f"{name}_" if keyword.iskeyword(name) or name in reserved else name


def _unshare_procedures(db: Database) -> None:
    """Make shared procedures from formats before 3 private.

    Their authors were not recorded, so each goes to every user who has a plan with all of its names and
    values.
    """
    for resident, name, turn, body in db.run(
        "SELECT resident, name, turn, body FROM procedures WHERE owner = ''"
    ):
        if not re.search(r"_[0-9a-f]{4}$", name):  # Newer names end in a longer digest.
            continue
        db.run("DELETE FROM procedures WHERE resident = ? AND owner = '' AND name = ?", [resident, name])
        held = _names_and_values(Procedure.model_validate_json(body).code) - {name, "value"}
        users = "SELECT DISTINCT owner FROM lessons WHERE resident = ? AND label = ? AND owner <> ''"
        for (user,) in db.run(users, [resident, name]):
            runs = db.run("SELECT body FROM runs WHERE resident = ? AND owner = ?", [resident, user])
            plans = (Run.model_validate_json(run).plan for (run,) in runs)
            # A plan that called the procedure holds its definition, and so proves nothing.
            if any(name not in plan and held <= _names_and_values(plan) for plan in plans):
                row = [resident, name, user, turn, body]
                db.run("INSERT INTO procedures VALUES (?, ?, ?, ?, ?) ON CONFLICT DO NOTHING", row)


def _names_and_values(code: str) -> set[str]:
    with suppress(SyntaxError):
        fields = (value for node in ast.walk(ast.parse(code)) for _, value in ast.iter_fields(node))
        return {str(it) for it in fields if isinstance(it, str | bytes | int | float)}
    return set()


def _build_transcript(db: Database, resident: str, owner: str) -> None:
    """Build a transcript from turns, runs and the inbox.

    Their texts have no known origin, so are untrusted.
    """
    mine, key = "WHERE resident = ? AND owner = ?", [resident, owner]
    bodies = {at: json.loads(body) for at, body in db.run(f"SELECT turn, body FROM turns {mine}", key)}
    turns = [Turn(id=at, **bodies[at]) for at in sorted(bodies) if "id" not in bodies[at]]
    stored = db.run(f"SELECT body, started FROM runs {mine} AND thread IS NULL ORDER BY turn", key)
    runs = [(Run.model_validate_json(body), datetime.fromtimestamp(at, UTC)) for body, at in stored]
    runs = [(run, at) for run, at in runs if not run.self_filed and run.planned_by != "schedule"]
    db.run_many("UPDATE runs SET thread = '' WHERE id = ?", [[run.id] for run, _ in runs])

    begun_by, free = dict[str, Turn](), [turn for turn in turns if turn.route == "WORLD"]
    for run, started in reversed(runs):
        if turn := next((it for it in free[::-1] if started <= it.at and run.goal in it.message), None):
            turn.run_id, turn.calls = run.id, _calls(run)
            begun_by[run.id] = turn
            free.remove(turn)

    taken, place, talked = set(bodies), 0, list(turns)
    for run, started in runs:
        if run.id in begun_by:
            place = begun_by[run.id].id
            continue
        place = max([place, *(it.id for it in talked if it.at < started)])
        while (place := place + 1) in taken:
            pass
        taken.add(place)
        said: dict[str, Any] = {"message": run.goal, "calls": _calls(run), "reply": run.outcome}
        turns.append(Turn(id=place, at=started, kind="goal", run_id=run.id, **said))

    checked_in = {turn.reply for turn in talked if turn.data.get("check_in")}
    for (body,) in db.run(f"SELECT body FROM messages {mine} ORDER BY id", key):
        sent = Message.model_validate_json(body)
        if sent.id not in taken and sent.text not in checked_in:
            turns.append(Turn(id=sent.id, at=sent.at, kind="delivery", reply=sent.text, run_id=sent.run_id))
    transcript = TranscriptStore(db, resident, owner)
    for turn in turns:
        transcript.put(turn)


def _calls(run: Run) -> list[Call]:
    return [
        Call(
            id=f"{run.id[:7]}{at:02}",
            tool=step.tool,
            arguments=step.input,
            status="ok" if step.ok else "failed",
            result=step.observation,
            answer=at,
        )
        for at, step in enumerate(run.steps)
        if step.tool
    ]
