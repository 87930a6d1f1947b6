"""Meetings: two residents in the same world talk, and share news and facts that are not private."""

from collections.abc import Callable, Sequence
from random import Random

from kaiverse.language.facts import corrects, normalised
from kaiverse.memory.lattice import Lattice
from kaiverse.memory.store import Store
from kaiverse.storage.cells.cell import Cell, has_copy
from kaiverse.storage.society import NewsItem
from kaiverse.world.characters.character import Character
from kaiverse.world.retelling import retold
from kaiverse.world.simulation import diary
from kaiverse.world.simulation.cues import may_take, reaction_post
from kaiverse.world.simulation.drives import SOCIAL
from kaiverse.world.simulation.population import NextActivity, Population
from kaiverse.world.simulation.resident_state import DAY, MINUTE, ResidentState
from kaiverse.world.simulation.routine import MIN_ACTIVITY, end_time
from kaiverse.world.simulation.work import Work
from kaiverse.world.society import Acquaintance, News, Ties
from kaiverse.world.wording import fill, phrases, random_phrase

MEETINGS_PER_TICK = 3
APPROACHED = 6
BETWEEN_MEETINGS = 90 * MINUTE
TELLING = 5 * MINUTE
"""How long a meeting lasts if one of the two hears something that it reacts to."""
WORTH_A_REACTION = 3 * DAY
BROUGHT_UP, PASSED_ON, COMPARED = 12, 3, 8
"""How many facts a meeting samples, how many it copies, and how many known facts each is compared with."""
TEMPTED = 0.6
"""The chance that a resident stops to talk to a friend when its strongest drive is not social."""
CHATTING, SOCIABLE = 0.3, 0.5
"""While on duty: the chance of chatting with anyone, and the social drive at which that becomes certain."""
SECRET_LIKENESS = 0.65
"""A fact at least this similar to a secret is not passed on."""


