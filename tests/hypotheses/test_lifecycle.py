import random
from datetime import date, timedelta

import pytest
from sqlalchemy import text

from tests.support.site import FakeSite
from tracker import Tracker, TrackerError
from tracker.app.project import Project
from tracker.app.transactions import writing

pytestmark = pytest.mark.usefixtures("clock")


def test_a_plan_gets_its_dates_when_it_starts(tracker, clock):
    planned = tracker.json("add --planned --page /x --change title")
    assert (planned["status"], planned["changed_on"], planned["remeasure_on"]) == ("planned", None, None)
    clock.move_to("2026-03-10")
    started = tracker.json("start 1 --on 2026-03-09")
    assert (started["status"], started["remeasure_on"]) == ("running", "2026-03-30")
    assert "only one that is planned" in tracker.error("start 1")


def test_a_running_test_shows_progress_and_no_verdict(tracker, clock):
    tracker("import", FakeSite(last=date(2026, 3, 12)).write(through=date(2026, 3, 1)))
    tracker("add --page /blog/p0 --change title")
    clock.move_to("2026-03-12")
    [shown] = tracker.json("measure 1")
    assert (shown["progress"], shown["result"]) == ({"days_passed": 10, "days_left": 11}, None)


def test_a_window_can_be_extended_only_while_it_is_open(tracker, clock):
    tracker("add --page /x --change title")
    assert tracker.json("extend 1 --window 4w")["remeasure_on"] == "2026-03-30"
    assert "already 28 days" in tracker.error("extend 1 --window 7d", status=2)
    clock.move_to("2026-03-31")
    assert "follow-up" in tracker.error("extend 1 --window 6w")


def test_a_measured_test_cannot_be_made_to_vanish(tracker):
    tracker("import", FakeSite().write())
    tracker("add --page /blog/p0 --change title --on 2026-02-01")
    tracker("measure")
    assert "is measured" in tracker.error("cancel 1")


def test_a_follow_up_is_linked_and_is_never_evidence(tracker):
    tracker("import", FakeSite(days=300).scale("/blog/p0", 1.5, date(2025, 11, 2)).write())
    tracker("add --page /blog/p0 --change title --on 2025-11-01")
    tracker("measure")
    again = tracker.json("follow-up 1 --at 90d")
    assert (again["follows"], again["remeasure_on"]) == (1, "2026-01-30")
    assert tracker.json("measure")[0]["result"]["verdict"] == "improved"
    assert [rule["evidence"] for rule in tracker.json("rules")] == [[1]]


def test_the_journal_says_who_did_what_and_refuses_edits(tracker):
    tracker("add --page /x --change title --by ana")
    tracker("note 1 'Deployed at noon' --by ben")
    tracker("cancel 1 --why 'Wrong page'")
    entries = [(each["who"], each["action"], each["at"]) for each in tracker.json("journal 1")]
    at = "2026-03-02T12:00:00Z"
    assert [each for each in entries if each[1] != "checked"] == [
        ("ana", "added", at),
        ("ben", "note", at),
        ("tester", "cancelled", at),
    ]
    assert "Deployed at noon" in tracker("show 1").out
    for edit in ("UPDATE journal SET who = 'x'", "DELETE FROM journal"):
        with pytest.raises(TrackerError, match="only appended"), writing(Project.open()) as tx:
            tx.session.execute(text(edit))


def test_programs_add_and_measure_through_the_facade(tracker):
    tracker("import", FakeSite().scale("/blog/p0", 1.5, date(2026, 2, 2)).write())
    project = Tracker()
    added = project.add("/blog/p0", "title", window="21d", on=date(2026, 2, 1))
    [measured] = project.measure()
    assert (measured.id, measured.result.verdict) == (added.id, "improved")
    with pytest.raises(TrackerError, match="Did you mean"):
        project.add("/x", "titel")


NEXT = {
    "planned": {"planned", "running", "cancelled"},
    "running": {"running", "waiting", "measured", "cancelled"},
    "waiting": {"waiting", "measured", "cancelled"},
    "measured": {"measured"},
    "cancelled": {"cancelled"},
}


@pytest.mark.parametrize("seed", range(2))
def test_random_steps_only_move_forward_and_only_append(tracker, clock, seed):
    rng = random.Random(seed)
    tracker("import", FakeSite(last=date(2026, 12, 1), days=400, pages=14).write())
    steps = [
        "start {}",
        "cancel {}",
        "note {} x",
        "extend {} --window 9d",
        "revert {}",
        "measure",
        "measure {}",
    ]
    steps += ["add --page /blog/p{} --change title --window 7d", "add --planned --page /shop/p{} --change h1"]
    before, journal = [], tracker.json("journal")
    for _ in range(40):
        ran = tracker(rng.choice(steps).format(rng.randint(1, 4)), status=None)
        if ran.status in (1, 2):
            assert tracker.json("journal") == journal
        clock.tick(timedelta(rng.choice([0, 0, 5])))
        after, entries = tracker.json("list"), tracker.json("journal")
        assert entries[: len(journal)] == journal
        for old, new in zip(before, after, strict=False):
            assert new["status"] in NEXT[old["status"]]
            assert old["result"] in (None, new["result"])
        before, journal = after, entries
    assert {each["status"] for each in before} & {"measured", "cancelled"}


def test_show_tells_of_an_override(tracker):
    tracker("add --page /a --change title")
    tracker("add --page /a --change h1 --planned --override 'Legal asked'")
    assert "Legal asked" in tracker("show 2").out


def test_show_says_why_a_result_is_no_longer_evidence(tracker):
    tracker("import", FakeSite().write())
    tracker("add --page /blog/p0 --change title --on 2026-02-01")
    tracker("measure")
    tracker("add --page /blog/p0 --change h1 --on 2026-02-10")
    assert "overlapped by test 2" in tracker("show 1").out


def test_a_filter_that_matches_nothing_does_not_claim_an_empty_list(tracker):
    assert "unknown until its days arrive" in tracker("add --page /a --change title").out
    assert tracker("list --status held").out == "No hypothesis matches.\n"
