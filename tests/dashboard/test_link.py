"""The page tells the truth about the server, the token and the time, and recovers."""

import json
from datetime import timedelta

from playwright.sync_api import expect
from pydantic import SecretStr
from server.conftest import OWNER
from server.test_process import posix

from dashboard.acting import MARKUP, button, enter, hurry, live, open_home, say
from kaiverse.address import ADDRESS_FILE, find
from kaiverse.server.application import listen


def _enter(page, token):
    page.fill("#token", token)
    page.keyboard.press("Enter")


def test_the_door_says_what_went_wrong_and_can_be_opened_again(serve, visit, until):
    served = serve(token="s3cret")
    page = visit(served.url, wait=False)
    verdict = page.locator("#verdict")
    expect(verdict).to_have_text("This server needs its token.")
    _enter(page, "guess")
    expect(verdict).to_have_text("That token is wrong.")
    page.keyboard.press("Escape")
    expect(page.locator("#link")).to_have_text("Locked")
    button(page, "Enter the token").click()
    page.context.set_offline(True)
    _enter(page, "s3cret")
    expect(verdict).to_contain_text("The token was not checked.")
    page.context.set_offline(False)
    # A slow link: the refusal of a request with no token comes after the right token was accepted.
    held = []
    page.route("**/api/*", lambda route: held.append(route) if len(held) < 2 else route.continue_())
    until(lambda: hurry(page) or held)
    _enter(page, "s3cret")
    until(lambda: hurry(page) or held[1:])
    late, check = held
    expect(verdict).to_have_text("Checking…")
    check.continue_()
    expect(page.locator("#door")).to_be_hidden()
    late.continue_()
    expect(live(page).locator("#door")).to_be_hidden()
    served.universe._core.settings.token = SecretStr("another")
    hurry(page)
    expect(page.locator("#door")).to_be_visible()
    button(page, "Cancel").click()
    expect(say(page, "hello")).to_contain_text("The server does not accept your token.")
    assert "Bearer" not in page.inner_text("body")


def test_the_owner_with_no_name_is_told_that_facts_are_open_to_all(fleet, visit):
    page = visit(fleet.url, name="")
    expect(page.locator("#keeping")).to_contain_text("“anonymous”")
    button(page, "anonymous").click()
    _enter(page, "guess")
    expect(page.locator("#verdict")).to_contain_text("That is not the owner’s token")
    _enter(page, OWNER)
    expect(page.locator("#keeping")).to_contain_text("open to all")
    page.reload()
    say(live(page), "remember that the ladder is in the shed")
    assert "shed" in fleet.universe["Leo"].memory.recall("ladder", user="a stranger")[0].text
    button(page, "Owner").click()
    expect(page.locator("#user-hint")).to_contain_text("open to all")
    assert "anonymous" not in page.inner_text("body")


def test_every_time_is_on_one_labelled_clock(fleet, visit):
    page = visit(fleet.url, timezone_id="Asia/Tokyo")
    expect(page.locator("#clock")).to_contain_text("01:00 Tokyo time")
    expect(page.locator(".zone")).to_have_text(["Tokyo time"] * 6)
    started = fleet.universe["Leo"].history()[-1].started
    in_tokyo = f"{started + timedelta(hours=9):%H:%M}"
    expect(page.locator("#log time").first).to_have_text(in_tokyo)
    expect(page.locator("#feed li", has_text="Leo, in").first).to_contain_text(in_tokyo)


def test_a_named_user_gets_the_browsers_zone_and_language_unless_they_have_their_own(serve, visit, user):
    served = serve(residents=[{"name": "Leo", "bedtime": "11:00", "wake_time": "19:00"}])
    served.universe.advance(timedelta(minutes=5))
    served.universe.set_user("Bea", timezone="Europe/Paris")
    stored = served.universe._core.users.preferences
    page = visit(served.url, timezone_id="Asia/Tokyo", locale="de")
    assert stored(user) == ("Asia/Tokyo", "de")
    expect(page.locator("#because")).to_contain_text("my night runs from 20:00 to 04:00")
    expect(page.locator("#other-zone")).to_be_empty()
    say(page, "remind me at 11pm to stretch")
    expect(page.locator("#jobs time")).to_have_text("1 Mar 2027, 23:00")
    enter(page, user="Bea")
    expect(page.locator("#other-zone")).to_have_text("Times that you write are read in Paris time.")
    assert stored("Bea") == ("Europe/Paris", "de")
    enter(page, user="")
    expect(page.locator("#other-zone")).to_contain_text("read in UTC. Give your name")
    assert stored("anonymous") == ("", "")


def test_a_limit_says_so_and_the_message_can_be_sent_later(serve, visit, clock):
    page = visit(serve(limits={"user_messages_per_minute": 1}).url)
    say(page, "what is 6 * 7?")
    expect(say(page, "what is 19 * 21?")).to_contain_text(
        "You have reached the limit of 1 messages a minute."
    )
    clock.advance(timedelta(minutes=2))
    button(page, "Send again").click()
    expect(page.locator(".turn > p")).to_have_text(["what is 6 * 7?", "42", "what is 19 * 21?", "399"])


