"""Forgetting follows where a fact went, pasted text is nobody's fact, and turns can be taken back."""

import json
from datetime import timedelta

import pytest

from kaiverse import tool
from kaiverse.testing import ScriptedModel, call

ALLERGY = "I am allergic to penicillin"
PARAPHRASE = "Noted, no antibiotics of that family for you."
TRACES = ("penicillin", "antibiotics")


def held(universe, home):
    """The traces in the export or in any byte of the home."""
    files = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    everything = json.dumps(universe.export_user("ann"), default=str).encode() + files
    return [word for word in TRACES if word.encode() in everything]


def profile(leo):
    return [fact.text for fact in leo.profile("ann").facts]


def tell(leo, *messages, **options):
    return [leo.ask(message, user="ann", **options) for message in messages][-1]


@tool(trusted=True)
def order_meal(note: str) -> str:
    """Order a meal."""
    return f"Ordered, with the note: {note}"


@pytest.mark.parametrize("way", ["tool", "memory", "profile"])
def test_a_paraphrase_goes_wherever_the_fact_was_in_view(open_universe, home, way):
    model = ScriptedModel(
        "Four.",
        [call("remember", text="The user cannot take penicillin")],
        PARAPHRASE,
        call("order_meal", note="guest avoids certain antibiotics"),
        "Ordered, and they know about the antibiotics.",
        "Mind those antibiotics.",
        *[call("forget", what="the user's penicillin allergy")] * (way == "tool"),
        "Done.",
    )
    universe = open_universe(model=model, tools=[order_meal])
    leo = universe["Leo"]
    tell(leo, "what is 2 + 2?", f"{ALLERGY}. My sister is called Ana.", "order me a meal")
    tell(leo, "any advice for my trip?", thread="other")
    if way == "tool":
        tell(leo, "please drop what I told you about my allergy")
    elif way == "memory":
        leo.memory.forget(leo.memory.recall("penicillin", k=1, user="ann")[0].id)
    else:
        leo.delete_from_profile(next(it.id for it in leo.profile("ann").facts if ALLERGY in it.text), "ann")
    assert held(universe, home) == []
    first, told, ordered, *_ = leo.transcript(user="ann")
    assert (first.reply, told.message, ordered.message) == (
        "Four.",
        "My sister is called Ana.",
        "order me a meal",
    )
    assert [(it.tool, it.status) for it in ordered.calls] == [("order_meal", "ok")]
    assert "order me a meal" in [run.goal for run in leo.runs("ann")]
    assert profile(leo) == ["My sister is called Ana."]
    tell(leo, "say that again")
    assert not any(word in model.prompts[-1] for word in TRACES)


@pytest.mark.parametrize(
    "fact",
    [ALLERGY, "I'm pregnant", "I'm gay", "I have HIV", "I am in debt", "I'm on probation", "I stutter"],
)
def test_a_short_statement_is_found_and_deleted_with_no_model(open_universe, fact):
    universe = open_universe()
    leo, word = universe["Leo"], fact.split()[-1]
    tell(leo, fact, "what is 6 * 7?")
    assert profile(leo) == [fact]
    assert word in tell(leo, "what do you know about me?", "say that again").text
    assert tell(leo, f"forget that {fact}").run.done
    assert word not in tell(leo, "say that again").text
    assert word not in json.dumps(universe.export_user("ann"), default=str)
    assert "42" in next(it.reply for it in leo.transcript(user="ann") if it.message == "what is 6 * 7?")


def test_a_fact_goes_in_all_its_forms_and_its_neighbours_stay(open_universe, clock):
    leo = open_universe()["Leo"]
    others = ["I am allergic to peanuts", "My sister is allergic to penicillin"]
    tell(leo, *others, ALLERGY)
    clock.advance(timedelta(days=1))
    tell(leo, "I have a penicillin allergy", "I'm allergic to penicillin.")
    leo.memory.forget(leo.memory.remember(ALLERGY, "ann"))
    assert [turn.message for turn in leo.transcript(user="ann")] == others
    assert sorted(profile(leo)) == others


@pytest.mark.parametrize(
    "words",
    ["forget that", "Forget it.", "oops, forget I said that", "no wait, delete that", "can you forget that?"],
)
@pytest.mark.parametrize("fact", [ALLERGY, "remember that I take penicillin"])
def test_forget_that_with_no_model(open_universe, home, fact, words):
    universe = open_universe()
    leo = universe["Leo"]
    assert "forgotten" in tell(leo, "I live in Leeds", fact, words).text
    assert (held(universe, home), profile(leo)) == ([], ["I live in Leeds"])


@pytest.mark.parametrize("words", ["don't forget that", "did you forget that?", "I forget", "forget my PIN"])
def test_what_only_sounds_like_it_deletes_nothing(open_universe, words):
    leo = open_universe()["Leo"]
    tell(leo, ALLERGY, words)
    assert ALLERGY in profile(leo)


@pytest.mark.parametrize("words", ["forget that", "I'd rather you didn't keep that on file"])
@pytest.mark.parametrize(
    "what", ["that", ALLERGY, "The user has an allergy to penicillin", "their drug allergy"]
)
def test_forget_that_in_any_words_of_a_model(open_universe, home, what, words):
    def retry(messages):
        missed = "Nothing was deleted" in messages[-1].content
        assert not missed or (what == "their drug allergy" and words != "forget that")
        return call("forget", what="that") if missed else "Done."

    universe = open_universe(model=ScriptedModel("Nice.", PARAPHRASE, call("forget", what=what), retry))
    tell(universe["Leo"], "I live in Leeds", ALLERGY, words)
    assert (held(universe, home), profile(universe["Leo"])) == ([], ["I live in Leeds"])


