from datetime import date, timedelta
from pathlib import Path

import pytest

from tests.support.programme import WINTER, Programme
from tests.support.site import FakeSite
from tracker import Tracker
from tracker.app.project import Project
from tracker.app.transactions import reading
from tracker.days import Span
from tracker.learning.rules.evidence import count_sections
from tracker.learning.rules.history import list_rules, rule_changes
from tracker.learning.rules.models import advise
from tracker.pages import SITE


@pytest.fixture
def programme(tracker, clock):
    return Programme(tracker)


def codes(rule):
    return [caveat["code"] for caveat in rule["caveats"]]


def test_an_empty_folder_has_no_rules_and_gets_no_file(tracker, folder):
    assert tracker.json("rules") == []
    assert "no rule 1" in tracker.error("rules show 1")
    assert "no rule 1" in tracker.error("rules retire 1")
    assert "not a rule's status" in tracker.error("rules --status good", status=2)
    assert not list(folder.iterdir())


def test_replicated_tests_confirm_a_rule_that_shows_its_evidence_and_history(tracker, programme):
    [rule] = programme.replicate(1.4).run()
    scope = [rule[name] for name in ("change", "tag", "section", "source", "metric")]
    assert scope == ["title", None, "/blog", "import", "clicks"]
    assert (rule["status"], rule["evidence"], rule["months"]) == ("confirmed", [1, 2, 3, 4], [1, 2, 12])
    assert rule["low"] < 0.4 < rule["high"]
    assert [each.statement for each in Tracker().rules()] == [rule["statement"]]
    assert tracker.json("rules --status contested") == []

    shown = tracker("rules show 1").out
    assert "Seen only in December–February" in shown
    assert shown.count("supports") == 4
    assert [event["status"] for event in tracker.json("rules show 1")["history"]] == ["confirmed"]


def test_one_strong_test_confirms_nothing(programme):
    [rule] = programme.test("/blog/p0", 3, WINTER[0]).run()
    assert rule["status"] in ("observation", "tentative")


def test_history_grows_only_when_a_rule_changes(tracker, programme, clock):
    programme.replicate(1.4).run()
    clock.move_to("2026-03-09")
    tracker("note 1 nothing")
    tracker("measure")
    assert len(tracker.json("rules show 1")["history"]) == 1


def test_a_revert_removes_a_test_only_if_it_fell_inside_the_window(tracker, programme):
    programme.replicate(0.6).run()
    tracker("revert 1 --on 2026-02-20")
    tracker("revert 2 --on 2025-12-10")
    [rule] = tracker.json("rules")
    assert (rule["id"], rule["evidence"]) == (1, [1, 3, 4])
    assert rule["left_out"] == [{"hypothesis_id": 2, "reason": "reverted on 2025-12-10, inside its window"}]
    assert "stopped_early" in codes(rule)


def test_a_change_recorded_late_takes_the_test_it_overlapped_out(tracker, programme):
    programme.replicate(1.4).run()
    tracker("add --page /blog/p0 --change h1 --on 2025-12-08")
    rule = tracker.json("rules show 1")
    assert (rule["status"], rule["evidence"]) == ("tentative", [2, 3, 4])
    assert [event["status"] for event in rule["history"]] == ["confirmed", "tentative"]


def test_a_held_outcome_is_listed_and_does_not_teach(programme):
    [rule] = programme.replicate(1.4).test("/blog/p9", 0, WINTER[1]).run()
    assert (rule["evidence"], [test["hypothesis_id"] for test in rule["left_out"]]) == ([1, 2, 3, 4], [5])


def test_cancelling_the_tests_that_look_bad_is_noticed(tracker, programme):
    day = date(2026, 2, 15)  # A larger loss would raise an alarm, and could not be cancelled.
    programme.replicate(1.4).test("/blog/p8", 0.85, day).test("/blog/p9", 0.85, day).run()
    tracker("cancel 5")
    tracker("cancel 6")
    [rule] = tracker.json("rules")
    assert "stopped_early" in codes(rule)


def test_sections_that_disagree_keep_their_own_rules_and_point_at_each_other(tracker, programme):
    blog, shop = programme.replicate(1.4).replicate(0.6, "/shop").run()
    assert [(rule["status"], rule["harmful"]) for rule in (blog, shop)] == [
        ("confirmed", False),
        ("confirmed", True),
    ]
    assert "in /shop, rule 2 found the opposite" in blog["caveats"][-1]["message"]
    assert "No proposal" in tracker.error("rules accept 1")


