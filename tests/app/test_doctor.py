"""``tracker doctor`` and ``tracker sources``."""

import re
from contextlib import chdir
from datetime import date, timedelta
from pathlib import Path

import pytest

from tests.support.search_console import FakeSearchConsole
from tests.support.site import FakeSite


def problems(tracker):
    found = tracker.json("doctor", status=1)
    assert not found["ok"]
    return {check["name"]: check["message"] for check in found["checks"] if check["status"] == "problem"}


def test_an_empty_folder_is_told_where_to_start_and_stays_empty(tracker, folder):
    assert "tracker init" in problems(tracker)["data"]
    assert tracker.json("sources") == tracker.json("collect") == []
    assert list(folder.iterdir()) == []


def test_a_broken_config_is_a_finding(tracker):
    Path("config.toml").write_text('timezon = "UTC"')
    assert "Did you mean 'timezone'" in problems(tracker)["config"]


def test_it_follows_a_project_from_set_up_to_neglect(tracker, clock):
    with FakeSearchConsole(FakeSite(last=date(2026, 4, 1), pages=2)) as google:
        google.configure(history_days=10)
        assert "tracker collect" in problems(tracker)["data"]
        tracker("collect")
        assert list(problems(tracker)) == ["schedule"]
        tracker("run")
        assert "The last run was at 2026-03-02 12:00 UTC" in tracker("doctor").out

        google.down = True
        tracker("run", status=1)
        google.down = False
        assert "and failed" in problems(tracker)["schedule"]
        tracker("collect")

        clock.tick(timedelta(10))
        google.revoke()
        found = problems(tracker)
    assert "no data after 2026-02-27" in found["data"]
    assert "tracker cron" in found["schedule"]
    assert "tracker login" in found["credentials"]


def test_imported_files_need_no_credentials_and_never_go_stale(tracker):
    site = FakeSite(last=date(2020, 3, 1), days=10, pages=3)
    site.scale(site.pages, float("nan"), date(2020, 2, 25), date(2020, 2, 26))
    tracker("import", site.write())
    [held] = tracker.json("sources")
    assert (held["name"], held["days"], held["pages"], held["problem"]) == ("import", 8, 3, None)
    assert held["gaps"] == [{"first": "2020-02-25", "last": "2020-02-26"}]
    assert tracker.json("doctor")["ok"]

    Path("config.toml").write_text('default_sources = ["google"]')
    assert "'google', which is no source" in problems(tracker)["config"]


@pytest.mark.sqlite
def test_a_second_database_in_a_subfolder_is_found_and_its_tests_can_be_moved(tracker):
    Path("notes").mkdir()
    with chdir("notes"):
        tracker("add --page /a --page /b --change title --on 2026-01-05 --why 'Too long'")
    tracker("add --page /c --change h1")
    save, load = re.findall("`tracker (.*?)`", problems(tracker)["folder"])[:2]
    with chdir("notes"):
        assert "folder" in problems(tracker)
        tracker(save)
    tracker(load)
    moved = tracker.json("show 2")
    assert (moved["pages"], moved["changed_on"], moved["why"]) == (["/a", "/b"], "2026-01-05", "Too long")
