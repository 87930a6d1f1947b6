"""Turn tasks into steps that pass their results on, as in "read a.txt, double it, then save it in b.txt".

A result enters a later step only as a value, never as words to obey. While a step is planned, a marker holds
the result's place in its text.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kaiverse.language.quoting import PATH, PATH_MASK, is_quoted, mask
from kaiverse.offline.planner.grammars import (
    GRAMMAR,
    exact_match,
    read_command,
    read_reading,
    read_sum,
    writing_slots,
)
from kaiverse.planning.intents import LAST_TURN, number_stand_in, text_stand_in
from kaiverse.tools.builtin.knowledge import what_to_forget

MARK = "\ue002"
_MARKER = re.compile(rf"{MARK}(\d+){MARK}")
_FILE = re.compile(rf"\S{PATH_MASK}+\S|{PATH}")


@dataclass(frozen=True)
class Step:
    text: str
    """The step as it was said."""
    template: str
    """The same, with a marker wherever it speaks of an earlier result."""
    column: str = ""
    """The column that it names, where such a result is a table."""

    @property
    def uses(self) -> list[int]:
        return [int(index) for index in _MARKER.findall(self.template)]

    def readings(self, paths: Mapping[int, str]) -> list[str]:
        """Return the text with each result as a value, as one number, as several, and as the file it read."""
        if not self.uses:
            return [self.template]
        ways = [
            {at: f'"{text_stand_in(at)}"' for at in self.uses},
            {at: str(number_stand_in(at)) for at in self.uses},
            {at: f"{number_stand_in(at)}, {number_stand_in(at)}" for at in self.uses},
        ]
        if paths.keys() >= set(self.uses) and not re.search(PATH, self.text):
            ways.append({at: f'"{paths[at]}"' for at in self.uses})
        return [self._with(way) for way in ways]

    def _with(self, results: Mapping[int, str]) -> str:
        return _MARKER.sub(lambda marked: results[int(marked[1])], self.template)


def steps_of(tasks: Sequence[str]) -> list[Step]:
    steps: list[Step] = []
    for task in tasks:
        for text in _spelled_out(task.replace(MARK, ""), steps):
            steps.append(_step(text, steps))
    return steps


def on_last_result(step: Step) -> Step | None:
    """Return a first step as it would be if its "it" were the last turn's result."""
    template = _with_marker(step.template, _marker(LAST_TURN))
    return Step(step.text, template) if template != step.template and not step.uses else None


def _marker(index: int) -> str:
    return f"{MARK}{index}{MARK}"


def _spelled_out(task: str, earlier: Sequence[Step]) -> list[str]:
    """Reword a task that stands for several steps or none, or that leaves its file or its number unsaid."""
    paths = [step.text[slice(*it.span())] for step in earlier for it in _FILE.finditer(mask(step.text))]
    for rewrite in GRAMMAR.data["rewrites"]:
        needs = rewrite.get("needs")
        applies = paths if needs == "file" else earlier if needs == "result" else re.search(PATH, task)
        if applies and (slots := GRAMMAR.slots(rewrite["said"], task)) is not None:
            return [text.format(**slots, last_file=paths[-1] if paths else "") for text in rewrite["steps"]]
    return [task]


def _step(text: str, steps: list[Step]) -> Step:
    """Make the step for a task. Any step that must come before it is added to the list first."""
    if read_reading(text) or read_command(text) or what_to_forget(text):
        return Step(text, text)
    has_result = bool(steps) and not what_to_forget(steps[-1].text)
    last = _marker(len(steps) - 1)
    slots = writing_slots(text)[0]
    content = slots.get("content") or slots.get("tail") or ""
    if content and (is_quoted(content) or GRAMMAR.match("literal", text)):
        return Step(text, text)
    # "Add up the numbers in a.txt" is worded like adding a line to that file.
    is_source = any(
        text.startswith(slots.get("path", MARK), it.end()) for it in GRAMMAR.find_all("of_file", text)
    )
    if (not slots or is_source) and (summed := _sum_of_files(text, steps, last if has_result else "")):
        return summed
    if content and (source := _source_of(content, steps)):
        return Step(text, text.replace(content, source, 1))
    return Step(text, _with_marker(text, last) if has_result else text)


def _source_of(content: str, steps: list[Step]) -> str:
    """If the text to write is a file's or a sum's, add the step that gives it, and return its marker."""
    wanted = content[GRAMMAR.opening("result_of", content) :]
    if slots := GRAMMAR.match("a_file", wanted):
        steps.append(Step(f"read {slots['path']}", f"read {slots['path']}"))
    elif " " in wanted and read_sum(wanted):
        steps.append(Step(wanted, wanted))
    elif summed := _sum_of_files(wanted, steps, ""):
        steps.append(summed)
    else:
        return ""
    return _marker(len(steps) - 1)


def _sum_of_files(text: str, steps: list[Step], last: str) -> Step | None:
    """For "double the number in a.txt", add a step that reads the file, and return the step for the sum."""
    template, column, paths = _with_marker(text, last) if last else text, "", []
    if slots := GRAMMAR.match("column", template):
        column = slots["column"].strip("\"'")
        template = f"{slots['before']} {slots.get('path', last)}"
    leads = {found.end(): found.start() for found in GRAMMAR.find_all("of_file", template)}
    for found in reversed(list(_FILE.finditer(mask(template)))):
        paths.append(template[slice(*found.span())])
        start = leads.get(found.start(), found.start())
        template = template[:start] + _marker(len(steps) + len(paths) - 1) + template[found.end() :]
    if not (paths or column) or not any(read_sum(_MARKER.sub(it, template)) for it in ("7", "7, 7")):
        return None
    steps += [Step(f"read {path}", f"read {path}") for path in paths]
    return Step(text, template, column)


def _with_marker(text: str, marker: str) -> str:
    """Put the marker where the text speaks of a result, or where it leaves one unsaid."""
    for found in (*GRAMMAR.find_all("result", text), *GRAMMAR.find_all("pronoun", text)):
        rest = text[found.end() :].strip(".?! ")
        if not rest or GRAMMAR.opening("after_pronoun", rest):  # "It is raining" speaks of no result.
            return f"{text[: found.start()]}{marker} {text[found.end() :]}".strip()
    slots, match = GRAMMAR.match("unsaid", text), exact_match(text)
    if not slots or marker == _marker(LAST_TURN) or (match and "expression" in match.arguments):
        return text
    return f"{slots['verb']} {marker}{GRAMMAR.bare(text)[len(slots['verb']) :]}"
