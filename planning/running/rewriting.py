"""Rewrite a plan so that the Monty sandbox runs it as Python would, and map positions back to its lines."""

import ast
import builtins
import inspect
import re
from bisect import bisect_right
from functools import cache, lru_cache
from types import ModuleType
from typing import Any

from kaiverse.planning.running import decimal_prelude, prelude
from kaiverse.planning.running.decimals import DecimalRewriter
from kaiverse.planning.running.program import PREFIX, last_blocks, parse, program

_ASYNCIO_HELPERS = {
    "asyncio.run": "identity",
    "asyncio.create_task": "identity",
    "asyncio.wait_for": "identity",
    "asyncio.gather": "gathered",
}
_FUNCTION_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class Rewritten:
    """A plan's code for the sandbox. Raises SyntaxError if it is invalid or would break halfway through."""

    def __init__(self, code: str, functions: frozenset[str], exact: bool) -> None:
        tree = parse(code)
        _return_value(tree)
        rewriter, head = _Rewriter(code, tree, functions), _prelude(prelude)
        if exact:  # Only plans that may meet Decimals pay for this.
            tree = ast.fix_missing_locations(DecimalRewriter(rewriter.meaning).visit(tree))
            head += _prelude(decimal_prelude)
        tree = ast.fix_missing_locations(rewriter.visit(tree))
        # Bind the tools after the prelude has saved the built-ins that their names may shadow.
        head += "".join(f"{name} = {PREFIX}tool_{name}\n" for name in sorted(functions))
        try:
            body = ast.unparse(tree)
        except ValueError:
            raise SyntaxError("an f-string holds a text that must be put in a variable first") from None
        self.code = head + body
        skipped = head.count("\n")
        pairs = zip(_located(ast.parse(body)), _located(tree), strict=True)
        self._lines = {(new.lineno + skipped, new.col_offset): old.lineno for new, old in pairs}
        self._starts = sorted(self._lines)

    def line_at_byte(self, offset: int) -> int | None:
        """The plan's line for a place in the rewritten code, or None for a place in the prelude."""
        before = self.code.encode()[:offset].split(b"\n")
        at = bisect_right(self._starts, (len(before), len(before[-1])))
        return self._lines[self._starts[at - 1]] if at else None

    def line_at(self, line: int, column: int) -> int | None:
        """Like `line_at_byte`, for a line and a column in characters, both counted from 1."""
        *above, own = self.code.split("\n")[: max(line, 1)]
        return self.line_at_byte(len("\n".join([*above, own[: column - 1]]).encode()))


rewritten = lru_cache(maxsize=64)(Rewritten)


def plan_value(output: Any) -> Any:
    """The plan's value, given what its rewritten code returned."""
    value, texts, first = output
    if value is not None or not texts:
        return value
    return first[0] if len(texts) == len(first) == 1 else "".join(texts).removesuffix("\n")


@cache
def _prelude(module: ModuleType) -> str:
    tree = ast.parse(inspect.getsource(module))
    tree.body = [it for it in tree.body if not isinstance(it, ast.ImportFrom)]
    taken = sorted({it.id for it in ast.walk(tree) if isinstance(it, ast.Name)} & vars(builtins).keys())
    for node in ast.walk(tree):
        if isinstance(node, ast.Name) and (node.id in taken or node.id in vars(module)):
            node.id = PREFIX + node.id
        elif isinstance(node, ast.FunctionDef | ast.ClassDef) and node in tree.body:
            node.name = PREFIX + node.name
        elif isinstance(node, ast.alias):
            node.asname = PREFIX + node.name
    return "".join(f"{PREFIX}{name} = {name}\n" for name in taken) + ast.unparse(tree) + "\n"


def _located(tree: ast.AST) -> list[ast.stmt | ast.expr]:
    """List the statements and expressions, except constants, which reparsing an f-string may split anew."""
    nodes = [it for it in ast.walk(tree) if isinstance(it, ast.stmt | ast.expr)]
    return [it for it in nodes if not isinstance(it, ast.Constant)]


def _name(name: str) -> ast.Name:
    return ast.Name(PREFIX + name, ast.Load())


def _call(helper: str, first: ast.expr, *others: ast.expr) -> ast.Call:
    return ast.copy_location(ast.Call(_name(helper), [first, *others], []), first)


def _lambda(body: ast.expr) -> ast.Lambda:
    return ast.Lambda(ast.arguments([], [ast.arg(PREFIX + "item")], None, [], [], None, []), body)


def _refusal(message: str, node: ast.expr) -> SyntaxError:
    return SyntaxError(message, (None, node.lineno, None, None))


