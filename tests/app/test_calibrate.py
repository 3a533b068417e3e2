from datetime import date

from tests.support.site import FakeSite
from tests.support.traffic import rates


def test_it_shows_fewer_false_verdicts_than_before_and_after(tracker, clock):
    site = FakeSite(days=250, pages=20)
    tracker("import", site.write(clicks=site.rng.poisson(rates(site.rng, level=300, wander=0.05))))

    found = tracker.json("calibrate --trials 60")

    assert found["trials"] == 60
    assert found["false_verdict_rate"] <= found["most_by_chance"] < found["before_after_false_verdict_rate"]


def test_it_is_repeatable_and_names_both_methods(tracker, clock):
    tracker("import", FakeSite(days=90, pages=8).write())

    shown = tracker("calibrate --trials 5").out

    assert "plain before/after" in shown
    assert tracker("calibrate --trials 5").out == shown


def test_real_changes_are_not_counted_as_false_verdicts(tracker, clock):
    site = FakeSite(days=70, pages=4)
    tracker("import", site.scale(["/blog/p0", "/blog/p1"], 5, date(2026, 2, 1)).write())
    tracker("add --page '/blog/*' --change title --on 2026-01-31")

    found = tracker.json("calibrate --trials 20")

    assert found["pages"] == 2
    assert found["false_verdict_rate"] <= 0.1


def test_too_little_data_is_explained(tracker, clock, folder):
    assert "no data yet" in tracker.error("calibrate")
    assert not list(folder.iterdir())

    tracker("import", FakeSite(days=30).write())

    assert "Import earlier days" in tracker.error("calibrate")
