"""Source that runs in the sandbox before a plan, so it keeps to the Python that Monty knows.

Monty's generators are lists, and its own `any`, `map` or `sorted` cannot pause for a tool's call. These can.
"""

from typing import Any

printed_texts: list[str] = []
first_printed: list[Any] = []


class Lazy:
    """Goes through the iterables that `expand` makes of each item, no further than it is asked to."""

    def __init__(self, source: Any, expand: Any) -> None:
        self.source, self.expand = iter(source), expand
        self.current: Any = iter([])

    def __iter__(self) -> Any:
        return self

    def __next__(self) -> Any:
        while True:
            for item in self.current:
                return item
            self.current = iter(self.expand(next(self.source)))


def drained(value: Any) -> Any:
    return [item for item in value] if isinstance(value, Lazy) else value  # noqa: C416


def flattened(iterables: Any) -> Any:
    return Lazy(iterables, lambda iterable: iterable)


def lazy_any(items: Any) -> bool:
    for item in items:  # noqa: SIM110
        if item:
            return True
    return False


def lazy_all(items: Any) -> bool:
    return not lazy_any(Lazy(items, lambda item: [not item]))


def lazy_zip(*iterables: Any) -> Any:
    first, *others = [iter(iterable) for iterable in iterables]
    return Lazy(first, lambda item: [(item, *[next(other) for other in others])])


def lazy_enumerate(iterable: Any, start: int = 0) -> Any:
    return lazy_zip(range(start, start + 2**40), iterable)


def lazy_map(function: Any, *iterables: Any) -> Any:
    return Lazy(lazy_zip(*iterables), lambda items: [function(*items)])


def lazy_filter(function: Any, iterable: Any) -> Any:
    return Lazy(iterable, lambda item: [item] if (item if function is None else function(item)) else [])


def call_with_key(function: Any, *args: Any, key: Any, **options: Any) -> Any:
    """Call `sorted`, `min` or `max` with keys that were worked out beforehand."""
    items = list(args[0] if len(args) == 1 else args)
    if key is None or not items:
        return function(items, **options)
    keys = [key(item) for item in items]
    found = function(range(len(items)), key=lambda at: keys[at], **options)
    return [items[at] for at in found] if isinstance(found, list) else items[found]


def sort_with_key(items: Any, **options: Any) -> None:
    ordered = call_with_key(sorted, items, **options)
    items.clear()
    items.extend(ordered)


def record_print(*args: Any, sep: Any = None, end: Any = None, file: Any = None, flush: Any = None) -> None:
    if not printed_texts:
        first_printed.extend(args)
    text = (" " if sep is None else sep).join([str(arg) for arg in args])
    printed_texts.append(text + ("\n" if end is None else end))


def accepting_data(loads: Any) -> Any:
    return lambda value, **options: loads(value, **options) if isinstance(value, (str, bytes)) else value


def identity(value: Any, *others: Any, **options: Any) -> Any:
    return value


def gathered(*values: Any, **options: Any) -> Any:
    return list(values)
