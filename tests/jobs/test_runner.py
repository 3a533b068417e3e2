from datetime import date
from pathlib import Path

import pytest

from tests.support.search_console import FakeSearchConsole
from tests.support.service import Answer, FakeService
from tests.support.site import FakeSite
from tests.support.small_project import add_due_changes, small_site, stored_rows
from tracker.app.project import Project
from tracker.app.transactions import reading
from tracker.store.locks import run_lock


class Monitor(FakeService):
    def handle(self, asked):
        self.requests.append(asked)
        return Answer(503 if self.down else 200)


@pytest.fixture
def monitor(monkeypatch):
    with Monitor() as service:
        monkeypatch.setenv("TRACKER_HEARTBEAT_URL", f"{service.url}/ping/secret-id")
        yield service


def passes(tracker):
    return [entry for entry in tracker.json("journal") if entry["action"] == "run"]


def test_a_run_with_nothing_to_say_is_quiet_and_leaves_its_mark(tracker, clock):
    ran = tracker("run")

    assert (ran.out, ran.err) == ("", "")
    [entry] = passes(tracker)
    assert (entry["who"], entry["details"]) == ("scheduler", {"seconds": 0, "api_calls": 0, "failures": []})
    with reading(Project.open()) as tx:
        assert tx.fact("last_run") == "2026-03-02T12:00:00+00:00"


def test_a_run_carries_on_past_a_failure_and_sends_no_heartbeat(tracker, clock, monitor):
    tracker("import", small_site().write())
    add_due_changes(tracker)
    with FakeSearchConsole() as google:
        google.configure(history_days=10)
        google.down = True
        summary = tracker.json("run", status=1)

    assert [each["id"] for each in summary["measured"]] == [1, 2]
    assert ["503" in failure for failure in summary["failures"]] == [True]
    assert passes(tracker)[0]["details"]["api_calls"] == len(google.requests)
    assert monitor.requests == []


def test_a_bug_in_one_job_stops_no_other_and_its_text_is_not_shown(tracker, monkeypatch):
    def broken(*_):
        raise KeyError("a-secret-token")

    monkeypatch.setattr("jobs.runner.remeasure", broken)
    assert tracker.error("run") == "Error: Measuring failed: an unexpected KeyError. Report this."
    assert len(passes(tracker)) == 1


def test_a_good_run_calls_the_monitor(tracker, monitor, monkeypatch):
    tracker("run")
    monkeypatch.delenv("TRACKER_HEARTBEAT_URL")
    Path("config.toml").write_text(f'[schedule]\nheartbeat_url = "{monitor.url}/from-config/"')
    tracker("run")

    assert [asked.path for asked in monitor.requests] == ["/ping/secret-id", "/from-config/"]


def test_a_failed_heartbeat_warns_without_its_address(tracker, monitor, monkeypatch):
    monitor.down = True
    refused = tracker("run").err
    monkeypatch.setenv("TRACKER_HEARTBEAT_URL", "secret-id")
    malformed = tracker("run").err
    Path("config.toml").write_text('[schedule]\nheartbeat_url_env = "TRACKER_FORGOTTEN"')

    assert "answered 503" in refused
    assert "not reached" in malformed
    assert "TRACKER_FORGOTTEN is not set" in tracker("run").err
    assert "secret-id" not in refused + malformed + str(stored_rows())


def test_a_second_run_steps_aside_and_speaks_up_if_the_first_seems_stuck(tracker, clock, monitor):
    tracker("run")
    with run_lock(Project.open().database):
        assert (tracker.json("run")["skipped"], tracker("run").err) == (True, "")
        clock.move_to("2026-03-05")
        assert "none has finished since 2026-03-02" in tracker("run").err

    assert len(passes(tracker)) == len(monitor.requests) == 1
    assert not tracker.json("run")["skipped"]


def test_one_run_makes_up_for_a_month_of_downtime(tracker, clock):
    site = FakeSite(last=date(2026, 4, 30), days=200).scale("/blog/p0", 1.6, date(2026, 3, 3))
    with FakeSearchConsole(site) as google:
        google.configure(history_days=120)
        tracker("add --page /blog/p0 --change title --window 21d")
        tracker("run")
        clock.move_to("2026-04-06 12:00")
        summary = tracker.json("run")
        again = tracker("run")

    [measured] = summary["measured"]
    assert (measured["result"]["verdict"], measured["result"]["raw"]["after"]["known_days"]) == (
        "improved",
        21,
    )
    assert summary["reports"]
    assert (again.out, again.err) == ("", "")


def test_a_clock_that_is_set_back_repeats_nothing(tracker, clock):
    tracker("import", small_site().write())
    add_due_changes(tracker)
    tracker("run")
    results = [each["result"] for each in tracker.json("list")]

    for moment in ("2026-02-10 12:00", "2026-03-02 13:00"):
        clock.move_to(moment)
        summary = tracker.json("run")
        assert (summary["measured"], summary["reports"]) == ([], [])
    assert [each["result"] for each in tracker.json("list")] == results
