from datetime import date

import pytest

from tests.support.lessons import (
    CASES,
    SPRING_FREEZE,
    STORY,
    freeze_shop_titles,
    list_people,
    measured,
    replicated,
)
from tests.support.site import FakeSite


def kinds(tracker):
    return [item["kind"] for item in tracker.json("review")]


def settle(tracker, kind, answer="command"):
    """Run the command that the only waiting item offers, and see the item go."""
    [item] = tracker.json("review")
    assert item["kind"] == kind
    tracker(item[answer].removeprefix("tracker "), "--by", "ann")
    assert kinds(tracker) == []
    return item


def test_nothing_awaits_in_an_empty_folder(tracker, folder):
    assert "Nothing awaits" in tracker("review").out
    assert not list(folder.iterdir())


def test_a_held_test_awaits_and_is_in_the_zero_gates_replay(tracker, clock):
    measured(tracker, ("/blog/p0", "2026-01-05", 0, "--change title"))
    assert [test["id"] for test in tracker.json("lessons test 0")[0]["would_have_stopped"]] == [1]
    settle(tracker, "held", "alternative")
    tracker("resolve 1 --accept --why Real")
    settle(tracker, "harmful_change")


def test_unconfirmed_money_awaits(tracker, clock):
    list_people("[sources.crm]", 'kind = "import"', 'money = ["revenue"]')
    site = FakeSite().scale("/shop/p0", 1.5, date(2026, 1, 6))
    tracker("import --source crm", site.write(revenue=site.clicks))
    tracker("add --page /shop/p0 --change title --on 2026-01-05 --metric revenue")
    tracker("measure")
    settle(tracker, "unconfirmed_money")


def test_a_widening_awaits_and_a_lesson_against_a_confirmed_rule_conflicts(tracker, clock):
    measured(tracker, *replicated("/blog", 1.4), *replicated("/shop", 1.4))
    settle(tracker, "widening", "alternative")
    tracker(
        f"lessons add --warn --rule 'Leave shop titles alone' {STORY} --section /shop --change title",
        *("--must-stop", "/shop/x title", "--must-pass", "/blog/x title"),
    )
    assert "confirms as helpful" in settle(tracker, "conflicting_lessons", "alternative")["message"]


def test_a_proposed_lesson_awaits(tracker):
    list_people()
    tracker(f"lessons add --block {SPRING_FREEZE}")
    settle(tracker, "proposed_lesson")


def test_a_duplicate_merges_into_the_broader_lesson_with_its_history(tracker):
    tracker(f"lessons add --warn --rule Narrow {STORY} --page '/shop/s*' --months 3 {CASES} --by bob")
    assert (
        "stops every change" in tracker(f"lessons add --warn --rule Broad {STORY} --months 3-4 {CASES}").err
    )
    assert "does not do all" in tracker.error("lessons merge 2 --into 1")
    assert "itself" in tracker.error("lessons merge 2 --into 2", status=2)

    assert settle(tracker, "duplicate_lessons")["command"] == "tracker lessons merge 1 --into 2"
    _, narrow, broad = tracker.json("lessons list")
    assert (narrow["status"], narrow["merged_into"], broad["status"]) == ("merged", 2, "active")
    assert [entry["who"] for entry in broad["history"]] == ["bob", "tester", "ann"]


def test_a_merge_cannot_turn_a_block_into_a_warning(tracker):
    freeze_shop_titles(tracker)
    tracker(f"lessons add --warn {SPRING_FREEZE}")
    assert "does not do all" in tracker.error("lessons merge 1 --into 2 --by ann")
    settle(tracker, "conflicting_lessons")


@pytest.mark.parametrize(
    ("second", "found"),
    [
        ("--rule 'always put the year in titles.' --section /blog", ["duplicate_lessons"]),
        ("--rule 'Never put the year in the title'", ["conflicting_lessons"]),
        ("--rule 'Never put the year in the title' --section /shop", []),
        ("--rule 'Put the brand in the title' --section /blog", []),
    ],
)
def test_hints_are_compared_by_their_words_where_their_scopes_meet(tracker, second, found):
    tracker("lessons add --rule 'Put the year in the title' --section /blog")
    tracker(f"lessons add {second}")
    assert kinds(tracker) == found


def test_a_lesson_that_stops_what_another_must_pass_conflicts_until_a_person_keeps_both(tracker):
    freeze_shop_titles(tracker)
    tracker(
        f"lessons add --warn --rule 'Mind the summer' {STORY} --months jul",
        *("--must-stop", "/a h1 2026-07-09", "--must-pass", "/a h1 2026-09-09"),
    )
    settle(tracker, "conflicting_lessons", "alternative")


def test_a_lesson_goes_stale_when_it_ends(tracker, clock):
    tracker("lessons add --rule 'Freeze for the migration' --until 2026-03-02")
    assert kinds(tracker) == []
    clock.move_to("2026-03-03")
    settle(tracker, "stale_lesson")


def test_a_lesson_goes_stale_when_no_decision_has_used_it_for_over_a_year(tracker, clock):
    tracker("lessons add --rule 'Keep the brand last'")
    clock.move_to("2027-01-01")
    tracker("check --page /a --change title")
    clock.move_to("2027-12-01")
    assert kinds(tracker) == []
    clock.move_to("2028-03-01")
    assert "since 2027-01-01" in settle(tracker, "stale_lesson", "alternative")["message"]


def test_a_lesson_goes_stale_when_people_keep_overriding_it(tracker, clock):
    freeze_shop_titles(tracker)
    for page in "abc":
        assert kinds(tracker) == []
        tracker(f"add --page /shop/{page} --change title --planned --override 'It is fine'")
    assert "overridden 3 times" in settle(tracker, "stale_lesson", "alternative")["message"]
