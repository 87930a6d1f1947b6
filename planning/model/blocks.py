"""Find the plan in the answer of a model that writes its calls as code."""

import re
from collections.abc import Collection, Iterator

from kaiverse.planning.running.program import Program, program

MAX_FENCES_IN_STRINGS = 20
# Models also open a fence after words, and close one on the last line of code, which Markdown does not allow.
_OPENING = re.compile(r"(?<![`~])(`{3,}|~{3,})(?:[^\n`~(]*\n|(?=[^\n`~]+\1[ \t]*$))", re.MULTILINE)
_CODE_START = re.compile(
    r"\s*(?:$|[\[({]|(?:await|return|if|elif|else|for|while|with|try|def|assert)\b"
    r"|[\w.]+[(\[]|\w+(?:, ?\w+)*(?:: \S+)? ?[-+*|]?=)"
)


class UnclearPlan(ValueError):
    """The answer has no single usable plan. The message tells the model how to answer again."""


def plan_in(text: str, functions: Collection[str]) -> str | None:
    """The code in an answer that calls one of the functions, or None if the answer is a reply."""
    text = text.replace("\r\n", "\n")
    whole = _parsed(_dedented(text))
    blocks = [_dedented(text)] if whole and not whole.is_labelled_text else _fenced_blocks(text)
    plans = [code for code in blocks if _calls(code, functions)]
    if len(plans) > 1:
        raise UnclearPlan("Several code blocks call functions, so none was run: answer with exactly one.")
    if not plans:
        return None
    if parsed := _parsed(plans[0]):
        for name in sorted(parsed.called & parsed.bound & set(functions)):
            raise UnclearPlan(f"`{name}` already exists, so call it without defining or importing it.")
    return plans[0]


def may_begin_plan(sentence: str, functions: Collection[str]) -> bool:
    """Whether this part of a streamed answer opens a fence, or looks like code that calls a function."""
    if "```" in sentence or "~~~" in sentence:
        return True
    calls = [_named_call(line, functions) for line in sentence.splitlines()]
    return any(call and _CODE_START.match(call.string[: call.start()]) for call in calls)


def _named_call(text: str, functions: Collection[str]) -> re.Match[str] | None:
    return next((it for it in re.finditer(r"(?<![\w.])(\w+)\(", text) if it[1] in functions), None)


def _calls(code: str, functions: Collection[str]) -> bool:
    parsed = _parsed(code)
    return parsed.may_call(functions) if parsed else _named_call(code, functions) is not None


def _parsed(code: str) -> Program | None:
    try:
        return program(code)
    except SyntaxError:
        return None


def _dedented(code: str) -> str:
    """Remove the first line's indent from all lines. The lines of a long string may be indented less."""
    lines = code.rstrip().split("\n")
    first = next((line for line in lines if line.strip()), "")
    margin = first[: len(first) - len(first.lstrip())]
    return "\n".join(line.removeprefix(margin) for line in lines).lstrip("\n")


def _fenced_blocks(text: str) -> Iterator[str]:
    at = 0
    while opening := _OPENING.search(text, at):
        closing = re.compile(rf"(?<![`~]){opening[1]}+[ \t]*$|\Z", re.MULTILINE)
        ends = closing.finditer(text, opening.end())
        end = next(ends)
        code = _dedented(text[opening.end() : end.start()])
        if ('"""' in code or "'''" in code) and not _parsed(code):
            # That fence may be inside a string, in which case the code ends at a later one.
            for _, later in zip(range(MAX_FENCES_IN_STRINGS), ends, strict=False):
                if _parsed(longer := _dedented(text[opening.end() : later.start()])):
                    code, end = longer, later
                    break
        yield code
        at = end.end()
