"""The app in a real browser. With TRACKER_TEST_SCREENSHOTS set to a folder, its pages are kept there."""

import os
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.accounts import PASSWORD, add_user
from tests.support.browser import CHROMIUM, OFFLINE, needs_chromium
from tests.support.reports import one_winner

pytestmark = [needs_chromium, pytest.mark.sqlite]
expect.set_options(timeout=30_000)

PAGES = (
    "",
    "tests",
    "tests/2",
    "tests/new?page=/blog/p5&change=title",
    "traffic",
    "rules/1",
    "reports",
    "data",
)
FAULTS = """() => {
  const root = document.documentElement, faults = [];
  if (root.scrollWidth > root.clientWidth) faults.push("scrolls sideways");
  for (const table of document.querySelectorAll(".table"))
    if (table.scrollWidth > table.clientWidth + 1) faults.push(`too wide: ${table.innerText.slice(0, 30)}`);
  for (const field of document.querySelectorAll("input:not([type=hidden]), select, textarea"))
    if (!field.labels.length) faults.push(`no label: ${field.name}`);
  for (const label of document.querySelectorAll("figure text"))
    if (label.getBoundingClientRect().height < 9) faults.push(`too small: ${label.textContent}`);
  return faults;
}"""


@pytest.fixture
def browser():
    """Gives a tab, and fails if a script or the content security policy complains in any."""
    complaints = []

    def tab(**settings):
        page = chromium.new_page(**settings)
        page.on("pageerror", complaints.append)
        page.on(
            "console",
            lambda line: re.search("status of (401|422)", line.text) or complaints.append(line.text),
        )
        return page

    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)
        yield tab
    assert complaints == []


def test_a_change_is_recorded_by_keyboard_alone_with_its_check_beside_it(tracker, home, browser):
    page = browser()
    page.goto(home.url)
    for key in ("Tab", "Enter", "Tab", "Enter"):  # Skip the menu, and take the first action.
        page.keyboard.press(key)
    expect(page.locator("h1")).to_have_text("Record a change")
    page.wait_for_load_state()
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    page.keyboard.type("blog p5")
    expect(page.get_by_role("listbox").get_by_role("option")).to_have_text(["/blog/p5"])
    for key in ("ArrowDown", "Enter", "Tab", "Space"):
        page.keyboard.press(key)
    expect(page.locator(".checked")).to_contain_text("title changes in /blog")
    expect(page.locator(".checked")).to_contain_text("this test can detect")

    page.get_by_label("Window").fill("soon")
    page.get_by_role("button", name="Save").press("Enter")
    expect(page.get_by_label("Window")).to_be_focused()
    page.get_by_label("Window").fill("28")
    page.get_by_role("button", name="Save").press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Recorded.")
    assert [(test["pages"], test["change"]) for test in tracker.json("list")[5:]] == [(["/blog/p5"], "title")]


def test_a_form_outlives_its_sign_in(tracker, cheap_hashes, empty, browser):
    def sign_in(page):
        page.get_by_label("Your name").fill("ann")
        page.get_by_label("Password").fill(PASSWORD)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()

    add_user(tracker, "ann")
    page = browser()
    page.goto(f"{empty.url}/tests/new?page=/a&change=title")
    sign_in(page)
    page.get_by_label("Reason").fill("A long thought")
    tracker("users sign-out ann")
    page.get_by_role("button", name="Save").click()
    with page.expect_popup() as other_tab:
        page.get_by_role("link", name="Sign in").click()
    sign_in(other_tab.value)
    page.reload()
    assert tracker.json("show 1")["why"] == "A long thought"


def test_a_newcomer_without_javascript_gets_to_a_verdict(empty, browser):
    page = browser(java_script_enabled=False)
    page.goto(empty.url)
    page.get_by_label("File", exact=True).set_input_files(one_winner().write())
    page.get_by_role("button", name="Upload and preview").click()
    page.get_by_role("button", name="Confirm and store").click()
    page.get_by_role("link", name="Go to the home").click()
    page.get_by_role("link", name="Record a change").first.click()
    page.get_by_label("Pages", exact=True).fill("/blog/p0")
    page.get_by_label("title").check()
    page.get_by_label("Day of the change").fill("2026-02-01")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".heading .badge")).to_have_text("improved")


@pytest.mark.parametrize(
    ("width", "locale"), [(360, "ru-RU"), pytest.param(900, "ru-RU", marks=pytest.mark.slow), (1280, "en-GB")]
)
def test_pages_fit_a_phone_and_a_desk(home, browser, width, locale):
    page = browser(viewport={"width": width, "height": 800}, locale=locale)
    for number, path in enumerate(PAGES):
        assert page.goto(f"{home.url}/{path}".rstrip("/")).ok
        assert page.evaluate(FAULTS) == [], path
        if folder := os.environ.get("TRACKER_TEST_SCREENSHOTS"):
            page.screenshot(path=Path(folder, f"{width}-{number}.png"), full_page=True)
