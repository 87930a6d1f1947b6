"""The errors that every layer may raise. Their messages are written for the user."""

from importlib.util import find_spec

from pydantic import ValidationError


class KaiverseError(Exception):
    """An error that the user can fix. The CLI prints it without a traceback."""


class InputError(KaiverseError, ValueError):
    """An argument, setting or file is wrong, or past a stated limit."""


class NotFoundError(KaiverseError, KeyError):
    """No resident, run, tool or cell has that name."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would show the message's repr.


class UnavailableError(KaiverseError):
    """The disk, the database, the index or the encoder cannot be used just now."""


class BusyError(KaiverseError):
    """Too many queries are in flight."""


class LimitError(BusyError):
    """One of the owner's `limits` has been reached."""

    def __init__(self, message: str, seconds: float = 1) -> None:
        super().__init__(message)
        self.seconds = seconds
        """How long it will be until the limit no longer holds."""


def require_extra(extra: str, module: str, purpose: str) -> None:
    """Raise an error that names the install command, unless the extra's module is there."""
    if not find_spec(module):
        raise InputError(f"{purpose} needs the `{extra}` extra: pip install 'kaiverse[{extra}]'")


def invalid(where: str, error: ValidationError) -> InputError:
    """Turn a pydantic validation error into an InputError that names each bad key and its cause."""
    faults = []
    for fault in error.errors():
        key = ".".join(str(part) for part in fault["loc"])
        cause = "unknown key" if fault["type"] == "extra_forbidden" else fault["msg"]
        faults.append(f"{key}: {cause}".removeprefix(": ").replace("Value error, ", ""))
    return InputError(f"{where}: {'; '.join(faults)}")
