"""The gate alone, on made-up marks."""

from math import inf
from random import Random

import pytest

from kaiverse.learning.trust import DRIFT, Trust, is_due_a_check
from kaiverse.storage.apprenticeship import MAX_MARKS, ApprenticeStore, Mark
from kaiverse.storage.lessons import MAX_LESSONS, LessonStore, StoredLesson


def test_a_few_right_guesses_earn_no_trust():
    marks = [Mark("", "a", 0, 0.99, 0, "hit", turn) for turn in range(1, 80)]
    assert (Trust(marks[:20], 0.04).threshold, Trust(marks, 0.04).threshold) == (inf, 0.99)
    assert not Trust(marks, 0.04).allows("b", 0.99, None)


def test_a_change_of_mind_is_noticed_though_its_first_miss_ends_all_trust():
    misses = [Mark("", "a", 0, 0.99, turn == 1, "miss", turn) for turn in range(1, 4)]
    assert Trust(misses, 0.04).suspicion("a")[0] >= DRIFT
    assert Trust(misses[1:], 0.04).suspicion("a")[0] == 0


def test_acting_alone_costs_no_trust():
    exams = [Mark("", "a", 0, 0.9 + turn / 1_000, 0, "hit", turn) for turn in range(1, 70)]
    alone = [Mark("", "a", 0, 0.999, 1, "alone", turn) for turn in range(70, 400)]
    assert Trust(exams + alone, 0.04).threshold == Trust(exams, 0.04).threshold < 1


@pytest.mark.parametrize(("seed", "budget"), [(1, 0.02), (2, 0.04), (3, 0.04), (4, 0.1)])
def test_the_budget_holds_for_a_guesser_that_is_surer_than_it_should_be(seed, budget):
    random, marks, trust, served = Random(seed), [], Trust([], budget), []
    for turn in range(1, 2_500):
        chance = 1 - random.random() ** 5
        right, confidence = random.random() < chance, chance**0.5
        trusted = trust.allows("a", confidence, None)
        alone = trusted and not is_due_a_check(marks, "a")
        served += [right] * alone
        marks.append(
            Mark("", "a", 0, confidence, trusted, "alone" if alone else "hit" if right else "miss", turn)
        )
        trust = Trust(marks, budget) if turn % 25 == 0 else trust
    assert len(served) > 600
    assert served.count(False) / len(served) <= budget


def test_what_is_stored_is_bounded(open_universe):
    db = open_universe()._core.store.db
    shelf, lessons = ApprenticeStore(db, "Leo"), LessonStore(db, "Leo")
    with db.transaction():
        for number in range(MAX_LESSONS + 500):
            source = "model" if number else "taught"
            lessons.add(
                StoredLesson(
                    request=f"{number}", label=f"tool{number % 9}", arguments={}, source=source, user="u"
                )
            )
        for _ in range(MAX_MARKS + 60):
            shelf.add_mark(Mark("u", "a", 0, 0.5, 0, "hit"))
    shelf.prune()
    lessons.prune()
    assert (len(lessons.all()), len(shelf.marks(0))) == (MAX_LESSONS + 1, MAX_MARKS)
    assert lessons.all()[0].source == "taught"
