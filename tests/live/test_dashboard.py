"""The dashboard's chat in a browser, with a real model behind it."""

import pytest
from dashboard.acting import live, send
from playwright.sync_api import expect

from kaiverse.language.model.backends import import_litellm

pytestmark = pytest.mark.live


@pytest.fixture
def streamed(monkeypatch):
    """The pieces that the real model sends. One this small says too many things for a test to name any."""
    litellm, pieces = import_litellm(), []
    complete = litellm.completion

    def overheard(**request):
        for chunk in complete(**request):
            pieces.extend(choice.delta.content or "" for choice in chunk.choices)
            yield chunk

    monkeypatch.setattr(litellm, "completion", overheard)
    return pieces


def test_the_page_shows_the_models_reply_and_keeps_it(universe, serve, visit, streamed):
    page = visit(serve(universe).url)
    send(page, "what is the capital of France?")
    expect(page.locator(".turn .chip")).to_be_visible(timeout=600_000)
    said = page.locator(".turn > p").all_inner_texts()
    print(*said, sep="\n")
    assert said[-1]
    assert " ".join(said[-1].split()) in " ".join("".join(streamed).split())
    page.reload()
    expect(live(page).locator(".turn > p")).to_have_text(said)
