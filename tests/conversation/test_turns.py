"""Follow-ups, mixed messages, colleagues and WORLD replies."""

import pytest


def test_why_after_where_gives_the_reason_for_being_there(leo, say):
    say("where are you?")
    reason = leo.prompt_block().partition(f"{leo.state.location}, because ")[2].splitlines()[0]
    assert reason in say("why?")
    assert reason in say("where are you, and why?")


def test_before_and_after_walk_the_log(leo, say):
    *_, second, first, now = leo.history()
    assert now.activity in say("what are you doing?")
    assert first.activity in say("and before that?")
    assert first.reason in say("why?")
    assert second.activity in say("and before that?")
    assert first.activity in say("then what?")


def test_a_follow_up_is_known_in_words_that_no_example_has(leo, say):
    said = say("where are you?")
    assert say("could you say that once more please") == said
    say("what are you doing?")
    assert leo.state.reason in say("for what purpose")


def test_a_follow_up_belongs_to_its_own_user(leo):
    leo.ask("where are you?", user="ann")
    leo.ask("what are you doing?", user="bob")
    assert leo.state.location in leo.ask("why?", user="ann").text
    assert leo.state.reason in leo.ask("why?", user="bob").text


def test_a_follow_up_uses_a_clients_own_history(leo):
    history = [("user", "where are you?"), ("assistant", "Somewhere.")]
    reply = leo.conversation_graph.invoke({"message": "why?", "user": "client", "history": history})["reply"]
    assert f"in {leo.state.location} because" in reply.text


def test_a_sum_goes_on_from_the_last_result(leo):
    leo.ask("what is 6 * 7?", user="chain")
    assert "84" in leo.ask("now double it", user="chain").text
    assert "80" in leo.ask("and subtract 4 from that", user="chain").text
    assert not leo.ask("now double it", user="stranger").run.done


def test_why_after_a_sum_is_about_the_sum(leo):
    leo.ask("what is 6 * 7?", user="sums")
    reply = leo.ask("why?", user="sums")
    assert "math" in reply.text
    assert reply.run is None


@pytest.mark.parametrize("message", ["you ok? also what's 14*6", "what's 14*6, and how are you feeling?"])
def test_both_halves_of_a_mixed_message_are_answered(leo, message):
    mood, reply = leo.state.mood, leo.ask(message)
    assert (reply.route, reply.tools_used) == ("WORLD", ["math"])
    assert mood in reply.text
    assert "84" in reply.text


@pytest.mark.parametrize(
    "goal",
    [
        "say 'who are you' in Dutch",
        "translate this to French. Where are you?",
        'write "hi, where are you?" to a.txt',
        "how do you boil an egg",
        "where am I",
        "tell me about Kai Coder",
        "how large is your lattice?",
    ],
)
def test_a_goal_goes_whole_to_the_agent_and_no_state_is_volunteered(leo, goal):
    state, reply = leo.state, leo.ask(goal)
    assert (reply.route, reply.run.goal) == ("WORLD", goal)
    assert state.location not in reply.text
    assert f"feel {state.mood}" not in reply.text


def test_a_colleagues_state_is_told_with_no_tool(lived, say):
    groq, coder = lived["Groq"].state, lived["Kai Coder"].state
    assert groq.location in say("Where is Groq?", "WORLD")
    assert coder.location in say("and Kai Coder?", "WORLD")
    assert groq.activity in say("what's Groq doing?", "WORLD")
    assert say("is Kai Coder asleep?", "WORLD") == f"Kai Coder is asleep in {coder.location}."


def test_company_is_whoever_is_in_the_same_world(lived, leo, say):
    text = say("who is with you?")
    for name in ("Groq", "Kai Coder"):
        assert (name in text) == (lived[name].state.location == leo.state.location)


def test_what_no_tool_fits_gets_a_plain_reply(leo):
    assert "don't know" in leo.ask("who won the cup in 1954?").text
    assert "can't do that" in leo.ask("order me a taxi").text


def test_a_failure_is_admitted(fresh):
    def save_note(text: str) -> str:
        """Save a note in the notebook."""
        raise OSError("the notebook is full")

    leo = fresh(tools=[save_note], builtin_tools=False)
    assert not leo.ask("save a note in the notebook saying 'buy milk'", user="ann").run.done
    text = leo.ask("did you save it?", user="ann").text
    assert "couldn't do it" in text
    assert "the notebook is full" in text
    assert "milk" not in leo.ask("did you save it?", user="bob").text


def test_a_request_to_forget_is_not_itself_kept(fresh, tmp_path):
    leo = fresh()
    leo.ask("remember that my PIN is 482193", user="ann")
    assert leo.ask("forget that my PIN is 482193", user="ann").tools_used == ["forget"]
    assert "482193" not in leo.ask("what did you last do for me?", user="ann").text
    fresh()
    assert not any(
        b"482193" in file.read_bytes() for file in (tmp_path / "home").rglob("*") if file.is_file()
    )


def test_a_corrected_route_holds_for_its_user_and_survives_a_restart(fresh):
    fresh().correct_route("what are you doing?", "world", user="ann")
    leo = fresh()
    assert leo.ask("What are you doing", user="ann").route == "WORLD"
    assert leo.ask("What are you doing", user="bob").route == "SELF"
    leo.correct_route("what are you doing?", "SELF", user="ann")
    assert leo.ask("What are you doing", user="ann").route == "SELF"


def test_with_the_agent_core_off_it_still_talks(fresh, monkeypatch):
    monkeypatch.setenv("KAI_AGENT_CORE", "0")
    leo = fresh()
    assert leo.state.activity in leo.ask("what are you doing?").text
    assert leo.ask("what is 6 * 7?").run is None
