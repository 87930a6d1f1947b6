"""The chat shows what the transcript holds, before a reload and after it."""

from datetime import timedelta
from threading import Event

from playwright.sync_api import expect

from dashboard.acting import Household, button, hurry, live, say, send, waiting
from kaiverse.testing import call

SAID = ".turn > p, .request"


def _assert_a_reload_changes_nothing(page):
    before = page.inner_text("#turns")
    page.reload()
    expect(live(page).locator("#turns")).to_have_text(before, use_inner_text=True)


def test_approvals_after_a_question_and_of_a_task_survive_reloads(serve, visit, user, until):
    home = Household()
    served = serve(tools=home.tools, tool_options={"pay_bill": {"approval": True}}, tool_timeout=120)
    served.universe["Leo"].ask("pay a bill", user)
    page = visit(served.url)
    say(page, "Gas")
    expect(say(page, "yes")).not_to_contain_text("Paid")
    expect(page.locator(".pointer")).to_contain_text("Press Allow or Deny")
    home.gate.clear()
    button(waiting(page), "Allow").click()
    until(lambda: home.calls)
    page.reload()
    expect(page.locator(".turn[aria-busy] summary")).to_have_text("1 call · Running")
    served.universe._core.sweeper.interrupt_runs()
    hurry(page)
    expect(page.locator(".turn").last).to_contain_text("Its last call may have had its effect")
    home.gate.set()
    until(lambda: served.universe["Leo"].runs(user)[0].done)
    hurry(page)
    expect(page.locator(".turn").last).to_contain_text("Paid Gas.")
    expect(page.locator(".turn", has_text="Allowed")).to_contain_text(["I need approval to pay bill"])
    expect(page.locator(".approval, .pointer, .turn[aria-busy]")).to_have_count(0)
    served.universe["Leo"].ask("in 5 minutes, pay a bill with payee 'Water'", user)
    served.universe.advance(timedelta(minutes=6))
    hurry(page)
    expect(waiting(page)).to_contain_text("Inbox")
    button(waiting(page), "Allow").click()
    expect(page.locator(".turn").last).to_contain_text("Paid Water.")
    _assert_a_reload_changes_nothing(page)
    assert home.calls == ["Gas", "Water"]


def test_a_late_poll_does_not_decide_an_approval(house, visit, until):
    page = visit(house.url)
    held = []
    page.route("**/transcript?*", lambda route: held.append((route, route.fetch())), times=1)
    until(lambda: hurry(page) or held)
    house.plan = "pay_bill(payee='Gas')"
    say(page, "pay the gas bill")
    # The next round stays unanswered, so that what the late answer did is still on show.
    page.route("**/health", lambda route: held.append(route), times=1)
    route, stale = held.pop()
    route.fulfill(response=stale)
    until(lambda: hurry(page) or held)
    expect(waiting(page)).to_contain_text("Gas")
    held.pop().continue_()


def test_a_forgotten_secret_leaves_the_page_and_a_rating_stays(fleet, visit, user):
    page = visit(fleet.url)
    reply = say(page, "work out 12 * 12, then save the result in total.txt")
    expect(reply.locator("summary")).to_have_text("2 calls · Done")
    button(reply, "Bad").click()
    expect(reply).to_contain_text("Noted")
    assert fleet.universe["Leo"].runs(user)[0].rating == "bad"
    say(page, "remember that my PIN is 4821")
    send(page, "forget that my PIN is 4821")
    expect(page.locator(".turn").last).to_contain_text("forgotten")
    expect(page.locator(".mine").last).to_have_text("You asked to forget something. Your words are not kept.")
    expect(page.locator("body")).not_to_contain_text("4821")
    assert "4821" not in page.evaluate("JSON.stringify([sessionStorage, localStorage])")
    _assert_a_reload_changes_nothing(page)
    expect(button(page, "Bad").first).to_have_attribute("aria-pressed", "true")


def test_a_models_reply_streams_and_its_call_waits_with_all_its_words(shop, visit):
    go_on, reason = Event(), "It leaks at the seam. " * 200 + "That is why."

    class Halting(list):
        def __iter__(self):
            yield "Kettles boil water. " * 30
            go_on.wait(120)
            yield "That is all."

    shop.answers = {
        "how kettles work": Halting(),
        "cancel my kettle order": call("find_orders"),
        "Blue kettle": call("cancel_order", order_id=7, reason=reason),
        "is cancelled": "The kettle is off.",
    }
    page = visit(shop.url)
    send(page, "explain how kettles work")
    expect(page.locator(".turn[aria-busy]")).to_contain_text("Kettles boil water.")
    go_on.set()
    expect(page.locator(".turn:not([aria-busy])").last).to_contain_text("That is all.")
    reply = say(page, "cancel my kettle order")
    expect(reply.locator("footer code")).to_have_text(["find_orders", "cancel_order"])
    expect(reply.locator(".request")).to_contain_text("7 [Blue kettle]")
    expect(reply.locator(".request")).to_contain_text(reason)
    assert reply.bounding_box()["height"] < page.locator("#turns").bounding_box()["height"]
    expect(button(reply.locator(".request"), "Show all")).to_be_in_viewport()
    button(reply, "Allow").click()
    expect(page.locator(".turn").last).to_contain_text("The kettle is off.")
    assert shop.cancelled == [7]
    _assert_a_reload_changes_nothing(page)


def test_a_greeting_opens_the_talk_and_a_long_talk_comes_in_parts(shop, visit, user):
    page = visit(f"{shop.url}/?resident=Billing")
    expect(page.locator(SAID)).to_have_text(["Billing here."])
    expect(page.locator("#openers")).to_be_visible()
    for number in range(50):
        shop.universe["Billing"].answer_as_person(f"Note {number}.", user)
    shop.universe["Billing"].hand_back(user)
    hurry(page)
    expect(page.locator(SAID).first).to_have_text("Note 0.")
    button(page, "Show earlier messages").click()
    expect(page.locator(SAID)).to_have_text(["Billing here.", *(f"Note {n}." for n in range(50))])
