from datetime import date

import numpy as np
import pytest

from tests.support.lessons import freeze_shop_titles, measured, replicated
from tests.support.site import FakeSite
from tracker.learning.progress.trend import Trend, trend_of


def test_an_empty_journal_gives_unknowns_and_claims_nothing(tracker, folder):
    found = tracker.json("learning")
    assert (found["cost"]["median_seconds"], found["cost"]["model_cost_usd"]) == (None, None)
    assert (found["outcomes"]["overall"]["lift"], found["outcomes"]["trend"]) == (None, "too_early")
    assert "Too early" in tracker("learning").out
    assert not list(folder.iterdir())


def test_checking_planning_and_starting_one_change_is_one_decision(tracker, clock):
    tracker("lessons add --rule 'Keep the brand last' --change title")
    for line in ("check", "check", "add --planned"):
        tracker(f"{line} --page /a --change title")
    tracker("start 1")
    tracker("add --page /b --change h1")
    applied = tracker.json("learning")["applied"]
    assert applied == {"decisions": 2, "with_rule_or_lesson": 1, "rules": {}, "lessons": {"1": 1}}
    assert tracker.json("learning --since 2026-03-03")["applied"]["decisions"] == 0


def test_known_errors_are_counted_as_stopped_or_made(tracker, clock):
    measured(tracker, *replicated("/blog", 0.6))
    tracker("check --page /blog/p20 --change title", status=3)
    tracker("add --page /blog/p21 --change title --planned", status=3)
    tracker("check --page /blog/p22 --change title", status=3)
    tracker("add --page /blog/p22 --change title")
    found = tracker.json("learning")
    assert (found["repeated_errors"]["changes_stopped"], found["repeated_errors"]["changes_made"]) == (2, 1)
    assert found["applied"]["rules"] == {"1": 3}


def test_changes_from_a_log_are_not_passed_off_as_free_of_errors(tracker, folder):
    (folder / "log.csv").write_text("date,page,change\n2025-01-05,/a,title\n")
    tracker("add --from log.csv")
    tracker("add --page /b --change title")
    assert "Not examined 1 from change logs" in tracker("learning").out


def test_an_override_that_turned_out_well_is_a_false_stop(tracker, clock):
    freeze_shop_titles(tracker)
    for page in ("/shop/p0", "/shop/p1", "/shop/p2"):
        tracker(f"check --page {page} --change title --override 'Worth a try'")
        tracker(f"add --page {page} --change title")
    clock.move_to("2026-03-30")
    after = date(2026, 3, 3)
    site = FakeSite(last=date(2026, 3, 29)).scale("/shop/p0", 2, after).scale("/shop/p1", 0.5, after)
    tracker("import", site.write())
    tracker("measure")
    assert tracker.json("learning")["false_stops"]["overrides"] == {"total": 3, "needless": 1, "justified": 1}


def test_a_hold_was_needless_if_a_person_accepts_its_numbers(tracker, clock):
    measured(tracker, *((f"/blog/p{page}", "2026-01-05", 0, "--change title") for page in range(3)))
    tracker("resolve 1 --accept --why 'The page was removed'")
    tracker("resolve 2 --discard --why 'The tag was lost'")
    found = tracker.json("learning")
    assert found["false_stops"]["holds"] == {"total": 3, "needless": 1, "justified": 1}
    assert found["cost"]["decisions_asked"] == 3


def test_the_cost_covers_passes_and_what_agents_report(tracker):
    freeze_shop_titles(tracker)
    for more in ("--cost 0.25", ""):
        tracker(f"attempt add --task build --tried 'clear the cache' --result failed --lesson no {more}")
        tracker("run")
    found = tracker.json("learning")
    cost = found["cost"]
    assert (cost["passes"], cost["api_calls_per_pass"], cost["decisions_asked_per_pass"]) == (2, 0, 0.5)
    assert found["repeated_errors"]["attempts_made"] == 1
    assert "$0.25, reported for 1 of 2 attempts" in tracker("learning").out


def test_expected_lift_is_compared_only_with_the_tests_that_had_one(tracker, clock):
    measured(
        tracker,
        ("/blog/p0", "2025-12-01", 1.5, "--change title --expected 10%"),
        ("/blog/p1", "2025-12-01", 0.5, "--change h1"),
        ("/blog/p2", "2026-01-05", 1.0, "--change h1"),
    )
    december, january = tracker.json("learning")["outcomes"]["months"]
    assert (december["month"], december["verdicts"]) == ("2025-12", {"improved": 1, "worsened": 1})
    assert december["expected_lift"] == pytest.approx(0.1)
    assert december["measured_lift"] == pytest.approx(0.5, abs=0.15)
    assert january["measured_lift"] is None
    assert "+10% / +" in tracker("learning").out


@pytest.mark.parametrize("months", [6, 12, 24])
def test_chance_alone_is_seldom_called_an_improvement(months):
    runs = np.random.default_rng(0).normal(size=(1000, months)).tolist()
    assert sum(trend_of(run) == Trend.IMPROVING for run in runs) <= 35


def test_a_steady_rise_or_fall_is_seen_once_there_are_enough_months():
    rising = [-0.1, 0.0, 0.02, 0.05, 0.1, 0.2]
    found = [trend_of(lifts) for lifts in (rising[:5], rising, rising[::-1])]
    assert found == [Trend.TOO_EARLY, Trend.IMPROVING, Trend.WORSENING]
