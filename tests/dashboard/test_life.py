"""A resident's days, diary, projects and promises, the feed, and a setting that changes."""

from datetime import timedelta

from playwright.sync_api import expect

from dashboard.acting import button, hurry
from kaiverse.testing import ScriptedModel, call

TOWN = {"builtin_worlds": False, "worlds": ["Flat", "Market"]}
QUILT = {"name": "a quilt", "activity": "sewing", "hours": 60}


def test_old_days_and_the_diary_are_dated_and_projects_and_promises_show(
    open_universe, serve, visit, user, clock
):
    promise = call("promise", world="Market", when="2027-03-05T15:00", about="the zucchini")
    model = ScriptedModel(lambda said: said[-1].text if said[-1].type == "tool" else promise)
    home = {"residents": [{"name": "Ida", "projects": [QUILT]}], "model": model, "error_budget": 0, **TOWN}
    open_universe(**home).advance(timedelta(hours=8))
    clock.advance(timedelta(days=3))
    served = serve(**home)
    served.universe.advance(timedelta(minutes=1))
    ida = served.universe["Ida"]
    ida.ask("will you go to the market tomorrow and tell me about it?", user)
    page = visit(served.url)
    expect(page.locator("#log .date + li")).to_contain_text("Offline")
    expect(page.locator("#log .date")).to_have_text(["1 Mar"])
    button(page, "Show the day before").click()
    expect(page.locator("#log time")).to_have_count(len(ida.history()))
    percent = round(ida.projects()[0].progress * 100)
    assert 0 < percent < 100
    expect(page.get_by_role("meter", name="A quilt")).to_have_attribute("aria-valuenow", str(percent))
    expect(page.locator("#entries span")).to_have_text([it.text for it in reversed(ida.diary())])
    expect(page.locator("#entries .date").last).to_have_text("1 Mar")
    expect(page.locator("#jobs p")).to_have_text("Ida will go to Market: the zucchini")
    expect(page.locator("#jobs").get_by_role("button")).to_have_text(["Cancel"])


def test_the_feed_stands_still_while_it_is_read_and_can_be_filtered(serve, visit, clock):
    served = serve()
    events = served.universe._core.events
    for number in range(100):
        events.publish("dream", "Leo", f"Dream {number}.", at=clock.now())
    page = visit(served.url)
    oldest = page.locator("#feed").get_by_text("Dream 0.")
    oldest.scroll_into_view_if_needed()
    before = oldest.bounding_box()
    events.publish("hand_off", "Leo", "A message waits.", at=clock.now())
    hurry(page)
    expect(button(page, "↑ 1 new event")).to_be_visible()
    assert oldest.bounding_box() == before
    button(page, "↑ 1 new event").click()
    expect(page.locator("#feed li").first).to_contain_text("Hand off")
    page.fill("#filter", "dream 42")
    expect(page.locator("#feed li")).to_have_count(1)
    expect(page.locator("#feed")).to_contain_text("Dream 42.")


def test_a_closed_place_an_arrival_a_leaving_and_a_loaded_save_show_at_once(serve, visit, until, user):
    served = serve(residents=[{"name": "Ida"}, {"name": "Jon"}], **TOWN)
    universe = served.universe
    served.post("/api/save", served.owner, name="noon").raise_for_status()
    page = visit(f"{served.url}/?resident=Jon")
    market = page.locator("#map").get_by_role("group", name="Market")
    expect(page.locator("#clock")).to_have_text("12:00 UTC · standing still")
    page.fill("#find", "Kim")
    universe.advance(timedelta(minutes=5))
    universe.close_world("Market")
    universe.add_resident({"name": "Kim"})
    universe.remove_resident("Jon")
    universe["Ida"].ask("where are you?", user)
    hurry(page)
    expect(market.get_by_text("Closed")).to_be_visible()
    expect(page.locator("#found b")).to_have_text(["Kim"])
    expect(page.locator(".label b")).to_have_text(["Ida", "Kim"])
    expect(page.locator(".mine")).to_have_text(["where are you?"])
    assert served.post("/api/load", served.owner, name="noon").is_success
    hurry(page)
    expect(page.locator("#feed")).to_contain_text("A save was loaded.")
    expect(page.locator("#feed")).not_to_contain_text("Kim")
    expect(market.get_by_text("Closed")).to_be_hidden()
    expect(page.locator(".label b")).to_have_count(2)
    expect(page.locator("#map").get_by_role("button", name="Jon, in")).to_be_visible()
    expect(page.locator(".mine")).to_have_count(0)
