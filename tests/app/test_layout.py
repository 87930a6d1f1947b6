"""The rules of the layout that import-linter cannot check."""

import ast
import re
from pathlib import Path

import pytest

import kaiverse

PACKAGE = Path(kaiverse.__file__).parent
SQL = re.compile(
    r"\b(SELECT .*FROM|INSERT INTO|DELETE FROM|UPDATE \w+ SET|CREATE (TABLE|INDEX)|PRAGMA)\b"
    r"|\b(WHERE|ORDER BY|GROUP BY)\b|\w (=|<|>|<=|>=|<>|LIMIT) \?|\w (IN \(|IS NULL)"
)
DRIVERS = {"chromadb", "psycopg", "psycopg_pool", "sqlite3"}


def sources(folder):
    """An editable install is a tree of links, which `rglob` may not follow."""
    for path in sorted(folder.iterdir()):
        if path.is_dir():
            yield from sources(path)
        elif path.suffix == ".py":
            yield path


@pytest.fixture(scope="module")
def modules():
    return {
        path.relative_to(PACKAGE): list(ast.walk(ast.parse(path.read_bytes()))) for path in sources(PACKAGE)
    }


def touches_the_record(node):
    match node:
        case ast.Constant(value=str(text)):
            return bool(SQL.search(text))
        case ast.Import(names=names):
            return any(it.name.partition(".")[0] in DRIVERS for it in names)
        case ast.ImportFrom(module=str(module)):
            return module.partition(".")[0] in DRIVERS
        case ast.Attribute(value=ast.Name(id=owner) | ast.Attribute(attr=owner), attr=method):
            return owner in ("db", "_db") and method in ("run", "run_many", "value")
    return False


def test_only_storage_speaks_sql_or_to_chroma(modules):
    found = [(path, node.lineno) for path in modules for node in modules[path] if touches_the_record(node)]
    assert [place for place in found if place[0].parts[0] != "storage"] == []
    assert len(found) > 100, "The check no longer sees the SQL that is in storage."
