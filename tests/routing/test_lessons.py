import pytest

from kaiverse.base.errors import InputError
from kaiverse.language.minilm import MiniLM
from kaiverse.language.router import Router
from kaiverse.language.rshl import Rshl

SHOP = [("where are you located?", "WORLD"), ("how is the reactor doing?", "self")]


def label(router, text, corrections=()):
    return router.route(text, "Leo", corrections=corrections).label


@pytest.mark.parametrize(
    ("text", "taught"),
    [
        ("Where are you located", "WORLD"),
        ("Leo, whereabouts are you located?", "WORLD"),
        ("how's the reactor doing today", "SELF"),
        ("is the reactor doing ok?", "SELF"),
    ],
)
def test_examples_and_corrections_change_near_rewordings(encoder, text, taught):
    assert label(Router(encoder), text) != taught
    assert label(Router(encoder, SHOP), text) == taught
    assert label(Router(encoder), text, SHOP) == taught


@pytest.mark.parametrize("text", ["how are you?", "what are you doing?", "how is uranium enriched?"])
def test_other_messages_keep_their_route(encoder, text):
    assert label(Router(encoder, SHOP), text) == label(Router(encoder), text)


def test_an_example_of_the_other_route_bounds_a_lesson(encoder):
    router = Router(encoder, [*SHOP, ("how do reactors work?", "WORLD")])
    assert label(router, "how does a nuclear reactor work?") == "WORLD"
    assert label(router, "how's the reactor doing today") == "SELF"


def test_a_lesson_about_the_user_leaves_the_resident_alone(encoder):
    assert label(Router(encoder), "what is your name?", [("what is my name?", "WORLD")]) == "SELF"


def test_the_latest_correction_beats_examples_and_holds_only_where_given(encoder):
    router = Router(encoder, SHOP)
    corrections = [("where are you located", "WORLD"), ("Where are you located?", "SELF")]
    assert label(router, "where are you located?", corrections) == "SELF"
    assert label(router, "so where are you located?", corrections) == "SELF"
    assert label(router, "where are you located?") == "WORLD"


def test_many_examples_are_encoded_once_across_starts(monkeypatch, tmp_path):
    monkeypatch.setattr("kaiverse.language.router.user_cache_path", lambda _: tmp_path)
    encoded = []

    class Counting(MiniLM):
        def _embed(self, texts):
            encoded.extend(texts)
            return super()._embed(texts)

    examples = [(f"how is pump {number} doing?", "SELF") for number in range(30)]
    for name in ("Leo", "Groq"):
        assert Router(Counting(), examples).route("how's pump 7 doing", name).label == "SELF"
    assert encoded.count("how is pump 3 doing?") == 1


def test_a_cache_that_is_cut_short_or_cannot_be_written_does_no_harm(monkeypatch, tmp_path, caplog):
    monkeypatch.setattr("kaiverse.language.router.user_cache_path", lambda _: tmp_path)
    examples = [(f"how is pump {number} doing?", "SELF") for number in range(30)]
    assert label(Router(Rshl(), examples), "how's pump 7 doing today") == "SELF"
    (path,) = (tmp_path / "routing").iterdir()
    whole = path.read_bytes()
    path.write_bytes(whole[:100])
    assert label(Router(Rshl(), examples), "how's pump 7 doing today") == "SELF"
    assert path.read_bytes() == whole
    path.unlink()
    path.mkdir()
    assert label(Router(Rshl(), examples), "how's pump 7 doing today") == "SELF"
    assert "Could not cache" in caplog.text


def test_a_wrong_label_is_named(encoder):
    with pytest.raises(InputError, match="SELF or WORLD, not 'me'"):
        Router(encoder, [("hi", "me")])
