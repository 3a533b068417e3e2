"""What can be done to a test from its page."""

from datetime import date
from pathlib import Path

import pytest

from tests.support.site import FakeSite
from tests.support.web import inside

pytestmark = pytest.mark.sqlite


def offered(page):
    return page.texts("main a.button")


def test_each_state_offers_its_own_steps(tracker, home):
    tracker("add --page /blog/p5 --change title --planned")
    assert {number: offered(inside(home, f"tests/{number}")) for number in (2, 4, 5, 6)} == {
        2: ["Record a revert", "Keep the change", "Look again later", "Amend", "Void"],
        4: ["Resolve", "Record a revert", "Amend", "Void"],
        5: ["Extend", "Record a revert", "Amend", "Stop measuring", "Void"],
        6: ["Start", "Extend", "Amend", "Stop measuring", "Void"],
    }


@pytest.mark.parametrize(
    ("number", "label", "typed", "field", "value"),
    [
        (5, "Extend", {"window": "6w"}, "window_days", 42),
        (5, "Stop measuring", {}, "status", "cancelled"),
        (2, "Keep the change", {"why": "Legal"}, "kept_on", "2026-03-02"),
        (2, "Record a revert", {"on": "2026-02-28"}, "reverted_on", "2026-02-28"),
        (1, "Void", {"why": "Never shipped"}, "status", "void"),
        (4, "Resolve", {"answer": "discard", "why": "Tracking broke"}, "holds", []),
    ],
)
def test_a_step_does_what_the_command_does(tracker, home, number, label, typed, field, value):
    page = inside(home, f"tests/{number}").follow(label).press(label, **typed)
    assert "Saved" in page.text
    assert tracker.json("show", number)[field] == value
    assert label not in offered(page) or label == "Extend"


def test_a_plan_is_started_measured_and_looked_at_again(tracker, home):
    tracker("add --page /blog/p5 --change title --planned")
    page = inside(home, "tests/6").follow("Start").press("Start", on="2026-02-01").press("Measure now")
    assert tracker.json("show 6")["status"] == "measured"
    later = page.follow("Look again later").press("Look again later", window="90")
    assert "A second look attest 6" in later.text
    assert tracker.json("show 7")["remeasure_on"] == "2026-05-02"


def test_a_void_is_taken_back(tracker, home):
    tracker("void 1 --why Slip")
    page = inside(home, "tests/1").follow("Restore").press("Restore", reason="It did ship")
    assert "Voided: Slip tester, 2 Mar 2026" in page.texts(".history li")
    assert tracker.json("show 1")["status"] == "measured"


def test_a_refusal_stays_on_the_form(tracker, home):
    again = inside(home, "tests/2/keep").press("Keep the change", 422, why=" ")
    assert "Say why it stays" in again.texts("#why-problem")[0]

    form = inside(home, "tests/2/revert")
    tracker("revert 2")
    late = form.press("Record a revert", 422, why="Lost clicks")
    assert "already reverted on 2 Mar 2026. To correct that, use “Amend”." in late.texts("[role=alert]")[0]
    assert late.fields("Record a revert")["why"] == ["Lost clicks"]
    assert "There is no hypothesis 99" in inside(home, "tests/99/keep", 404).text


def test_amending_changes_only_what_was_edited(tracker, home):
    tracker("amend 1 --tag old --why Before --reason Setting-up")
    form = inside(home, "tests/1").follow("Amend")
    assert "Say what to correct" in form.press("Save", 422, reason="None").text
    assert form.press("Save", 422, page="", reason="Slip").texts("#page-problem") == [
        "This cannot be left empty."
    ]

    tracker("amend 1 --why 'From a colleague' --reason Meanwhile")
    page = form.press("Save", page="/blog/p6", tag="", reason="Wrong page")

    test = tracker.json("show 1")
    assert (test["pages"], test["tag"], test["why"]) == (["/blog/p6"], None, "From a colleague")
    assert test["status"] == "measured"
    assert "improved" in page.texts("#earlier_results")[0]


def test_a_note_is_added_once_and_the_same_words_may_come_again(tracker, home):
    page = inside(home, "tests/1")
    for _ in range(2):
        after = page.press("Add the note", text="Seen in results")
    assert after.text.count("Seen in results") == 1
    assert after.press("Add the note", text="Seen in results").text.count("Seen in results") == 2
    assert after.press("Add the note", 422, text="").texts("#text-problem")


def test_a_test_without_data_says_so(tracker, home):
    Path("config.toml").write_text("simulated_today = 2026-05-01")
    page = inside(home, "tests/5").press("Measure now")
    assert "The stored data gives no new result." in page.text
    assert "--" not in page.text
    assert "Stop waiting" not in offered(page)


def test_a_source_that_never_delivers_can_be_given_up(tracker, home):
    tracker("import --source late", FakeSite().write(through=date(2026, 1, 5)))
    tracker("add --page /shop/p9 --change title --on 2026-01-01 --source late --source import")
    tracker("measure")
    page = inside(home, "tests/6").follow("Stop waiting").press("Stop waiting", why="It is gone")
    assert page.texts(".verdict") == ["unmeasurable (clicks)", "inconclusive (clicks)"]
