"""Plans in the real sandbox, what their text tells, and finding them in a model's answer."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import pytest

from kaiverse.base.data import as_data
from kaiverse.planning.model.blocks import UnclearPlan, may_begin_plan, plan_in
from kaiverse.planning.plan import Stop
from kaiverse.planning.running.program import Program
from kaiverse.planning.running.sandbox import Raised, Returned, Sandbox

NOW = datetime(2027, 3, 1, tzinfo=UTC)
FUNCTIONS = ("echo", "fail", "interpret")


@pytest.fixture(scope="module")
def sandbox() -> Iterator[Sandbox]:
    sandbox = Sandbox()
    yield sandbox
    sandbox.close()


def run(sandbox: Sandbox, code: str, *more: str) -> tuple[Stop, list[tuple[Any, int]]]:
    """Gives the stop, and the argument and line of each call."""
    calls = []

    def host(name: str, args: tuple[Any, ...], kwargs: dict[str, Any], line: int) -> Returned | Raised:
        calls.append((args[0], line))
        return Raised(args[0]) if name == "fail" else Returned(args[0])

    return sandbox.run(code, [*FUNCTIONS, *more], {}, NOW, 0, host), calls


@pytest.mark.parametrize(
    ("code", "value"),
    [
        ("", None),
        ("print(echo([1]))", [1]),
        ("print('a', 1)", "a 1"),
        ("for x in [1, 2]:\n    print(x)", "1\n2"),
        ("print(1)\n0", 0),
        ("x = echo(2)", 2),
        ("x: int = 2\nx += 1", 3),
        ("a, b = (echo(x) for x in [1, 2])", [1, 2]),
        ("g = (echo(x) for x in [1, 2])", [1, 2]),
        ("if echo(0):\n    1\nelif 1:\n    x = 2\nelse:\n    3", 2),
        ("if 0:\n    1", None),
        ("try:\n    1\nexcept Exception:\n    2\nelse:\n    3\nfinally:\n    4", 3),
        ("try:\n    print(1)\nfinally:\n    print(2)", "1\n2"),
        ('try:\n    fail("it\'s\\nfull")\nexcept Exception as e:\n    str(e)', "it's\nfull"),
        ("try:\n    for x in [1, 2]:\n        return x\nexcept:\n    pass\n5", 1),
        (
            "class A:\n def __enter__(s): return 1\n def __exit__(s, *a): pass\nwith A() as a:\n    a + 1",
            2,
        ),
        ("def main():\n    print(echo(1))\nif __name__ == '__main__':\n    main()", 1),
        ("await echo(1)", 1),
        ("from __future__ import annotations\nimport asyncio\nawait asyncio.wait_for(echo(1), 5)", 1),
        ("d = {'a': 1, 'b': 3}\nmax(d, key=d.get), list(map(str.upper, d))", ["b", ["A", "B"]]),
        (
            "import asyncio\nasync def main():\n"
            "    return await asyncio.gather(*(echo(x) for x in [1, 2]), echo(3))\nasyncio.run(main())",
            [1, 2, 3],
        ),
        ("from asyncio import gather as g, create_task\nawait g(create_task(echo(1)))", [1]),
        ("import json\n[json.loads(echo({'a': 1})), json.loads('[2]')]", [{"a": 1}, [2]]),
        ("from json import loads as read\nlist(map(read, [[1], '2']))", [[1], 2]),
        (
            "import re, math, datetime\nfrom typing import List, TypedDict\n"
            "class Row(TypedDict):\n    a: List[int]\nRow(a=math.floor(1.5))",
            {"a": 1},
        ),
        ("next(iter({'a': 1})), next(reversed([1, 2])), next(zip([1], [2]))", ["a", 2, [1, 2]]),
        ("next(y for x in [0, 2] if (y := echo(x)))", 2),
        ("xs = [1, 2]\nxs.sort(key=echo, reverse=True)\nxs", [2, 1]),
        ("list = [2, 1]\nlen = next = 0\nsorted(list, key=echo), any(x for x in list)", [[1, 2], True]),
        ("d = {'a': 1}\nf\"it's \\\"{d['a']:>2}\\\" {any(x for x in d)}\\n\"", 'it\'s " 1" True\n'),
    ],
)
def test_a_plans_value(sandbox: Sandbox, code: str, value: Any) -> None:
    stop, _ = run(sandbox, code)
    assert (stop.kind, stop.text, stop.value) == ("end", "", value)


def test_a_tool_may_have_a_builtins_name(sandbox: Sandbox) -> None:
    stop, calls = run(sandbox, "any(list(x) for x in [0, 1, 2]), next(5)", "list", "next")
    assert (stop.value, calls) == ([True, 5], [(0, 1), (1, 1), (5, 1)])


def test_calls_and_errors_keep_their_lines(sandbox: Sandbox) -> None:
    code = (
        "# One\n\nx = ['ééééééééé', echo(3),\n  echo(4)]\nany(\n  echo(n)\n  for n in [6])\n"
        "list(map(echo, [8]))\n['ééééééééé', x,\n  {}['state'],\n  x]"
    )
    stop, calls = run(sandbox, code)
    assert calls == [(line, line) for line in (3, 4, 6, 8)]
    assert (stop.kind, stop.text, stop.line) == ("broken", "KeyError: 'state'", 10)


@pytest.mark.parametrize(
    ("code", "kind", "text", "line"),
    [
        ("\nfail('full')\necho(1)", "failed", "full", 2),
        ("try:\n    fail('full')\nexcept Exception as e:\n    raise e", "failed", "full", 2),
        ("\nall(fail(x) for x in ['', 'b'])", "failed", "", 2),
        ("try:\n    fail('a')\nexcept Exception:\n    raise ValueError('a')", "broken", "ValueError: a", 4),
        ("\nnext(x for x in [])", "broken", "StopIteration", 2),
        ("\nany(5)", "broken", "TypeError: 'int' object is not iterable", 2),
    ],
)
def test_an_exception_ends_the_plan(sandbox: Sandbox, code: str, kind: str, text: str, line: int) -> None:
    stop, _ = run(sandbox, code)
    assert (stop.kind, stop.text, stop.line) == (kind, text, line)


@pytest.mark.parametrize(
    "line",
    [
        "import asyncio; await asyncio.gather(echo(1), return_exceptions=True)",
        "import itertools; list(itertools.takewhile(lambda x: echo(x), [1]))",
        "any((hit := x) for x in [1]); hit",
        "def numbers(): yield 1",
        "x = (",
        "+".join(["1"] * 900),
    ],
    ids=lambda line: line[:30],
)
def test_what_cannot_run_has_no_effect(sandbox: Sandbox, line: str) -> None:
    stop, calls = run(sandbox, f"echo(1)\n{line}")
    assert (stop.kind, calls) == ("broken", [])


def random_iterable(rng: random.Random, depth: int) -> str:
    if not depth:
        return str([rng.randrange(4) for _ in range(rng.randrange(5))])
    forms = [
        "(echo(x) for x in {})",
        "(echo(x + 1) for x in {} if echo(x % 2))",
        "(echo(x * y) for x in {} if x != 1 for y in range(echo(x)))",
        "(echo(a + b) for a, b in enumerate({}))",
        "(a * b for a, b in zip({}, [1, 0, 2]))",
        "[echo(x) for x in {}]",
        "map(echo, {})",
        "map(lambda a, b: echo(a - b), {}, [1, 2, 3])",
        "filter(lambda x: echo(x - 1), {})",
        "filter(None, {})",
        "iter({})",
        "sorted({}, key=lambda x: echo(x % 2), reverse=True)",
    ]
    return rng.choice(forms).format(random_iterable(rng, depth - 1))


def random_plan(rng: random.Random) -> str:
    forms = [
        "r = any({})",
        "r = all({})",
        "r = sum({})",
        "r = next(iter({}), -1)",
        "r = max(list({}), key=echo, default=None)",
        "r = '-'.join(str(x) for x in {})",
        "g = iter({})\nr = [next(g, None), any(g), list(g), list(g)]",
        "r = None\nfor r in {}:\n    if r:\n        break",
        "def f(n):\n    return any(echo(x > n) for x in {})\nr = [f(0), f(2)]",
    ]
    return rng.choice(forms).format(random_iterable(rng, rng.randrange(1, 4)))


@pytest.mark.parametrize("seed", range(4))
def test_random_plans_make_the_calls_that_python_makes(sandbox: Sandbox, seed: int) -> None:
    rng = random.Random(seed)
    expected: list[Any] = []

    def echo(value: Any) -> Any:
        expected.append(value)
        return value

    for _ in range(100):
        code = random_plan(rng)
        names: dict[str, Any] = {"echo": echo}
        expected.clear()
        exec(code, names)
        stop, calls = run(sandbox, code + "\nr")
        assert (stop.text, stop.value, [it for it, _ in calls]) == ("", as_data(names["r"]), expected), code


@pytest.mark.parametrize(
    "code",
    [
        "if a: send()",
        "a and send()",
        "for x in a.split(): send(x)",
        "[send(x) for x in xs if x == a]",
        "{'x': lock, 'y': send}[a]()",
        "f = {'x': lock}.get(a)\nf()",
        "def f(x):\n    while x: send()\nf(a)",
        "def f(): return a\nsend() if f() else 0",
        "b = []\nc = b\nc.append(a)\nif b: send()",
        "b = []\nc = []\nc.append(b)\nc[0].append(a)\nif b: send()",
        "def f(d): d['k'] = a\nb = {}\nf(b)\nif b['k']: send()",
        "try: int(a)\nexcept ValueError: send()",
        "list(map(send, a))",
        "if find(a): send()",
        "match a:\n    case 'x': send()",
        "eval(a)",
    ],
)
def test_choosing(code: str) -> None:
    assert Program(f"a = interpret('q', read())\n{code}").choosing


@pytest.mark.parametrize(
    "code",
    [
        "if read(): send()",
        "a = interpret('q', read())\nsend(text=f'{a.strip()}!')\na",
        "out = []\nfor x in read():\n    if x: out.append([x, interpret('q', x)])\nsend(out)",
        "def short(text): return interpret('q', text)\nfor x in read(): send(short(x))",
    ],
)
def test_not_choosing(code: str) -> None:
    assert not Program(code).choosing


def test_runs_text() -> None:
    for code in ("eval(x)", "f = exec\nf(x)", "from builtins import compile as c", "f.__globals__[x]"):
        assert Program(code).runs_text, code
    for code in ("import re\nre.compile(x)", "send('eval')", "type(e).__name__"):
        assert not Program(code).runs_text, code


def test_shape() -> None:
    shape = Program("a = read()\nfor b in a: send(to=b, a='a')").shape
    assert Program('x = read( )  # All\nfor y in x:\n    send(a="a",\n to=y)').shape == shape
    for other in ("send(to=a, a='a')", "send(to=b, a='b')", "send(to=b, b='a')", "lock(to=b, a='a')"):
        assert Program(f"a = read()\nfor b in a: {other}").shape != shape
    assert Program("def f(a, b): a\nf(a=1, b=2)").shape != Program("def f(b, a): b\nf(a=1, b=2)").shape


FENCE_IN_STRING = 'echo("""\n```sh\nls\n```\n""")'


@pytest.mark.parametrize(
    ("text", "plan"),
    [
        ("Sure.\n```python\necho(1)\n```\nDone.", "echo(1)"),
        ("Sure: ```tool_code\r\necho(1)```\r\n", "echo(1)"),
        ("~~~\necho(1)\n~~~", "echo(1)"),
        ("```echo(1)```", "echo(1)"),
        ("```py\necho(1)", "echo(1)"),
        ("1. So:\n    ```\n    if 1:\n        echo(1)\n    ```", "if 1:\n    echo(1)"),
        (f"```python\n{FENCE_IN_STRING}\n```\nDone.", FENCE_IN_STRING),
        (FENCE_IN_STRING, FENCE_IN_STRING),
        ("```json\n{}\n```\n```\nlist(map(echo, [1]))\n```", "list(map(echo, [1]))"),
        ("```\necho(1\n```", "echo(1"),
        ("I would call echo(1) here.", None),
        ("Example: echo(1)", None),
        ("echo", None),
        ("```python\nprint('echo(1)', x.echo(1))\n```", None),
        ("```python\ndef echo(x): ...\n```", None),
    ],
)
def test_plan_in(text: str, plan: str | None) -> None:
    assert plan_in(text, FUNCTIONS) == plan


@pytest.mark.parametrize(
    "code", ["echo(1\n```\nNo:\n```\necho(2)", "def echo(x): ...\necho(1)", "from tools import echo\necho(1)"]
)
def test_an_unclear_plan(code: str) -> None:
    with pytest.raises(UnclearPlan):
        plan_in(f"```\n{code}\n```", FUNCTIONS)


def test_may_begin_plan() -> None:
    for line in ("Here: ```py", "~~~", "echo('Hello.", "  a, b = echo(", "print(echo(1))", "if echo(1):"):
        assert may_begin_plan(line, FUNCTIONS), line
    for line in ("I will call echo(1).", "An echo (loud).", "print(1)", ""):
        assert not may_begin_plan(line, FUNCTIONS), line