class Meetings:
    def __init__(self, store: Store, work: Work, on_meeting: Callable[[str, str], None] | None) -> None:
        self._store, self._work, self._on_meeting = store, work, on_meeting
        self._news, self._acquaintance = News(store), Acquaintance(store.db)
        self._left = 0

    def read_ties(self, cast: Sequence[Character]) -> None:
        self.ties = Ties(cast, self._acquaintance.regard.among_residents(), self._store.encoder)

    def new_tick(self) -> None:
        self._left = MEETINGS_PER_TICK

    def plan(
        self, population: Population, resident: ResidentState, random: Random, *, with_anyone: bool
    ) -> NextActivity | None:
        """Start a meeting for a partner, and return this resident's activity, or None if nobody is free.

        Unless `with_anyone` is set, the partner must be a friend.
        """
        other = self._partner(population, resident, random, with_anyone) if self._left else None
        if other is None:
            return None
        self._left -= 1
        now, minutes = population.now, random.randint(15, 35)
        until = min(
            (end_time(one, now, minutes) for one in (resident, other) if not one.on_duty), default=now
        )
        talk = fill(
            random.choice(phrases("activities")["meeting"]),
            interest=random.choice(resident.interests + other.interests),
        )
        reason = random_phrase("reasons", "met", random, other=resident.name)
        if not other.on_duty:  # A resident on duty talks without stopping its activity.
            population.begin(other, _meeting_activity(talk, reason, until, resident), now)
        self._exchange(population, resident, other, random)
        if any(one.direction and one.direction.start > now for one in (resident, other)):
            until = now + TELLING  # One of them has heard something that it must act on.
            for one in (resident, other):
                if one.on_duty or one is other:
                    population.prolong(one, until)
        return _meeting_activity(talk, random_phrase("urges", "social", random), until, other)

    def chat(self, population: Population, resident: ResidentState, random: Random) -> None:
        """Sometimes let a resident on duty talk to another without stopping its activity."""
        if self._left and population.now >= resident.next_meeting:
            sociable = population.levels[resident.index, SOCIAL] >= SOCIABLE
            self.plan(population, resident, random, with_anyone=sociable or random.random() < CHATTING)

    def _partner(
        self, population: Population, resident: ResidentState, random: Random, with_anyone: bool
    ) -> ResidentState | None:
        if not resident.character.flags.world_presence:
            return None
        friends = [population.by_name[name] for name in self.ties.friends(resident.name)]
        near = [it for it in friends if population.where[it.index] == population.where[resident.index]]
        random.shuffle(near)
        if with_anyone:
            here = population.approachable_in(resident.world)
            places = random.sample(range(len(here)), min(len(here), APPROACHED))
            near += [population.residents[int(here[place])] for place in places]
        elif not near or population.now < resident.next_meeting or random.random() >= TEMPTED:
            return None
        for other in near:
            if other is not resident and self._is_free(population, other):
                willingness = self.ties.willingness(resident.name, other.name)
                if willingness == 1 or random.random() < willingness:
                    return other
        return None

    def _is_free(self, population: Population, other: ResidentState) -> bool:
        now = population.now
        return (
            bool(population.approachable[other.index])
            and (other.on_duty or now < min(other.evening, other.leaves_for_shift) - MIN_ACTIVITY)
            and now - other.began >= MIN_ACTIVITY
            and now >= other.next_meeting
            and not self._work.busy(other.name)
        )

    def _exchange(
        self, population: Population, resident: ResidentState, other: ResidentState, random: Random
    ) -> None:
        passed: list[str] = []
        told: list[dict[str, str]] = []
        with population.reporting_errors(resident):
            self._acquaintance.count_meeting(resident.name, other.name, population.now)
        for giver, taker in ((resident, other), (other, resident)):
            with population.lock:
                taker.next_meeting = population.now + BETWEEN_MEETINGS
                population.apply_event(taker, "meeting")
                population.predictions.note(taker.index, "meeting", population.now)
            with population.reporting_errors(taker):
                news = self._tell(population, giver, taker)
                told += [{"id": it.id, "by": giver.name, "to": taker.name, "text": it.text} for it in news]
                passed += self._pass_on(giver.character, self._store.lattice(taker.name), random)
                if self._on_meeting:
                    self._on_meeting(giver.name, taker.name)
        text = f"{resident.name} met {other.name} in {resident.world}"
        if passed:
            text += f", and {len(passed)} {'fact' if len(passed) == 1 else 'facts'} changed hands"
        text += "." + "".join(f" {it['by']} told {it['to']}: “{it['text']}”" for it in told)
        announced = [it["id"] for it in told if not it["id"].startswith("p")]
        data = {
            "location": resident.world,
            "cells": passed,
            "news": announced,
            "told": told,
            "with": other.name,
        }
        population.add_event("meeting", resident, text, **data)

    def _tell(self, population: Population, giver: ResidentState, taker: ResidentState) -> list[NewsItem]:
        """Pass on the giver's news. The taker writes it down, and may react to it."""
        now = population.now
        heard = self._news.pass_on(giver.name, taker.character, now)
        for item in heard:
            said = {"teller": giver.name, "text": item.text}
            doing = fill(phrases("activities")["heard"][0], **said)
            population.interrupt(taker, now, doing, phrases("reasons")["heard"][0])
            diary.write(population, taker, now, "heard", diary.sentence("heard", **said))
            post = reaction_post(taker.character, item.text, now + TELLING, self._store.encoder)
            if post and now - item.happened < WORTH_A_REACTION and may_take(population, taker, post, now):
                taker.direction = post
        step = self._news.tell_of_a_project(giver.character, taker.character, now)
        met = {"other": giver.name, "world": taker.world, "text": step.text if step else ""}
        diary.write(
            population,
            taker,
            now,
            "meeting",
            diary.sentence("meeting_with_news" if step else "meeting", **met),
        )
        return [*heard, *filter(None, [step])]

    def _pass_on(self, giver: Character, taker: Lattice, random: Random) -> list[str]:
        """Copy a few non-private facts. Second-hand facts are skipped, so that none circulates forever."""
        passed: list[str] = []
        for cell in self._store.lattice(giver.name).sample(random, "facts", BROUGHT_UP):
            if len(passed) == PASSED_ON or cell.data.keys() & {"from", "news"}:
                continue
            if has_copy(self._store.db, taker.resident, cell.id) or self._reveals_a_secret(giver, cell):
                continue
            text = retold(cell.text, giver.name)
            vector = cell.vector if text == cell.text else self._store.encoder.encode(text)
            known = taker.nearest(vector, COMPARED, region="facts")
            if not any(_outranks(it, text, cell.updated) for it, _ in known):
                data = {"from": cell.id, "stated": cell.updated} | (
                    {} if cell.trusted else {"untrusted": True}
                )
                passed.append(taker.remember(text, vector=vector, data=data, source=giver.name))
        return passed

    def _reveals_a_secret(self, giver: Character, cell: Cell) -> bool:
        """Return whether a fact contains or closely resembles one of the giver's secrets."""
        encoder = self._store.encoder
        forms = (form for it in giver.secrets for form in {it.text, retold(it.text, giver.name)})
        return any(
            normalised(form) in normalised(cell.text)
            or encoder.likeness(float(encoder.encode(form) @ cell.vector)) >= SECRET_LIKENESS
            for form in forms
        )


def _meeting_activity(talk: str, reason: str, until: float, partner: ResidentState) -> NextActivity:
    return NextActivity(
        "meeting", "Socializing", fill(talk, other=partner.name), reason, until, "social", partner.name
    )


def _outranks(known: Cell, heard: str, stated: float) -> bool:
    """Return whether a known fact is the same, or contradicts it and is first-hand or no older."""
    if normalised(known.text) == normalised(heard):
        return True
    at_odds = corrects(known.text, heard) or corrects(heard, known.text)
    return at_odds and known.data.get("stated", stated) >= stated
