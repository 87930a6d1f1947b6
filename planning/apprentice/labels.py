"""What a label stands for: a tool, a procedure, no call, or a plan that only the model can write."""

import json

from kaiverse.planning.apprentice.example import DECLINE, MODELS_OWN
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.running.program import program
from kaiverse.storage.database import digest
from kaiverse.tools.arguments.schema import Schema


def tools_of(deps: PlanningDeps, label: str) -> list[str]:
    if label in (DECLINE, MODELS_OWN):
        return []
    return [label] if label in deps.names else deps.procedures.tools_of(label) or []


def fingerprint(deps: PlanningDeps, label: str) -> int | None:
    """Hash the instructions and tools behind a label. Return None if its tool or procedure is gone."""
    if label == MODELS_OWN:
        return 0
    if label == DECLINE:  # A new tool may serve what was declined.
        tools = sorted(deps.names)
    elif not (tools := tools_of(deps, label)) or not deps.names.keys() >= set(tools):
        return None
    told = [[name, deps.tool(name).description, deps.tool(name).schema] for name in tools]
    return digest(deps.character.instructions, json.dumps(told, sort_keys=True, default=str))


def schema_of(deps: PlanningDeps, label: str, user: str | None) -> Schema:
    if label in deps.names:
        return deps.tool(label).schema
    procedure = deps.procedures.get(label, user) if label not in (DECLINE, MODELS_OWN) else None
    parameters = procedure.parameters if procedure else {}
    return {
        "properties": {name: {"type": kind} for name, kind in parameters.items()},
        "required": list(parameters),
    }


def is_permitted(deps: PlanningDeps, label: str, user: str | None, *, instructed: bool) -> bool:
    """Whether the owner lets the apprentice act alone on this label. Only the model can read instructions."""
    if label in (DECLINE, MODELS_OWN):
        return label == DECLINE and not instructed
    if label in deps.names:
        tools = [deps.tool(label)]
    elif (procedure := deps.procedures.get(label, user)) and not program(procedure.code).runs_text:
        # Its code may also pass a tool as a value, as to `map`.
        tools = [deps.tools[name] for name in program(procedure.code).read & deps.tools.keys()]
    else:
        return False
    return all(it.options.alone or (it.options.read_only and not instructed) for it in tools)
