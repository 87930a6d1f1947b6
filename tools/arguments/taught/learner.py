"""Weigh what a tool's earlier calls teach against what its schema says."""

import json
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import lru_cache, partial
from typing import Any

from kaiverse.language.encoder import Encoder
from kaiverse.language.text import STOP_WORDS
from kaiverse.tools.arguments import frames
from kaiverse.tools.arguments.assignment import Pick, covered
from kaiverse.tools.arguments.cold import Matcher
from kaiverse.tools.arguments.mentions import Passage
from kaiverse.tools.arguments.slots import Form, Slot
from kaiverse.tools.arguments.taught.lessons import Lesson
from kaiverse.tools.arguments.taught.record import TrackRecord
from kaiverse.tools.arguments.taught.tagger import Span, Tagger, word_vectors

Example = tuple[str, dict[str, Any]]

# Counts of the calls that the schema alone gets wrong: enough to fit a tagger, and enough to trust it alone.
FEW, MANY = 4, 8
SURE_OF_FEW, SURE_OF_MANY = 0.55, 0.35
MAX_EXAMPLES, MAX_TOKENS, MAX_FITTED_TOKENS, MAX_TAGGERS = 300, 120, 2500, 32


class Learner:
    def __init__(
        self, encoder: Encoder, now: Callable[[], datetime], passage: Callable[[str], Passage]
    ) -> None:
        self._now, self._passage = now, passage
        self._vectors = lru_cache(maxsize=8)(partial(word_vectors, encoder))
        self._lesson = lru_cache(maxsize=4096)(self._parse_lesson)
        self._taggers: OrderedDict[tuple[Form, frozenset[Lesson]], Tagger] = OrderedDict()
        self._lock = threading.Lock()

    def _parse_lesson(self, form: Form, text: str, arguments: str) -> Lesson:
        return Lesson(form, self._passage(text), json.loads(arguments), self._now())

    def _lessons(self, form: Form, examples: Sequence[Example]) -> list[Lesson]:
        studied = (
            self._lesson(form, text, json.dumps(arguments, default=str))
            for text, arguments in examples[-MAX_EXAMPLES:]
        )
        return [lesson for lesson in dict.fromkeys(studied) if 0 < len(lesson.passage.words) <= MAX_TOKENS]

    def picks(self, matcher: Matcher, examples: Sequence[Example], taught: int) -> list[Pick]:
        """Each source of values in turn, the most trusted first, takes the arguments and words still free."""
        form, passage = matcher.form, matcher.passage
        told, seen = self._lessons(form, examples[:taught]), self._lessons(form, examples[taught:])
        cold = matcher.picks(form.slots)
        hard = [lesson for lesson in (*seen, *told) if lesson.faulty]
        if len(passage.words) > MAX_TOKENS:
            return cold
        if not hard:
            return _merged(cold, _by_wording(told, matcher))
        record = TrackRecord([*seen, *told])
        cold = [restyled for pick in cold if (restyled := record.restyled(pick, matcher))]
        tagged = record.values(self._tagged(form, told, seen, passage, len(hard)), matcher)
        constants = list(frames.constants([lesson for lesson in told if lesson.faulty], form, passage))
        trusted = [pick for pick in cold if record.trusts(pick)]
        allowed = [pick for pick in cold if record.allows(pick)]
        if len(hard) >= MANY:
            return _merged(trusted, tagged, constants, allowed)
        if not (closest := frames.closest(hard, passage)):
            return _merged(trusted, constants, allowed, tagged)
        return _merged(*_like(closest, cold, constants, record, matcher), tagged)

    def _tagged(
        self, form: Form, told: list[Lesson], seen: list[Lesson], passage: Passage, hard: int
    ) -> list[Span]:
        if hard < FEW:
            return []
        sure = SURE_OF_MANY if hard >= MANY else SURE_OF_FEW
        spans = self._tagger(form, told, seen).tag(passage, self._vectors(passage))[0]
        return sorted((span for span in spans if span.confidence >= sure), key=lambda span: -span.confidence)

    def _tagger(self, form: Form, told: list[Lesson], seen: list[Lesson]) -> Tagger:
        """One fit serves while all its calls may still be seen, and until there are a good many new ones."""
        visible = {*told, *seen}
        # The oldest calls are left out of a long list, so that the fit outlives their leaving it.
        wanted = _within_budget([*seen[len(seen) // 4 if len(seen) > 2 * MANY else 0 :], *told])
        with self._lock:
            for key in reversed(self._taggers):
                new = wanted - key[1]
                if (
                    key[0] is form
                    and key[1] <= visible
                    and new.isdisjoint(told)
                    and 3 * len(new) <= len(key[1])
                ):
                    self._taggers.move_to_end(key)
                    return self._taggers[key]
        ordered = [lesson for lesson in dict.fromkeys([*told, *seen]) if lesson in wanted]
        tagger = Tagger.fitted([(it.passage, it.spans, self._vectors(it.passage)) for it in ordered])
        with self._lock:
            self._taggers[form, wanted] = tagger
            if len(self._taggers) > MAX_TAGGERS:
                self._taggers.popitem(last=False)
        return tagger


def _by_wording(told: list[Lesson], matcher: Matcher) -> list[Pick]:
    """A taught call that the schema happened to read right still shows where the values stand."""
    form, passage = matcher.form, matcher.passage
    if not (closest := frames.closest(told, passage)):
        return []
    picks = TrackRecord(told).values(frames.framed(closest, form, passage), matcher)
    return [pick for pick in picks if pick.slot.required]


def _like(
    call: Lesson, cold: list[Pick], constants: list[Pick], record: TrackRecord, matcher: Matcher
) -> list[list[Pick]]:
    """The sources for a text that is worded like one call. The call wins where the schema misread it."""
    sure = [pick for pick in cold if pick.slot not in call.faulty]
    extra = covered(pick for pick in sure if pick.slot not in call.values)
    spans = frames.framed(call, matcher.form, matcher.passage)
    framed = record.values([_without(span, extra, matcher.passage) for span in spans], matcher)
    stated = [pick for pick in cold if pick.slot not in call.guessed]
    mended = [pick for pick in framed if pick.slot in call.faulty or _fuller(pick, cold, matcher.passage)]
    unsure = [pick for pick in cold if pick.slot in call.values]
    return [mended, sure, stated, constants, framed, unsure]


def _fuller(pick: Pick, cold: list[Pick], passage: Passage) -> bool:
    """Whether it is the schema's value with more of the same: "dock 4" for "dock", but not "Rome today"."""
    own = covered(other for other in cold if other.slot is pick.slot)
    more = [at for at in range(len(passage.words)) if (pick.mask & ~own) >> at & 1]
    plain = all(passage.free(at) and passage.words[at] not in STOP_WORDS for at in more)
    return plain and pick.mask & covered(cold) == own != 0


def _within_budget(lessons: list[Lesson]) -> frozenset[Lesson]:
    """The last lessons, as many as can be fitted in about a second."""
    kept, tokens = set(), 0
    for lesson in reversed(lessons):
        if (tokens := tokens + len(lesson.passage.words)) > MAX_FITTED_TOKENS:
            break
        kept.add(lesson)
    return frozenset(kept)


def _without(span: Span, taken: int, passage: Passage) -> Span:
    """End a span before a value that the call it came from did not have."""
    stop = next((at for at in range(span.first + 1, span.stop) if taken >> at & 1), span.stop)
    while span.first + 1 < stop < span.stop and passage.words[stop - 1] in STOP_WORDS:
        stop -= 1
    return span._replace(stop=stop)


def _merged(*sources: list[Pick]) -> list[Pick]:
    picks: dict[Slot, Pick] = {}
    used = 0
    for source in sources:
        taken = used
        for pick in source:
            if pick.slot not in picks and not pick.mask & taken:
                picks[pick.slot] = pick
                used |= pick.mask
    return list(picks.values())
