"""Measure Kaiverse on the bundled sets or on your own rows. Each evaluation gives a `Result`."""

from kaiverse.evals.apprentice_eval import apprentice
from kaiverse.evals.arguments_eval import arguments
from kaiverse.evals.chores_eval import chores
from kaiverse.evals.recall_eval import recall
from kaiverse.evals.report import write_report
from kaiverse.evals.requests_eval import requests
from kaiverse.evals.results import Result
from kaiverse.evals.routing_eval import routing
from kaiverse.evals.self_eval import self_answers
from kaiverse.evals.talks_eval import talk_row, talks
from kaiverse.evals.tools_eval import tools

__all__ = [
    "Result",
    "apprentice",
    "arguments",
    "chores",
    "recall",
    "requests",
    "routing",
    "self_answers",
    "talk_row",
    "talks",
    "tools",
    "write_report",
]
