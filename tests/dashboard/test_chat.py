"""The chat keeps its place, and does nothing twice or unseen."""

import re
from threading import Event

from playwright.sync_api import expect

from dashboard.acting import MARKUP, button, drop_connections, hurry, live, say, send, waiting

TWO_BILLS = "pay_bill(payee='Gas')\npay_bill(payee='Water')"
LINES = [f"Thought {'ab' * (n % 5)}c drifts along the quiet river." for n in range(120)]


def test_a_reload_keeps_the_resident_the_turns_the_buttons_and_the_draft(house, visit):
    page = visit(house.url)
    page.get_by_role("button", name="Mira, in").click()
    say(page, "how are you?")
    house.plan = TWO_BILLS
    say(page, "pay the gas and water bills")
    said = page.locator(".turn > p, .request").all_inner_texts()
    page.fill("#message", "half a thought")
    page.reload()
    expect(page.locator("#name")).to_have_text("Mira")
    expect(page.locator(".turn > p, .request")).to_have_text(said)
    expect(page.locator("#message")).to_have_value("half a thought")
    button(waiting(page), "Allow").click()
    expect(waiting(page)).to_contain_text("Water")
    page.reload()
    button(waiting(page), "Deny").click()
    expect(page.locator(".turn").last).to_contain_text("not approved")
    assert house.calls == ["Gas"]


def test_a_double_click_approves_one_call(house, visit, user):
    page = visit(house.url)
    house.plan = TWO_BILLS
    first = say(page, "pay the gas and water bills")
    house.gate.clear()
    with page.expect_request("**/approve") as sent:
        button(first, "Allow").dblclick()
    expect(button(first, "Deny")).to_be_disabled()
    assert sent.value.post_data_json["step"] == 0
    house.gate.set()
    expect(waiting(page)).to_contain_text("Water")
    # After a quick answer, the second click may land on the next call's button.
    button(waiting(page), "Allow").dispatch_event("click", {"detail": 2})
    expect(waiting(page)).to_contain_text("Water")
    assert house.calls == ["Gas"]
    leo = house.universe["Leo"]
    leo.approve(leo.runs(user)[0].id)
    hurry(page)
    expect(page.locator(".turn summary").last).to_have_text("1 plan · Done")
    expect(waiting(page)).to_have_count(0)


def test_a_waiting_run_that_no_message_began_can_be_approved(house, visit, user):
    house.plan = "pay_bill(payee='Rent')"
    house.universe["Leo"].run("pay the rent", user)
    page = visit(house.url)
    button(waiting(page), "Allow").click()
    expect(page.locator(".turn").last).to_contain_text("Paid Rent.")


def test_a_lost_reply_is_not_carried_out_twice(house, visit):
    page = visit(house.url)
    house.plan = "feed_cat()"
    page.route("**/transcript?*", lambda route: route.abort())
    page.route("**/api/ask/stream", lambda route: (route.fetch(), route.abort()), times=1)
    expect(say(page, "feed the cat")).to_contain_text("nothing is done twice")
    expect(page.locator("#message")).to_have_value("feed the cat")
    page.keyboard.press("Enter")
    expect(page.locator(".turn:not([aria-busy])")).to_have_text(["feed the cat", "The cat is fed."])
    page.unroute("**/transcript?*")
    hurry(page)
    expect(page.locator(".turn summary")).to_have_text(["1 call · Done"])
    assert house.calls == ["cat"]
    say(live(page), "feed the cat")
    expect(page.locator(".turn summary")).to_have_text(["1 call · Done"] * 2)
    assert house.calls == ["cat", "cat"]


def test_a_reload_in_mid_request_shows_the_outcome_and_repeats_nothing(house, visit, until):
    page = visit(house.url)
    house.plan = "feed_cat()"
    house.gate.clear()
    send(page, "feed the cat")
    until(lambda: house.calls)
    page.reload()
    expect(page.locator("#message")).to_have_value("feed the cat")
    house.gate.set()
    expect(page.locator(".turn summary")).to_have_text(["1 call · Done"])
    expect(page.locator("#message")).to_have_value("")
    send(page, "feed the cat")
    expect(page.locator("#caution")).to_contain_text("had arrived")
    assert house.calls == ["cat"]


