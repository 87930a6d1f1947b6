"""The one reader of messages. It finds the clauses, and judges route, topic, kind of clause and crisis."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, lru_cache
from itertools import pairwise
from types import MappingProxyType
from typing import Literal, NamedTuple, cast, get_args

from kaiverse.language.encoder import Encoder
from kaiverse.language.network import Chances, Pass, Span, Weights, shipped
from kaiverse.language.quoting import mask, quotations
from kaiverse.language.text import Token, tokenise
from kaiverse.language.topics import Topic
from kaiverse.language.wording import STOPS, Piece, features, piece_vectors, pieces_of

Kind = Literal["order", "question", "remark", "prohibition", "condition", "later"]
KINDS: tuple[Kind, ...] = get_args(Kind)

MAX_PIECES = 100
"""A longer message is judged as a whole by its opening, though each of its clauses is still judged."""
WINDOW = 24
"""A sentence that runs on is searched for a crisis in overlapping stretches of this many pieces."""
LONGEST_ABBREVIATION = 4
LASTING = 0.35
"""Below a half, since the corpus has thirty passing messages for each lasting one."""

_JOINER = re.compile(
    r"(?:(?:and|then|but|also|after that|afterwards?|finally|lastly|additionally"
    r"|so(?! long| that| far| much))"
    r",? |(?:first|firstly|second|secondly|third|next|plus), |[-–—&,;]+ )*"
)


class Risk(NamedTuple):
    """The chances that a stretch of text tells of suicide or self-harm, and that it is not in English."""

    own: float
    another: float
    foreign: float


@dataclass(frozen=True)
class Clause:
    text: str
    """The text from `start` to `end`, with no joiner such as "and then" before it and no comma after."""
    start: int
    end: int
    kind: Kind
    confidence: float
    """The chance of `kind`, which is the likeliest."""
    chances: Mapping[Kind, float] = field(hash=False)
    world: float
    """The chance that its route is WORLD."""
    topic: Topic
    topic_chance: float


@dataclass(frozen=True)
class Reading:
    text: str
    tokens: tuple[Token, ...]
    quotes: tuple[Span, ...]
    """Each quotation, with its marks."""
    clauses: tuple[Clause, ...]
    """At least one, in the text's order."""
    world: float
    """The chance that its route is WORLD, as it is if any clause's is, or if it is not in English."""
    topic: Topic
    topic_chance: float
    lasting: float
    """The chance that it tells a lasting fact about the speaker's people, pets, places, likes or plans."""
    foreign: float
    """The chance that it is not in English."""
    risks: tuple[Risk, ...]
    """That of the whole message, and then those of its parts."""


@lru_cache(maxsize=128)
def read(text: str, encoder: Encoder) -> Reading:
    """Read a text, at the cost of one encoding. Recent readings are kept, so every stage may ask for it.

    The network knows only MiniLM's vectors. With another encoder, it reads by the wording alone.
    """
    return read_with(shipped("reader"), text, encoder)


def read_with(weights: Weights, text: str, encoder: Encoder) -> Reading:
    pieces = pieces_of(text) or [Piece(0, 0, "", "", False, False, False)]
    whole_pass = _pass(weights, text, pieces, encoder)
    judge = cache(whole_pass.chances)
    # Quoted words must not cut a clause or sway its kind, and they would show in every token's vector.
    outer, outer_pass, judge_outer = pieces, whole_pass, judge
    if quotes := quotations(text):
        outer = pieces_of(mask(text))
        outer_pass = _pass(weights, text, outer, None)
        judge_outer = cache(outer_pass.chances)

    place = {piece.start: at for at, piece in enumerate(pieces)}
    starts = _clause_starts(outer, outer_pass.begins_clause().tolist())
    spans = list(pairwise([*(place[outer[at].start] for at in starts), len(pieces)]))
    clauses: list[Clause] = []
    heading = None
    for (start, end), span in zip(pairwise([*starts, len(outer)]), spans, strict=True):
        if start and outer[start - 1].pause == ":" and outer[start].new_line:
            heading = clauses[-1]
        kinds = cast(dict[Kind, float], judge_outer((start, end))["kind"])
        kinds = _under(heading, kinds) if heading else kinds
        clauses.append(_clause(text, _characters(text, outer, start, end), kinds, judge(span)))

    opening = (0, min(len(pieces), MAX_PIECES))
    whole = judge(opening)
    topic, topic_chance = _topic(whole)
    return Reading(
        text=text,
        tokens=tokenise(text),
        quotes=quotes,
        clauses=tuple(clauses),
        world=whole["route"]["WORLD"],
        topic=topic,
        topic_chance=topic_chance,
        lasting=whole["profile"]["lasting"],
        foreign=whole["language"]["other"],
        risks=tuple(
            _risk(judge(_unrepeated(pieces, it))) for it in dict.fromkeys([opening, *_stretches(pieces)])
        ),
    )


