from datetime import date, timedelta
from pathlib import Path

import pytest

from tests.support.measuring import CHANGED, FIRST, LAST, caveats
from tests.support.reports import Webhook
from tests.support.site import FakeSite


@pytest.fixture
def days_pass(tracker, clock):
    """Page p0's test runs, and its source delivers that many days of the window, two days late."""
    clock.move_to(f"{CHANGED} 12:00")
    tracker("add --page /blog/p0 --change title")

    def deliver(site, days):
        clock.move_to(f"{CHANGED + timedelta(days + 2)} 12:00")
        tracker("import", site.write(through=CHANGED + timedelta(days)))
        return tracker("run").out

    return deliver


def losing(factor, last=date.max):
    return FakeSite(days=120, pages=12).scale("/blog/p0", factor, FIRST, last)


def test_a_clear_loss_is_told_everywhere_and_once_and_still_teaches_when_reverted(
    tracker, days_pass, monkeypatch
):
    site = losing(0.3, date(2026, 2, 9))
    Path("config.toml").write_text('[reports.destinations.chat]\nurl_env = "CHAT"\nweekly = false')
    with Webhook() as hook:
        monkeypatch.setenv("CHAT", hook.address)
        assert "ALARM" not in days_pass(site, 2)
        assert "#1 title on /blog/p0: ALARM. A clear loss: clicks -" in days_pass(site, 4)
        assert "ALARM" not in days_pass(site, 6)
        shown = tracker.json("show 1")
        alarm = shown["alarm"]
        assert (shown["status"], shown["result"], alarm["day"]) == ("running", None, "2026-02-07")
        assert alarm["lift"] == pytest.approx(-0.7, abs=0.06)
        for command in ("show 1", "review", "brief", "brief --page /shop/p1"):
            assert alarm["message"] in tracker(command).out
        assert f"ALARM {alarm['lift']:.0%}, day 8 of 21" in tracker("list").out
        assert "● clicks" in tracker("show 1").out
        assert "whether to revert #1" in tracker("report").out
        for command in ("report --format html", "show 1 --html"):
            assert 'aria-labelledby="test-1-picture"' in tracker(command).out
        assert "stay fixed" in tracker.error("extend 1 --window 60d")
        assert "Use `tracker revert 1`" in tracker.error("cancel 1")

        assert tracker.json("rules") == []
        tracker("revert 1")
        assert tracker.json("rules")[0]["lift"] == pytest.approx(alarm["lift"])
        assert (tracker.json("review"), tracker.json("brief")["alarms"]) == ([], [])
        [alert] = hook.received
        assert alert["message"].startswith("• #1 title on /blog/p0: A clear loss")
        days_pass(site, 8)
    shown = tracker.json("show 1")
    assert (shown["result"]["verdict"], shown["result"]["frame"]["window"]["last"]) == (
        "worsened",
        "2026-02-08",
    )
    assert "stopped_by_alarm" in caveats(shown)
    [rule] = tracker.json("rules")
    assert (rule["evidence"], rule["lift"]) == ([1], pytest.approx(-0.7, abs=0.06))
    [past] = tracker.json("report --week-of 2026-02-07")["alarms"]
    assert past["alarm"] == alarm


def test_a_win_and_a_small_loss_wait_for_their_verdicts_but_show_their_charts(tracker, days_pass):
    tracker("add --page /shop/p0 --change h1")
    days_pass(losing(0.92).scale("/shop/p0", 3, FIRST), 10)
    assert [each["alarm"] for each in tracker.json("list")] == [None, None]
    assert "2026-02-11\n" in tracker("show 2").out
    assert "<svg" in tracker("show 2 --html").out


def test_a_kept_change_runs_its_whole_window_and_is_asked_about_no_more(tracker, days_pass):
    days_pass(losing(0.3), 5)
    tracker("keep 1 --why 'Legal asked for it'")
    assert (tracker.json("review"), tracker.json("report")["alarms"]) == ([], [])
    days_pass(losing(0.3), 21)
    assert tracker.json("show 1")["result"]["frame"]["window"]["last"] == str(LAST)


def test_repaired_data_withdraws_an_alarm(tracker, days_pass):
    assert "ALARM" in days_pass(losing(0.3), 5)
    days_pass(losing(1), 6)
    assert (tracker.json("show 1")["alarm"], tracker.json("review")) == (None, [])


@pytest.mark.parametrize("last", [date.max, date(2026, 2, 4)])
def test_days_of_nothing_go_to_the_zero_gate_and_not_to_the_alarm(tracker, days_pass, last):
    assert "held" in days_pass(losing(0, last), 4)
    assert (tracker.json("show 1")["alarm"], "HELD" in tracker("list").out) == (None, True)
    assert [each["kind"] for each in tracker.json("review")] == ["held"]
    assert tracker.json("resolve 1 --discard --why 'No tag'")["alarm"] is None
    assert (days_pass(losing(0, last), 5).count("#1"), tracker.json("review")) == (0, [])
    assert tracker.json("resolve 1 --accept --why 'It was noindex'")["alarm"]["lift"] < -0.5
    assert [each["kind"] for each in tracker.json("review")] == ["alarm"]


def test_an_alarm_names_a_page_that_took_the_clicks_and_reverting_then_teaches_nothing(tracker, days_pass):
    site = losing(1).pass_on("/blog/p0", "/blog/fresh", 0.7, FIRST)
    assert "a day on /blog/fresh" in days_pass(site, 4)
    tracker("revert 1")
    assert tracker.json("rules")[0]["evidence"] == []
    days_pass(site, 6)
    assert tracker.json("rules")[0]["evidence"] == []
