"""``tracker daemon`` and ``tracker cron``."""

import os
import signal
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from threading import Event

import pytest

from jobs.daemon import serve, trigger_for
from tests.support.command import spawn
from tests.support.site import FakeSite
from tracker.app.workspace import Workspace
from tracker.config.load import load_config

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and a POSIX shell")


def configure(at="06:00", every_hours=24, timezone="UTC", folder=Path()):
    text = f'timezone = "{timezone}"\n[schedule]\nat = "{at}"\nevery_hours = {every_hours}\n'
    (folder / "config.toml").write_text(text)


def read_until(stream, words):
    line = next((line for line in stream if words in line), None)
    assert line, f"The process ended without saying {words!r}."
    return line


@posix
def test_the_real_daemon_measures_what_is_due_and_stops_on_sigterm(tracker):
    today = datetime.now(UTC).date()
    changed_on = today - timedelta(25)
    tracker("import", FakeSite(last=today, days=120).scale("/blog/p0", 1.6, changed_on).write())
    tracker(f"add --page /blog/p0 --change title --on {changed_on}")

    with spawn("daemon") as daemon:
        try:
            assert "06:00 UTC" in read_until(daemon.stderr, "The next is at")
        finally:
            daemon.send_signal(signal.SIGTERM)
        out, err = daemon.communicate(timeout=120)

    assert (daemon.returncode, err) == (0, "Stopped.\n")
    assert "#1 title on /blog/p0: improved" in out
    assert tracker.json("show 1")["status"] == "measured"


def test_the_daemon_keeps_its_schedule_through_a_sleep_and_edits_to_the_config(clock):
    configure()
    stopped, seen = Event(), []
    between_passes = [
        lambda: (clock.move_to("2026-03-03 06:01"), Path("config.toml").write_text("timezone = ")),
        lambda: (clock.move_to("2026-04-05 15:00"), configure("09:30", 12, "Europe/Berlin")),
        stopped.set,
    ]

    def on_pass(site, summary, next_pass):
        seen.append((len(summary.failures), next_pass.isoformat()))
        between_passes.pop(0)()

    serve(Workspace.open(), stopped, on_pass, apart=False)

    assert seen == [
        (0, "2026-03-03T06:00:00+00:00"),
        (1, "2026-03-04T06:00:00+00:00"),
        (0, "2026-04-05T21:30:00+02:00"),
    ]


@pytest.mark.parametrize(
    "eve", [datetime(2026, 3, 28, 12, tzinfo=UTC), datetime(2026, 10, 24, 12, tzinfo=UTC)]
)
def test_no_day_is_missed_when_the_clocks_change(eve):
    configure("02:30", timezone="Europe/Berlin")
    assert trigger_for(load_config()).get_next_fire_time(None, eve).day == eve.day + 1


@pytest.mark.parametrize("at", ["6", '"noon"', '"25:00"', '"06:00+03:00"'])
def test_a_time_that_is_not_a_time_of_day_is_refused(tracker, at):
    Path("config.toml").write_text(f"[schedule]\nat = {at}")
    assert "`schedule.at`" in tracker.error("daemon")


@posix
def test_the_cron_line_runs_in_a_bare_environment(tracker, folder, monkeypatch):
    home = folder / "it's 100% $(mine)"
    home.mkdir()
    configure(every_hours=6, folder=home)
    monkeypatch.setenv("TRACKER_CONFIG", str(home))
    monkeypatch.setenv("TRACKER_DATABASE_URL", os.environ.get("TRACKER_DATABASE_URL", "sqlite:///other.db"))

    entry = tracker.json("cron")
    _, hours, *days, command = entry["line"].split(" ", 5)

    assert (len(hours.split(",")), days) == (4, ["*", "*", "*"])
    assert "%" not in command.replace(r"\%", "")
    needed = {name: os.environ[name] for name in entry["variables"]}
    ran = subprocess.run(
        ["/bin/sh", "-c", command.replace(r"\%", "%")], env=needed, cwd="/", capture_output=True
    )
    assert (ran.returncode, ran.stdout, ran.stderr) == (0, b"", b"")
    assert [each["action"] for each in tracker.json("journal")] == ["run"]


@posix
def test_the_cron_line_holds_no_secret_and_will_not_run_on_the_wrong_database(tracker, folder, monkeypatch):
    Path("key.json").touch()
    Path("config.toml").write_text(
        '[sources.google]\nkind = "search-console"\nproperty = "sc-domain:example.com"'
    )
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", "key.json")
    monkeypatch.setenv("TRACKER_HEARTBEAT_URL", "http://127.0.0.1/hush")
    monkeypatch.setenv("TRACKER_DATABASE_URL", "postgresql://team:hush@127.0.0.1/site")

    ran = tracker("cron")

    assert "hush" not in ran.out + ran.err
    assert str(folder / "key.json") in ran.out
    assert "set TRACKER_DATABASE_URL, TRACKER_HEARTBEAT_URL." in ran.err
    refused = subprocess.run(
        ["/bin/sh", "-c", ran.out.split(" ", 5)[5]], env={}, capture_output=True, text=True
    )
    assert refused.returncode
    assert "TRACKER_DATABASE_URL" in refused.stderr
    assert not Path("tracker.db").exists()
