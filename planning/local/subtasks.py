"""Turn a goal into ordered subtasks, with no model."""

import re
from dataclasses import replace
from functools import cache

from kaiverse.language.quoting import PATH
from kaiverse.planning.local import operands
from kaiverse.planning.local.operands import add
from kaiverse.planning.local.references import LAST_TURN, MARK, Subtask, marker, pointing, refer_back
from kaiverse.planning.local.splitting import Sense
from kaiverse.tools import phrases
from kaiverse.tools.builtin.files import claim_read, writing
from kaiverse.tools.builtin.shell import claim_command
from kaiverse.tools.maths import is_sum
from kaiverse.tools.option import Option
from kaiverse.tools.ranking import Ranker

_PAIR = re.compile(
    r"(?P<lead>.{1,200}) (?P<first>\S+) and (?:the )?(?P<second>[^\s.?!]+)(?P<rest> \w+)?[.?!]?"
)


def sense_of(ranker: Ranker, user: str | None) -> Sense:
    @cache
    def sense(text: str) -> Option | None:
        return next(iter(ranker.rank(text, [text], [], user)), None)

    return sense


def unaddressed(goal: str, name: str) -> str:
    """The goal without the resident's name before or after it."""
    called = re.escape(name)
    before = rf"^(?:(?:hey|hi|ok|okay|yo),? {called}\b[,:!]?|@{called}\b[,:]?|{called}[,:!])\s+"
    request = re.sub(rf"{before}|,\s*{called}(?=[.?!]*$)", "", goal, flags=re.IGNORECASE).strip() or goal
    # With no comma, only a request after the name shows that it is no subject, as in "Leo lives here".
    rest = re.sub(rf"^{called}\s+", "", request, flags=re.IGNORECASE)
    return rest if any(phrases.opening(rule, rest) for rule in ("wh", "verb", "courtesy")) else request


def _rewritten(clause: str, plan: list[Subtask], sense: Sense) -> bool:
    """Plan a clause that stands for several calls, or for none. False if it is not of that kind."""
    request = phrases.bare(clause)
    if not re.search(PATH, clause):
        return bool(plan) and _follows_on(clause, plan)
    if slots := phrases.match("copy_file", clause):
        add(plan, clause, f"write {add(plan, 'read ' + slots['source'])} to {slots['path']}")
    elif slots := phrases.match("read_two", clause):
        for path in slots.values():
            add(plan, f"read {path}")
    elif (
        phrases.opening("writing", request)
        and not phrases.find_all("of_file", request)
        and (slots := phrases.match("write_two", clause) or phrases.match("write_both", clause))
    ):
        for which in ("first", "second"):
            content, path = slots.get(which, slots["first"]), slots[f"{which}_path"]
            _expand(f"{slots['verb']} {content} to {path}", plan, sense)
    else:
        return False
    return True


def _follows_on(clause: str, plan: list[Subtask]) -> bool:
    """Plan a clause that leans on the one before it for its file or its numbers."""
    last, paths = marker(len(plan) - 1), re.findall(PATH, " ".join(it.text for it in plan))
    figure = phrases.match("figure_of", clause) if claim_read(plan[-1].text) else None
    if figure and is_sum(
        f"the {figure['figure']} of 7" + ", 7" * phrases.is_only("of_many", figure["figure"])
    ):
        add(plan, clause, f"the {figure['figure']} of {last}")
    elif paths and phrases.match("write_back", clause) is not None:
        add(plan, clause, f"write {last} to {paths[-1]}")
    elif paths and phrases.match("read_back", clause) is not None:
        add(plan, clause, f"read {paths[-1]}")
    elif paths and (more := phrases.match("append_more", clause)):
        add(plan, clause, refer_back(f"append {more['content']} to {paths[-1]}", plan))
    else:  # The outcome shows the last result anyway.
        return not writing(plan[-1].text)[0] and phrases.is_only("show_result", phrases.bare(clause))
    return True


def _expand(clause: str, plan: list[Subtask], sense: Sense) -> None:
    if _rewritten(clause, plan, sense):
        return
    if claim_read(clause) or phrases.match("forget", clause) or claim_command(clause):
        add(plan, clause)
    elif not _sums_a_column(clause, plan, sense):
        _with_operands(clause, plan, sense)


def _sums_a_column(clause: str, plan: list[Subtask], sense: Sense) -> bool:
    """Plan a clause that is a sum once the column's name is set aside. False if it is none."""
    table = next((at for at in reversed(range(len(plan))) if claim_read(plan[at].text)), len(plan) - 1)
    last = marker(LAST_TURN)
    for before, column, after in operands.column_readings(clause):
        tried = list(plan)
        if plan and not re.search(PATH, before + after):
            add(tried, clause, before + marker(table) + after)
        else:  # No other tool has a say in a sum.
            _with_operands(f"{before}the numbers{after}", tried, lambda _: None)
        for at in range(len(plan), len(tried)):
            template = tried[at].template if tried[1:] else pointing(tried[at].template, last, last)
            if MARK in template and operands.is_figured(template):
                tried[at] = replace(tried[at], column=column)
                plan[:] = [*tried[:-1], replace(tried[-1], text=clause)]
                return True
    return False


def _with_operands(clause: str, plan: list[Subtask], sense: Sense) -> None:
    earlier = [] if plan and phrases.match("forget", plan[-1].text) else list(plan)  # That gives no result.
    template = operands.with_files_read(clause, plan)
    template = refer_back(template, earlier) if earlier else template
    if writing(clause)[0]:
        template = operands.with_sum_done(template, plan)
        template = template if MARK in template else operands.with_content_found(clause, plan, sense)
    elif MARK not in template:
        template = operands.with_numbers_found(clause, plan)
        template = template if MARK in template else operands.with_text_read(clause, plan, sense)
    add(plan, clause, template)


def in_order(clause: str) -> list[str]:
    """ "Save it after doubling 9" names the later task first."""
    slots = phrases.match("later_first", clause)
    first = phrases.bare(f"after {slots['first']}") if slots else ""
    if slots and (is_sum(first) or claim_read(first)) and not phrases.match("remember", clause):
        return [first, slots["second"]]
    return [clause]


def _each(clause: str, sense: Sense) -> list[str]:
    """ "Turn off the kitchen and the hall" is two calls, if the tool takes one room."""
    pair, whole = _PAIR.fullmatch(clause), sense(clause) if " and " in clause else None
    if not pair or not whole or whole.open_ended or not whole.account:
        return [clause]
    if whole.complete and "and" not in whole.account.left_over:
        return [clause]
    parts = [f"{pair['lead']} {pair[side]}{pair['rest'] or ''}" for side in ("first", "second")]
    options = [sense(part) for part in parts]
    return parts if all(it and it.tool is whole.tool and it.complete for it in options) else [clause]


def _seeded(clauses: list[str]) -> list[str]:
    """ "Take 9" and "double it" are one sum: "double 9"."""
    seed = phrases.match("seed", clauses[0]) if len(clauses) > 1 else None
    if not seed or not is_sum(f"{seed['number']} + 1"):
        return clauses
    first = refer_back(clauses[1], [Subtask(text="", template="")]).replace(marker(0), seed["number"])
    return [first, *clauses[2:]] if first != clauses[1] and is_sum(first) else clauses


def subtasks_of(clauses: list[str], sense: Sense) -> list[Subtask]:
    subtasks: list[Subtask] = []
    ordered = [one for clause in clauses for part in in_order(clause) for one in _each(part, sense)]
    for clause in _seeded(ordered):
        _expand(clause, subtasks, sense)
    return subtasks
