"""Rewrite a plan so that a Decimal can stand wherever a float could, and stays exact.

A model cannot tell which numbers are Decimals, and Python refuses `price * 1.2` and denies `price == 0.1`.
What has no Decimal in it works as before, since a replay must make the same calls once one has come back.
"""

import ast
from collections.abc import Callable
from copy import copy

from kaiverse.planning.running.program import PREFIX

_CHAINED = (ast.Add, ast.Sub, ast.Mult, ast.Div, ast.Pow)
"""A formula of these operators, such as `price * (1 - percent / 100)`, is computed wholly in Decimals."""
_ARITHMETIC = (*_CHAINED, ast.Mod, ast.FloorDiv)
_TAKE_NO_DECIMALS = ("json.dumps", "statistics.")
_REPLACED = {"float": "exact_float", "isinstance": "is_instance"}


def _name(name: str) -> ast.Name:
    return ast.Name(PREFIX + name, ast.Load())


def _call(helper: str, place: ast.AST, *arguments: ast.expr) -> ast.Call:
    return ast.copy_location(ast.Call(_name(helper), list(arguments), []), place)


def _calculated(node: ast.BinOp, operand: Callable[[ast.expr], ast.expr]) -> ast.Call:
    operands: list[ast.expr] = []

    def formula(part: ast.expr) -> ast.expr:
        if isinstance(part, ast.BinOp) and (
            part is node or (isinstance(part.op, _CHAINED) and isinstance(node.op, _CHAINED))
        ):
            return ast.BinOp(formula(part.left), part.op, formula(part.right))
        operands.append(operand(part))
        return _name(str(len(operands)))

    body = formula(node)
    divides = any(isinstance(it, ast.Div | ast.Pow) for it in ast.walk(body))
    names = [ast.arg(f"{PREFIX}{at}") for at in range(1, len(operands) + 1)]
    function = ast.Lambda(ast.arguments([], names, None, [], [], None, []), body)
    return _call("calculated", node, function, ast.Constant(divides), *operands)


class DecimalRewriter(ast.NodeTransformer):
    def __init__(self, meaning: Callable[[ast.expr], str]) -> None:
        self._meaning = meaning

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        return _calculated(node, self.visit) if isinstance(node.op, _ARITHMETIC) else self.generic_visit(node)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        target, steps = node.target, list[ast.stmt]()
        if not isinstance(node.op, _ARITHMETIC) or isinstance(getattr(target, "slice", None), ast.Slice):
            return node
        # Each part is worked out once, as it may call a tool.
        for at, (owner, field) in enumerate([(target, "value"), (target, "slice"), (node, "value")]):
            if hasattr(owner, field):
                steps.append(ast.Assign([ast.Name(f"{PREFIX}part{at}", ast.Store())], getattr(owner, field)))
                setattr(owner, field, _name(f"part{at}"))
        old = copy(target)
        old.ctx = ast.Load()
        result = _calculated(ast.BinOp(old, node.op, node.value), lambda it: it)
        test = _call("are_exact", node, ast.List([old, node.value], ast.Load()))
        steps.append(ast.If(test, [ast.Assign([target], result)], [node]))
        return [ast.copy_location(it, node) for it in steps]

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        match node:
            case ast.Compare(
                ops=[ast.In() | ast.NotIn()], comparators=[ast.List() | ast.Tuple() | ast.Set() as among]
            ) if not any(isinstance(it, ast.Starred) for it in among.elts):
                among.elts = [_call("as_written", it, it) for it in among.elts]
            case _ if any(isinstance(it, ast.In | ast.NotIn | ast.Is | ast.IsNot) for it in node.ops):
                return node
            case _:
                node.comparators = [_call("as_written", it, it) for it in node.comparators]
        node.left = _call("as_written", node.left, node.left)
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        meaning = self._meaning(node.func)
        self.generic_visit(node)
        if meaning in _REPLACED:
            node.func = _name(_REPLACED[meaning])
        elif meaning in ("sum", "math.fsum"):
            node.func, node.args = _name("exact_sum"), [node.func, *node.args]
        elif meaning in ("statistics.mean", "statistics.fmean") and len([*node.args, *node.keywords]) == 1:
            node.func, node.args = _name("exact_mean"), [node.func, *node.args]
        elif meaning == "map" and node.args and self._meaning(node.args[0]) == "float":
            node.args[0] = _name("exact_float")
        elif meaning.startswith(_TAKE_NO_DECIMALS):
            node.args = [
                it if isinstance(it, ast.Starred) else _call("as_floats", it, it) for it in node.args
            ]
        return node
