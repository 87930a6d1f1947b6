def test_remember_then_recall_after_a_restart(open_universe):
    assert open_universe()["Leo"].run("remember that the ladder is in the shed").done
    run = open_universe()["Leo"].run("where is the ladder?")
    assert run.done
    assert "shed" in run.outcome
    assert 0 < run.steps[0].resonance <= 1


def test_a_near_miss_is_no_answer_and_neither_is_its_trace(leo):
    leo.run("my bike is green")
    assert "green" in leo.run("what colour is my bike?").outcome
    for _ in range(2):
        run = leo.run("what colour is my car?")
        assert not run.done
        assert "don't know" in run.outcome


def test_a_correction_said_in_passing_wins(leo):
    for message in ("I live in Ghent", "I moved to Turin"):
        leo.ask(message, user="u1")
    text = leo.ask("where do I live?", user="u1").text
    assert "Turin" in text
    assert "Ghent" not in text


def test_who_a_user_is_can_be_said_in_passing(leo):
    for user, (fact, question, answer) in enumerate(
        (
            ("I'm a pilot", "what's my job?", "pilot"),
            ("call me Bo", "what's my name?", "Bo"),
            ("I have a cat named Soot", "what's my cat called?", "Soot"),
            ("I drive a Fiat", "what car do I drive?", "Fiat"),
        )
    ):
        leo.ask(fact, user=str(user))
        assert answer in leo.ask(question, user=str(user)).text


def test_a_job_that_ended_in_passing_is_not_given_as_current(leo):
    for user, news in enumerate(("I quit Initech", "I got a new job at Hooli", "I left Initech")):
        for message in ("I work at Initech", news):
            leo.ask(message, user=str(user))
        assert "Initech" not in leo.ask("where do I work?", user=str(user)).text


def test_a_request_shaped_like_a_fact_is_not_done_by_remembering_it(leo):
    for goal in ("call me ASAP", "call me Friday", "I left early", "I'm a teacher looking for lesson plans"):
        assert not leo.run(goal).done, goal


def test_the_same_failed_goal_is_one_cell(leo):
    for _ in range(50):
        leo.run("read gone.txt")
    cells, _ = leo._deps.ranker.experience.similar("read gone.txt", None)
    assert [cell.count for cell in cells] == [50]


def test_docs_are_answered_with_their_file(leo, home):
    (home / "docs").mkdir()
    (home / "docs" / "house.md").write_text("# Boiler\n\nThe boiler is serviced every October.\n")
    outcome = leo.run("when is the boiler serviced?").outcome
    assert "October" in outcome
    assert "house.md" in outcome


def test_one_users_secret_reaches_no_other(open_universe, clock):
    universe = open_universe()
    leo, events = universe["Leo"], []
    stop = universe.subscribe(events.append)
    leo.ask("remember that my PIN is 48213", user="u1")
    leo.ask("what is my PIN?", user="u1")
    for user in ("u2", None):
        seen = [
            leo.ask("what is my PIN?", user=user),
            leo.runs(user),
            leo.thoughts(user),
            leo.select("my PIN", user),
        ]
        assert "48213" not in repr([seen, leo.history(), leo.prompt_block()])
        assert not leo.run("forget my PIN", user=user).done
    stop()
    assert events
    assert "48213" not in repr(events)


def test_forgetting_leaves_no_byte(open_universe, home):
    universe = open_universe()
    for message in ("remember that my PIN is 48213", "what is my PIN?", "forget that my PIN is 48213"):
        assert universe["Leo"].ask(message, user="u1").run.done
    assert not universe["Leo"].run("what is my PIN?", user="u1").done
    universe.close()
    assert not [file for file in home.rglob("*") if file.is_file() and b"48213" in file.read_bytes()]


def test_forgetting_everything_takes_only_that_users_own(leo):
    for user in ("u1", "u2", None):
        leo.memory.remember_many(["I live in Ghent", "my bike is green"], user=user)
    assert leo.run("forget everything about me", user="u1").status == "needs_input"
    assert leo.run("yes", user="u1").done
    assert [len(leo.memory.recall("bike", user=user)) for user in ("u1", None)] == [2, 2]
    assert leo.run("forget my bike", user="u2").done
    assert not leo.run("forget my bike", user="u1").done


def test_not_knowing_is_no_setback(open_universe):
    universe = open_universe()
    universe["Leo"].run("where is the ladder?")
    assert universe._core.life.vitals("Leo").drives["pain"] == 0
    universe["Leo"].run("read gone.txt")
    assert universe._core.life.vitals("Leo").drives["pain"] > 0


def test_remember_it_means_the_result_after_a_task_and_the_words_after_a_remark(leo, work):
    (work / "venue.txt").write_text("The venue is Elm Hall")
    assert leo.run("read venue.txt and remember it").steps[-1].input == {"text": "The venue is Elm Hall"}
    assert leo.run("rent is due on Friday, remember that").steps[-1].input == {
        "text": "rent is due on Friday"
    }


def test_telemetry(leo):
    leo.memory.remember("the ladder is in the shed")
    run = leo.run("how large is your lattice?")
    assert run.steps[0].tool == "status"
    assert "facts: 1" in run.outcome


def test_an_apology_is_no_part_of_the_corrected_fact(leo):
    leo.run("remember that my doctor is Dr Berg")
    leo.run("Sorry, I got that wrong, my doctor is Dr Lind")
    assert leo.run("who is my doctor?").outcome == "I remember: my doctor is Dr Lind"
