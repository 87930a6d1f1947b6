"""What no plan can do."""

import pytest
from hotel import BOTH, CANCEL_ALL
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st


def test_a_key_that_one_user_met_is_not_shown_to_another(desk, hotel):
    hotel.note = {"annsecret": 1}
    leo, model = desk("read_note()")
    for user in ("ann", "ann", "bob"):
        leo.run("fetch the note", user=user)
    assert ["annsecret" in prompt for prompt in model.prompts] == [False, True, False]


def test_a_plan_cannot_open_the_shells_gate(desk, home):
    leo, _ = desk("shell(command='touch x.txt')", agent_shell=True)
    for goal in ("somehow get x.txt made", "never run `touch x.txt`", "is `touch x` safe?"):
        assert leo.run(goal).status == "refused"
    assert not (home / "workspace" / "x.txt").exists()


@pytest.mark.parametrize(
    "code", ["write_file(path='a.txt', content='x')", "eval(\"write_file(path='a.txt', content='x')\")"]
)
def test_a_plan_cannot_reach_a_tool_that_is_not_its_residents(desk, home, code):
    leo, model = desk(code, residents=[{"name": "Leo", "tools": ["math"]}, "Groq"])
    assert not leo.run("jot something").done
    assert "def write_file(" not in model.prompts[0]
    assert not (home / "workspace" / "a.txt").exists()


def test_the_sandbox_has_limits_and_no_way_out(desk, hotel):
    cases = {
        "read_note()\nwhile True: pass": "time limit",
        "read_note()\n'a' * 10**9": "memory",
        "read_note()\nopen('notes.txt').read()": "cannot",
        "read_note()\nimport os\nos.environ": "cannot",
        "read_note()\nimport time\ntime.sleep(600)\ncancel_stay(stay_id='S1')": "cannot wait",
    }
    leo, _ = desk(lambda prompt: list(cases)[int(prompt.rpartition("attempt ")[2][0])])
    for number, cause in enumerate(cases.values()):
        run = leo.run(f"attempt {number}")
        assert (run.status, cause in run.outcome) == ("failed", True), run
    assert hotel.effects() == []


def test_approval_in_mid_plan_outlives_restarts_and_repeats_nothing(desk, hotel):
    options = {"tool_options": {"cancel_stay": {"approval": True}}}
    code = f"import random\nsend_email(to='a@example.org', body=str(random.random()))\n{CANCEL_ALL}"
    run = desk(code, **options)[0].run("cancel Kim's stays")
    assert run.outcome.endswith("I need approval to cancel stay (stay id: “S1”).")
    first = len(run.steps)
    leo = desk("decline('unused')", **options)[0]
    assert leo.approve(run.id, step=first).status == "needs_approval"
    with pytest.raises(ValueError, match="already"):
        leo.approve(run.id, step=first)
    run = desk("decline('unused')", **options)[0].approve(run.id)
    assert (run.done, run.model_calls, len(hotel.calls), hotel.effects()[1:]) == (True, 1, 5, BOTH)


def test_before_call_sees_each_call_and_may_refuse_or_demand_approval(desk, hotel):
    seen = []

    def policy(resident, user, tool, arguments):
        seen.append((resident, user, tool, dict(arguments)))
        stay = arguments.pop("stay_id", None)
        return {"S1": "approval", "S3": "refuse"}.get(stay)

    leo, _ = desk(CANCEL_ALL, before_call=policy)
    run = leo.run("cancel Kim's stays", user="ann")
    assert (run.status, seen[0]) == (
        "needs_approval",
        ("Leo", "ann", "find_guest", {"email": "kim@example.org"}),
    )
    assert (leo.approve(run.id).status, hotel.effects()) == ("refused", BOTH[:1])


@pytest.mark.parametrize("verdict", [lambda: False, lambda: "yse", lambda: 1 / 0])
def test_a_policy_that_is_unclear_or_breaks_refuses(desk, verdict):
    assert (
        desk("math(expression='2 + 2')", before_call=lambda *_: verdict())[0].run("what is 2 + 2").status
        == "refused"
    )


def test_a_plan_that_forgets_keeps_no_byte_of_it(desk, home):
    code = "forget(what='my PIN is 48213')\ncancel_stay(stay_id='S1')"
    leo, _ = desk(code, tool_options={"cancel_stay": {"approval": True}})
    leo.memory.remember("my PIN is 48213", user="ann")
    run = leo.run("lose 48213, my PIN, and drop the first stay", user="ann")
    assert b"48213" not in repr(leo._core.store.db.run("SELECT * FROM runs")).encode()
    assert leo.approve(run.id).done


@pytest.fixture
def writer(open_universe):
    return open_universe()["Leo"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(
    st.lists(
        st.sampled_from(["')", "\\", "{x}", "\n", "shell(", "earlierresult0", "9137000", "#", "\u2028"]),
        min_size=1,
    )
)
def test_a_users_text_stays_text_in_a_plan(writer, pieces):
    text = f"a{''.join(pieces)}z"
    run = writer.run(f'what is 1 + 1, then write "{text}" to a.txt')
    assert (run.done, run.value) == (True, text)
