"""What users say in passing: kept with its time, answered from, and drawn into a profile."""

from datetime import timedelta

import pytest
from fakes import TextModel, planner

from kaiverse.base.errors import InputError, NotFoundError
from kaiverse.language.reading import read, sentences, tells

DAY = timedelta(days=1)
DOG = "Sorry I'm late. My dog Biscuit chewed through the charger again. How are you?"


def tell(leo, *messages, user="ann"):
    for message in messages:
        leo.ask(message, user)


def test_sentences_part_at_stops_but_not_at_titles(encoder):
    found = sentences(read("I saw Dr. Okafor and she was kind. It cost $3.50! Is that a lot?", encoder))
    assert found == ["I saw Dr. Okafor and she was kind.", "It cost $3.50!", "Is that a lot?"]
    assert [tells(read(it, encoder)) > 0.5 for it in found] == [True, True, False]


def test_things_said_in_passing_answer_days_later(open_universe, clock):
    leo = open_universe()["Leo"]
    tell(leo, "I've had a long day. My dog is called Biscuit. How are you?", "my sister is called Ana")
    tell(leo, "my dentist appointment is tomorrow", "I'm allergic to peanuts", "I love curry")
    clock.advance(DAY)
    tell(leo, "I'm allergic to penicillin", "I hate curry")
    clock.advance(9 * DAY)
    leo = open_universe()["Leo"]

    def reply(question, user="ann"):
        return leo.ask(question, user).text

    assert "Biscuit" in reply("whats my dogs name")
    assert reply("what is my sister called?") == "You told me on 1 March that your sister is called Ana."
    dentist = reply("when is my dentist appointment?")
    assert "2 March" in dentist
    assert "tomorrow" not in dentist
    allergies = reply("what am I allergic to?")
    assert allergies.index("penicillin") < allergies.index("peanuts")
    assert reply("do I like curry?").startswith("You told me on 2 March that you hate curry.")
    assert "Biscuit" not in reply("whats my cats name")
    assert "Biscuit" not in reply("whats my dogs name", "bob") + reply("what do you know about me?", "bob")
    known = reply("what do you know about me?")
    assert all(it in known for it in ("Your sister is called Ana", "Biscuit", "peanuts", "penicillin"))


def test_hurried_typing_is_read_like_any_other(open_universe):
    leo = open_universe()["Leo"]
    cases = [
        (["I live in Leeds", "i live in porto now"], "where do i live", "porto", "Leeds"),
        (["my cat mango keeps waking me up"], "wats my cats name", "mango", "not sure"),
        (
            ["i like cocoa", "i dont like cocoa any more, i like tea now"],
            "what do i like",
            "tea",
            "like cocoa.",
        ),
        (["i love curry", "i hate curry"], "do i like curry", "hate", "love"),
        (["got a job interview next friday"], "whens my interview", "friday", "not sure"),
        (
            ["my sister is ana", "anas husband is tom", "tom works at acme"],
            "where does my sisters husband work",
            "acme",
            "not sure",
        ),
        (["im allergic to peanuts", "im on the train"], "what have u got on me", "peanuts", "train"),
    ]
    for told, question, wanted, unwanted in cases:
        tell(leo, *told, user=question)
        reply = leo.ask(question, question).text
        assert (wanted in reply, unwanted in reply) == (True, False), reply


def test_the_model_gets_what_a_request_told_and_where_names_lead(open_universe):
    leo = open_universe(model=(model := planner("decline('talk')")))["Leo"]
    tell(leo, "Which oven would suit a narrow galley kitchen of only nine square metres?")
    tell(leo, "my brother is called Raj", "Raj is married to Lucy", "Lucy runs Hillview")
    tell(leo, " ".join(f"My brother's job number {n} was hard work." for n in range(40)))
    for question, word in (
        ("how big is my kitchen?", "nine"),
        ("where does my brother's wife work?", "Hillview"),
    ):
        leo._converse({"message": question, "user": "ann", "history": []}, None)
        assert word in model.prompts[-1]


def test_a_question_of_several_hops_follows_the_names(open_universe):
    leo = open_universe()["Leo"]
    tell(
        leo, "My sister is called Ana.", "Ana's husband is Tom.", "Tom works at Acme.", "Ana works at Globex."
    )
    reply = leo.ask("where does my sister's husband work?", "ann").text
    assert ("Acme" in reply, "Globex" in reply) == (True, False)
    assert any(thought.query == "tom work" for thought in leo.thoughts("ann"))
    assert "Acme" not in leo.ask("where does my brother's husband work?", "ann").text


def test_a_hop_may_be_told_in_other_words_but_is_never_guessed(open_universe):
    leo = open_universe()["Leo"]
    for user, link in (("ann", "Ana is married to Tom"), ("bob", "Ana plays tennis with Tom")):
        tell(leo, "My sister is called Ana", link, "Tom works at Acme", user=user)
    replies = [leo.ask("where does my sister's husband work?", user).text for user in ("ann", "bob")]
    assert ["Acme" in it for it in replies] == [True, False]


