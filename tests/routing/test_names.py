import pytest

from kaiverse.language.router import addressed


@pytest.mark.parametrize(
    ("name", "text", "plain"),
    [
        ("Leo", "Leo, where are you?", "where are you?"),
        ("Leo", "where are you, LEO?", "where are you?"),
        ("Leo", "<@1234> wyd", "wyd"),
        ("Leo", "Leo?", "hello"),
        ("Leo", "tell me about leo", "tell me about you"),
        ("Leo", "what is Leo’s job", "what is your job"),
        ("Kai Coder", "@kai_coder you ok?", "you ok?"),
        ("X", "hey x how are you", "hey how are you"),
        ("Will", "Will, will it rain?", "will it rain?"),
        ("C++", "C++: hi", "hi"),
    ],
)
def test_the_name_is_taken_out(name, text, plain):
    assert addressed(text, name) == plain


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("Leo", "  What's   new?"),
        ("Leo", "read leo.txt and docs/leo"),
        ("Leo", "who was Leo Tolstoy"),
        ("Leo", "how fast is a leopard"),
        ("X", "what is 3 x 4"),
        ("X", "solve for x"),
        ("X", "book an X-ray"),
        ("Will", "Will it rain?"),
        ("Hope", "I hope you're well"),
        ("Researcher", "are you a researcher?"),
    ],
)
def test_a_text_that_does_not_name_the_resident_is_unchanged(name, text):
    assert addressed(text, name) == text
