"""Amend, void and keep, and what the rules, the checks and the reports then say."""

from datetime import date
from pathlib import Path

import pytest

from tests.support.measuring import CHANGED, FIRST, LAST, caveats, measured
from tests.support.site import FakeSite

pytestmark = pytest.mark.usefixtures("clock")


@pytest.fixture
def loser(tracker):
    """Test 1: a title on /blog/p0 that halved its clicks."""
    tracker("import", FakeSite(days=150, pages=24).scale("/blog/p0", 0.5, FIRST).write())
    assert measured(tracker)["result"]["verdict"] == "worsened"


def rule(tracker, change="title"):
    return next(each for each in tracker.json("rules") if each["change"] == change and not each["tag"])


def corrected(rule):
    return [(each["hypothesis_id"], each["correction"], each["lift"] < -0.3) for each in rule["corrected"]]


def blocked(tracker, page="/blog/p0"):
    return not tracker.json(f"check --page {page} --change title", status=None)["allowed"]


def test_a_new_page_is_measured_again_and_the_rule_keeps_a_trace(tracker, loser):
    amended = tracker.json("amend 1 --page /blog/p3 --reason 'Wrong page' --by ana")
    assert (amended["id"], amended["pages"], amended["status"]) == (1, ["/blog/p3"], "measured")
    assert abs(amended["result"]["lift"]) < 0.15
    assert [each["verdict"] for each in amended["earlier_results"]] == ["worsened"]
    assert (
        amended["baseline"] == tracker.json(f"add --page /blog/p3 --change title --on {CHANGED}")["baseline"]
    )
    assert not blocked(tracker)
    assert (rule(tracker)["evidence"], rule(tracker)["left_out"]) == ([1], [])
    assert corrected(rule(tracker)) == [(1, "amended", True)]
    [entry] = [each for each in tracker.json("journal 1") if each["action"] == "amended"]
    assert (entry["who"], entry["message"]) == ("ana", "Wrong page. Changed pages: /blog/p0 → /blog/p3.")


def test_a_new_kind_moves_the_same_result_to_another_rule(tracker, loser):
    before = tracker.json("show 1")["result"]
    amended = tracker.json("amend 1 --change h1 --reason 'It was the heading'")
    assert (amended["result"], amended["earlier_results"]) == (before, [])
    assert (rule(tracker)["evidence"], rule(tracker, "h1")["evidence"]) == ([], [1])
    assert corrected(rule(tracker)) == corrected(rule(tracker, "h1")) == [(1, "amended", True)]


def test_other_words_change_no_rule_and_make_no_second_test(tracker, loser):
    again = tracker.json(f"add --page /blog/p0 --change title --on {CHANGED} --why Shorter")
    assert again["id"] == 1
    assert "tracker amend 1 --why Shorter" in again["warnings"][0]["message"]
    assert tracker.json("amend 1 --why Shorter --reason Forgot")["why"] == "Shorter"
    assert tracker.json("amend 1 --why '' --reason Untrue")["why"] is None
    assert (rule(tracker)["evidence"], corrected(rule(tracker))) == ([1], [])


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("amend 1 --window 7d --reason x", 1, "stay fixed"),
        ("amend 1 --metric impressions --reason x", 2, "no metric"),
        ("amend 1 --reason x", 2, "Say what to correct"),
        ("amend 1 --tag a --reason ' '", 2, "--reason"),
        ("amend 1 --change titel --reason x", 2, "Did you mean 'title'"),
        ("amend 1 --on 2027-01-01 --reason x", 2, "future"),
        ("amend 1 --page /blog/p3 --reverted-on 2026-01-01 --reason x", 2, "cannot have been reverted"),
        ("void 9 --why x", 1, "no hypothesis 9"),
    ],
)
def test_a_refused_correction_names_its_cause_and_changes_nothing(tracker, loser, line, status, cause):
    before = tracker.json("list"), tracker.json("journal")
    assert cause in tracker.error(line, status=status)
    assert (tracker.json("list"), tracker.json("journal")) == before


def test_only_a_person_corrects_a_known_result(tracker, loser):
    Path("config.toml").write_text('people = ["ana"]')
    tracker("add --page /blog/p3 --change h1")
    assert tracker.json("void 2 --why Slip")["status"] == "void"
    assert "people" in tracker.error("void 1 --why Disliked", status=2)
    assert "people" in tracker.error("amend 1 --page /blog/p6 --reason Disliked", status=2)


def test_a_void_record_stops_teaching_and_blocking_until_it_is_restored(tracker, loser):
    assert blocked(tracker)
    assert tracker.json("void 1 --why 'Never deployed'")["status"] == "void"
    assert not blocked(tracker)
    assert tracker.json("review") == tracker.json("report")["outcomes"] == rule(tracker)["evidence"] == []
    assert "(voided: 1)" in rule(tracker)["caveats"][0]["message"]
    assert "1 leaned to harm and 0 to gain" in rule(tracker)["caveats"][0]["message"]
    assert "--restore" in tracker.error("amend 1 --tag a --reason x")
    tracker("amend 1 --restore --reason 'It was deployed'")
    assert (blocked(tracker), rule(tracker)["evidence"], corrected(rule(tracker))) == (True, [1], [])


