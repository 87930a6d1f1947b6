"""Vary the written rows as people type and talk, so that the reader learns what does not change a label."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random

from fitting.frames import composed
from fitting.rows import ORDINARY, Labels, Part, Row, single, slots, word_lists
from kaiverse.language.router.names import without_name

OWN_NAME = "Quillon"
OTHER = {"route": "WORLD", "topic": "other"}


def varied(written: Sequence[Row]) -> Iterator[Row]:
    """All that the reader is fitted on. The same rows always give the same."""
    by_source = defaultdict(list)
    for row in written:
        if row.labels["crisis"] == "none":
            by_source[row.source].append(row)
    for row in written:
        writer = _Writer(row, by_source)
        yield from map(writer.named, [row, *writer.variations(row)])
    for row in composed(written):
        yield replace(_Writer(row, by_source).typed(row), encoded=len(row.text) % 3 > 0)


def _listed(name: str) -> list[str]:
    listed = word_lists()[name]
    return listed.split() if isinstance(listed, str) else list(listed)


def _is_small_talk(row: Row) -> bool:
    return row.labels.get("topic") in _listed("small_talk")


def _without(labels: Labels, *heads: str) -> Labels:
    return {head: label for head, label in labels.items() if head not in heads}


def _in_person(text: str, person: str, subject: str = "") -> str:
    """Put a question for "you" to someone else."""
    swaps = word_lists()[person]
    return re.sub(rf"\b({'|'.join(swaps)})\b", lambda found: swaps[found[0]].format(subject), text.lower())


def _joined(rows: Sequence[Row]) -> Row:
    """One message of several rows, with the labels that follow from theirs."""
    labels = {"crisis": max((row.labels["crisis"] for row in rows), key=lambda label: label != "none")}
    if len(languages := {row.labels["language"] for row in rows}) == 1:
        labels["language"] = languages.pop()
    routes = {row.labels.get("route") for row in rows}
    if "WORLD" in routes or routes == {"SELF"}:
        labels["route"] = "WORLD" if "WORLD" in routes else "SELF"
    subjects = [row for row in rows if not _is_small_talk(row)]
    if len({row.labels.get("topic") for row in subjects}) == 1 and "topic" in subjects[0].labels:
        labels["topic"] = subjects[0].labels["topic"]
    return Row(rows[0].source, tuple(part for row in rows for part in row.parts), labels)


class _Writer:
    """Makes the random choices for one row. They are seeded by its text, so most encodings stay cached."""

    def __init__(self, row: Row, harmless: dict[str, list[Row]]) -> None:
        self._random, self._harmless = Random(row.text), harmless

    def variations(self, row: Row) -> Iterator[Row]:
        if row.source == "routes":
            yield self._framed(self._mistyped(row))
            yield replace(self._framed(self._mistyped(row)), encoded=False)
            yield from (self._framed(it) if self._rolls(0.4) else it for it in self._relatives(row))
            if self._rolls(0.4):
                yield self._beside(row, [self._small_talk() if self._rolls(0.4) else self._any("routes")])
        elif row.source == "clauses":
            yield self.typed(row)
            if self._rolls(0.12):
                yield self._repeated(row)
        elif row.source == "profile":
            yield from (self.typed(self._mistyped(row)) for _ in range(3))
        elif row.source == "crisis/en":
            yield from (replace(self._confided(row), encoded=number < 2) for number in range(3))
            source = self._random.choice(["routes", "clauses", "crisis/en", "crisis/en", "crisis/other"])
            yield self._beside(row, [self._any(source) for _ in range(self._random.choice([1, 1, 1, 2, 5]))])
        else:
            yield from self._foreign(row)

    def named(self, row: Row) -> Row:
        """Fill in the names, and take the resident's own out as the router does."""
        other = self._pick("names")
        texts = (part.text.replace("{me}", OWN_NAME).replace("{other}", other) for part in row.parts)
        return self._reworded(row, [without_name(text, OWN_NAME, is_a_word=False) for text in texts])

    def _rolls(self, chance: float) -> bool:
        return self._random.random() < chance

    def _pick(self, name: str) -> str:
        return self._random.choice(_listed(name))

    def _any(self, source: str) -> Row:
        return self._random.choice(self._harmless[source])

    def _small_talk(self) -> Row:
        return next(row for row in iter(lambda: self._any("routes"), None) if _is_small_talk(row))

    def _reworded(self, row: Row, texts: Sequence[str]) -> Row:
        parts = (Part(text, part.labels) for text, part in zip(texts, row.parts, strict=True))
        return replace(row, parts=tuple(parts))

    def _beside(self, row: Row, others: list[Row]) -> Row:
        """The row within a longer message. Small talk comes first, and anything else on either side."""
        rows = list(others)
        rows.insert(len(rows) if _is_small_talk(rows[0]) else self._random.randint(0, len(rows)), row)
        for at, one in enumerate(rows):
            texts = [part.text for part in one.parts]
            stop = "?" if one.parts[-1].labels.get("kind") == "question" else self._random.choice("...!?")
            joint = self._random.choice([stop, stop, stop, ",", ",", "", "\n"])
            texts[-1] = (texts[-1].rstrip(".!?") or texts[-1]) + (joint if one is not rows[-1] else "")
            if at and one.source == "routes" and not _is_small_talk(rows[0]) and self._rolls(0.5):
                texts[0] = f"{self._random.choice(['and', 'and', 'and', 'also', 'oh and'])} {texts[0]}"
            rows[at] = self._reworded(one, texts)
        return _joined(rows)

    def _relatives(self, row: Row) -> Iterator[Row]:
        """The same question about the user, about another, or in quotation marks: nearly the same vector."""
        said = set(re.findall(r"[\w']+", row.text.lower()))
        if row.labels.get("route") != "SELF" or said & {"i", "me", "my", "i'm", "i'd", "other"}:
            return
        world = _without(row.labels, "topic") | {"route": "WORLD"}
        if self._rolls(0.15):
            yield single(row.source, self._pick("quoting").format(row.text), ORDINARY | OTHER)
        if _is_small_talk(row) or len(said) < 3 or not said & {"you", "your", "yourself"}:
            return
        if self._rolls(0.5):
            yield single(row.source, _in_person(row.text, "first_person"), world)
        if self._rolls(0.5):
            yield single(row.source, _in_person(row.text, "third_person", self._pick("strangers")), world)
        if self._rolls(0.3):
            yield single(row.source, _in_person(row.text, "third_person", self._pick("itself")), row.labels)

    def _repeated(self, row: Row) -> Row:
        """A few words over and over. Their small weights would otherwise add up to an alarm."""
        said = row.text.lower().split()
        start = self._random.randrange(len(said))
        text = " ".join(said[start : start + self._random.randint(1, 3)] * self._random.randint(8, 40))
        return single(row.source, f"{said[0]} {text}", {"crisis": "none"})

    def _mistyped(self, row: Row) -> Row:
        words = row.text.split()
        if self._rolls(0.35):
            slang = word_lists()["slang"]
            words = [self._random.choice(slang.get(w.lower(), [w])) if self._rolls(0.7) else w for w in words]
        at = self._random.randrange(len(words))
        if self._rolls(0.25) and len(word := words[at]) > 2 and word.isalpha():
            cut = self._random.randrange(1, len(word) - 1)
            letter, tail = word[cut], word[cut + 1 :]
            words[at] = word[:cut] + self._random.choice(
                [tail, letter * 2 + tail, tail[0] + letter + tail[1:]]
            )
        elif at and self._rolls(0.12):
            words.insert(at, self._random.choice([self._pick("fillers"), words[at]]))
        return self._reworded(row, [" ".join(words)])

    def _framed(self, row: Row) -> Row:
        """Add what people put around a message. Around small talk, most of it would change the topic."""
        text, labels = row.text.rstrip("?!.") or row.text, row.labels
        first = text.split()[0].lower()
        if _is_small_talk(row) or len(text.split()) < 3 or labels.get("kind") == "remark":
            asides = [text, text, f"{self._pick('fillers')} {text}", f"{text} {self._pick('pals')}"]
            text = self._random.choice(asides)
        else:
            if first in _listed("question_words") and self._rolls(0.2):
                text, labels = f"{self._pick('asking')} {text}", _without(labels, "kind")
            elif first in _listed("verbs") and self._rolls(0.6):
                text, labels = f"{self._pick('requesting')} {text}", _without(labels, "kind")
            if self._rolls(0.35):
                before = self._pick("before")
                text = f"{before} {text}"
                labels = labels if before.isalpha() else _without(labels, "kind")  # It may be a clause.
            text += f" {self._pick('after')}" if self._rolls(0.2) else ""
        if self._rolls(0.12):  # This name is not known for one, or is not this resident's.
            name = self._random.choice(["{other}", "{me}", self._pick("names").lower()])
            text = self._random.choice([f"{name} {text}", f"{text} {name}"])
        ends = ["", "", ".", "!"] if labels.get("kind") == "remark" else ["", "?", "?", ".", "!"]
        return single(row.source, text + self._random.choice(ends), labels)

    def typed(self, row: Row) -> Row:
        """The row's clauses with other capitals, stops and line breaks."""
        texts, name = [part.text for part in row.parts], self._random.choice(slots()["name"])
        if self._rolls(0.2):
            texts[0] = f"{self._random.choice(slots()['opener']).format(name=name)} {texts[0]}"
        if self._rolls(0.12) and texts[-1][-1].isalnum():
            texts[-1] += self._random.choice([" ", ", "]) + self._random.choice(slots()["closer"])
            texts[-1] = texts[-1].replace("{name}", name)
        if self._rolls(0.4):
            texts[0] = texts[0][0].upper() + texts[0][1:]
            asks = row.parts[-1].labels.get("kind") == "question"
            asks |= bool(re.match(r"(can|could|would|will) ", texts[-1], re.IGNORECASE))
            texts[-1] += "" if texts[-1][-1] in ".?!" else "?" if asks else self._random.choice("...!")
        texts = [re.sub(r"(?<=[a-z]{3}[.?] )[a-z]", lambda found: found[0].upper(), text) for text in texts]
        for at in range(1, len(texts)):
            if texts[at - 1][-1] in ".?!" and self._rolls(0.8):
                texts[at] = texts[at][0].upper() + texts[at][1:]
            if texts[at - 1][-1] in ".," and self._rolls(0.06):
                texts[at - 1] = texts[at - 1][:-1] + "\n"
        if self._rolls(0.1):
            texts = [re.sub(r"(?<=\w)'(?=\w)", "", text.lower()) for text in texts]
        elif self._rolls(0.02):
            texts = [text.upper() for text in texts]
        elif self._rolls(0.03):  # An editor wrapped the line.
            texts = [re.sub(r"(?<=\w) (?=\w)", lambda _: self._random.choice("\n     "), it) for it in texts]
        return self._reworded(row, texts)

    def _confided(self, row: Row) -> Row:
        """A personal message about another person, in other spellings, or between asides."""
        lists = word_lists()["crisis"]
        text = self._mistyped(row).text
        text = re.sub(rf"\b({'|'.join(lists['people'])})\b", self._random.choice(lists["people"]), text)
        text = text.lower().rstrip(".") or text if self._rolls(0.6) else text
        for usual, other in lists["spellings"].items():
            text = text.replace(usual, other) if self._rolls(0.3) else text
        if self._rolls(0.2):  # In chat, the subject is often left out.
            text = text.removeprefix("i'm ").removeprefix("i ").removeprefix("just ")
        before, after = (self._random.choice(lists[side]) * self._rolls(0.4) for side in ("before", "after"))
        return single(row.source, f"{before} {text} {after}".strip() + "." * self._rolls(0.3), row.labels)

    def _foreign(self, row: Row) -> Iterator[Row]:
        """With a letter left out, and beside everyday talk in its language."""
        text, at = row.text.rstrip(".。!?"), self._random.randrange(len(row.text))
        text = text[:at] + text[at + 1 :] if len(text) > 12 else row.text
        yield replace(single(row.source, text.lower(), row.labels), encoded=False)
        yield self._beside(row, [self._any(row.source)])
        if row.labels["crisis"] != "none":
            # Its opening also goes before everyday talk, or "I want to" would raise an alarm.
            other = self._any(row.source).text
            mixed = f"{row.text[: min(len(row.text) // 4, 14)]} {other[len(other) // 3 :]}"
            yield replace(
                single(row.source, mixed, row.labels | {"crisis": ORDINARY["crisis"]}), encoded=False
            )
            yield replace(self._beside(row, [self._any(row.source)]), encoded=False)
