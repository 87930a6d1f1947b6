import json
import subprocess
import sys
from importlib.resources import files

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fitting.rows import written
from kaiverse.language.minilm import MiniLM
from kaiverse.language.router import Router, addressed
from kaiverse.language.rshl import Rshl
from kaiverse.language.text import words
from kaiverse.language.topics import TOPICS

FLEET = {"leo", "kai", "groq", "x", "analyst", "kai coder"}
NAMES = ["Leo", "X", "Kai Coder", "Analyst", "Will", "Hope", "Zoë", "R2-D2"]


@pytest.fixture(scope="module")
def router(encoder):
    return Router(encoder)


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("hey", "greeting"),
        ("thanks!", "thanks"),
        ("whatcha up to", "activity"),
        ("whr r u", "place"),
        ("you ok?", "mood"),
        ("who is with you?", "company"),
        ("how was the concert?", "event"),
        ("did you save it?", "last_run"),
        ("are you conscious?", "nature"),
        ("tell me about Leo", "character"),
        ("Hi! Um, what did you, uh, dream about?", "dream"),
    ],
)
def test_a_message_about_the_resident_is_self(router, text, topic):
    assert router.route(text, "Leo", FLEET).label == "SELF"
    assert router.topic(text, "Leo") == topic


@pytest.mark.parametrize(
    "text",
    [
        "how do you boil an egg",
        "where am I",
        "say 'who are you' in Dutch",
        "tell me about KAI",
        "where is Groq?",
        "how large is your lattice?",
        "do you remember my PIN?",
        "where is the ladder?",
        "hello Leo, what is 19 * 21?",
        "thanks! now read notes.txt",
    ],
)
def test_all_else_is_world(router, text):
    assert router.route(text, "Leo", FLEET).label == "WORLD"


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("form", ["{n}, {t}", "{n} {t}", "{t}, {n}?", "{t} {n}", "@{n} {t}", "hey {n} {t}"])
def test_any_name_in_any_position_keeps_the_route(router, name, form):
    others = FLEET | {name.lower()}
    for text, label in [("where are you", "SELF"), ("how do you cook rice", "WORLD")]:
        for spelt in (name, name.lower()):
            assert router.route(form.format(n=spelt, t=text), name, others).label == label


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("form", ["tell me about {}", "what is {} doing?", "where is {}?"])
def test_a_question_by_name_is_self_only_for_its_bearer(router, name, form):
    others = FLEET | {name.lower()}
    assert router.route(form.format(name), name, others).label == "SELF"
    assert router.route(form.format(name), "Groq", others).label == "WORLD"


def test_a_colleague_whose_name_is_a_word_counts_only_with_a_capital(router):
    def chance_of_world(text, others):
        route = router.route(text, "Leo", others)
        return route.confidence if route.label == "WORLD" else 1 - route.confidence

    assert chance_of_world("how is Dream?", {"dream"}) > chance_of_world("how is Dream?", ())
    assert chance_of_world("any dream?", {"dream"}) == chance_of_world("any dream?", ())


@pytest.fixture(scope="module")
def held_out():
    lines = (files("kaiverse.evals") / "data" / "routing.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def test_the_evaluation_set_shares_no_row_with_the_examples(held_out):
    def plain(text):
        return tuple(words(addressed(text.replace("{me}", "Leo").replace("{other}", "Groq"), "Leo")))

    fitted = {plain(row.text) for row in written() if "route" in row.labels}
    assert not {plain(row["text"]) for row in held_out} & fitted


@pytest.mark.parametrize("label", ["SELF", "WORLD"])
def test_recall_on_the_evaluation_set(router, held_out, label):
    routes = [router.route(row["text"], "Leo").label for row in held_out if row["label"] == label]
    assert routes.count(label) / len(routes) >= 0.95


def test_topics_on_the_evaluation_set(router, held_out):
    right = [router.topic(row["text"], "Leo") == row["topic"] for row in held_out if "topic" in row]
    assert sum(right) / len(right) >= 0.9


def test_another_encoder_routes_by_the_wording_and_encodes_nothing():
    class Counting(Rshl):
        def _embed(self, texts):
            encoded.extend(texts)
            return super()._embed(texts)

    router, encoded = Router(Counting()), []
    assert router.route("how are you?", "Leo").label == "SELF"
    assert router.route("what is the capital of Chile?", "Leo").label == "WORLD"
    assert encoded == []


def test_route_topic_and_later_stages_share_one_encoding():
    encoder = MiniLM()
    router = Router(encoder)
    router.route("How are you?", "Leo", FLEET)
    router.topic("How are you?", "Leo")
    encoder.encode("How are you?")
    assert encoder.tokens.cache_info().misses == 1


def test_routing_imports_nothing_for_fitting():
    script = """
import sys
from kaiverse.language.minilm import MiniLM
from kaiverse.language.router import Router
Router(MiniLM()).route("hi", "Leo")
print([name for name in sys.modules if name in ("scipy", "sklearn", "torch")])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


@given(st.text(max_size=80), st.text(max_size=8))
def test_any_text_and_name_get_a_route_and_a_topic(router, text, name):
    assert 0.5 <= router.route(f"{name} {text}", name, FLEET).confidence <= 1
    assert router.topic(text, name) in TOPICS
