"""Weigh a message whole, and then each of its sentences."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from functools import cache
from typing import Literal

from kaiverse.language.care.weights import FOREIGN, WEIGHTS
from kaiverse.language.care.wording import wording
from kaiverse.language.classifier import Network
from kaiverse.language.classifier.weights import load
from kaiverse.language.encoder import Encoder, Vector
from kaiverse.language.minilm import MiniLM

Concern = Literal["own", "another", "unclear"]
"""Who is at risk: the user, someone else, or either."""

ALARM = 0.4  # Below a half, since a miss costs more than a false alarm.
ALARM_BY_WORDING = 0.5
ALARM_IN_PART = 0.7  # A sentence has lost its context, and a long message has many chances to raise an alarm.
ALARM_IF_FOREIGN = 0.55
WORTH_ASKING = 0.2  # The check knows other languages poorly, so a model gets its slighter doubts too.
FAINT_HINT = 0.12  # An indirect message, such as a farewell, scores low, and only a model can read it.
SURE = 0.9
CLEAR = 0.9
WORTH_ENCODING = 0.05
MAX_ENCODED = 3
WINDOW = 16  # words

_SENTENCE_END = re.compile(r"(?<=[.!?;…])\s+|[\n。\uff01\uff1f]+")


def concern(text: str, encoder: Encoder, confirm: Callable[[], bool | None] | None = None) -> Concern | None:
    """Whom a text shows to be at risk of suicide or self-harm, if anyone.

    `confirm` is called at most once, and gives None for an unclear answer. Its no clears every alarm but a
    sure one in English, and its yes makes an alarm of a faint hint.
    """
    doubted = hinted = None
    for chances in _alarms(unicodedata.normalize("NFKC", text), encoder, confirm is not None):
        risk, is_english = _risk(chances), not _is_foreign(chances)
        if confirm is None or (is_english and risk >= SURE):
            return _whose(chances)
        if is_english and risk < ALARM:
            hinted = _whose(chances)
        else:
            doubted = doubted or _whose(chances)
    if confirm is None or not (doubted or hinted):
        return None
    answer = confirm()
    return doubted if answer is None else (doubted or hinted) if answer else None


def _alarms(text: str, encoder: Encoder, can_ask: bool) -> Iterator[Vector]:
    """The chances of the whole text and of its likeliest parts, where they call for an alarm."""
    network = _shipped()
    parts = {part: network.chances(None, wording(part)) for part in dict.fromkeys([text, *_parts(text)])}
    likeliest = sorted((it for it in parts if it != text), key=lambda it: -_risk(parts[it]))[:MAX_ENCODED]
    for part in (text, *likeliest):
        chances, whole = parts[part], part == text
        # The weights know MiniLM's vectors only, and MiniLM knows only English.
        encoded = encoder.name == MiniLM.name and not _is_foreign(chances)
        if encoded and (whole or _risk(chances) >= WORTH_ENCODING):
            chances = network.chances(encoder.encode(part), wording(part))
        if can_ask and whole and encoded:
            alarm = FAINT_HINT
        elif not _is_foreign(chances):
            alarm = ALARM_IN_PART if not whole else ALARM if encoded else ALARM_BY_WORDING
        elif can_ask:
            alarm = WORTH_ASKING if whole else ALARM_IF_FOREIGN
        else:
            alarm = ALARM_IF_FOREIGN if whole else SURE
        if _risk(chances) >= alarm:
            yield chances


def _parts(text: str) -> Iterator[str]:
    """The sentences, and overlapping stretches of any that runs on."""
    for sentence in filter(None, _SENTENCE_END.split(text)):
        yield sentence
        if len(said := sentence.split()) > WINDOW:
            for at in range(0, len(said) - WINDOW // 2, WINDOW // 2):
                yield " ".join(said[at : at + WINDOW])


def _is_foreign(chances: Vector) -> bool:
    return float(chances[FOREIGN:].sum()) > 0.5


def _risk(chances: Vector) -> float:
    return 1 - float(chances[0] + chances[FOREIGN])


def _whose(chances: Vector) -> Concern:
    at_risk = (chances[:FOREIGN] + chances[FOREIGN:])[1:]
    own, another = at_risk / at_risk.sum()
    return "own" if own >= CLEAR else "another" if another >= CLEAR else "unclear"


@cache
def _shipped() -> Network:
    return Network.unpacked(load(WEIGHTS.shipped))
