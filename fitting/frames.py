"""Lines with marked clauses, composed from the frames in `corpus/clauses/frames/`."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random

from fitting.rows import Row, lines, marked, slots, verbs

FILLINGS = 9
"""How often each frame is filled. One that ends in `*3` is filled three times as often."""

_SLOT = re.compile(r"\{(\w+)\}")
_CHOICE = re.compile(r"\(([^()]*\|[^()]*)\)")


def composed(written: Sequence[Row]) -> Iterator[Row]:
    """Fill each frame's `{slots}` and `(choices|of words)`. The written clauses are fillers too."""
    fillers = defaultdict(list, {name: list(listed) for name, listed in slots().items()})
    for row in written:
        if row.source == "clauses" and len(row.parts) == 1 and not re.search(r"[(){}]", row.text):
            kind, said = row.labels["kind"], row.text.rstrip(".?!")
            fillers[kind].append(said)
            if (
                kind == "order"
                and " " in said
                and said.split()[0] in verbs() - {"remember", "forget", "note"}
            ):
                fillers["deed"].append(said)
    for _, line in lines("clauses/frames/*.txt"):
        frame, _, times = line.rpartition(" *") if re.search(r" \*\d+$", line) else (line, "", "1")
        random = Random(frame)
        for _ in range(FILLINGS * int(times)):
            yield marked(_filled(frame, fillers, random))


def _filled(text: str, fillers: dict[str, list[str]], random: Random) -> str:
    def filler(found: re.Match[str]) -> str:
        ending = {"doing": "ing", "did": "ed"}.get(found[1])
        filled = _filled(random.choice(fillers["do" if ending else found[1]]), fillers, random)
        return _inflected(filled, ending) if ending else filled

    while _CHOICE.search(text):
        text = _CHOICE.sub(lambda found: random.choice(found[1].split("|")), text)
    return _SLOT.sub(filler, text)


def _inflected(order: str, ending: str) -> str:
    verb, _, rest = order.partition(" ")
    irregular = dict(pair.split() for pair in slots()["past"])
    if ending == "ed" and verb in irregular:
        return f"{irregular[verb]} {rest}"
    if re.fullmatch(r"[^aeiou]*[aeiou][^aeiouwxy]", verb):
        verb += verb[-1]
    return f"{verb.removesuffix('e')}{ending} {rest}"
