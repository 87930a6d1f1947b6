"""With no model: answers from the sheet, remarks, other languages, and talk about a run."""

from datetime import UTC, datetime
from random import Random

import pytest

from kaiverse import SimulatedClock, Universe
from kaiverse.base.runs import DID_NOTHING
from kaiverse.offline.replies.first_person import first_person, with_subject
from kaiverse.offline.replies.question import PhrasePicker, phrases
from kaiverse.storage.runs import INTERRUPTED

BRAM = {
    "name": "Bram",
    "role": "a fisherman",
    "greeting": "Mind the nets, stranger.",
    "description": "Bram grew up on Tessel. His wife Anna died in a storm. He has a terrier named Biscuit.",
    "lore": [{"keys": ["inn"], "text": "The inn opens at noon. It is run by Marta."}],
}


def book_boat(day: str) -> str:
    """Books a boat for a day."""
    return f"The Marigold is yours on {day}."


@pytest.fixture(scope="module")
def bram(tmp_path_factory):
    home = tmp_path_factory.mktemp("quay")
    (home / "docs").mkdir()
    (home / "docs" / "shop.md").write_text("# Refunds\n\nRefunds are paid within five working days.\n")
    clock = SimulatedClock(datetime(2027, 3, 1, 14, tzinfo=UTC))
    with Universe(home, residents=[BRAM], clock=clock, seed=1) as universe:
        yield universe["Bram"]


@pytest.fixture
def tell(bram, request):
    return lambda message: bram.ask(message, user=request.node.name).text


def is_one_of(text, group, name):
    return any(phrase in text for phrase in phrases()[group][name])


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("where did you grow up?", "I grew up on Tessel."),
        ("how's Biscuit?", "I have a terrier named Biscuit."),
        ("when does the inn open?", "The inn opens at noon."),
        ("who runs the inn?", "The inn opens at noon. It is run by Marta."),
    ],
)
def test_the_sheet_answers_in_the_first_person(tell, question, answer):
    assert tell(question) == answer


def test_a_pronoun_means_whom_the_last_reply_named(tell):
    assert "Anna" in tell("are you married?")
    assert "storm" in tell("how did she die?")


def test_a_document_answers(tell):
    assert "five working days" in tell("when will my refund come?")


@pytest.mark.parametrize(
    "question", ["who do you owe money to?", "can you juggle?", "what is my terrier called?"]
)
def test_no_other_question_is_answered(tell, question):
    text = tell(question)
    assert is_one_of(text, "unknown", "of_itself") or is_one_of(text, "unknown", "question")


def test_a_trip_that_never_was_is_denied(tell):
    assert "didn't do that" in tell("how was your trip to Paris?")


@pytest.mark.parametrize(
    ("written", "pronoun", "said"),
    [
        ("Ida keeps bees and hates her neighbour.", "she", "I keep bees and hate my neighbour."),
        ("She sells nets and ropes.", "she", "I sell nets and ropes."),
        ("She never lies, but is often wrong.", "she", "I never lie, but am often wrong."),
        ("Ida's brother taught her to sail.", "she", "my brother taught me to sail."),
        ("You were a spy, and nobody trusts you.", "you", "I was a spy, and nobody trusts me."),
        ("You are Ida, a baker.", "you", "I am Ida, a baker."),
        ("The mayor owes Ida a favour.", None, "The mayor owes me a favour."),
        ("My name is Ida.", None, "My name is Ida."),
        ('Ida often says "she knows best".', "she", 'I often say "she knows best".'),
        ("Collects old maps.", None, "I collect old maps."),
        ("Born in Hull.", None, "I was born in Hull."),
        ("Visitors leave at dusk.", None, "Visitors leave at dusk."),
    ],
)
def test_a_sentence_is_put_in_the_first_person(written, pronoun, said):
    assert first_person(with_subject(written, "Ida"), "Ida", pronoun) == said


