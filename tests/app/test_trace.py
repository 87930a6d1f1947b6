"""How `kaiverse run` and chat's /trace show a run."""

from kaiverse import AgentStep, Run
from kaiverse.cli.talk import show_trace


def test_the_plan_and_its_author_come_before_the_steps_as_plain_text(capsys):
    plan = 'note = read(name="[bold]a\x1b[2J")\nsend(text=note)\n'
    steps = [AgentStep(subtask="read a", thought="Planned.", tool="read")]
    show_trace(Run(id="1", goal="send a", plan=plan, planned_by="model", steps=steps))
    assert capsys.readouterr().out.splitlines()[:4] == [
        "Plan (model)",
        '   note = read(name="[bold]a\ufffd[2J")',
        "   send(text=note)",
        "1. read a",
    ]


def test_a_run_with_no_plan_shows_none(capsys):
    show_trace(Run(id="1", goal="fly", status="no_tool", outcome="I cannot."))
    assert capsys.readouterr().out == "No tool: I cannot.\n"
