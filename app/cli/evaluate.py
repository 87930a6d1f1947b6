"""`kaiverse eval`: measure the product in a scratch home, on a bundled set or on your own rows."""

from pathlib import Path
from typing import Annotated, Any

import typer

from kaiverse.base.errors import InputError
from kaiverse.cli.common import DEFAULT_HOME, Home, Json, Model, errors, only_result_on_stdout, output

app = typer.Typer(
    help="Measure the product in a scratch home. --home lends its encoder, routing examples and model.",
    no_args_is_help=True,
)

Data = Annotated[Path | None, typer.Option("--data", help="Your own rows. Default: the bundled set.")]
Encoder = Annotated[str | None, typer.Option("--encoder", help="minilm, rshl or a litellm embedding model.")]
Report = Annotated[Path | None, typer.Option("--report", dir_okay=False, help="Also write one HTML file.")]
FailUnder = Annotated[
    float | None, typer.Option("--fail-under", min=0, max=1, help="Exit with 1 below this headline figure.")
]


def _evaluate(
    name: str, data: Path | None, as_json: bool, report: Path | None, fail_under: float | None, **options: Any
) -> None:
    if data and report and report.expanduser().resolve() == data.expanduser().resolve():
        raise InputError("--report names the --data file, and would overwrite it.")
    with only_result_on_stdout():
        from kaiverse import evals
        from kaiverse.evals.output.terminal import render

        result: evals.Result = getattr(evals, name)(data, **options)
    if as_json:
        print(result.model_dump_json(indent=2))
    else:
        output.print(render(result), soft_wrap=False)
    if report:
        evals.write_report(result, report)
        errors.print(f"Wrote {report}.")
    if fail_under is not None and not result.headline >= fail_under:
        errors.print(f"The headline figure, {result.headline:.4f}, is under {fail_under}.", style="red")
        raise typer.Exit(1)


@app.command()
def routing(
    data: Data = None,
    encoder: Encoder = None,
    home: Home = DEFAULT_HOME,
    as_json: Json = False,
    report: Report = None,
    fail_under: FailUnder = None,
) -> None:
    """Does each message take the right route, SELF or WORLD? --data also takes CSV."""
    _evaluate("routing", data, as_json, report, fail_under, home=home, encoder=encoder)


@app.command()
def tools(
    data: Data = None,
    encoder: Encoder = None,
    home: Home = DEFAULT_HOME,
    as_json: Json = False,
    report: Report = None,
    fail_under: FailUnder = None,
) -> None:
    """Is the right tool chosen, and more often with practice?"""
    _evaluate("tools", data, as_json, report, fail_under, home=home, encoder=encoder)


@app.command()
def arguments(
    data: Data = None,
    encoder: Encoder = None,
    home: Home = DEFAULT_HOME,
    as_json: Json = False,
    report: Report = None,
    fail_under: FailUnder = None,
) -> None:
    """Are arguments filled rightly, from the schema alone and when taught?"""
    _evaluate("arguments", data, as_json, report, fail_under, home=home, encoder=encoder)


@app.command()
def recall(
    data: Data = None,
    k: Annotated[int, typer.Option("--k", help="How many hits to read.")] = 10,
    encoder: Encoder = None,
    home: Home = DEFAULT_HOME,
    as_json: Json = False,
    report: Report = None,
    fail_under: FailUnder = None,
) -> None:
    """Does recall find the turns that answer a question?"""
    _evaluate("recall", data, as_json, report, fail_under, home=home, encoder=encoder, k=k)


@app.command()
def chores(
    data: Data = None,
    baselines: Annotated[bool, typer.Option(help="Run every chore again with the house blend.")] = True,
    model: Model = None,
    encoder: Encoder = None,
    home: Home = DEFAULT_HOME,
    as_json: Json = False,
    report: Report = None,
    fail_under: FailUnder = None,
) -> None:
    """Are everyday goals done, and is nothing called done that was not?"""
    _evaluate(
        "chores",
        data,
        as_json,
        report,
        fail_under,
        home=home,
        encoder=encoder,
        model=model,
        baselines=baselines,
    )


@app.command()
def requests(
    data: Data = None,
    model: Model = None,
    encoder: Encoder = None,
    home: Home = DEFAULT_HOME,
    as_json: Json = False,
    report: Report = None,
    fail_under: FailUnder = None,
) -> None:
    """Does a whole request get just the right calls, and at what cost in model calls?"""
    _evaluate("requests", data, as_json, report, fail_under, home=home, encoder=encoder, model=model)


@app.command()
def apprentice(
    data: Data = None,
    error_budget: Annotated[
        float | None, typer.Option(min=0, max=0.5, help="The share allowed wrong among those served alone.")
    ] = None,
    encoder: Encoder = None,
    home: Home = DEFAULT_HOME,
    as_json: Json = False,
    report: Report = None,
    fail_under: FailUnder = None,
) -> None:
    """How much of a log of requests would need no model, and how much of that would be wrong?"""
    _evaluate(
        "apprentice", data, as_json, report, fail_under, home=home, encoder=encoder, error_budget=error_budget
    )


@app.command("self")
def self_answers(
    data: Data = None,
    moments: Annotated[int | None, typer.Option(help="Default: 500, or 50 with a model.")] = None,
    seed: Annotated[int, typer.Option(help="Picks the life and the moments.")] = 1,
    model: Model = None,
    encoder: Encoder = None,
    home: Home = DEFAULT_HOME,
    as_json: Json = False,
    report: Report = None,
    fail_under: FailUnder = None,
) -> None:
    """Do replies about itself agree with its true state and log?"""
    _evaluate(
        "self_answers",
        data,
        as_json,
        report,
        fail_under,
        home=home,
        encoder=encoder,
        model=model,
        moments=moments,
        seed=seed,
    )