def test_any_text_can_be_put_in_the_first_person():
    random = Random(0)
    pieces = [
        "Ida",
        "Ida's",
        "she",
        "her",
        "you",
        "and",
        ",",
        '"',
        "loves",
        "is",
        "never",
        "é",
        "(",
        "\\1",
        "7",
    ]
    for _ in range(300):
        text = " ".join(random.choices(pieces, k=random.randint(1, 8)))
        said = first_person(with_subject(text, "Ida"), "Ida", random.choice(["she", "you", None]))
        assert "_" not in said
        assert said.count("7") == text.count("7")


@pytest.mark.parametrize(
    ("remark", "tone"),
    [
        ("pickle died this morning", "sorry"),
        ("me n my bf broke up", "sorry"),
        ("cant sleep", "sorry"),
        ("I got the scholarship!", "glad"),
        ("my cat is called Tom", "neutral"),
    ],
)
def test_a_remark_is_met_and_something_is_asked_back(tell, remark, tone):
    text = tell(remark)
    assert is_one_of(text, "remark", tone)
    assert is_one_of(text, "remark", f"{tone}_question")


def test_news_before_a_question_gets_a_word(bram, tell):
    text = tell("I lost my job today. How are you?")
    assert is_one_of(text, "remark", "sorry")
    assert bram.state.mood in text


def test_no_phrase_comes_twice_running():
    picker = PhrasePicker(Random(0))
    said = [picker.pick("remark.sorry") for _ in range(30)]
    assert all(map(str.__ne__, said, said[1:]))


def test_the_greeting_is_for_a_first_meeting(tell):
    assert tell("hello") == BRAM["greeting"]
    assert tell("hello") != BRAM["greeting"]


@pytest.mark.parametrize(
    ("message", "foreign"),
    [
        ("hoy es mi cumpleaños!", True),
        ("wie geht es dir", True),
        ("你好吗", True),
        ("ngl tho bruh", False),
        ("wyd rn", False),
    ],
)
def test_it_reads_only_english(tell, message, foreign):
    assert ("only read English" in tell(message)) == foreign


def test_talk_about_its_tools_and_a_run(fresh):
    leo = fresh(tools=[book_boat], before_call=lambda *_: "approval")
    assert "I can book a boat for a day" in leo.ask("what can you do?").text
    run = leo.ask("book a boat for Monday").run
    assert run.status == "needs_approval"
    assert f"--approve {run.id}" in leo.ask("yes").text
    done = leo.approve(run.id)
    assert "Marigold" in leo.ask("say that again").text
    cut_short = done.model_copy(update={"status": "interrupted", "done": False, "outcome": INTERRUPTED})
    leo.conversation_graph.builder.context.runs.save(cut_short, None)
    assert leo.ask("did it work?").text.startswith("I can't tell")


@pytest.mark.parametrize(
    ("message", "group", "name"),
    [
        ("I have a date tomorrow", "remark", "upcoming"),
        ("my name is Ingrid", "remark", "introduction"),
        ("*opens the window*", "remark", "gesture"),
        ("open the window", "unknown", "order"),
        ("it's getting dark, I should head back", "small_talk", "farewell"),
        ("do you ever leave the quay?", "unknown", "of_itself"),
    ],
)
def test_a_message_is_not_taken_for_its_nearest_topic(tell, message, group, name):
    assert is_one_of(tell(message), group, name)


def test_a_prohibition_gets_no_pity_and_a_question_is_none(tell):
    text = tell("don't cancel the vet reminder")
    assert text == DID_NOTHING or is_one_of(text, "unknown", "prohibition")
    assert tell("how'd you lose the fingers") != DID_NOTHING


def test_a_remark_is_no_work_to_report(tell):
    tell("That is a fine net.")
    assert is_one_of(tell("did it work?"), "run", "none")


def test_a_pronoun_means_what_the_user_has_just_spoken_of(tell):
    for message in ("my car is red", "my cat is 3", "actually she's 4"):
        tell(message)
    text = tell("how old is she?")
    assert text.index("cat is 3") < text.index("she's 4")
    assert "car" not in text
