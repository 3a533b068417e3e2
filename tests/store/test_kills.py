"""``kill -9`` at seeded moments. ``--kills`` sets how many times in all."""

import random
import shutil
import signal
import time
from contextlib import chdir
from math import ceil
from pathlib import Path

import pytest
from freezegun.api import real_monotonic

from tests.support.forking import Fork, needs_fork
from tests.support.small_project import add_due_changes, release_a_migration, small_site, sql, stored_rows

pytestmark = [needs_fork, pytest.mark.sqlite]


@pytest.fixture
def survives_kills(request, tracker, clock, folder):
    """Kills a command in copies of the project, and compares what the next run leaves with a calm one."""

    def check(line):
        acknowledged = stored_rows()
        with chdir(shutil.copytree(Path.cwd(), folder / "calm")):
            started = real_monotonic()
            assert Fork(line).wait().status == 0
            seconds = real_monotonic() - started
            expected = _state()
        rng, kills = random.Random(line), 0
        while kills < ceil(request.config.getoption("kills") / 4):
            with chdir(shutil.copytree(Path.cwd(), folder / "trial")):
                delay = rng.uniform(0, seconds)
                if _killed_in_time(line, delay):
                    kills += 1
                    assert sql("PRAGMA integrity_check") == [("ok",)]
                    assert sql("PRAGMA foreign_key_check") == []
                    _assert_nothing_lost(acknowledged)
                    tracker(line)
                    assert _state() == expected
                else:
                    seconds = (seconds + delay) / 2  # The machine is quicker now than in the calm run.
            shutil.rmtree(folder / "trial")

    (folder / "start").mkdir()
    with chdir(folder / "start"):
        yield check


def test_the_first_import_survives_being_killed(survives_kills):
    survives_kills(f"import {small_site().write()}")


def test_an_import_over_stored_data_survives_being_killed(tracker, survives_kills):
    site = small_site()
    tracker("import", site.write(through=site.days[70]))
    add_due_changes(tracker)
    survives_kills(f"import {site.scale(site.pages, 2, site.days[60]).write()}")


def test_a_run_survives_being_killed(tracker, survives_kills):
    tracker("import", small_site().write())
    add_due_changes(tracker)
    survives_kills("run")


def test_a_migration_survives_being_killed(tracker, survives_kills, monkeypatch, folder):
    tracker("import", small_site().write())
    add_due_changes(tracker)
    release_a_migration(monkeypatch, folder)
    survives_kills("journal")


def _killed_in_time(line, delay):
    process = Fork(line)
    time.sleep(delay)
    return process.stop(signal.SIGKILL).status == -signal.SIGKILL


def _assert_nothing_lost(acknowledged):
    now = stored_rows()
    assert all(len(now[name]) >= len(rows) for name, rows in acknowledged.items())
    assert all(entry in now["journal"] for entry in acknowledged.get("journal", ()))


def _state():
    """The rows, the reports and the backups. Only the journal's count of passes may differ."""
    rows = stored_rows()
    rows["journal"] = [entry for entry in rows["journal"] if entry["action"] != "run"]
    reports = {path: path.read_bytes() for path in Path().glob("reports/*")}
    backups = {path: stored_rows(f"sqlite:///{path}") for path in Path().glob("backups/*.db")}
    return rows, reports, backups
