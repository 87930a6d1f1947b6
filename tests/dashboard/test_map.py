"""Every resident can be seen, found and picked, in any setting and on any screen."""

import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from dashboard.acting import DESKTOP, PHONE, button, hurry

FLAWS = """() => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const box = (it) => it.getBoundingClientRect();
  const meet = (a, b) =>
    a.left + 1 < b.right && b.left + 1 < a.right && a.top + 1 < b.bottom && b.top + 1 < a.bottom;
  const within = (a, b) => a.left >= b.left && a.right <= b.right && a.top >= b.top && a.bottom <= b.bottom;
  const clashes = (nodes) => nodes.filter((a) => nodes.some((b) => a !== b && meet(box(a), box(b))));
  const labels = all(".place :is(button, h3)");
  return [
    ...clashes(labels),
    ...clashes(all("main section")),
    ...clashes(all(".dots .avatar")),
    ...labels.filter((it) => !within(box(it), box(it.closest(".place")))),
    ...all("html, main, .rows, .place button").filter((it) => it.scrollWidth > it.clientWidth + 1),
  ].map((it) => it.id || it.innerText);
}"""


def _assert_readable(page):
    for width, height in (PHONE, DESKTOP):
        page.set_viewport_size({"width": width, "height": height})
        assert page.evaluate(FLAWS) == []


def _place(page, name):
    return page.locator("#map").get_by_role("group", name=name, exact=True)


def _search(page, text):
    page.keyboard.press("/")
    page.keyboard.type(text)


def test_nine_residents_are_each_named_in_their_own_world(fleet, visit):
    page = visit(fleet.url)
    expect(page.locator("#census")).to_have_text("9 residents · 6 worlds")
    for resident in fleet.universe:
        now = resident.state
        name = f"{resident.name}, in {now.location}: {now.activity}. Feels {now.mood}."
        expect(button(_place(page, now.location), name)).to_contain_text(resident.name)
    _assert_readable(page)
    expect(page.locator("#drives").get_by_role("meter")).to_have_count(6)
    expect(page.locator("#log li")).to_have_count(len(fleet.universe["Leo"].history()))
    page.locator(".dots").get_by_title("Groq").click()
    expect(page.locator("#name")).to_have_text("Groq")


def test_a_crowd_is_a_count_that_opens_into_a_list(crowd, visit):
    page = visit(crowd.url)
    _assert_readable(page)
    where = crowd.universe["Al"].state.location
    there = [it.name for it in crowd.universe if it.state.location == where]
    button(page, f"{len(there)} residents in {where}").click()
    assert sorted(page.locator("#crowd b").all_inner_texts()) == sorted(there)
    al, row = crowd.universe["Al"], page.locator("#crowd li").filter(has=page.get_by_text("Al", exact=True))
    expect(row.locator("i, small")).to_have_text([al.state.mood, al.state.activity])
    al.direct("counting the gulls")
    hurry(page)
    expect(row).to_contain_text("counting the gulls")
    page.set_viewport_size({"width": PHONE[0], "height": PHONE[1]})
    expect(row.locator("i")).to_be_in_viewport(ratio=1)
    page.locator("#crowd").get_by_text("Al", exact=True).first.click()
    expect(page.locator("#name")).to_have_text("Al")
    expect(_place(page, where).get_by_role("button", name="Al, in")).to_be_visible()


def test_the_finder_puts_exact_names_first_folds_accents_and_shows_more(crowd, visit):
    page = visit(crowd.url)
    names = page.locator("#found b")
    for typed, found in {
        "Anna": ["Anna", "Annabel", "Hannah"],
        "emile": ["Émile"],
        "soren": ["Søren"],
    }.items():
        page.fill("#find", typed)
        expect(names).to_have_text(found)
    page.fill("#find", "Zed")
    expect(page.locator("#found")).to_have_text("Nobody has that name.")
    page.fill("#find", "Al")
    expect(names.first).to_have_text("Al")
    button(page, "187 more").click()
    expect(names).to_have_count(195)


def test_a_pick_leads_to_the_residents_panel_by_keyboard_and_on_a_phone(fleet, visit):
    page = visit(fleet.url, PHONE, has_touch=True)
    page.get_by_role("button", name="Groq, in").tap()
    expect(page.locator("#name")).to_have_text("Groq")
    expect(page.locator("#resident")).to_be_in_viewport(ratio=1)
    for name in ("Claudey", "Gemini"):
        _search(page, f"{name}\n")
        expect(page.locator("#name")).to_have_text(name)
        expect(page.locator("#resident")).to_be_in_viewport(ratio=1)
    page.keyboard.type("where are you?\n")
    expect(page.locator(".turn .chip")).to_have_text("SELF")
    expect(page.locator(".mine")).to_have_text(["where are you?"])


@pytest.mark.parametrize("count", [3, 12, 40])
def test_a_users_own_places_have_nothing_of_the_bundled_setting(serve, visit, count):
    places = ["Quay", "The Forge", "The Harbour Master's Office", *(f"Cove {n}" for n in range(count - 3))]
    people = [{"name": f"Fisher {n}", "home": places[n % 3]} for n in range(7)]
    served = serve(builtin_worlds=False, worlds=[{"name": name} for name in places], residents=people)
    served.universe.advance(timedelta(hours=2))
    page = visit(served.url)
    expect(page.locator(".place h3")).to_have_text(places)
    expect(page.locator("#census")).to_have_text(f"7 residents · {count} places")
    _assert_readable(page)
    bundled = r"portal|fleet|lattice|planet|world|nexus|terra\b|neon|aether|void\b|\bleo\b"
    assert not re.findall(bundled, page.inner_text("body"), re.IGNORECASE)
    fetched = page.evaluate("performance.getEntriesByType('resource').map((it) => it.name)")
    assert {url.rpartition("/")[2] for url in fetched if "/art/" in url} == {"icon.svg"}
