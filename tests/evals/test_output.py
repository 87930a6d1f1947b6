"""The command, the terminal and the report."""

import subprocess
import sys

import pytest
from rich.console import Console
from selectolax.lexbor import LexborHTMLParser
from typer.testing import CliRunner

from kaiverse.cli import app
from kaiverse.evals import Result, write_report
from kaiverse.evals.report import render
from kaiverse.evals.results import Curve, Table, share

MARKUP = '<script>alert("x")</script> [bold]{{ 7 * 7 }}'


def result(shares=(0.2, 0.9)):
    return Result(
        name="tools",
        data=MARKUP,
        encoder="minilm",
        model=None,
        headline=0.5,
        figures={"top1": share(MARKUP, [True, False], {MARKUP: 0.25})},
        tables={"misses": Table(title="Misses", columns=["Goal"], rows=[[MARKUP + "\x1b[2J"]] * 25)},
        curve=Curve(title="Curve", x_label="goals", x=[0, 10], series={MARKUP: list(shares)}),
    )


def test_a_report_is_one_file_with_plots_in_which_text_stays_text(tmp_path):
    write_report(result(), tmp_path / "new" / "report.html")
    page = LexborHTMLParser((tmp_path / "new" / "report.html").read_text("utf-8"))
    assert not page.css("script, link, [src], [href]")
    assert [len(plot.css("circle")) for plot in page.css("svg")] == [2, 0]
    assert page.css_first("td").text() == MARKUP
    assert len(page.css("table")[1].css("tbody tr")) == 25


@pytest.mark.parametrize("shares", [(0.2, 0.9), (0, 0), (1, 1)])
def test_the_terminal_draws_the_curve_and_obeys_no_text(shares):
    console = Console(width=120, color_system=None)
    with console.capture() as captured:
        console.print(render(result(shares)))
    text = captured.get()
    assert MARKUP in text
    assert "\x1b" not in text
    assert "the first 20 of 25" in text
    assert sum(line.count("*") for line in text.splitlines() if " |" in line) == 60


@pytest.mark.parametrize(("threshold", "code"), [("0.5", 0), ("0.51", 1)])
def test_json_stands_alone_on_stdout_and_fail_under_sets_the_exit_code(
    tmp_path, home, jsonl, threshold, code
):
    data = jsonl({"text": "where are you?", "label": "SELF"}, {"text": "what is 2 + 2", "label": "SELF"})
    options = ["--data", data, "--home", home, "--report", tmp_path / "r.html", "--fail-under", threshold]
    ran = CliRunner().invoke(app, ["eval", "routing", "--json", *map(str, options)])
    assert ran.exit_code == code
    assert Result.model_validate_json(ran.stdout).headline == 0.5
    assert "what is 2 + 2" in (tmp_path / "r.html").read_text("utf-8")
    assert not home.exists()


def test_a_report_never_overwrites_the_data(home, jsonl):
    data = jsonl({"text": "hi", "label": "SELF"})
    options = ["--data", data, "--report", data, "--home", home]
    ran = CliRunner().invoke(app, ["eval", "routing", *map(str, options)])
    assert "overwrite" in str(ran.exception)
    assert data.read_text().startswith('{"text"')


def test_the_command_line_imports_no_evaluation_until_one_runs():
    code = "import sys, kaiverse.cli; print({'kaiverse.evals', 'numpy', 'langgraph'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
