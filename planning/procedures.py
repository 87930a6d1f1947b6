"""The procedures that a user's plans may call."""

from collections.abc import Collection

from kaiverse.base.apprentice import Procedure
from kaiverse.base.runs import PlannedBy
from kaiverse.planning.deps import PlanningDeps
from kaiverse.planning.plan import Plan
from kaiverse.planning.running.program import program

OFFERED = 8


def procedures_for(deps: PlanningDeps, user: str | None, tools: Collection[str]) -> list[Procedure]:
    """Those that need only these tools, the last used first."""
    return [it for it in deps.procedures.of(user) if all(tool in tools for tool in it.tools)]


def with_definitions(deps: PlanningDeps, code: str, user: str | None, by: PlannedBy) -> Plan:
    """A plan holds the procedures that it calls, so that it still resumes if one is deleted meanwhile."""
    used = (deps.procedures.get(name, user) for name in program(code).unknown(deps.tools))
    return Plan(
        code="\n\n".join([*(procedure.code for procedure in used if procedure), code]), by=by, source=code
    )
