"""Values that a clause only points to: in a file, in memory, or yet to be worked out.

Each becomes an earlier subtask, and a marker takes its place in the clause.
"""

import re
from collections.abc import Iterator
from itertools import product

from kaiverse.language.quoting import PATH, QUOTED, is_quoted, mask, unquote
from kaiverse.planning.local.references import MARK, Subtask, as_figures, as_words, marker
from kaiverse.planning.local.splitting import Sense
from kaiverse.planning.plan import DEFAULT_STEPS
from kaiverse.tools import phrases
from kaiverse.tools.builtin.figures import claim_sum
from kaiverse.tools.builtin.files import writing
from kaiverse.tools.maths import is_sum
from kaiverse.tools.ranking import SURE

_FILES = re.compile(rf"(?:the file )?({PATH})((?:(?:,| and|, and) {PATH})*)")
_OWN_THING = r"\b(?i:my|our)(?: [^\W\d]+){%d}"
_WORD = rf"(?:{QUOTED}|(?!(?:the|of|in|from|up|and|column)\b)[\w%#'’-]+)"
_LEAD = r"(?:all (?:of )?)?(?:the (?:numbers|values|figures|entries) (?:in|of|from) )?(?:the )?"
_NAMING_A_COLUMN = [
    re.compile(form, re.IGNORECASE)
    for form in (
        rf"{_LEAD}(?P<name>{_WORD}(?: {_WORD}){{0,3}}) column\b",
        rf"{_LEAD}column (?:called |named |headed )?(?P<name>{_WORD}(?: {_WORD}){{0,3}})",
        rf"{_LEAD}(?!numbers? )(?P<name>{_WORD}(?: {_WORD}){{0,3}})(?= (?:in|of|from) (?:the file )?{PATH})",
    )
]
MAX_SUM_CHARS = 300


def add(plan: list[Subtask], text: str, template: str | None = None) -> str:
    """Append a subtask, and give the marker of its result."""
    plan.append(Subtask(text=text, template=template or text))
    return marker(len(plan) - 1)


def _without_possessives(clause: str) -> str:
    """With "a.txt's number" as "the number in a.txt"."""
    possessives = list(re.finditer(rf"({PATH})['’]s (\w+)", mask(clause)))
    if not possessives or phrases.match("literal", clause):
        return clause
    for found in reversed(possessives):
        if phrases.is_only("of_file", lead := f"the {found[2]} in"):
            clause = f"{clause[: found.start()]}{lead} {clause[slice(*found.span(1))]}{clause[found.end() :]}"
    return clause


def with_files_read(clause: str, plan: list[Subtask]) -> str:
    """For "double the number in a.txt" or "add up a.txt", first read a.txt."""
    clause = _without_possessives(clause)
    template, masked, end = "", mask(clause), 0
    # In "save the total in a.txt" the file is where it goes, not where it comes from.
    slots = writing(clause)[0]
    if "tail" in slots and not phrases.opening("undecided", slots["tail"]):
        return clause
    written = slots.get("content")
    if written and is_quoted(written):
        return clause
    if written and re.fullmatch(PATH, written) and not phrases.match("literal", clause):
        return clause.replace(written, add(plan, f"read {written}"), 1)
    spans = [found.span() for found in phrases.find_all("of_file", clause)]
    spans += [(found.end(), found.end()) for found in phrases.find_all("summing", clause)]
    for start, stop in sorted(spans):
        named = _FILES.match(masked, stop) if start >= end else None
        if named and not (written and clause[start:stop].rsplit(maxsplit=1)[:1] == [written]):
            results = [add(plan, f"read {path}") for path in re.findall(PATH, named[1] + named[2])]
            template += clause[end:start] + " and ".join(results)
            end = named.end()
    return template + clause[end:]


def with_sum_done(template: str, plan: list[Subtask]) -> str:
    """For "write 15% of 200 to a.txt", first work out the sum. In quotes it would be text."""
    content = writing(template)[0].get("content", "")
    wanted = re.sub(r"['’]s (?:result|answer)$", "", content)
    if " " not in wanted or phrases.match("literal", template):
        return template
    if not (is_figured(wanted) if MARK in wanted else is_sum(wanted)):
        return template
    return template.replace(content, add(plan, as_words(wanted), wanted), 1)


def with_content_found(clause: str, plan: list[Subtask], sense: Sense) -> str:
    """For "save the sum of 2 and 3 in a.txt", first work out the sum."""
    slots = writing(clause)[0]
    content = slots.get("content") or slots.get("tail") or ""
    if is_quoted(content) or not phrases.opening("undecided", content):
        return clause
    wanted = content[phrases.opening("result_of", content) :]
    if phrases.match("own_detail", wanted):
        return clause.replace(content, add(plan, f"what is {wanted}?"), 1)
    option = sense(wanted)
    if not option or option.relevance < SURE or not option.complete:
        return clause
    if not option.claim and content.startswith("a "):
        return clause  # "a poem on the weather" is not the weather.
    return clause.replace(content, add(plan, wanted), 1)


def with_numbers_found(clause: str, plan: list[Subtask]) -> str:
    """For "a.txt times b.txt" or "my rent times 12", first find each number."""
    request = phrases.bare(clause)
    forms = [(PATH, "read {}"), *((_OWN_THING % length, "what is {}?") for length in (1, 2, 3))]
    for form, finding in forms:
        as_sum, count = re.subn(form, "7", request)
        if 0 < count < DEFAULT_STEPS and is_sum(as_sum):
            parts = re.split(f"({form})", request)
            parts[1::2] = [add(plan, finding.format(thing)) for thing in parts[1::2]]
            return "".join(parts)
    return clause


def with_text_read(clause: str, plan: list[Subtask], sense: Sense) -> str:
    """For "count the words in a.txt", where the tool takes text and no file, first read a.txt."""
    paths = [found for found in re.finditer(PATH, mask(clause)) if "." in found[0]]
    option = sense(clause) if len(paths) == 1 else None
    if not option or not option.filling or option.claim or option.open_ended:
        return clause
    if phrases.find_all("file_matter", f"{option.tool.wording} "):
        return clause
    if any(paths[0][0] in str(value) and value != paths[0][0] for value in option.filling.arguments.values()):
        return clause  # The name is only part of a text, as in "note that a.txt is late".
    if not any(phrases.is_only("text_argument", name) for name in option.tool.schema.get("required", [])):
        return clause
    start, end = paths[0].span()
    return clause[:start] + add(plan, f"read {paths[0][0]}") + clause[end:]


def column_readings(clause: str) -> Iterator[tuple[str, str, str]]:
    """Each way that the clause may name a column: what stands before it, its name, and what follows."""
    if len(clause) > MAX_SUM_CHARS or not ("column" in clause.lower() or re.search(PATH, clause)):
        return
    clause = re.sub(rf"^(?i:in|from) ({PATH}),? (.+?)[.?!]*$", r"\2 in \1", clause)
    clause = _without_possessives(re.sub(rf"({PATH})['’]s (.+ column)\b", r"the \2 in \1", clause))
    masked = mask(clause)
    for form, gap in product(_NAMING_A_COLUMN, re.finditer(" ", masked)):
        if found := form.match(masked, gap.end()):
            name = unquote(clause[slice(*found.span("name"))])
            for joint in ("", "of "):  # "the average price" is "the average of" a column.
                yield clause[: found.start()] + joint, name, clause[found.end() :]


def is_figured(template: str) -> bool:
    """Whether it is a sum, with one number or several for each result."""
    return any(claim_sum(as_figures(template, figures)) for figures in ("7", "7, 7"))