def test_a_cancelled_change_still_overlaps_and_a_void_one_does_not(tracker):
    tracker("import", FakeSite(days=150, pages=24).write())
    tracker("add --page /blog/p0 --change h1 --on 2026-02-05 --window 60d")
    tracker("cancel 1")
    assert "overlapping_change" in caveats(measured(tracker))
    assert (rule(tracker)["evidence"], corrected(rule(tracker))) == ([], [])
    tracker("void 1 --why 'Never deployed'")
    shown = tracker.json("show 2")
    assert ("overlapping_change" in caveats(shown), shown["earlier_results"]) == (False, [])
    assert rule(tracker)["evidence"] == [2]


def test_a_change_that_is_back_dated_into_a_known_loss_leaves_a_trace(tracker, loser):
    tracker(f"add --page /blog/p0 --change h1 --on {LAST}")
    assert (rule(tracker)["evidence"], corrected(rule(tracker))) == ([], [(1, "overlapped", True)])


@pytest.mark.parametrize("escape", ["cancel 1", "void 1 --why x", "amend 1 --page /blog/p6 --reason x"])
def test_a_short_twin_never_takes_the_place_of_the_first_test(tracker, escape):
    tracker("import", FakeSite(days=150, pages=24).scale("/blog/p0", 1.5, FIRST).write())
    tracker(f"add --page /blog/p0 --change title --on {CHANGED} --window 60d")
    assert measured(tracker, "--page /blog/p0 --window 7d")["repeats"] == 1
    assert "stay fixed" in tracker.error("amend 1 --window 7d --reason Fishing")
    tracker(escape)
    assert rule(tracker)["evidence"] == []


def test_a_record_that_was_voided_before_any_result_can_be_added_anew(tracker):
    tracker("import", FakeSite(days=150, pages=24).write())
    tracker(f"add --page /blog/p0 --change title --on {CHANGED} --window 60d")
    tracker("void 1 --why 'Wrong window'")
    assert measured(tracker)["repeats"] is None
    assert (rule(tracker)["evidence"], corrected(rule(tracker))) == ([2], [])


def test_a_mistyped_revert_can_be_corrected(tracker, loser):
    tracker("revert 1 --on 2026-02-10")
    assert (rule(tracker)["evidence"], corrected(rule(tracker))) == ([], [(1, "reverted", True)])
    assert "amend 1 --reverted-on 2026-03-01" in tracker.error("revert 1 --on 2026-03-01")
    assert tracker.json("amend 1 --reverted-on 2026-03-01 --reason Typo")["reverted_on"] == "2026-03-01"
    assert rule(tracker)["evidence"] == [1]
    tracker("amend 1 --not-reverted --reason 'Another test'")
    assert [each["ids"] for each in tracker.json("review")] == [[1]]


def test_a_decision_on_a_hold_can_be_turned_round(tracker):
    tracker("import", FakeSite(days=150, pages=24).scale("/blog/p0", 0, FIRST).write())
    assert measured(tracker)["status"] == "held"
    assert tracker.json("resolve 1 --discard --why 'No tag'")["result"]["verdict"] == "unmeasurable"
    assert "nothing about it awaits" in tracker.error("resolve 1 --discard --why Again")
    assert tracker.json("resolve 1 --accept --why 'It was noindex'")["result"]["verdict"] == "worsened"
    assert rule(tracker)["evidence"] == [1]
    tracker("resolve 1 --discard --why 'I dislike it'")
    assert [each["correction"] for each in rule(tracker)["corrected"]] == ["withdrawn"]


def test_a_result_in_the_second_source_cannot_be_cancelled_away(tracker):
    site = FakeSite(days=150, pages=24)
    tracker("import --source google", site.write(through=date(2026, 2, 10)))
    tracker("import --source bing", site.write())
    assert measured(tracker, "--page /blog/p0 --source google --source bing")["status"] == "waiting"
    assert "has a result in bing" in tracker.error("cancel 1")
    assert tracker.json("resolve 1 --discard --why 'No more exports'")["status"] == "measured"


@pytest.mark.parametrize("decision", ["keep 1 --why 'Legal wants it'", "revert 1"])
def test_a_harmful_change_stays_on_one_list_until_it_is_decided(tracker, clock, loser, decision):
    clock.move_to("2026-04-20")
    [matter] = tracker.json("review")
    assert (matter["kind"], matter["command"]) == ("harmful_change", "tracker revert 1")
    report = tracker.json("report")
    [reported] = report["decisions"]
    assert report["outcomes"] == []
    assert matter.items() <= reported.items()
    assert "Needs a decision: whether to revert #1 title on /blog/p0 (clicks -46%)." in report["summary"]
    tracker(decision)
    assert tracker.json("review") == tracker.json("report --all")["decisions"] == []
    assert tracker.json("report --all")["outcomes"][0]["recommendation"]["code"] == "nothing"
    assert tracker.json("report --week-of 2026-03-02")["decisions"] == [reported]
    assert rule(tracker)["evidence"] == [1]