def test_only_a_listed_person_widens_a_rule(tracker, programme):
    Path("config.toml").write_text('people = ["editor"]')
    assert [rule["section"] for rule in programme.replicate(0.6).replicate(0.6, "/shop").run()] == [
        "/blog",
        "/shop",
    ]
    assert "tracker rules accept 1" in tracker("rules").out
    tracker("check --page /docs/x --change title")
    assert "not among" in tracker.error("rules accept 1", status=2)

    wide = tracker.json("rules accept 1 --by editor")
    assert (wide["id"], wide["section"], wide["status"], len(wide["evidence"])) == (3, "*", "confirmed", 8)
    tracker("check --page /docs/x --change title", status=3)
    decision = tracker.json("rules show 2")["history"][-1]
    assert (decision["who"], decision["action"]) == ("editor", "rule_widened")


def test_a_rejected_proposal_stops_waiting(tracker, programme):
    programme.replicate(1.4).replicate(1.4, "/shop").run()
    tracker("rules reject 2 --why templates")
    assert tracker.json("rules show 1")["proposal"] is None
    assert len(tracker.json("rules")) == 2


def test_a_retired_rule_stops_blocking_keeps_its_history_and_can_be_restored(tracker, programme):
    programme.replicate(0.6).run()
    assert tracker.json("rules retire 1 --why rebuilt")["status"] == "retired"
    tracker("check --page /blog/p9 --change title")
    assert "already retired" in tracker.error("rules retire 1")
    assert "Retired it: rebuilt" in tracker("rules show 1").out

    assert tracker.json("rules restore 1")["status"] == "confirmed"
    tracker("check --page /blog/p9 --change title", status=3)


def test_a_rule_fades_and_a_past_day_still_shows_it_as_it_stood(tracker, programme, clock):
    programme.replicate(0.6).run()
    clock.move_to("2029-06-01")
    [rule] = tracker.json("rules")
    assert rule["status"] == "tentative"
    assert "old_evidence" in codes(rule)

    tracker("measure")
    with reading(Project.open()) as tx:
        assert list_rules(tx, as_of=date(2026, 3, 1)) == []
        assert [each.status for each in list_rules(tx, as_of=date(2026, 3, 2))] == ["confirmed"]
        assert rule_changes(tx, Span(date(2026, 3, 3), date(2029, 5, 31))) == []
        [change] = rule_changes(tx, Span.ending(tx.today, 7))
    assert (change.was, change.rule.status) == ("confirmed", "tentative")


def test_a_rule_keeps_its_id_when_the_config_redraws_the_sections(tracker, programme):
    programme.replicate(1.4).run()
    Path("config.toml").write_text('[sections]\n"/blog/*" = "articles"')
    assert tracker.json("rules retire 2")["section"] == "articles"
    assert [(rule["id"], len(rule["evidence"])) for rule in tracker.json("rules")] == [(1, 0), (2, 4)]


def test_advice_blocks_only_in_the_rules_own_section_and_season(programme):
    programme.replicate(0.6).run()
    with reading(Project.open()) as tx:

        def blocks(pages, change="title", month=3):
            [advice] = advise(list_rules(tx), count_sections(pages), change, None, date(2026, month, 1))
            assert advice.applies == ("reason to retest" not in advice.message)
            return advice.blocks

        assert blocks(["/blog/x"])
        assert blocks(["/a/x", "/blog/x"], "h1+title")
        assert blocks([SITE])
        assert not blocks(["/shop/x"])
        assert not blocks(["/blog/x"], month=7)


def test_a_rule_shows_each_test_with_the_interval_that_gave_its_verdict(tracker, programme):
    [rule] = programme.replicate(1.1).run()
    measured = [(each["result"]["low"], each["result"]["high"]) for each in tracker.json("list")]
    assert [(test["low"], test["high"]) for test in rule["tests"]] == measured


def test_the_brief_names_what_separates_a_contested_rules_tests(tracker, programme):
    for number in range(6):
        programme.test(f"/blog/p{number}", (1.6, 0.6)[number % 2], WINTER[number % 2])
    programme.run()
    assert "The season separates the results" in tracker("brief").out


def test_pages_changed_before_their_own_peaks_teach_nothing_unless_last_years_were_changes(tracker, clock):
    site, changed = FakeSite(days=480, pages=24), date(2026, 2, 1)
    pages = site.pages[:12:2]
    for first in (changed + timedelta(1), changed - timedelta(363)):
        site.scale(pages, 1.2, first, first + timedelta(20))
    tracker("import", site.write())
    for page in pages:
        tracker(f"add --page {page} --change title --on {changed}")
    tracker("measure")

    [rule] = tracker.json("rules")
    assert (rule["status"], abs(rule["lift"]) < 0.04, rule["season"] > 0.03) == ("observation", True, True)
    assert "in the same weeks a year before they moved +" in tracker("rules show 1").out

    tracker(f"add --change h1 --on {changed - timedelta(364)}", *(f"--page={page}" for page in pages))
    assert tracker.json("rules show 1")["season"] is None
