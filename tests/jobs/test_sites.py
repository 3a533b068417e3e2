"""``tracker sites run``, and the schedule of a workspace."""

import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from queue import Queue

import pytest

from jobs import daemon, sites
from tests.support.site import FakeSite
from tests.support.workspace import own_databases, site
from tracker.app.run import Summary
from tracker.app.workspace import Workspace
from tracker.reports.translate import Language
from tracker.store.locks import run_lock

pytestmark = [own_databases, pytest.mark.skipif(sys.platform == "win32", reason="needs signals")]

# Stands in for the command, and does what the site's name says.
STAND_IN = f"""
import os, time
name = os.path.basename(os.getcwd())
open("started", "w").write(os.environ.get("TRACKER_HEARTBEAT_URL", ""))
if name == "hangs": time.sleep(600)
if name == "killed": os.kill(os.getpid(), 9)
if name == "crashes": raise KeyError("hush")
print({sites.packed(Summary())!r})
"""


@pytest.fixture
def stand_in(monkeypatch):
    monkeypatch.setattr(sites, "TRACKER", (sys.executable, "-S", "-c", STAND_IN))


def test_one_cron_line_serves_every_site_and_says_which_failed(tracker):
    today = datetime.now(UTC).date()
    changed_on, shop = today - timedelta(25), site("наш магазин", "schedule.every_hours = 6")
    tracker(
        "import", FakeSite(last=today, days=120).scale("/blog/p0", 1.6, changed_on).write(), "--config", shop
    )
    tracker(f"add --page /blog/p0 --change title --on {changed_on} --config", shop)
    site("broken", "timezone = ")

    _, hours, *_, command = tracker.json("cron")["line"].split(" ", 5)
    ran = subprocess.run(["/bin/sh", "-c", command], env={}, cwd="/", capture_output=True, encoding="utf-8")

    assert (len(hours.split(",")), ran.returncode) == (4, 1)
    assert "наш магазин: #1 title on /blog/p0: improved" in ran.stdout
    assert ran.stderr.startswith("broken: Error: ")
    assert list((shop / "reports").glob("*.html"))
    assert list(Path().rglob("tracker.db")) == [shop / "tracker.db"]


def test_a_sites_next_step_is_worded_as_a_command(tracker):
    site("shop").joinpath("tracker.db").write_text("Not a database. " * 100)
    assert "`tracker restore FILE --force`" in tracker("sites run", status=1).err


def test_a_crash_a_kill_and_a_hang_stop_no_other_site(tracker, stand_in):
    site("crashes"), site("hangs", "schedule.timeout_minutes = 0.005"), site("killed"), site("well")

    failures = {each["name"]: " ".join(each["failures"]) for each in tracker.json("sites run", status=1)}

    assert "status 1" in failures["crashes"]
    assert "hush" not in failures["crashes"]
    assert "timeout_minutes" in failures["hangs"]
    assert "signal 9" in failures["killed"]
    assert failures["well"] == ""


def test_a_good_run_is_quiet_and_only_it_calls_the_shared_monitor(tracker, stand_in, monkeypatch):
    calls = []
    monkeypatch.setattr(sites, "send_heartbeat", lambda schedule: calls.append(schedule) or [])
    monkeypatch.setenv("TRACKER_HEARTBEAT_URL", "http://127.0.0.1/beat")
    site("a"), site("b")

    ran = tracker("sites run")
    site("crashes")
    tracker("sites run", status=1)

    assert (ran.out, ran.err, len(calls), Path("a/started").read_text()) == ("", "", 1, "")


def test_a_run_apart_gives_way_to_another_and_its_failures_stay_translatable():
    (site("damaged") / "tracker.db").write_text("no database " * 100)
    site("shop")
    workspace = Workspace.open()

    with run_lock(workspace.project("shop").database):
        assert sites.run_site(workspace, "shop").skipped
    [failure] = sites.run_site(workspace, "damaged").failures
    assert Language("ru")(failure) != failure


def test_in_the_background_each_site_keeps_its_own_schedule(stand_in, clock, monkeypatch):
    monkeypatch.setattr(daemon, "_LOOK_SECONDS", 0.01)
    passes = Queue()

    def started(name, at):
        schedule = f'[schedule]\nat = "{at}"\ntimeout_minutes = 1000'
        Path(f"{name}.toml").write_text(f'{schedule}\n[sources.files]\nkind = "import"')
        Path(name).mkdir(exist_ok=True)
        Path(f"{name}.toml").replace(f"{name}/config.toml")

    def next_passes(count):
        return dict(passes.get(timeout=60) for _ in range(count))

    started("early", "13:00"), started("hangs", "13:00"), started("late", "20:00"), site("empty")
    with daemon.in_background(Workspace.open(), lambda name, _, at: passes.put((name, f"{at:%d %H:%M}"))):
        assert next_passes(2) == {"early": "02 13:00", "late": "02 20:00"}
        started("new", "18:00")
        assert next_passes(1) == {"new": "02 18:00"}
        started("late", "14:00")
        clock.move_to("2026-03-02 15:00")
        assert next_passes(2) == {"early": "03 13:00", "late": "03 14:00"}

    assert passes.empty()
    assert not Path("empty/started").exists()
