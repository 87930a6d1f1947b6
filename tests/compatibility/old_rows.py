"""What must become of the rows of an older format."""

import json
from datetime import datetime

REBUILT, DROPPED = "turns", "shapes"
LESSONS = ("lessons", "examples")


def check_rows(old, new):
    old = [it for it in old if it["table"] not in (REBUILT, DROPPED)]
    old = [_without_first_progress(it) for it in old]
    old = [mine for it in old for mine in _unshared(it, old)]
    _check_lessons([it for it in old if it["table"] in LESSONS], [it for it in new if it["table"] in LESSONS])
    old = [it for it in old if it["table"] not in LESSONS]
    new = [it for it in new if it["table"] not in (REBUILT, *LESSONS)]
    assert sorted(it["table"] for it in new) == sorted(it["table"] for it in old)
    for row in old:
        assert any(it["table"] == row["table"] and it["row"] == it["row"] | row["row"] for it in new), row


def _without_first_progress(line):
    """Format 1's state of a waiting run is rewritten. The tests that resume those runs check it."""
    if line["table"] == "runs" and "version" not in json.loads(line["row"]["progress"] or '["version"]'):
        return line | {"row": {key: it for key, it in line["row"].items() if key != "progress"}}
    return line


def _check_lessons(old, new):
    """Each row of the two older tables is one lesson, with its request, its user and all its values."""
    lessons = [it["row"] | json.loads(it["row"]["body"]) for it in new]
    assert len(lessons) == len(old)
    for row in (it["row"] for it in old):
        body = json.loads(row["body"])
        kept = {name: row[name] for name in ("resident", "owner", "turn")}
        if "topic" in row:
            kept |= {"label": row["topic"], "request": body[0], "arguments": body[1]}
            kept |= {"source": "taught" if row["taught"] else "call"}
        else:
            kept |= {"label": row["label"], "request": body["text"], "fingerprint": row["fingerprint"]}
        (lesson,) = [it for it in lessons if it == it | kept]
        if "topic" not in row:
            assert lesson["arguments"].keys() == {*body["chosen"], *(it["argument"] for it in body["placed"])}
            for place in body["placed"]:
                assert f" {lesson['arguments'][place['argument']]} " in f" {body['text'].strip('.?')} "


def _unshared(line, old):
    """Each user in the fixture had the shared procedure's plan written for them, so each gets it."""
    if line["table"] != "procedures":
        return [line]
    examples = [it["row"] for it in old if it["table"] == "examples"]
    users = {it["owner"] for it in examples if it["label"] == line["row"]["name"]}
    return [line | {"row": line["row"] | {"owner": user}} for user in users]


def check_transcripts(old, universe):
    """Each turn, run and inbox message is there once, and nothing else is."""
    found = set()
    for it in old:
        if it["table"] not in _FINDERS:
            continue
        row = it["row"]
        turns = universe[row["resident"]].transcript(row["owner"] or None)
        (turn,) = _FINDERS[it["table"]](row, json.loads(row["body"]), turns)
        assert not any([turn.trusted, *(call.trusted or call.trusted_arguments for call in turn.calls)])
        found.add((row["resident"], row["owner"], turn.id))
    assert found
    assert found == set(map(tuple, universe._core.store.db.run("SELECT resident, owner, turn FROM turns")))


def _of_turn(row, body, turns):
    kept = body | {"id": row["turn"], "at": datetime.fromisoformat(body["at"])}
    return [turn for turn in turns if turn.model_dump(include=set(kept)) == kept]


def _of_run(_, body, turns):
    steps = [(it["tool"], it["input"], it["observation"], it["ok"]) for it in body["steps"] if it["tool"]]
    return [
        turn
        for turn in turns
        if turn.run_id == body["id"]
        and body["goal"] in turn.message
        and [(it.tool, it.arguments, it.result, it.status == "ok") for it in turn.calls] == steps
    ]


def _of_message(_, body, turns):
    return [turn for turn in turns if (turn.kind, turn.reply) == ("delivery", body["text"])]


_FINDERS = {"turns": _of_turn, "runs": _of_run, "messages": _of_message}