def _return_value(tree: ast.Module) -> None:
    """Make every way out of the plan return its value, together with what it printed."""
    for block in list(last_blocks(tree.body)):
        match last := block[-1]:
            case ast.Expr(value=value):
                block[-1] = ast.copy_location(ast.Return(value), last)
            case ast.Assign(targets=targets):
                targets.append(ast.Name(PREFIX + "value", ast.Store()))
                block.append(ast.copy_location(ast.Return(_name("value")), last))
            case (
                ast.AugAssign(target=ast.Name(id=name))
                | ast.AnnAssign(target=ast.Name(id=name), value=ast.expr())
            ):
                block.append(ast.copy_location(ast.Return(ast.Name(name, ast.Load())), last))
    tree.body.append(ast.Return(None))
    nodes: list[ast.AST] = [tree]
    for node in nodes:
        if isinstance(node, ast.Return):
            parts = [node.value or ast.Constant(None), _name("printed_texts"), _name("first_printed")]
            node.value = ast.Tuple(parts, ast.Load())
        elif not isinstance(node, _FUNCTION_DEFINITIONS):
            nodes.extend(ast.iter_child_nodes(node))


class _Rewriter(ast.NodeTransformer):
    """`visit` gives an expression that any built-in can take, and `_lazy` one that may be a `Lazy`."""

    def __init__(self, code: str, tree: ast.Module, functions: frozenset[str]) -> None:
        self._functions, self._program = functions, program(code)
        self._nodes = list(ast.walk(tree))
        self._imported: dict[str, str] = {}
        for node in self._nodes:
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                self._imported |= {it.asname or it.name: module + it.name for it in node.names}
        self._lazy_names: set[str] = set()
        while found := self._assigned_lazily() - self._lazy_names:
            self._lazy_names |= found

    def _assigned_lazily(self) -> set[str]:
        assignments = [it for it in self._nodes if isinstance(it, ast.Assign) and self._is_lazy(it.value)]
        return {name.id for it in assignments for name in it.targets if isinstance(name, ast.Name)}

    def meaning(self, node: ast.expr) -> str:
        """The full name of a built-in or an imported thing, or else an empty text."""
        match node:
            case ast.Name(id=name) if name in self._program.bound or name in self._functions:
                return self._imported.get(name, "")
            case ast.Name(id=name):
                return name
            case ast.Attribute(value=ast.Name(id=name), attr=attribute):
                return f"{self._imported.get(name, name)}.{attribute}"
        return ""

    def _is_lazy(self, node: ast.AST) -> bool:
        match node:
            case ast.Call(func=function, args=args) if self.meaning(function) in ("iter", "enumerate"):
                return any(map(self._is_lazy, args))
            case ast.Call(func=function, args=args, keywords=[]) if self.meaning(function) == "zip":
                return any(map(self._is_lazy, args))
            case ast.Call(func=function):
                return self.meaning(function) in ("map", "filter")
            case ast.Name(id=name, ctx=ast.Load()):
                return name in self._lazy_names
        return isinstance(node, ast.GeneratorExp)

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.GeneratorExp):
            return self.generic_visit(node)  # It is used up at once, so Monty's list will do.
        return _call("drained", self._lazy(node)) if self._is_lazy(node) else self._lazy(node)

    def _lazy(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Name | ast.Attribute) and isinstance(node.ctx, ast.Load):
            meaning = self.meaning(node)
            if meaning == "json.loads":
                return _call("accepting_data", node)
            if helper := {"print": "record_print", **_ASYNCIO_HELPERS}.get(meaning):
                return ast.copy_location(_name(helper), node)
        return super().visit(node)

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.expr:
        inside = set(ast.walk(node))
        assigned = {it.target.id for it in inside if isinstance(it, ast.NamedExpr)}
        outside = (it for it in self._nodes if isinstance(it, ast.Name) and it not in inside)
        if assigned and any(it.id in assigned and isinstance(it.ctx, ast.Load) for it in outside):
            raise _refusal("a name that := sets in a generator cannot be read outside it; use a loop", node)
        result: ast.expr = self.visit(node.elt)
        for depth, clause in enumerate(reversed(node.generators)):
            tests = [self.visit(it) for it in clause.ifs]
            once = ast.comprehension(clause.target, ast.List([_name("item")], ast.Load()), tests, 0)
            result = _call("Lazy", self._lazy(clause.iter), _lambda(ast.ListComp(result, [once])))
            result = _call("flattened", result) if depth else result
        return result

    def visit_Call(self, node: ast.Call) -> ast.expr:
        meaning, is_lazy = self.meaning(node.func), self._is_lazy(node)
        self._check(meaning, node)
        consumes_lazily = is_lazy or meaning in ("any", "all", "next")
        node.func = self.visit(node.func)
        node.args = [self._lazy(it) if consumes_lazily else self.visit(it) for it in node.args]
        node.keywords = [self.visit(it) for it in node.keywords]
        key = next((it for it in node.keywords if it.arg == "key"), None)
        if meaning == "next" and node.args and isinstance(node.args[0], ast.Call):
            node.args[0] = _call("iter", node.args[0])  # Monty's `zip` and `reversed` give lists.
        elif consumes_lazily and meaning not in ("next", "iter"):
            node.func = _name(f"lazy_{meaning}")
            if meaning in ("map", "filter") and len(node.args) == 2:
                node.args[0] = self._called_here(node.args[0])
        elif key and meaning in ("sorted", "min", "max"):
            node.func, node.args = _name("call_with_key"), [node.func, *node.args]
            key.value = self._called_here(key.value)
        elif key and isinstance(node.func, ast.Attribute) and node.func.attr == "sort":
            node.args = [node.func.value, *node.args]
            node.func = _name("sort_with_key")
            key.value = self._called_here(key.value)
        return node

    def _check(self, meaning: str, node: ast.Call) -> None:
        if meaning == "asyncio.gather" and any(
            it.arg == "return_exceptions" and ast.unparse(it.value) != "False" for it in node.keywords
        ):
            raise _refusal("gather cannot return exceptions; put each call in a try statement", node)
        if re.fullmatch(r"itertools\.(\w+while|filterfalse|starmap|groupby|accumulate)", meaning):
            data_at = 0 if meaning.endswith(("groupby", "accumulate")) else 1
            callbacks = [it for at, it in enumerate([*node.args, *node.keywords]) if at != data_at]
            names = {it.id for part in callbacks for it in ast.walk(part) if isinstance(it, ast.Name)}
            if names & self._functions:
                raise _refusal(f"{meaning} cannot call a tool; use a loop", node)

    def _called_here(self, function: ast.expr) -> ast.expr:
        """Wrap a method or a tool in a lambda.

        Monty cannot pass a method as a value, and a tool called by the prelude would have no line number.
        """
        match function:
            case ast.Attribute(value=ast.Name(id="str"), attr=method):
                call = ast.Call(ast.Attribute(_name("item"), method, ast.Load()), [], [])
            case ast.Attribute(value=ast.Name()):
                call = ast.Call(function, [_name("item")], [])
            case ast.Name(id=name) if name in self._functions:
                call = ast.Call(function, [_name("item")], [])
            case _:
                return function
        return ast.copy_location(_lambda(call), function)

    def _visit_with_lazy(self, node: ast.AST, field: str) -> ast.AST:
        value = self._lazy(getattr(node, field))
        setattr(node, field, None)
        self.generic_visit(node)
        setattr(node, field, value)
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        to_names = all(isinstance(it, ast.Name) for it in node.targets)
        return self._visit_with_lazy(node, "value") if to_names else self.generic_visit(node)

    def visit_For(self, node: ast.For) -> ast.AST:
        return self._visit_with_lazy(node, "iter")

    def visit_comprehension(self, node: ast.comprehension) -> ast.AST:
        return self._visit_with_lazy(node, "iter")

    def visit_Await(self, node: ast.Await) -> Any:
        return self.visit(node.value)

    def visit_AsyncFunctionDef(self, node: ast.AsyncFunctionDef) -> ast.AST:
        return self.generic_visit(ast.FunctionDef(**vars(node)))

    def visit_ClassDef(self, node: ast.ClassDef) -> ast.AST:
        if any(self.meaning(it) == "typing.TypedDict" for it in node.bases):
            return ast.copy_location(ast.Assign([ast.Name(node.name, ast.Store())], ast.Name("dict")), node)
        return self.generic_visit(node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | list[ast.AST]:
        """Ignore failed imports from typing and asyncio. Monty lacks some names that the plan won't need."""
        if node.module == "__future__":  # It would have to stand before the prelude.
            return ast.copy_location(ast.Pass(), node)
        if node.module not in ("typing", "asyncio"):
            return node
        tries = [ast.Try([ast.ImportFrom(node.module, [it], 0)], [], [], []) for it in node.names]
        for it in tries:
            it.handlers.append(ast.ExceptHandler(ast.Name("ImportError"), None, [ast.Pass()]))
        return [ast.copy_location(it, node) for it in tries]
