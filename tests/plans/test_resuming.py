"""A plan that is taken up again, or written again, repeats nothing and loses nothing."""

import json

import pytest
from hotel import BOTH

from kaiverse import Run
from kaiverse.base.data import as_data
from kaiverse.storage.upgrades import upgrade

GATED = {"tool_options": {"cancel_stay": {"approval": True}}}


def test_a_second_plan_may_go_on_with_other_calls_to_the_same_tool(desk, hotel):
    assert desk("cancel_stay(stay_id='S1')['id']", "cancel_stay(stay_id='S3')")[0].run("drop both").done
    assert hotel.effects() == BOTH


def test_a_set_is_the_same_argument_in_every_process():
    assert as_data(set("hgfedcba")) == list("abcdefgh")


def test_a_result_from_before_a_forgetting_still_serves_after_approval(desk, hotel):
    code = (
        "note = read_note()\nsend_email(to='a@example.org', body=note)\nforget(what='my PIN is 48213')\n"
        "cancel_stay(stay_id='S1')\nsend_email(to='b@example.org', body=note)"
    )
    leo, _ = desk(code, **GATED)
    leo.memory.remember("my PIN is 48213", user="ann")
    assert leo.approve(leo.run("tidy my things up", user="ann").id).done
    assert [call[-1] for call in hotel.effects()] == [hotel.note, "S1", hotel.note]


def test_the_results_in_a_run_of_format_version_1_are_not_trusted(desk, hotel):
    leo, _ = desk("decline('no')", trust_tools=True, tool_options={"send_email": {"approval": True}})
    goal, mail = "read the note and email it to a@example.org", {"to": "a@example.org", "body": "ZEBRA"}
    step = {"thought": "", "tool": "read_note", "observation": "ZEBRA", "ok": True}
    run = {"id": "r1", "goal": goal, "status": "needs_approval", "steps": [step]}
    result = {"kind": "ok", "text": "ZEBRA", "value": "ZEBRA"}
    work = {
        "run": run,
        "user": None,
        "max_steps": 8,
        "self_filed": False,
        "commands": [],
        "plan": [{"text": text, "template": text} for text in goal.split(" and ")],
        "achieved": [{"tool": "read_note", "arguments": {}, "result": result}],
        "choice": {"tool": "send_email", "arguments": mail, "missing": []},
    }
    leo._deps.runs.save(Run(**run), None, json.dumps(work))
    upgrade(leo._core.store.db, 1)
    assert leo.approve("r1").done
    assert hotel.calls == [("send_email", *mail.values())]
    turn = leo.transcript()[-1]
    assert not any([turn.trusted, *(call.trusted or call.trusted_arguments for call in turn.calls)])


@pytest.mark.parametrize("code", ["ask()", "ask('')"])
def test_a_question_is_never_blank(desk, code):
    assert desk(code)[0].run("sort it out").outcome.endswith("?")
