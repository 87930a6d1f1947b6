"""`kaiverse eval`: measure the product in a scratch home, on a bundled set or on your own rows."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from kaiverse.base.errors import InputError
from kaiverse.cli.common import DEFAULT_HOME, Home, Json, Model, Tools, errors, only_result_on_stdout, output
from kaiverse.cli.session import imported_tools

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
    name: str,
    data: Data = None,
    encoder: Encoder = None,
    home: Home = DEFAULT_HOME,
    as_json: Json = False,
    report: Report = None,
    fail_under: FailUnder = None,
    **options: Any,
) -> None:
    if data and report and report.expanduser().resolve() == data.expanduser().resolve():
        raise InputError("--report names the --data file, and would overwrite it.")
    with only_result_on_stdout():
        from kaiverse import evals
        from kaiverse.evals.report import render

        if "tools" in options:
            options["tools"] = imported_tools(options["tools"])
        result: evals.Result = getattr(evals, name)(data, home=home, encoder=encoder, **options)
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


def _evaluation(declared: Callable[..., None]) -> None:
    """Add a command that runs the function of this name in `kaiverse.evals`.

    The declaration gives the help text and the command's own options. The rest are those of `_evaluate`.
    """

    def command(**options: Any) -> None:
        _evaluate(declared.__name__, **options)

    shared = list(inspect.signature(_evaluate).parameters.values())[1:-1]
    own = inspect.signature(declared).parameters.values()
    command.__signature__ = inspect.Signature([*shared, *own])  # type: ignore[attr-defined]
    app.command(declared.__name__.removesuffix("_answers"), help=declared.__doc__)(command)


@_evaluation
def routing() -> None:
    """Does each message take the right route, SELF or WORLD? --data also takes CSV."""


@_evaluation
def tools() -> None:
    """Is the right tool chosen, and more often with practice?"""


@_evaluation
def arguments() -> None:
    """Are arguments filled rightly, from the schema alone and when taught?"""


@_evaluation
def recall(k: Annotated[int, typer.Option("--k", help="How many hits to read.")] = 10) -> None:
    """Does recall find the turns that answer a question?"""


@_evaluation
def chores(
    baselines: Annotated[bool, typer.Option(help="Run every chore again with the house blend.")] = True,
    model: Model = None,
) -> None:
    """Are everyday goals done, and is nothing called done that was not?"""


@_evaluation
def requests(model: Model = None) -> None:
    """Does a whole request get just the right calls, and at what cost in model calls?"""


@_evaluation
def talks(tools: Tools = None, model: Model = None) -> None:
    """Do whole talks get the right calls from your tools and model, cold and after practice?"""


@_evaluation
def apprentice(
    error_budget: Annotated[
        float | None, typer.Option(min=0, max=0.5, help="The share allowed wrong among those served alone.")
    ] = None,
) -> None:
    """How much of a log of requests would need no model, and how much of that would be wrong?"""


@_evaluation
def self_answers(
    moments: Annotated[int | None, typer.Option(help="Default: 500, or 50 with a model.")] = None,
    seed: Annotated[int, typer.Option(help="Picks the life and the moments.")] = 1,
    model: Model = None,
) -> None:
    """Do replies about itself agree with its true state and log?"""
