"""Procedures: plans kept for reuse, in which the values that the request stated have become parameters."""

import ast
import keyword
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from kaiverse.base.apprentice import Procedure
from kaiverse.base.runs import PlannedBy
from kaiverse.language.mentions import Passage
from kaiverse.language.text import words
from kaiverse.learning.examples import is_in_schema, places_of
from kaiverse.planning.deps import LAST, RESERVED, PlanningDeps
from kaiverse.planning.plan import Plan
from kaiverse.planning.running.program import program
from kaiverse.storage.database import digest
from kaiverse.tools.schema import plain
from kaiverse.tools.tool import Arguments

MAX_CODE_CHARS, MAX_PARAMETERS = 2_000, 8
OFFERED = 8
"""How many procedures a prompt offers to the model."""
_TYPES = {str: "string", int: "number", float: "number"}


def procedures_for(deps: PlanningDeps, user: str | None, tools: Collection[str]) -> list[Procedure]:
    """Return the user's procedures that need only these tools, the last used first."""
    return [it for it in deps.procedures.of(user) if all(tool in tools for tool in it.tools)]


def with_definitions(deps: PlanningDeps, code: str, user: str | None, by: PlannedBy) -> Plan:
    """Make a plan that holds the procedures that it calls, so that it resumes even if one is deleted."""
    used = (deps.procedures.get(name, user) for name in program(code).unknown(deps.tools))
    definitions = [procedure.code for procedure in used if procedure]
    return Plan(code="\n\n".join([*definitions, code]), by=by, source=code)


@dataclass(frozen=True)
class Generalised:
    procedure: Procedure
    arguments: Arguments


def generalised(deps: PlanningDeps, code: str, request: str, now: datetime) -> Generalised | None:
    """Turn a plan into a procedure. Return None if it would not work for another request of its kind."""
    parsed = program(code)
    if (
        len(code) > MAX_CODE_CHARS
        or {LAST, "interpret", *deps.unranked} & parsed.read
        or parsed.unknown([*deps.tools, *RESERVED])
    ):
        return None
    tree = ast.parse(code)
    calls = [
        it for it in ast.walk(tree) if isinstance(it, ast.Call) and getattr(it.func, "id", "") in deps.tools
    ]
    names = list(
        dict.fromkeys(ast.unparse(it.func) for it in sorted(calls, key=lambda it: (it.lineno, it.col_offset)))
    )
    if not names or any(isinstance(it, ast.FunctionDef | ast.ClassDef | ast.Global) for it in ast.walk(tree)):
        return None
    lifter = _Lifter(
        Passage(request), now, _fields(deps, calls), {*deps.tools, *RESERVED, *parsed.read}, _keys(tree)
    )
    body = lifter.visit(tree).body
    # A text that repeats a value, as "Welcome, Bo" does, would go on naming Bo for the next guest.
    repeats = any(
        set(words(str(value))) <= set(words(text))
        for value in lifter.arguments.values()
        for text in lifter.texts
    )
    if lifter.invented or repeats or len(lifter.arguments) > MAX_PARAMETERS:
        return None
    body = [*body[:-1], ast.Return(body[-1].value)] if isinstance(body[-1], ast.Expr) else body
    text = "\n".join("    " + line for statement in body for line in ast.unparse(statement).splitlines())
    parameters = {key: _TYPES[type(value)] for key, value in lifter.arguments.items()}
    # The apprentice takes two users' procedures of one name for the same plan, so the digest is long.
    told = digest(_without_names(body), parameters) % 16**12
    name = f"{'_then_'.join(dict.fromkeys([names[0], names[-1]]))}_{told:012x}"
    procedure = Procedure(
        name=name,
        parameters=parameters,
        tools=[
            deps.tools[it].name for it in dict.fromkeys([*names, *sorted(parsed.read & deps.tools.keys())])
        ],
        code=f"def {name}({', '.join(parameters)}):\n{text}",
    )
    return Generalised(procedure, lifter.arguments)


def _fields(deps: PlanningDeps, calls: list[ast.Call]) -> dict[ast.AST, tuple[str, dict[str, Any]]]:
    """For each value that is passed straight to a tool, that argument's name and schema."""
    found: dict[ast.AST, tuple[str, dict[str, Any]]] = {}
    for call in calls:
        schema = deps.tools[ast.unparse(call.func)].schema
        fields = schema.get("properties") or {}
        for name, value in [
            *zip(fields, call.args, strict=False),
            *((it.arg, it.value) for it in call.keywords),
        ]:
            if name:
                found[value] = name, plain(fields.get(name), schema)
    return found


def _keys(tree: ast.AST) -> set[ast.AST]:
    """The constants that must stay as they are: field names, indexes, and the text of an f-string."""
    keys: set[Any] = set()
    for node in ast.walk(tree):
        match node:
            case (
                ast.Subscript(slice=ast.Constant() as key)
                | ast.Call(func=ast.Attribute(attr="get"), args=[key, *_])
            ):
                keys.add(key)
            case ast.Dict(keys=parts) | ast.JoinedStr(values=parts):
                keys.update(parts)
    return keys


class _Lifter(ast.NodeTransformer):
    def __init__(
        self,
        request: Passage,
        now: datetime,
        fields: dict[ast.AST, tuple[str, dict[str, Any]]],
        taken: set[str],
        keys: set[ast.AST],
    ) -> None:
        self._request, self._now, self._fields, self._taken, self._keys = request, now, fields, taken, keys
        self.arguments: Arguments = {}
        self.texts: list[str] = []
        self.invented = False
        """Whether a tool gets an id, a name or a number that is neither in the request nor in its schema."""

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        value = node.value
        if type(value) not in _TYPES:
            return node
        name, field = self._fields.get(node, ("value", {}))
        if node not in self._keys and next(places_of(value, self._request, self._now), None):
            return ast.Name(self._parameter(name, value))
        if is_in_schema(value, field) or (node not in self._fields and value in (0, 1, 2)):
            return node
        self.invented |= node in self._fields and " " not in str(value)
        if node not in self._keys or " " in str(value):
            self.texts.append(str(value))
        return node

    def _parameter(self, name: str, value: Any) -> str:
        if known := next((key for key, it in self.arguments.items() if it == value), None):
            return known
        name = name if name.isidentifier() and not keyword.iskeyword(name) else "value"
        numbered = (f"{name}{number if number > 1 else ''}" for number in range(1, 1_000))
        free = next(it for it in numbered if it not in self._taken and it not in self.arguments)
        self.arguments[free] = value
        return free


def _without_names(body: list[ast.stmt]) -> str:
    """Return a dump of the code that is the same whatever its variables are called."""
    tree = ast.parse(ast.unparse(ast.Module(body, [])))
    names = [it for it in ast.walk(tree) if isinstance(it, ast.Name)]
    bound = list(dict.fromkeys(it.id for it in names if isinstance(it.ctx, ast.Store)))
    for name in names:
        name.id = f"_{bound.index(name.id)}" if name.id in bound else name.id
    return ast.dump(tree)
