"""The web app on a large site, over HTTP and by the wall clock: its pages, and twenty people during a run.

uv run python -m tests.benchmarks.web [pages] [team] [--keep FOLDER]

With TRACKER_TEST_POSTGRES_URL set, the site is served from that server.
"""

import argparse
import os
import shutil
import time
from collections import defaultdict
from contextlib import chdir, contextmanager, nullcontext
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from threading import Event, Thread
from unittest.mock import patch

from tests.benchmarks.scale import TRACKER, cost, page_name, show, write_changes, write_traffic
from tests.support.command import spawn
from tests.support.postgres import SERVER_VARIABLE, fresh_database
from tests.support.team import Team, runs_of, served
from tracker.app.hypotheses import find_hypotheses
from tracker.app.project import Project
from tracker.hypotheses.models import Status


def build(options):
    """The site before its first run, and after it. A tenth of its tests are still running."""
    if Path("measured.db").exists():
        return
    write_traffic("traffic.csv", options.pages, options.days)
    write_changes("changes.csv", options.hypotheses, options.pages, running=options.hypotheses // 10)
    for line in (
        "import traffic.csv",
        "add --from changes.csv",
        "backup due.db",
        "run",
        "backup measured.db",
    ):
        cost(f"{TRACKER} {line}")
    for name in ("traffic.csv", "tracker.db"):
        Path(name).unlink()


@contextmanager
def copy_of(backup):
    is_postgres, backup = SERVER_VARIABLE in os.environ, Path(backup).absolute()
    with (
        TemporaryDirectory() as scratch,
        fresh_database() if is_postgres else nullcontext("") as url,
        patch.dict(os.environ, TRACKER_DATABASE_URL=url),
    ):
        (folder := Path(scratch, "site")).mkdir()
        (folder / "config.toml").touch()
        with chdir(folder):
            command("restore", backup) if is_postgres else shutil.copy(backup, "tracker.db")
            yield folder, Project.open()


def command(line, *more):
    started, ran = time.perf_counter(), spawn(line, *more)
    said = ran.communicate()
    assert not ran.returncode, said
    return time.perf_counter() - started


def team_of(site, tests, options):
    taken = {page for test in tests for page in test.pages}
    free = [page for page in map(page_name, range(options.pages)) if page not in taken]
    return Team(site, [test.id for test in tests], free)


def wait_for_run(project, runs_before):
    while not (ended := runs_of(project)[runs_before:]):
        time.sleep(2)
    return ended[0]


def time_pages(options):
    with copy_of("measured.db") as (folder, project):
        tests, runs = find_hypotheses(project), len(runs_of(project))
        measured, running = (
            [test.id for test in tests if test.status == s] for s in (Status.MEASURED, Status.RUNNING)
        )
        with served(folder) as site:
            team, seconds, listings = team_of(site, tests, options), defaultdict(list), []
            print(f"The home, asked for as the server starts, took {team.read('home', ''):.1f} s.")
            wait_for_run(project, runs)
            pages = {
                "home": lambda: "",
                "list": lambda: "/tests",
                "measured test": lambda: f"/tests/{measured.pop()}",
                "running test": lambda: f"/tests/{running.pop(0)}",
            }
            writes = {
                "no write": lambda: None,
                "a note": lambda: team.note(measured[0]),
                "a new test": team.add,
                "a void at the terminal": lambda: command("void --why Wrong", measured.pop(0)),
            }
            for page, path in pages.items():
                print(f"The {page}, for the first time after that, took {team.read(page, path()):.2f} s.")
            for _ in range(options.rounds):
                for page, path in pages.items():
                    listings.append(command("list"))
                    for after, write in writes.items():
                        write()
                        seconds[f"{page} after {after}"].append(team.read(page, path()))
    for what, times in seconds.items():
        show(what, median(times), median(listings), 0.25)
    show("the slowest of them all", max(map(max, seconds.values())), median(listings), 0.25)
    print(*(f"Saving a {what} took {median(team.seconds[what]):.2f} s." for what in ("note", "new test")))
    assert not team.errors, team.errors


def time_team(options):
    with copy_of("due.db") as (folder, project):
        tests, ended, failures = find_hypotheses(project), Event(), []
        with served(folder) as site:
            team, started = team_of(site, tests, options), time.perf_counter()
            Thread(
                target=lambda: (failures.extend(wait_for_run(project, 0)), ended.set()), daemon=True
            ).start()
            team.work(lambda _: not ended.is_set(), options.pause)
            minutes = (time.perf_counter() - started) / 60
        results = sum(test.result is not None for test in find_hypotheses(project))
        print(f"The run measured {results:,} tests in {minutes:.1f} min, beside 20 people.")
        for what, times in team.seconds.items():
            usual, slowest = median(times), max(times)
            print(f"{what:<10} {len(times):>5} requests, median {usual:.2f} s, slowest {slowest:.1f} s")
        show("errors", len(team.errors) + len(failures), None, 0, "")
        show("writes that are not there exactly once", len(team.not_stored_once(project)), None, 0, "")
        print(*team.errors, *failures, sep="\n")


PARTS = {"pages": time_pages, "team": time_team}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"any of {', '.join(PARTS)}")
    parser.add_argument("--pages", type=int, default=10_000)
    parser.add_argument("--days", type=int, default=480)
    parser.add_argument("--hypotheses", type=int, default=2_000)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--pause", type=float, default=3, help="a person's mean seconds between requests")
    parser.add_argument("--keep", type=Path, help="a folder in which the site is built once, and then reused")
    options = parser.parse_args()
    os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}
    with TemporaryDirectory() as scratch:
        (kept := options.keep or Path(scratch)).mkdir(exist_ok=True)
        with chdir(kept):
            build(options)
            for part in options.parts:
                PARTS[part](options)