@posix
def test_a_page_stays_open_across_restarts_with_and_without_speed(serve, visit, launch, home):
    served = serve()
    served.universe._core.events.publish("dream", "Leo", "Before the copy")
    page = visit(served.url, token=OWNER)
    served.stop()
    process = launch("serve", "--port", str(served.port), "--speed", "60")
    hurry(page)
    expect(page.locator("#clock")).to_contain_text("60×")
    expect(page.locator("#news")).to_contain_text("you are not the owner now")
    token = json.loads((home / ADDRESS_FILE).read_text())["token"]
    assert find(home) is None, "a command must not store anything in the copy"
    enter(page, token=token)
    expect(page.locator("#lessons")).to_be_visible()
    owner = {"Authorization": f"Bearer {token}"}
    assert served.post("/api/announce", owner, text="A storm hits.").is_success
    hurry(page)
    expect(page.locator("#feed")).to_contain_text("A storm hits.")
    process.terminate()
    assert process.wait(30) == 0
    assert not (home / ADDRESS_FILE).exists()
    serve(served.universe, served.port)
    hurry(page)
    expect(page.locator("#clock")).to_contain_text("standing still")
    expect(live(page).locator("#feed")).to_contain_text("Before the copy")
    expect(page.locator("#feed")).not_to_contain_text("storm")


def test_six_tabs_and_more_all_work(fleet, visit):
    tabs = [visit(fleet.url)]
    for _ in range(6):
        tabs.append(tabs[0].context.new_page())
        tabs[-1].goto(fleet.url)
    expect(say(live(tabs[-1]), "what is 19 * 21?")).to_contain_text("399")
    for tab in tabs:
        expect(tab.locator("#feed")).to_contain_text("Leo finished a task with math")
        expect(tab.locator("#turns")).to_contain_text("399")


def test_a_stopped_or_hung_server_is_said_to_be_so_and_nothing_is_missed(serve, visit):
    served = serve()
    events, page = served.universe._core.events, visit(served.url)
    events.publish("dream", "Leo", "Before")
    hurry(page)
    expect(page.locator("#feed")).to_contain_text("Before")
    served.stop()
    hurry(page)
    expect(page.locator("#link")).to_have_text("Offline")
    page.fill("#find", "Mira")
    expect(page.locator("#found")).to_contain_text("The server has not answered")
    page.clock.install()
    with listen("127.0.0.1", served.port) as deaf:
        deaf.settimeout(30)
        hurry(page)
        with deaf.accept()[0]:
            page.clock.fast_forward(6000)
            expect(page.locator("#link")).to_have_text("Not answering")
    events.publish("dream", "Leo", "Meanwhile")
    serve(served.universe, served.port)
    expect(live(page).locator("#feed li", has_text="Meanwhile")).to_have_count(1)
    expect(page.locator("#feed li", has_text="Before")).to_have_count(1)
    expect(page.locator("#found")).to_have_text("Nobody has that name.")


def test_a_restart_a_new_name_and_another_home_on_the_port(serve, visit, clock, tmp_path):
    served = serve(residents=[{"name": "Leo"}, {"name": "Mira"}])
    served.universe.advance(timedelta(minutes=45))
    page = visit(f"{served.url}/?resident=Mira")
    say(page, "what is 6 * 7?")
    served.stop()
    clock.advance(timedelta(minutes=10))
    served = serve(None, served.port, residents=[{"name": "Leo"}, {"name": "Myra"}])
    events = served.universe._core.events
    events.publish("dream", "Leo", "Later", at=clock.now())
    events.publish("dream", "Leo", "Earlier", at=clock.now() - timedelta(minutes=5))
    hurry(page)
    expect(page.locator("#news")).to_contain_text("no resident named “Mira”")
    expect(page.locator("#name")).to_have_text("Leo")
    expect(page.locator("#feed")).to_contain_text("Earlier")
    times = page.locator("#feed time").all_inner_texts()
    assert times == sorted(times, reverse=True)
    say(live(page), "what is 6 * 7?")
    served.stop()
    with open_home(tmp_path / "other", residents=[{"name": "Leo"}]) as other:
        for number in range(events.last_id() + 1):
            other._core.events.publish("dream", "Leo", f"Elsewhere {number}.")
        served = serve(other, served.port)
        hurry(page)
        expect(page.locator("#news")).to_contain_text("Another home")
        expect(page.locator("#feed")).to_contain_text("Elsewhere 0.")
        expect(page.locator("#feed")).not_to_contain_text("Earlier")
        expect(page.locator(".turn")).to_have_count(0)
        served.stop()


def test_markup_stays_text_and_the_reference_opens(serve, visit):
    served = serve(residents=[{"name": MARKUP, "role": MARKUP, "home": MARKUP}], worlds=[{"name": MARKUP}])
    served.universe._core.events.publish("dream", MARKUP, MARKUP)
    page = visit(served.url, name=MARKUP)
    expect(say(page, f"remember that my tag is {MARKUP}").locator("details")).to_contain_text(MARKUP)
    for part in ("#name", "#map", "#feed", "#known", "#keeping"):
        expect(page.locator(part)).to_contain_text(MARKUP)
    assert page.locator("img[src=x]").count() == 0
    page.goto(f"{served.url}/docs")
    page.get_by_text("/api/agent/run").click()
    expect(page.get_by_text("max_steps")).to_be_visible()
    expect(page.locator("main")).to_contain_text("Authorization: Bearer")
    assert "`" not in page.text_content("main")
