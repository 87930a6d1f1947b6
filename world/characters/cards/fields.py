"""Reads fields from an untrusted JSON object, and records which ones were not used."""

import logging
from collections.abc import Iterable, Mapping
from functools import cache
from typing import Annotated, Any, TypeVar

from pydantic import BeforeValidator, ConfigDict, TypeAdapter, ValidationError

from kaiverse.base.errors import invalid

T = TypeVar("T")
Texts = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]
NAMES_SHOWN = 40

log = logging.getLogger("kaiverse")


class Fields:
    def __init__(
        self, values: Mapping[str, Any], where: str, path: str = "", dropped: set[str] | None = None
    ):
        self._values, self.where, self._path = dict(values), where, path
        self.dropped = set() if dropped is None else dropped
        """The names of the non-empty fields that were ignored, shared across the whole file."""

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def take(self, key: str, kind: Any, default: T, *, strict: bool = False) -> T:
        """Remove and return a field. A value of the wrong type gives the default, or raises if `strict`."""
        if (given := self._values.pop(key, None)) is None:
            return default
        try:
            value: T = _adapter(kind).validate_python(given)
        except ValidationError as error:
            if strict:
                raise invalid(f"{self.where}: {self._path}{key}", error) from None
            if _has_content(given):
                self.drop(key)
            return default
        return value

    def within(self, key: str, values: Mapping[str, Any] | None = None, *, strict: bool = False) -> "Fields":
        """Return the fields of the object under `key`, or of `values`, which is one item of a list there."""
        inner = self.take(key, dict[str, Any], {}, strict=strict) if values is None else values
        return Fields(inner, self.where, f"{self._path}{key}.", self.dropped)

    def drop(self, name: str) -> None:
        self.dropped.add(self._path + name)

    def drop_rest(self, but: Iterable[str] = ()) -> None:
        for key in self._values.keys() - but:
            if _has_content(self._values[key]):
                self.drop(key)

    def warn(self) -> None:
        """Log the names of the ignored fields. Their values are not logged, as they may be secrets."""
        names = [repr(name[:100])[1:-1] for name in sorted(self.dropped)]
        if names:
            more = f" and {len(names) - NAMES_SHOWN:,} more" if len(names) > NAMES_SHOWN else ""
            log.warning(
                "%s has parts that are not used: %s%s.", self.where, ", ".join(names[:NAMES_SHOWN]), more
            )


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind, config=ConfigDict(allow_inf_nan=False))


def _has_content(value: object) -> bool:
    pending = [value]
    while pending:
        item = pending.pop()
        if isinstance(item, dict | list):
            pending.extend(item.values() if isinstance(item, dict) else item)
        elif item.strip() if isinstance(item, str) else item:
            return True
    return False
