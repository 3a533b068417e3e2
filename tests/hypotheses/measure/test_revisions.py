"""Results whose data or method has changed are replaced, and stay in the history."""

import pytest

from tests.support.measuring import FIRST, caveats, measured
from tests.support.site import FakeSite
from tracker.hypotheses.measure import run, verdict

pytestmark = pytest.mark.usefixtures("clock")


def site():
    return FakeSite(days=150, pages=24)


def test_the_right_file_replaces_the_verdict_of_a_wrong_one(tracker):
    tracker("import", site().scale("/blog/p0", 0.5, FIRST).write())
    wrong = measured(tracker)["result"]
    measured(tracker, "--page /shop/p1")
    imported = tracker.json("import", site().write())
    assert imported["revised"] == [1]
    assert "#1 (title on /blog/p0)" in imported["warnings"][-1]
    assert tracker.json("check --page /blog/p0 --change title")["allowed"]

    [again] = tracker.json("run")["measured"]
    assert (again["earlier_results"], again["data_revised"]) == ([wrong], False)
    assert abs(again["result"]["lift"]) < 0.15
    assert "replaces the result of that day (worsened" in caveats(again)["remeasured"]
    assert tracker.json("rules")[0]["tests"][0]["lift"] == pytest.approx(again["result"]["lift"])
    assert tracker.json("review") == tracker.json("measure") == []


def test_wrong_controls_matter_too(tracker):
    wrong = site()
    for page in wrong.pages[1:]:
        wrong.scale(page, 2, FIRST)
    tracker("import", wrong.write())
    assert measured(tracker)["result"]["verdict"] == "worsened"
    assert tracker.json("import", site().write())["revised"] == [1]


def test_a_small_revision_changes_nothing(tracker):
    tracker("import", site().write())
    first = measured(tracker)
    imported = tracker.json("import", site().scale("/blog/p0", 1.02, FIRST).write())
    assert (imported["changed"], imported["revised"], tracker.json("measure")) == (True, [], [])
    assert tracker.json("list") == [first]


def test_data_that_is_put_back_in_time_leaves_the_result_alone(tracker):
    tracker("import", site().write())
    first = measured(tracker)
    assert tracker.json("import", site().scale("/blog/p0", 3, FIRST).write())["revised"] == [1]
    assert tracker.json("import", site().write())["revised"] == []
    assert (tracker.json("measure"), tracker.json("list")) == ([], [first])


def test_remeasure_renews_every_result_of_an_older_method(tracker, clock, monkeypatch):
    tracker("import", site().scale("/blog/p0", 1.6, FIRST).write())
    with monkeypatch.context() as older:
        older.setattr(verdict, "METHOD_VERSION", 0)
        old = [measured(tracker, f"--page {page}")["result"] for page in ("/blog/p0", "/shop/p1")]
    measured(tracker, "--page /shop/p4")
    clock.move_to("2026-03-20")
    assert tracker.json("measure") == []
    assert "unexpected extra argument" in tracker.error("remeasure 1", status=2).lower()
    renewed = tracker.json("remeasure")
    assert [each["earlier_results"] for each in renewed] == [[result] for result in old]
    assert {each["result"]["method_version"] for each in renewed} == {run.METHOD_VERSION}
    assert tracker.json("remeasure") == tracker.json("report")["outcomes"] == []