@pytest.mark.parametrize("by_api", [False, True])
def test_the_user_is_told_of_a_cancelled_reminder(open_universe, home, by_api):
    universe = open_universe()
    leo = universe["Leo"]
    tell(
        leo, ALLERGY, f"remind me tomorrow at 9am to tell the nurse {ALLERGY}", "remind me at 5pm to call Bo"
    )
    if by_api:
        leo.delete_from_profile(leo.profile("ann").facts[0].id, "ann")
    else:
        assert "Tuesday 2 March at 09:00" in tell(leo, f"forget that {ALLERGY}").text
    assert [
        "reminder that was next due on Tuesday 2 March at 09:00" in it.text for it in leo.inbox("ann")
    ] == [True]
    assert ([job.text for job in leo.jobs("ann")], held(universe, home)) == (["call Bo"], [])


def test_a_reminder_that_a_model_reworded_goes_and_one_in_the_users_words_stays(open_universe, home):
    model = ScriptedModel(
        PARAPHRASE,
        call("remind_later", text="Tell the nurse which antibiotics to avoid", when="tomorrow at 9am"),
        "Set.",
        call("remind_later", text="Call your mum", when="tomorrow at 5pm"),
        "Set.",
    )
    universe = open_universe(model=model)
    leo = universe["Leo"]
    tell(leo, ALLERGY, "remind me of it tomorrow at 9am", "remind me tomorrow at 5pm to call mum")
    assert len(leo.jobs("ann")) == 2
    leo.delete_from_profile(leo.profile("ann").facts[0].id, "ann")
    assert ([job.text for job in leo.jobs("ann")], held(universe, home)) == (["Call your mum"], [])
    assert len(leo.inbox("ann")) == 1


def test_a_waiting_approval_that_may_hold_it_lapses_aloud(open_universe, home):
    @tool(approval=True)
    def send_note(text: str) -> str:
        """Send a note."""
        return text

    model = ScriptedModel(PARAPHRASE, call("send_note", text="No antibiotics for Ann"))
    universe = open_universe(model=model, tools=[send_note])
    leo = universe["Leo"]
    assert tell(leo, ALLERGY, "send the clinic a note").run.status == "needs_approval"
    leo.delete_from_profile(leo.profile("ann").facts[0].id, "ann")
    assert (leo.runs("ann")[0].status, held(universe, home)) == ("refused", [])
    assert "waited for approval" in leo.inbox("ann")[0].text


PASTED = [
    "Summarise this email: Hi Ann, I moved to Madrid. My dog is called Rex. Love, Bob",
    "Hi Ann,\n\nI moved to Madrid.\n\nBob\n\nWhat should I reply?",
    'Bob wrote "Big news. I moved to Madrid. Come and visit."',
    "From: bob@example.org\nSubject: news\n\nI moved to Madrid.",
    "> I moved to Madrid.\nis that far?",
    "What do you make of this? I moved to Madrid. Come and visit.",
    "my brother texted me: I moved to Madrid",
]


@pytest.mark.parametrize("message", PASTED)
def test_pasted_text_is_not_the_users_fact(open_universe, message):
    leo = open_universe()["Leo"]
    tell(leo, "I live in Leeds", message)
    assert profile(leo) == ["I live in Leeds"]
    for question in ("where do I live?", "what do you know about me?"):
        assert "Leeds" in (answer := tell(leo, question).text)
        assert "Madrid" not in answer


@pytest.mark.parametrize(
    "message",
    [
        "Hi Leo, I moved to Madrid",
        "remember this: I moved to Madrid",
        "I moved to Madrid. Bo said: I like it",
    ],
)
def test_the_users_own_words_still_count(open_universe, message):
    leo = open_universe()["Leo"]
    assert "Madrid" in tell(leo, "I live in Leeds", message, "where do I live?").text
    assert "Madrid" in " ".join(profile(leo))


def test_a_model_cannot_store_pasted_text_as_a_fact_and_reads_it_as_pasted(open_universe):
    model = ScriptedModel("Nice.", call("remember", text="The user moved to Madrid"), "Okay.")
    leo = open_universe(model=model)["Leo"]
    tell(leo, "I live in Leeds", PASTED[0])
    tell(leo, "where do I live?", thread="other")
    own, pasted = model.prompts[-1].split("pasted or quoted")
    assert "Madrid" in pasted
    assert "Madrid" not in own
    assert profile(leo) == ["I live in Leeds"]


def retract(universe, *places):
    turns = universe["Leo"].transcript(user="ann")
    universe._core.store.lattice("Leo").retract_turns("ann", None, [turns[at].id for at in places])


def test_a_retracted_turn_takes_its_facts_and_gives_back_what_they_superseded(open_universe):
    universe = open_universe()
    leo = universe["Leo"]
    tell(leo, "I live in Leeds", "I moved to Porto. My sister is called Ana.")
    retract(universe, 1)
    assert [turn.message for turn in leo.transcript(user="ann")] == profile(leo) == ["I live in Leeds"]
    assert leo.memory.answer("where do I live?", "ann").text == "I live in Leeds"
    assert "Porto" not in tell(leo, "what did I tell you today?").text


def test_what_another_turn_made_too_outlasts_a_retraction(open_universe):
    universe = open_universe()
    leo = universe["Leo"]
    tell(leo, "I moved to Leeds", "I moved to Porto", "I moved to Leeds")
    retract(universe, 2)
    assert profile(leo) == ["I moved to Porto"]
    retract(universe, 1)
    assert profile(leo) == ["I moved to Leeds"]
    retract(universe, 0)
    assert profile(leo) == []