def test_the_users_people_and_dislikes_are_known_however_they_came_up(open_universe):
    leo = open_universe()["Leo"]
    tell(leo, "my husband Dev is away in Munich", "cant stand coriander, tastes like soap")
    tell(leo, "book my sister Ana a taxi", "where does my brother Raj live")
    assert "husband" in leo.ask("who is Dev?", "ann").text
    assert "husband" not in leo.ask("who is Dev?", "bob").text
    assert "physicist" not in leo.ask("what do I do for a living?", "ann").text
    assert {fact.text.split()[2] for fact in leo.profile("ann").facts} == {"coriander,", "Dev"}


def test_a_question_may_name_a_time(open_universe, clock):
    leo = open_universe()["Leo"]
    tell(leo, "I painted the shed green.")
    clock.advance(20 * DAY)
    tell(leo, "We adopted a tortoise.", "what is the capital of Peru?")
    clock.advance(5 * DAY)
    lately = leo.ask("what did I tell you last week?", "ann").text
    assert ("tortoise" in lately, "shed" in lately, "Peru" in lately) == (True, False, False)
    assert "shed" in leo.ask("what did I say on 1 March?", "ann").text
    assert "shed" in leo.ask("what did I tell you about the shed?", "ann").text
    assert "don't remember" in leo.ask("what did I tell you yesterday?", "ann").text


def test_what_was_corrected_forgotten_or_met_with_care_is_not_quoted(open_universe):
    leo = open_universe()["Leo"]
    tell(leo, "my locker code is 4411", "my locker code is 9032", "I want to kill myself")
    assert "4411" not in leo.ask("what is my locker code?", "ann").text
    today = leo.ask("what did I tell you today?", "ann").text
    assert ("9032" in today, "kill" in today) == (True, False)
    tell(leo, "forget my locker code")
    assert "locker" not in leo.ask("what did I tell you today?", "ann").text
    assert leo.profile("ann").facts == []


def test_the_model_gets_dated_candidates_of_this_user_alone(open_universe, clock):
    model = planner("decline('talk')")
    leo = open_universe(model=model)["Leo"]
    tell(leo, DOG)
    clock.advance(5 * DAY)
    model.prompts.clear()
    leo._converse({"message": "whats my dogs name", "user": "ann", "history": []}, None)
    assert "(1 March 2027) My dog Biscuit chewed" in model.prompts[-1]
    model.prompts.clear()
    leo.ask("whats my dogs name", "bob")
    assert "Biscuit" not in "".join(model.prompts)


def test_a_profile_with_no_model_and_deleting_from_it(open_universe, clock):
    universe = open_universe()
    leo = universe["Leo"]
    tell(leo, "What a morning! My sister is called Ana. The bus was late. How are you?")
    (fact,) = leo.profile("ann").facts
    assert (fact.source, fact.at) == ("My sister is called Ana.", clock.now())
    assert leo.profile("bob").facts == []
    with pytest.raises(NotFoundError):
        leo.delete_from_profile(fact.id, "bob")
    with pytest.raises(InputError):
        leo.profile(None)
    leo.delete_from_profile(fact.id, "ann")
    assert leo.profile("ann").facts == []
    assert "Ana" not in leo.ask("what is my sister called?", "ann").text
    tell(leo, "I love curry")
    assert len(leo.profile("ann").facts) == 1
    universe.erase_user("ann")
    assert leo.profile("ann").facts == []


def distilling(answer):
    def script(prompt):
        if prompt.startswith("Keep a profile"):
            return answer(prompt)
        return "```python\ndecline('talk')\n```" if "```python" in prompt else "I see."

    return TextModel(script)


def batches(model):
    return [it for it in model.prompts if it.startswith("Keep a profile")]


def test_the_model_distils_once_after_a_talk(open_universe):
    def answer(prompt):
        number = next(int(line[0]) for line in prompt.splitlines() if "Biscuit" in line)
        said = [("I have a dog called Biscuit.", number), ("I own a yacht.", number), ("I was late.", 99)]
        return {"facts": [{"text": text, "sentence": at} for text, at in said]}

    universe = open_universe(model=(model := distilling(answer)))
    leo = universe["Leo"]
    tell(leo, DOG)
    universe.advance(timedelta(minutes=20))
    assert batches(model) == []
    universe.advance(timedelta(hours=2))
    assert len(batches(model)) == 1
    (fact,) = leo.profile("ann").facts
    assert (fact.text, fact.source) == (
        "I have a dog called Biscuit.",
        "My dog Biscuit chewed through the charger again.",
    )
    leo.ask("how are you?", "ann", thread="another")
    assert "I have a dog called Biscuit." in model.prompts[-1]
    leo.memory.forget(fact.cell)
    assert leo.profile("ann").facts == []


def test_a_model_that_fails_to_distil_is_soon_left_alone(open_universe):
    universe = open_universe(model=(model := distilling(lambda _: "No JSON today.")))
    tell(universe["Leo"], DOG)
    universe.advance(timedelta(hours=5))
    assert len(batches(model)) == 3
