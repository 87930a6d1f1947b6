"""Run a plan's code where it can reach nothing but the calls that it hands back."""

import threading
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Any

from kaiverse.base.data import as_exact_data, storable
from kaiverse.planning.plan import Stop
from kaiverse.planning.running.program import PREFIX
from kaiverse.planning.running.rewriting import Rewritten, plan_value, rewritten

if TYPE_CHECKING:
    from pydantic_monty import Monty, MontyError, SyncSnapshot

MAX_SECONDS, MAX_MEGABYTES, MAX_DEPTH = 2, 64, 100


@dataclass(frozen=True)
class Returned:
    value: Any


@dataclass(frozen=True)
class Raised:
    """The call raises an exception with this message, which the plan may catch."""

    message: str


Host = Callable[[str, tuple[Any, ...], dict[str, Any], int], Returned | Raised | Stop]
"""Answers a call, given its name, its arguments by place and by keyword, and its line."""


class Sandbox:
    """A pool of worker processes, started on first use. Safe between threads."""

    def __init__(self) -> None:
        self._lock, self._opened = threading.Lock(), ExitStack()
        self._pool: Monty | None = None

    def close(self) -> None:
        with self._lock:
            self._pool = None
            self._opened.close()

    def run(
        self,
        code: str,
        functions: Collection[str],
        values: Mapping[str, Any],
        now: datetime,
        seed: int,
        host: Host,
        *,
        exact: bool = False,
    ) -> Stop:
        """Run the code until it ends, breaks, or makes a call that the host does not answer.

        `exact` says that it may meet Decimals.
        """
        from pydantic_monty import Monty, MontyError

        try:
            plan = rewritten(code, frozenset(functions), exact)
        except SyntaxError as error:
            return Stop(kind="broken", text=f"SyntaxError: {error.msg}", line=error.lineno or 1)
        except RecursionError:
            return Stop(kind="broken", text="SyntaxError: it is nested too deeply")
        with self._lock:
            pool = self._pool = self._pool or self._opened.enter_context(
                Monty(request_timeout=10 * MAX_SECONDS)
            )
        session = pool.checkout(
            limits={
                "max_feed_duration_secs": MAX_SECONDS,
                "max_memory": MAX_MEGABYTES * 2**20,
                "max_recursion_depth": MAX_DEPTH,
            },
            os_policy={"datetime": now, "sleep": "call_host", "random_start": {"seed": seed}},
        )
        # Bound by name, so that a tool called `sum` or `open` is not taken for Python's own.
        inputs = {f"{PREFIX}tool_{name}": _placeholder(name) for name in functions} | dict(values)
        raised: dict[str, int] = {}
        try:
            with session:
                start = session.feed_start(plan.code, inputs=inputs, print_callback=_drop)
                return _drive(start, plan, host, raised)
        except MontyError as error:
            return _fault(error, plan, raised)


def _placeholder(name: str) -> Callable[[], None]:
    def function() -> None:
        """Never called: the sandbox stops at the call, and gives its name."""

    function.__name__ = name
    return function


def _drop(*_: str) -> None:
    """Discard output. The rewritten plan already records what it prints."""


def _drive(snapshot: "SyncSnapshot", plan: Rewritten, host: Host, raised: dict[str, int]) -> Stop:
    """Answer the sandbox's calls until the plan stops. `raised` gets each failure's message and line."""
    from pydantic_monty import FunctionSnapshot, MontyComplete

    line = 1
    while not isinstance(snapshot, MontyComplete):
        if not isinstance(snapshot, FunctionSnapshot):
            snapshot = snapshot.resume_auto()  # An unknown name, which raises NameError in the plan.
            continue
        line = plan.line_at_byte(snapshot.position.start) or line
        if snapshot.is_os_function:
            # Skipping a wait would do at once what was meant for later.
            text = "a plan cannot wait, import that module, or reach files or the environment"
            return Stop(kind="broken", text=text, line=line)
        answer = host(str(snapshot.function_name), snapshot.args, snapshot.kwargs, line)
        if isinstance(answer, Stop):
            return answer
        if isinstance(answer, Raised):
            message = storable(answer.message)
            raised[message] = line
            snapshot = snapshot.resume({"exception": Exception(message)})
        else:
            snapshot = snapshot.resume({"return_value": answer.value})
    try:
        return Stop(kind="end", value=as_exact_data(plan_value(snapshot.output)))
    except ValueError as error:
        return Stop(kind="halt", text=f"The plan's result is too large: {error}.")


def _fault(error: "MontyError", plan: Rewritten, raised: dict[str, int]) -> Stop:
    from pydantic_monty import MontyCrashedError, MontyRuntimeError, MontySyntaxError

    cause = error.exception()
    if isinstance(cause, MemoryError):
        return Stop(kind="halt", text=f"I stopped the plan at its limit of {MAX_MEGABYTES} MB of memory.")
    if isinstance(cause, TimeoutError) or isinstance(error, MontyCrashedError):
        return Stop(kind="halt", text=f"I stopped the plan at its time limit of {MAX_SECONDS} seconds.")
    if type(cause) is Exception and str(cause) in raised:
        return Stop(kind="failed", text=str(cause), line=raised[str(cause)])
    frames = error.traceback() if isinstance(error, MontyRuntimeError | MontySyntaxError) else []
    lines = [line for it in frames if (line := plan.line_at(it.line, it.column))]
    text = f"{type(cause).__name__}: {cause}".removesuffix(": ")
    return Stop(kind="broken", text=storable(text), line=lines[-1] if lines else 1)
