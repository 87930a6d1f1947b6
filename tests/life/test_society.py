"""Relationships, familiarity and secrets."""

from collections import Counter

import pytest
from fakes import TextModel
from living import Living

from kaiverse import World
from kaiverse.storage.transfer.importing import import_lines
from kaiverse.world.retelling import retold

OWN = {"builtin_worlds": False, "worlds": [World(name=name) for name in ("Inn", "Quay", "Mill")]}


def test_friends_meet_most_and_foes_least(tmp_path, encoder):
    ties = {"Marta": "my dearest companion", "Odo": "a scoundrel whom I loathe"}
    cast = [{"name": "Bram", "relationships": ties}, "Marta", "Odo", "Pia"]
    with Living(tmp_path, cast, encoder=encoder, **OWN) as living:
        living.advance(days=8)
        met = Counter(frozenset([it.resident, it.data["with"]]) for it in living.told("meeting"))
        marta, pia, odo = (met[frozenset(["Bram", name])] for name in ("Marta", "Pia", "Odo"))
        assert marta > 2 * pia > 2 * odo
        assert living.life.acquaintance.with_colleagues("Marta")["Bram"] == marta / (marta + 20)


def test_a_fact_in_the_first_person_is_passed_on_as_the_tellers_and_a_secret_never(tmp_path, encoder):
    cast = [{"name": "Bram", "secrets": ["I cannot swim."]}, "Odo"]
    with Living(tmp_path, cast, encoder=encoder, **OWN) as living:
        living.store.lattice("Bram").remember_many(["I am in love with Marta", "Bram can't swim at all"])
        living.advance(days=2)
        heard = living.store.lattice("Odo").recall("love or swimming")
        assert [(hit.text, hit.source) for hit in heard] == [("Bram is in love with Marta", "Bram")]


@pytest.mark.parametrize(
    ("said", "told"),
    [
        ("I love fish and hate gulls.", "Bram loves fish and hates gulls."),
        ("I never go out, but I've a boat", "Bram never goes out, but Bram has a boat"),
        ("My sister owes me money", "Bram's sister owes Bram money"),
        ("Yesterday I saw a whale, and I can prove it", "Yesterday Bram saw a whale, and Bram can prove it"),
        ("I don’t like our mayor", "Bram doesn't like Bram's mayor"),
        ('Odo said "I quit" to me', 'Odo said "I quit" to Bram'),
        ("Elizabeth I owned the old mine in the US", "Elizabeth I owned the old mine in the US"),
    ],
)
def test_retelling(said, told):
    assert retold(said, "Bram") == told


def test_it_says_what_others_are_to_it(open_universe, village):
    bram = open_universe(**village)["Bram"]
    for asked in ("who is Marta to you?", "how do you two know each other, you and marta?", "who is Marta?"):
        assert "Marta is my oldest friend." in bram.ask(asked).text
    assert "Marta is my oldest friend." in bram.ask("do you trust Marta?").text
    assert bram.ask("what was Tom to you?").text == "Tom is my late brother."
    assert "Marta" not in bram.ask("who is Jack to you?").text
    assert "haven't talked" in bram.ask("do you know Odo?").text
    assert "friend" not in bram.ask("is Marta with you?").text
    assert "05:00 tomorrow I'll be fishing in Quay" in bram.ask("what are your plans for tomorrow?").text


def test_a_secret_is_only_for_whom_it_was_revealed_to_or_who_earned_it(open_universe, village):
    bram = open_universe(**village)["Bram"]
    assert "swim" not in bram.ask("can you swim?", user="ann").text
    bram.reveal("i cannot swim", user="ann")
    universe = open_universe(**village)
    bram = universe["Bram"]
    assert bram.ask("can you swim?", user="ann").text == "I cannot swim."
    told = {
        user: [bram.ask("tell me a secret", user).text for _ in range(4)]
        for user in ("bo", "anonymous", None)
    }
    assert ["gold" in text for text in told["bo"]] == [False, False, False, True]
    assert "swim" not in str(told)
    assert "gold" not in str([told["anonymous"], told[None]])

    exported = universe.export_user("ann").splitlines()
    assert universe.erase_user("ann").removed.keys() >= {"familiarity", "revealed"}
    assert bram.profile("ann").familiarity == 0
    assert not universe._core.life.acquaintance.confided(bram.character, "ann")
    import_lines(universe._core.store, exported, "ann")
    assert bram.profile("ann").familiarity == 2 / 22
    assert "swim" in bram.ask("what are you hiding?", user="ann").text


def test_the_prompt_has_ties_hours_news_and_familiarity_and_only_this_users_secrets(open_universe, village):
    model = TextModel("Aye.")
    universe = open_universe(**village, model=model)
    bram = universe["Bram"]
    bram.reveal(0, "ann")
    universe.announce("The bell rings.")
    for user in ("bo", "ann", "ann"):
        bram.ask("hello", user=user)
    stranger, _, known = model.prompts
    for part in (
        "Marta: my oldest friend",
        "fishing in Quay from 05:00",
        "The bell rings.",
        "user not at all",
    ):
        assert part in stranger
    assert ("swim" in stranger, "swim" in known, "gold" in known) == (False, True, False)
    assert "user only slightly" in known