class Halting(list):
    """A streamed answer that stops halfway until it is told to go on."""

    def __init__(self):
        self.go_on = Event()

    def __iter__(self):
        yield "\n".join(LINES[:60]) + "\n"
        self.go_on.wait(120)
        yield "\n".join(LINES[60:]) + "\nThat is all."


def test_a_connection_dropped_in_mid_reply_is_made_whole(house, visit):
    page = visit(house.url)
    house.says = Halting()
    send(page, "how do you feel?")
    expect(page.locator(".turn[aria-busy]")).to_contain_text(LINES[3])
    drop_connections(house.served)
    expect(button(page, "Send again")).to_be_visible()
    house.says.go_on.set()
    expect(page.locator(".turn").last).to_contain_text("That is all.")
    expect(page.locator(".turn")).to_have_count(2)
    expect(page.locator("#message")).to_have_value("")


def test_a_long_reply_folds_and_a_reader_is_not_pulled_down(house, visit):
    page = visit(house.url)
    turns, house.says = page.locator("#turns"), Halting()
    assert turns.bounding_box()["height"] > 350
    send(page, "how do you feel?")
    page.wait_for_function("() => document.getElementById('turns').scrollTop > 300")
    turns.evaluate("(it) => it.scrollTop = 40")
    house.says.go_on.set()
    expect(button(page, "Show less")).to_be_attached()
    assert turns.evaluate("(it) => it.scrollTop") == 40
    button(page, "↓ Latest").click()
    expect(button(page, "Show less")).to_be_in_viewport()
    reply = say(page, "and how is your mood?")
    expect(button(reply, "Show all")).to_be_in_viewport()
    assert reply.bounding_box()["height"] < turns.bounding_box()["height"]


def test_the_steps_open_into_view_with_their_plan_and_can_be_rated(house, visit):
    page = visit(house.url)
    house.says = "\n".join(LINES[:11])
    say(page, "how do you feel?")
    house.plan, house.says = f'note = "{MARKUP}"\nfeed_cat()', "All right."
    reply = say(page, "feed the cat")
    reply.locator("summary").click()
    expect(reply.get_by_text("Plan, by the model")).to_be_in_viewport()
    expect(reply.locator("dd").last).to_be_in_viewport(ratio=1)
    assert reply.locator("pre").inner_text() == house.plan
    page.set_viewport_size({"width": 1920, "height": 1080})
    plan, steps = reply.locator("figure").bounding_box(), reply.get_by_label("Steps").bounding_box()
    assert plan["x"] + plan["width"] <= steps["x"]
    with page.expect_request("**/feedback") as sent:
        button(reply, "Bad").press("Enter")
    assert sent.value.post_data_json["good"] is False
    expect(reply).to_contain_text("Noted")


def test_a_paste_keeps_its_lines_and_one_past_the_limit_is_not_sent(house, visit):
    page = visit(house.url)
    page.focus("#message")
    page.keyboard.insert_text("feed cats " * 1200 + "!")
    page.keyboard.press("Enter")
    expect(page.locator("#caution")).to_have_text(re.compile(r"12,001 .* 10,000"))
    assert len(page.input_value("#message")) == 12_001
    page.fill("#message", "")
    page.keyboard.insert_text("how are you?\r\nand where are you?")
    page.keyboard.press("Shift+Enter")
    page.keyboard.insert_text("thanks")
    with page.expect_request("**/api/ask/stream") as sent:
        page.keyboard.press("Enter")
    assert sent.value.post_data_json["message"] == "how are you?\nand where are you?\nthanks"
    assert page.locator(".mine").all_inner_texts() == [sent.value.post_data_json["message"]]
    expect(page.locator("#caution")).to_be_empty()
