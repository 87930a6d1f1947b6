"""`shell`: runs a command that the goal literally contains, and only when the owner allows it."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from kaiverse.storage.folders import FolderStore
from kaiverse.tools.tool import TEXT, Arguments, CallContext, Tool, ToolResult, text_schema

MAX_OUTPUT_BYTES = 64_000
SECRET_ENDINGS = ("_KEY", "_TOKEN", "_SECRET", "_PASSWORD", "_WEBHOOK", "DATABASE_URL")


def _kill(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError):
        if sys.platform == "win32":
            process.kill()
        else:
            os.killpg(process.pid, signal.SIGKILL)


def _execute(command: str, folder: Path, timeout: float) -> ToolResult:
    with subprocess.Popen(
        command,
        shell=True,
        cwd=folder,
        env={name: value for name, value in os.environ.items() if not name.endswith(SECRET_ENDINGS)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as process:
        assert process.stdout is not None
        timer = threading.Timer(timeout, _kill, [process])
        timer.start()
        raw = process.stdout.read(MAX_OUTPUT_BYTES + 1)
        if len(raw) > MAX_OUTPUT_BYTES:
            _kill(process)
        code, late = process.wait(), timer.finished.is_set()
        timer.cancel()
    output = raw.decode(errors="replace").replace("\0", "").strip()
    if late or (code == -9 and len(raw) <= MAX_OUTPUT_BYTES):
        raise TimeoutError(f"the command was stopped after {timeout:g} seconds")
    if len(raw) > MAX_OUTPUT_BYTES:
        return ToolResult(
            kind="error", text=f"I stopped the command at {MAX_OUTPUT_BYTES:,} bytes of output:\n{output}"
        )
    if code:
        return ToolResult(kind="error", text=f"The command failed with exit code {code}. {output}".strip())
    return ToolResult(kind="ok", text=output or "The command ran, with no output.", value=output)


def shell(folders: FolderStore, allowed: bool) -> Tool:
    def gate(arguments: Arguments, ordered: Sequence[str]) -> None:
        if not allowed:
            raise PermissionError("The shell is off. The owner can turn it on with KAI_AGENT_SHELL=1.")
        if arguments["command"] not in ordered:
            raise PermissionError("I run only a command that the goal itself plainly tells me to run.")

    def run(arguments: Arguments, call: CallContext) -> ToolResult:
        # Stop the command a little early, so that it is gone when the time-out is reported.
        return _execute(arguments["command"], folders.make(call.user), call.timeout * 0.95)

    return Tool(
        "shell",
        "Run a shell command.",
        text_schema(command="The command line."),
        run,
        built_in=True,
        returns=TEXT,
        gate=gate,
        switched_on=allowed,
        lendable=False,
    )
