"""Talks with more than one speaker: meetings, a place's group chat, and hand-offs."""

from playwright.sync_api import expect
from server.conftest import OWNER

from dashboard.acting import MARKUP, button, hurry, say, waiting
from kaiverse.testing import call


def _assert_lines(within, lines):
    assert lines
    expect(within.locator(".speaker")).to_have_text([it.speaker for it in lines])
    expect(within.locator(".turn p")).to_have_text([it.text for it in lines])


def test_a_meeting_is_told_only_when_it_is_opened(fleet, visit):
    event = fleet.universe._core.events.latest(["meeting"], 1000)[-1]
    resident = fleet.universe[event.resident]
    page = visit(f"{fleet.url}/?resident={resident.name}")
    in_log = button(page.locator("#log"), "Read the talk").first
    expect(in_log).to_be_attached()
    fetched = page.evaluate("performance.getEntriesByType('resource').map((it) => it.name)")
    assert not [url for url in fetched if url.endswith("/meeting")]
    for opener in (button(page.locator("#feed li", has_text=event.text).first, "Read the talk"), in_log):
        opener.click()
        expect(page.locator("#dialogue .turn").first).to_be_visible()
        _assert_lines(page.locator("#dialogue"), resident.meeting(event.at))
        page.keyboard.press("Escape")


def test_a_place_has_a_group_chat_in_which_a_call_can_be_approved(shop, visit, user):
    place = shop.universe["Front"].state.location
    shop.universe["Billing"].direct("standing by", place)
    shop.answers = {"cancel order 7": call("cancel_order", order_id=7), "is cancelled": "It is off."}
    scene, page = shop.universe.scene(place=place), visit(shop.url)
    lines = page.locator("#scene-lines")
    button(page, f"Group chat in {place}").click()
    page.keyboard.type(f"Billing, what is {MARKUP}?\n")
    expect(lines.locator(".speaker")).to_have_text([user, "Billing"])
    expect(lines).not_to_contain_text("They are talking")
    button(page, "Let them talk").click()
    expect(lines.locator(".turn")).to_have_count(6)
    scene.say("Hello, Front.", "Bea")
    hurry(page)
    _assert_lines(lines, scene.transcript())
    page.fill("#scene-text", "Billing, cancel order 7")
    page.keyboard.press("Enter")
    button(waiting(page), "Allow").click()
    expect(lines.locator(".turn").last).to_contain_text("It is off.")
    assert shop.cancelled == [7]


def test_a_thread_goes_to_a_colleague_then_to_a_person_and_back(shop, visit, user):
    def refund(messages):
        return call("hand_off", to="Billing") if "You are Front" in messages[0].text else "Which order?"

    shop.answers = {"money back": refund, "a human": call("hand_off", to="a person")}
    page = visit(shop.url)
    say(page, "I want my money back")
    expect(page.locator(".turn").last.locator(".speaker, p").first).to_have_text("Billing")
    expect(page.locator(".turn").last).to_contain_text("Which order?")
    expect(page.locator(".mine")).to_have_text(["I want my money back"])
    say(page, "get me a human")
    expect(say(page, "get me a human")).to_have_text("A person will answer here.")
    expect(page.locator(".mine")).to_have_count(3)
    expect(page.locator("#hand-offs")).to_be_hidden()

    owner = visit(shop.url, name="boss", token=OWNER)
    button(owner, f"Open: {user} with Front").click()
    expect(owner.locator("#thread-lines").get_by_text("I want my money back")).to_have_count(1)
    owner.keyboard.type("Your refund is on its way.\n")
    expect(owner.locator("#thread-lines .mine")).to_contain_text("Your refund is on its way.")
    hurry(page)
    expect(page.locator(".turn").last.locator(".speaker, p")).to_have_text(
        ["A person", "Your refund is on its way."]
    )
    expect(owner.locator("#thread-text")).to_have_value("")
    button(owner, "Hand back").click()
    expect(owner.locator("#handed")).to_have_text("No thread waits for a person.")
    expect(say(page, "tell me a joke about kettles")).to_contain_text("All right.")
