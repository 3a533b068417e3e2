"""``kill -9`` at seeded moments. ``--kills`` sets how many times in all."""

import random
import shutil
import signal
import time
from contextlib import chdir
from datetime import date
from math import ceil
from pathlib import Path

import pytest
from freezegun.api import real_monotonic

from tests.support.forking import Fork, needs_fork
from tests.support.small_project import add_due_changes, load_dump, small_site, sql, stored_rows
from tracker.hypotheses.measure import verdict

pytestmark = [needs_fork, pytest.mark.sqlite]

LOG = "date,page,change,why\n2026-02-01,/blog/p5,{},Longer\n2026-02-02,/blog/p6,h1,Shorter\n"
# Each is given a project with two measured tests, and a wrong file as its last import.
CORRECTIONS = [
    "import --undo",
    "drop --source import --page '/blog/*' --since 2026-02-10",
    "amend 1 --page /blog/p2 --reason Typo",
    "void 1 --why Unshipped",
    "keep 1 --why Legal",
    "remeasure",
    "add --from log.csv",
]
COMMANDS = 4 + len(CORRECTIONS)


def pytest_generate_tests(metafunc):
    if "correction" in metafunc.fixturenames:
        is_thorough = metafunc.config.getoption("kills") >= COMMANDS
        metafunc.parametrize("correction", CORRECTIONS if is_thorough else CORRECTIONS[:1])


@pytest.fixture
def survives_kills(request, tracker, clock, folder):
    """Kills a command in copies of the project, and compares what the next run leaves with a calm one."""

    def state_after(line):
        if line:
            tracker(line)
        return _state()

    def check(line, *, repeatable=True, then=None):
        acknowledged = stored_rows()
        with chdir(shutil.copytree(Path.cwd(), folder / "calm")):
            started = real_monotonic()
            assert Fork(line).wait().status == 0
            seconds = real_monotonic() - started
            assert stored_rows() != acknowledged
            expected = state_after(then)
        rng, kills = random.Random(line), 0
        while kills < ceil(request.config.getoption("kills") / COMMANDS):
            with chdir(shutil.copytree(Path.cwd(), folder / "trial")):
                delay = rng.uniform(0, seconds)
                if _killed_in_time(line, delay):
                    kills += 1
                    assert sql("PRAGMA integrity_check") == [("ok",)]
                    assert sql("PRAGMA foreign_key_check") == []
                    _assert_nothing_lost(acknowledged)
                    if repeatable or stored_rows() == acknowledged:
                        tracker(line)
                    assert state_after(then) == expected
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


def test_the_migration_of_a_released_database_survives_being_killed(survives_kills):
    load_dump("0001")
    survives_kills("journal")


def test_a_correction_survives_being_killed(tracker, survives_kills, monkeypatch, correction):
    site = small_site()
    tracker("import", site.write())
    tracker("import", site.scale("/blog/p0", 0.3, date(2026, 2, 2)).write())
    add_due_changes(tracker)
    Path("log.csv").write_text(LOG.format("title"))
    tracker("add --from log.csv")
    Path("log.csv").write_text(LOG.format("content") + "2026-02-03,/blog/p7,schema,New\n")
    with monkeypatch.context() as older:
        older.setattr(verdict, "METHOD_VERSION", 0)
        tracker("measure")
    survives_kills(correction, repeatable=correction.startswith(("remeasure", "add")), then="measure")


def _killed_in_time(line, delay):
    process = Fork(line)
    time.sleep(delay)
    return process.stop(signal.SIGKILL).status == -signal.SIGKILL


def _assert_nothing_lost(acknowledged):
    now = stored_rows()
    if now.get("alembic_version") != acknowledged.get("alembic_version"):
        # A migration packs these into fewer rows. Their values are compared with a calm run's.
        acknowledged = {name: rows for name, rows in acknowledged.items() if name != "daily"}
    assert all(len(now[name]) >= len(rows) for name, rows in acknowledged.items())
    assert all(entry in now["journal"] for entry in acknowledged.get("journal", ()))


def _state():
    """The rows, the reports and the backups. Only the journal's count of passes may differ."""
    rows = stored_rows()
    rows["journal"] = [entry for entry in rows["journal"] if entry["action"] != "run"]
    reports = {path: path.read_bytes() for path in Path().glob("reports/*")}
    # A command that is repeated takes its backup again.
    backups = {repr(stored_rows(f"sqlite:///{path}")) for path in Path().glob("backups/*.db")}
    return rows, reports, backups
