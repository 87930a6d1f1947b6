"""What can be told of a plan from its text, before it runs."""

import ast
import builtins
import warnings
from collections.abc import Collection, Iterator
from functools import cached_property, lru_cache
from typing import Any

from kaiverse.planning.running.choosing import is_choosing

MAX_CODE_CHARS = 100_000
PREFIX = "_plan_"
"""Starts each name that the rewriting adds, to keep it apart from the plan's names and the tools'."""

LiteralCall = tuple[str, dict[str, Any]]


# Each of these runs text as code, or can fetch something that does by a name that is only text.
_TEXT_RUNNERS = {"eval", "exec", "compile", "getattr", "globals", "locals", "vars"}
_TEXT_RUNNERS |= {"__import__", "__builtins__", "builtins", "importlib", "runpy"}
# Strings in these nodes are never variable names, even if they are spelled like one.
_SPELLED_OUT = (ast.Constant, ast.Attribute, ast.keyword, ast.alias, ast.ImportFrom, ast.MatchClass)


def parse(code: str) -> ast.Module:
    if len(code) > MAX_CODE_CHARS:
        raise SyntaxError(f"it is longer than {MAX_CODE_CHARS:,} characters")
    try:
        with warnings.catch_warnings(action="ignore", category=SyntaxWarning):
            return ast.parse(code)
    except (RecursionError, MemoryError, ValueError):
        raise SyntaxError("it is nested too deeply") from None


def last_blocks(body: list[ast.stmt]) -> Iterator[list[ast.stmt]]:
    """The blocks whose last statement may give the plan its value."""
    match body[-1] if body else None:
        case None:
            return
        case ast.If() as last:
            branches = [last.body, last.orelse]
        case ast.Try() as last:
            branches = [last.orelse or last.body, *(it.body for it in last.handlers)]
        case ast.With() as last:
            branches = [last.body]
        case ast.Match() as last:
            branches = [it.body for it in last.cases]
        case _:
            yield body
            return
    for branch in branches:
        yield from last_blocks(branch)


class Program:
    """A parsed plan, with the names that it reads, calls and binds. Raises SyntaxError for invalid code."""

    def __init__(self, code: str) -> None:
        self._code, self._tree = code, parse(code)
        self._nodes = nodes = list(ast.walk(self._tree))
        self.read = {it.id for it in nodes if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Load)}
        self.called = {
            it.func.id for it in nodes if isinstance(it, ast.Call) and isinstance(it.func, ast.Name)
        }
        definitions = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
        self._defined = {it.name for it in nodes if isinstance(it, definitions)}
        self.bound = {
            *self._defined,
            *(it.id for it in nodes if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store)),
            *(it.asname or it.name for it in nodes if isinstance(it, ast.alias)),
            *(it.arg for it in nodes if isinstance(it, ast.arg)),
        }

    def redefines(self, names: Collection[str]) -> bool:
        """Whether it redefines one of the names. A variable may share a tool's name if nothing calls it."""
        return not (self._defined | (self.bound & self.called)).isdisjoint(names)

    def may_call(self, names: Collection[str]) -> bool:
        """Whether it calls one of these, by name or after handing it on, as in `map(notify, users)`."""
        calls = [it for it in self._nodes if isinstance(it, ast.Call)]
        calls_a_value = self.called & ({"map", "filter"} | (self.bound - self._defined)) or any(
            isinstance(it.func, ast.Subscript) or any(keyword.arg == "key" for keyword in it.keywords)
            for it in calls
        )
        return not (self.called | (self.read - self.bound if calls_a_value else set())).isdisjoint(names)

    def unknown(self, names: Collection[str]) -> list[str]:
        """The functions that it calls and that do not exist."""
        return sorted(name for name in self.called - self.bound - set(names) if not hasattr(builtins, name))

    @property
    def texts(self) -> set[str]:
        """Its string literals."""
        return {it.value for it in self._nodes if isinstance(it, ast.Constant) and isinstance(it.value, str)}

    @property
    def unread_lines(self) -> set[int]:
        """The lines of the statements whose value no later line can read."""
        last = [block[-1] for block in last_blocks(self._tree.body)]
        statements = [it for it in self._nodes if isinstance(it, ast.Expr) and it not in last]
        return {it.lineno for it in statements if isinstance(it.value, ast.Call)}

    @property
    def is_labelled_text(self) -> bool:
        """Whether it is prose such as `Example: lock(door)`, which happens to parse as an annotation."""
        return any(isinstance(it, ast.AnnAssign) and it.value is None for it in self._tree.body)

    @cached_property
    def choosing(self) -> bool:
        """Whether what `interpret` returns could decide which tools are called. True when in doubt."""
        return "interpret" in self.read and (self.runs_text or is_choosing(self._tree, self.bound))

    @cached_property
    def runs_text(self) -> bool:
        """Whether it could run text as code."""
        imported = {it.name for it in self._nodes if isinstance(it, ast.alias)} - {"compile"}
        imported |= {it.module or "" for it in self._nodes if isinstance(it, ast.ImportFrom)}
        attributes = {it.attr for it in self._nodes if isinstance(it, ast.Attribute)}
        attributes -= {"compile", "__name__", "__class__"}  # These are `re.compile`, and an error's name.
        names = self.read | attributes | {name.partition(".")[0] for name in imported}
        return bool(names & _TEXT_RUNNERS) or any(it.startswith("__") for it in attributes)

    @cached_property
    def shape(self) -> str:
        """A key that is equal for plans that differ only in layout, keyword order or their own names."""
        tree = parse(self._code)
        own = self.bound - {it.asname or it.name for it in self._nodes if isinstance(it, ast.alias)}
        own |= {it.name for it in self._nodes if isinstance(it, ast.ExceptHandler) and it.name}
        for call in (it for it in ast.walk(tree) if isinstance(it, ast.Call)):
            call.keywords.sort(key=lambda it: it.arg or "")
        numbers: dict[str, int] = {}
        parts: list[object] = []
        own_keywords: set[ast.AST] = set()
        # The tree is walked and not dumped, because a long sum is deeper than Python's stack.
        for node in ast.walk(tree):
            if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id in own:
                own_keywords.update(node.keywords)
            has_names = node in own_keywords or not isinstance(node, _SPELLED_OUT)
            for value in (value for field, value in ast.iter_fields(node) if field != "kind"):
                for it in [len(value), *value] if isinstance(value, list) else [value]:
                    if has_names and isinstance(it, str) and it in own:
                        parts.append([numbers.setdefault(it, len(numbers))])
                    else:
                        parts.append(type(it).__name__ if isinstance(it, ast.AST) else it)
        return repr(parts)

    @property
    def literal_call(self) -> LiteralCall | None:
        """The name and arguments, if the whole plan is one call whose values are written out."""
        body = self._tree.body
        match body:  # Models like to name the result first.
            case [
                ast.Assign(targets=[ast.Name(id=target)], value=call),
                ast.Expr(value=ast.Name(id=last)),
            ] if target == last:
                body = [ast.Expr(call)]
        match body:
            case [ast.Expr(value=ast.Call(func=ast.Name(id=name), args=[], keywords=keywords))]:
                arguments: dict[str, Any] = {}
                try:
                    for keyword in keywords:
                        value = ast.literal_eval(keyword.value)
                        arguments |= {keyword.arg: value} if keyword.arg else value
                except (ValueError, TypeError):
                    return None
                return name, arguments
        return None


program = lru_cache(maxsize=64)(Program)
"""Parses with a cache, because a plan is run again after each call."""
