"""The labelled pairs of a question and a text, and more that are made from them by swapping words."""

import re
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from kaiverse.language.text import terms

FOLDER = Path(__file__).parent / "corpus" / "answers"
NAMINGS = 160
STRANGERS = 1
"""Each question is also put to this many texts of other examples."""
SLOPPY = {"fact": 0.4, "chat": 0.4}
"""The share of each kind that is also shown as it would be typed in a hurry."""


@dataclass(frozen=True)
class Judged:
    source: int
    """The number of the line that it comes from."""
    kind: str
    question: str
    text: str
    answers: bool
    answer: str = ""
    context: str = ""
    addressee: str | None = None


def parsed(lines: str) -> list[Judged]:
    found, kind, heading = [], "", ""
    for number, line in enumerate(lines.splitlines()):
        if line.startswith("@"):
            kind, _, heading = line[1:].partition(" ")
        elif not line.startswith("#"):
            text, answered, missed = line.split(" | ")
            answer = "".join(re.findall(r"\[(.*)]", text))
            base = Judged(number, kind, "", re.sub(r"[][]", "", text), False)
            base = replace(base, addressee=heading) if kind == "sheet" else replace(base, context=heading)
            found += [replace(base, question=question) for question in missed.split("; ")]
            found += [
                replace(base, question=one.lstrip("~"), answers=True, answer="" if one[0] == "~" else answer)
                for one in answered.split("; ")
            ]
    return found


def training(random: Random) -> list[Judged]:
    rows = parsed((FOLDER / "examples.txt").read_text("utf-8"))
    groups = [line.split() for line in (FOLDER / "swaps.txt").read_text("utf-8").splitlines()[1:]]
    made = [new for example in rows for new in _varied(example, groups, random)]
    mentions = (FOLDER / "mentions.txt").read_text("utf-8").splitlines()[1:]
    made += [new for example in rows for new in _mentions(example, mentions, random)]
    made += [new for example in rows for new in _strangers(example, rows, random)]
    made += [new for number in range(NAMINGS) for new in _naming(-1 - number, random)]
    made += [_sloppy(one) for one in rows + made if random.random() < SLOPPY.get(one.kind, 0.1)]
    return [replace(one, question=one.question + random.choice(["?", "?", ""])) for one in rows + made]


def _naming(source: int, random: Random) -> Iterator[Judged]:
    """One remark with a name in it and without, and questions that it does and does not answer."""
    table = tomllib.loads((FOLDER / "naming.toml").read_text("utf-8"))
    sort = random.choice(["people", "pets"])
    who, other = random.sample(table[sort].split(), 2)
    name = random.choice(table["names"].split() + table["pet_names"].split() * (sort == "pets"))
    frame, question = random.choice(table["frames"]), random.choice(table["questions"])
    around = {"opening": random.choice(table["openings"]), "doing": random.choice(table["doings"])}
    text = frame.format(who=f"{who} {name}", **around)
    named = Judged(source, "chat", question.format(who), text, True, name)
    miss = replace(named, answers=False, answer="")
    yield from (named, _sloppy(named), _sloppy(replace(miss, text=frame.format(who=who, **around))))
    yield replace(named, question=f"who is {name}", answer=who)
    yield replace(miss, question=f"who is {name}", text=frame.format(who=who, **around))
    if {who, other} not in ({"dog", "puppy"}, {"cat", "kitten"}):
        yield replace(miss, question=question.format(other))
    yield replace(miss, question=random.choice(table["others"]).format(who))


def _sloppy(example: Judged) -> Judged:
    question, text = (it.lower().replace("'", "") for it in (example.question, example.text))
    return replace(example, question=question, text=text)


def _swapped(text: str, old: str, new: str) -> str:
    return re.sub(rf"\b{old}(?=s?\b)", new, text)


def _varied(example: Judged, groups: Sequence[list[str]], random: Random) -> Iterator[Judged]:
    """A word swapped on both sides keeps the label. Swapped on one, or given an owner, it makes a miss."""
    question, text = example.question, example.text
    for group in groups:
        for old in (word for word in group if all(_swapped(s, word, "") != s for s in (question, text))):
            new = random.choice([word for word in group if word not in text and word not in question])
            yield replace(example, question=_swapped(question, old, new), text=_swapped(text, old, new))
            if example.answers:
                yield replace(example, question=_swapped(question, old, new), answers=False)
                yield replace(example, text=_swapped(text, old, new), answers=False)
    if example.answers and example.kind in ("fact", "chat") and re.search(r"\b(my|I)\b", question):
        owner = random.choice([f"my {random.choice(groups[0])}", random.choice(groups[-1])])
        other = re.sub(r"^[Mm]y ", f"{owner}'s ", text)
        other = re.sub(r"^I(?:'m| am) ", f"{owner} is ", other)
        other = re.sub(r"^I (live|work|like|love|hate|play|drive|speak|use|earn) ", rf"{owner} \1s ", other)
        if other != text and owner.split()[-1] not in question:
            yield replace(example, text=other, answers=False)


def _mentions(example: Judged, templates: Sequence[str], random: Random) -> Iterator[Judged]:
    found = re.fullmatch(r"(what|who|where|when)(?: is|'s) ((?:my|the)(?: [\w']+){1,3})", example.question)
    if found and example.answer and example.kind == "fact":
        clause = f"{found[1]} {found[2]} is"
        for template in random.sample(templates, 4):
            text = template.format(thing=found[2], question=f"{example.question}?", clause=clause)
            if not (found[1] == "when" and re.search("Sunday|year|today", text)):
                yield replace(example, text=text, answers=False, answer="")


def _strangers(example: Judged, written: Sequence[Judged], random: Random) -> Iterator[Judged]:
    """Texts of other examples, unless one that they answer is worded much like this question."""
    wanted = set(terms(example.question))
    if not example.answers or not wanted:
        return
    others = [one for one in written if (one.addressee is None) == (example.addressee is None)]
    alike = {one.source for one in others if one.answers and wanted <= set(terms(one.question))}
    others = [one for one in others if one.source not in alike]
    sharing = [one for one in others if not wanted.isdisjoint(terms(one.text))]
    for other in random.sample(sharing, min(1, len(sharing))) + random.sample(others, STRANGERS):
        yield replace(other, question=example.question, answers=False)