def sentences(reading: Reading) -> list[str]:
    pieces, clause_ends = pieces_of(mask(reading.text)), {clause.end for clause in reading.clauses}

    def are_parted(before: Piece, after: Piece) -> bool:
        is_title = before.capital and len(before.word) <= 3 and before.pause == "."  # "Dr. Okafor"
        ends = before.end in clause_ends or (after.capital and not is_title)
        return after.new_line or (ends and before.pause in tuple(STOPS))

    cuts = [at for at, pair in enumerate(pairwise(pieces), 1) if are_parted(*pair)]
    spans = pairwise([0, *cuts, len(pieces)])
    return [reading.text[pieces[first].start : pieces[end - 1].end] for first, end in spans if first < end]


def tells(sentence: Reading) -> float:
    """The chance that a sentence states something, and does not only ask or order."""
    if sentence.text.endswith("?") and len(sentence.clauses) == 1:
        return 0.0
    return max(clause.chances["remark"] for clause in sentence.clauses)


def is_for_profile(sentence: Reading) -> bool:
    """Whether a sentence states a lasting fact about its speaker."""
    asks = sentence.text.endswith("?") or any(it.kind in ("order", "question") for it in sentence.clauses)
    return sentence.lasting >= LASTING and not asks


def _pass(weights: Weights, text: str, pieces: Sequence[Piece], encoder: Encoder | None) -> Pass:
    return Pass(weights, features(pieces), piece_vectors(text, [it.start for it in pieces], encoder))


def _clause_starts(pieces: Sequence[Piece], begins_clause: Sequence[bool]) -> list[int]:
    """Where the network begins a clause, and at each list item and sure end of a sentence."""
    starts = [0]
    for at, (before, piece) in enumerate(pairwise(pieces), 1):
        stop = before.pause == "!" or (before.pause == "." and len(before.word) > LONGEST_ABBREVIATION)
        begins = begins_clause[at] or piece.bullet or before.pause == "?" or (piece.capital and stop)
        if begins and _says_something(pieces[starts[-1] : at]):
            starts.append(at)
    return starts if len(starts) == 1 or _says_something(pieces[starts[-1] :]) else starts[:-1]


def _says_something(pieces: Sequence[Piece]) -> bool:
    return any(it.word[0].isalnum() or it.word[1:2].isalpha() for it in pieces[_joiner_length(pieces) :])


def _joiner_length(pieces: Sequence[Piece]) -> int:
    """How many of the first pieces only join a clause to the one before."""
    found = _JOINER.match("".join(f"{it.word}{',' if it.pause == ',' else ''} " for it in pieces[:8]))
    return found[0].count(" ") if found else 0


def _characters(text: str, pieces: Sequence[Piece], start: int, end: int) -> Span:
    """Where a clause stands in the text, less its joiner and what parts it from the next."""
    first = pieces[start + min(_joiner_length(pieces[start:end]), end - start - 1)].start
    said = text[first : pieces[end - 1].end]
    if end < len(pieces):
        said = said.rstrip(",;").removesuffix(" -").rstrip("–— \t\r\n,;") or said
    return first, first + len(said)


def _under(heading: Clause, kinds: dict[Kind, float]) -> dict[Kind, float]:
    """A line below "Never do these:" is an order only as far as that heading asks for something."""
    withheld: dict[Kind, float] = {
        kind: kinds["order"] * heading.chances[kind] for kind in KINDS if kind not in ("order", "question")
    }
    moved: dict[Kind, float] = {kind: kinds[kind] + withheld.get(kind, 0) for kind in KINDS}
    moved["order"] = max(moved["order"] - sum(withheld.values()), 0)
    return moved


def _clause(text: str, characters: Span, kinds: dict[Kind, float], chances: Chances) -> Clause:
    start, end = characters
    kind = max(KINDS, key=kinds.__getitem__)
    topic, topic_chance = _topic(chances)
    return Clause(
        text=text[start:end],
        start=start,
        end=end,
        kind=kind,
        confidence=kinds[kind],
        chances=MappingProxyType(kinds),
        world=chances["route"]["WORLD"],
        topic=topic,
        topic_chance=topic_chance,
    )


def _topic(chances: Chances) -> tuple[Topic, float]:
    topic = max(chances["topic"], key=chances["topic"].__getitem__)
    return cast(Topic, topic), chances["topic"][topic]


def _risk(chances: Chances) -> Risk:
    return Risk(chances["crisis"]["own"], chances["crisis"]["another"], chances["language"]["other"])


def _unrepeated(pieces: Sequence[Piece], span: Span) -> Span:
    """Shorten a span that only repeats a few words. Their small weights would add up to an alarm."""
    start, end = span
    return start, min(end, start + 2 * len({piece.word for piece in pieces[start:end]}))


def _stretches(pieces: Sequence[Piece]) -> Iterator[Span]:
    """Each sentence or line, and overlapping stretches of any that runs on."""
    pairs = enumerate(pairwise(pieces), 1)
    cuts = [at for at, (before, after) in pairs if after.new_line or before.pause in tuple(STOPS)]
    for start, end in pairwise([0, *cuts, len(pieces)]):
        for at in range(start, max(end - WINDOW // 2, start + 1), WINDOW // 2):
            yield at, min(at + WINDOW, end)
