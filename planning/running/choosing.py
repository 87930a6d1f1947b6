"""Work out whether the result of `interpret` could decide which calls a plan makes.

Values are tracked by name, ignoring scope and line order, so the analysis can only err toward yes.
"""

import ast
import datetime
import json
import math
import re
from collections.abc import Collection, Iterator
from types import MappingProxyType

_MUTATORS = {*dir(list), *dir(dict), *dir(set)} - {*dir(tuple), *dir(frozenset), *dir(MappingProxyType)}
_DATA_TYPES = (str, list, dict, set, float, json, math, re, re.Match, datetime, datetime.datetime)
_DATA_METHODS = {name for it in _DATA_TYPES for name in dir(it) if name[0] != "_"} | {"run", "gather"}
# These call what they are given, or decide how far a generator runs.
_STEERING_BUILTINS = {"map", "filter", "any", "all", "next", "iter", "zip"}


def is_choosing(tree: ast.Module, bound: Collection[str]) -> bool:
    nodes = list(ast.walk(tree))
    if any(isinstance(it, ast.ClassDef) or getattr(it, "decorator_list", None) for it in nodes):
        return True
    functions = [it for it in nodes if isinstance(it, ast.FunctionDef | ast.AsyncFunctionDef)]
    variables = {it.id for it in nodes if isinstance(it, ast.Name) and isinstance(it.ctx, ast.Store)}
    variables |= {it.arg for it in nodes if isinstance(it, ast.arg)}
    indirect = variables | (set(bound) - {it.name for it in functions})
    outside = {it.func.id for it in nodes if isinstance(it, ast.Call) and isinstance(it.func, ast.Name)}
    reached = _reached(nodes, functions, outside - set(bound))
    return any(_names(*_deciding_parts(it, indirect)) & reached for it in nodes)


def _names(*parts: ast.AST | None) -> set[str]:
    return {it.id for part in parts if part for it in ast.walk(part) if isinstance(it, ast.Name)}


def _deciding_parts(node: ast.AST, indirect: set[str]) -> list[ast.AST | None]:
    """The parts of a node whose values decide what runs next."""
    match node:
        case ast.BoolOp(values=values):
            return [*values[:-1]]
        case ast.Compare(ops=[_, _, *_]) | ast.Try(handlers=[_, *_]) | ast.TryStar():
            return [node]
        case ast.Call(func=function, keywords=keywords):
            has_key = any(it.arg in ("key", None) for it in keywords)
            if isinstance(function, ast.Name):
                steers = function.id in _STEERING_BUILTINS or function.id in indirect
                return [node] if steers or (has_key and function.id in ("sorted", "min", "max")) else []
            if isinstance(function, ast.Attribute) and function.attr in _DATA_METHODS:
                is_unbound = ast.unparse(function.value) in ("list", "dict", "set")
                return [node] if is_unbound or (has_key and function.attr == "sort") else []
            return [node]
    parts = [getattr(node, field, None) for field in ("test", "iter", "subject", "guard", "pattern")]
    return [*parts, *getattr(node, "ifs", [])]


def _bindings(
    nodes: list[ast.AST], functions: list[ast.FunctionDef | ast.AsyncFunctionDef]
) -> Iterator[tuple[set[str], set[str]]]:
    """Pairs of the names that get a value and the names that it is made from."""
    parameters: dict[str, set[str]] = {}
    for function in functions:
        own = {it.arg for it in ast.walk(function.args) if isinstance(it, ast.arg)}
        parameters.setdefault(function.name, set()).update(own)
        yield {function.name}, _names(function)
    for node in nodes:
        match node:
            case ast.Assign(targets=targets, value=value):
                yield _stored(*targets), _names(value)
            case ast.AnnAssign() | ast.NamedExpr():
                yield _stored(node.target), _names(node.value)
            case ast.For() | ast.comprehension():
                yield _stored(node.target), _names(node.iter)
            case ast.withitem(optional_vars=ast.expr() as target):
                yield _stored(target), _names(node.context_expr)
            case ast.arguments():
                yield {it.arg for it in ast.walk(node) if isinstance(it, ast.arg)}, _names(node)
            case ast.Call(func=ast.Name(id=name)) if name in parameters:
                yield parameters[name], _names(*node.args, *node.keywords)


def _stored(*targets: ast.expr) -> set[str]:
    names = [it for target in targets for it in ast.walk(target) if isinstance(it, ast.Name)]
    return {it.id for it in names if isinstance(it.ctx, ast.Store)}


def _mutations(nodes: list[ast.AST]) -> Iterator[tuple[ast.expr, set[str]]]:
    """Pairs of an object that is changed in place and the names that the change is made from."""
    for node in nodes:
        match node:
            case ast.Call(func=ast.Attribute(value=changed, attr=method)) if method in _MUTATORS:
                yield changed, _names(node)
            case ast.AugAssign(target=target):
                yield target, _names(node)
            case ast.Assign() | ast.AnnAssign():
                for it in ast.walk(node):
                    if isinstance(it, ast.Subscript | ast.Attribute) and isinstance(it.ctx, ast.Store):
                        yield it.value, _names(node)


def _reached(
    nodes: list[ast.AST], functions: list[ast.FunctionDef | ast.AsyncFunctionDef], outside: set[str]
) -> set[str]:
    """The names whose values may hold something of what `interpret` returned."""
    bindings, mutations = list(_bindings(nodes, functions)), list(_mutations(nodes))
    reached = {"interpret"}
    # A change in place also affects the names that the object came from, and whatever they contain.
    changed: set[str] = set()
    changed_within: set[str] = set()
    size = 0
    while size != (size := len(reached) + len(changed) + len(changed_within)):
        for targets, sources in bindings:
            reached |= targets if sources & reached else set()
            changed_within |= sources - outside if targets & (changed | changed_within) else set()
        for target, sources in mutations:
            if sources & reached:
                (changed if isinstance(target, ast.Name) else changed_within).update(_names(target) - outside)
            changed_within |= sources - outside if _names(target) & changed_within else set()
        reached |= changed | changed_within
    return reached
