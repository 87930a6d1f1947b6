"""What a resident knows of the user, owes them, and has learned."""

from datetime import timedelta

from playwright.sync_api import expect
from server.conftest import OWNER

from dashboard.acting import Household, button, enter, hurry, say
from kaiverse.storage.apprenticeship import Tally


def test_a_fact_about_the_user_is_listed_and_can_be_deleted_and_leaves_with_them(fleet, visit, user, until):
    leo = fleet.universe["Leo"]
    leo.ask("My dog is called Rex.", user)
    leo.ask("My cat is called Tom.", "someone else")
    page = visit(fleet.url)
    say(page, "My sister is called Ana.")
    facts = page.locator("#known p")
    expect(facts).to_have_count(2)
    page.locator("#known li", has_text="Ana").get_by_role("button", name="Delete").click()
    expect(facts).to_contain_text(["Rex"])
    expect(page.locator("#known")).not_to_contain_text("Ana")
    expect(page.locator("#turns")).not_to_contain_text("Ana")
    assert ["Rex" in fact.text for fact in leo.profile(user).facts] == [True]
    # On a slow link, nothing of the next user's arrives for a while.
    held = []
    page.route("**/health", lambda route: held.append(route), times=1)
    until(lambda: hurry(page) or held)
    enter(page, user="someone else")
    expect(page.locator("#identity")).to_have_text("someone else")
    assert "Rex" not in page.inner_text("body")
    held[0].continue_()
    expect(facts).to_contain_text(["Tom"])
    expect(page.locator(".mine")).to_have_text(["My cat is called Tom."])


def test_scheduled_work_can_be_cancelled_moved_and_snoozed_and_a_badge_tells_of_it(serve, visit, user):
    home = Household()
    served = serve(tools=home.tools, residents=[{"name": "Leo"}, {"name": "Mira"}])
    leo = served.universe["Leo"]
    leo.ask("remind me in 5 minutes to hide", "someone else")
    leo.ask("remind me in 10 minutes to ring the vet", user)
    leo.ask("feed the cat in 20 minutes", user)
    page = visit(served.url)
    say(page, "remind me every day at 12:15 to stretch")
    jobs = page.locator("#jobs li")
    expect(jobs).to_contain_text(["ring the vet", "every day at 12:15", "feed the cat"])
    button(page, "Cancel: stretch").click()
    expect(jobs).to_contain_text(["ring the vet", "feed the cat"])
    expect(jobs).to_have_count(2)
    button(page, "Move: ring the vet").click()
    page.keyboard.type("whenever\n")
    expect(jobs.first.locator(".error")).to_contain_text("whenever")
    page.get_by_label("The new time").fill("in 15 minutes")
    page.keyboard.press("Enter")
    expect(jobs.first.locator("time")).to_contain_text("12:15")
    page.get_by_role("button", name="Mira, in").click()
    served.universe.advance(timedelta(minutes=30))
    hurry(page)
    expect(page).to_have_title("(2) Kaiverse")
    button(page, "2 new from Leo").click()
    expect(page.locator("#unread")).to_be_empty()
    expect(page.locator("#mail p")).to_have_text([it.text for it in leo.inbox(user)][::-1])
    expect(page.locator("#mail p")).to_contain_text(["The cat is fed.", "Reminder: ring the vet"])
    expect(jobs).to_contain_text(["Nothing is scheduled."])
    page.reload()
    expect(page.locator(".turn.mail")).to_have_count(2)
    assert home.calls == ["cat"]
    expect(page.locator("#mail").get_by_role("button")).to_have_text(["Snooze"])
    button(page, "Snooze: Reminder: ring the vet").click()
    button(page, "Set").click()
    expect(jobs).to_contain_text(["ring the vet"])
    assert [f"{it.next_at:%H:%M}" for it in leo.jobs(user)] == ["12:40"]


def test_the_apprentices_panel_follows_its_lessons_by_tool_and_by_day(serve, visit):
    house = Household()
    served = serve(tools=house.tools, model=house.model)
    yesterday = Tally("2027-02-28", "pay_bill", alone=30, taught=9, checked=4, wrong=1, tokens=9000, cost=0.5)
    served.universe["Leo"]._agent_context.apprentice.store.add_tally(yesterday)
    page = visit(served.url)
    panel = page.get_by_role("region", name="Apprentice")
    figures = ["76.9%", "25%", "30", "30K", "$1.67"]
    expect(panel.locator("dd")).to_have_text(figures)
    for name in ("pay_bill", "2027-02-28"):
        expect(panel.get_by_role("row", name=name).get_by_role("cell")).to_have_text(figures)
    house.plan = "feed_cat()"
    shelf = served.universe["Leo"]._agent_context.apprentice.store
    shelf.add_tally(Tally("2027-02-27", "lock_door", taught=20, withheld=20))
    say(page, "feed the cat")
    expect(panel).to_contain_text("With alone=True on lock_door, it would have saved 19 more calls")
    for name in ("feed_cat", "2027-03-01"):
        cells = panel.get_by_role("row", name=name).get_by_role("cell")
        expect(cells).to_have_text(["0%", "–", "0", "0", "$0.00"])


def test_only_the_owner_sees_the_lessons_and_can_share_edit_and_delete_one(serve, visit):
    served = serve()
    leo = served.universe["Leo"]
    leo.feedback(leo.run("what is 2 + 2", "ann").id, good=False, note="<b>Use words.</b>")
    page = visit(served.url)
    panel = page.get_by_role("region", name="Lessons")
    expect(page.get_by_role("img", name="Failed calls, by day").locator("rect")).to_have_count(1)
    expect(panel).to_be_hidden()

    enter(page, token=OWNER)
    expect(panel).to_contain_text("<b>Use words.</b>")
    panel.get_by_role("button", name="Share").click()
    expect(panel).to_contain_text("ann’s, shared")
    panel.get_by_role("button", name="Edit").click()
    panel.get_by_role("textbox").fill("Spell numbers out.")
    panel.get_by_role("button", name="Save").click()
    expect(panel.locator("p")).to_have_text(["Spell numbers out."])
    assert [(it.note, it.shared) for it in leo.lessons()] == [("Spell numbers out.", True)]
    panel.get_by_role("button", name="Delete").click()
    expect(panel).to_contain_text("Nothing yet")


def test_spending_shows_by_day_and_to_the_owner_by_user(shop, visit, user):
    billing = shop.universe["Billing"]
    billing.ask("tell me a joke about kettles", user)
    spent = {it.user: it for it in billing.stats().spending}
    page = visit(f"{shop.url}/?resident=Billing")
    table = page.get_by_role("table", name="Spending by day")
    expect(table.get_by_role("rowheader")).to_have_text(["2027-03-01"])
    expect(table.get_by_role("cell").first).to_have_text(str(spent[None].calls))
    enter(page, token=OWNER)
    expect(table.get_by_role("row", name=user).get_by_role("cell").first).to_have_text(str(spent[user].calls))
