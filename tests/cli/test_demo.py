import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.sqlite  # The demo refuses a shared database.


def test_the_manuals_tour_runs_the_whole_loop(tracker, monkeypatch, clock, request):
    manual = (request.config.rootpath / "docs/getting-started.md").read_text(encoding="utf-8")
    printed = {}
    for program, line in re.findall(r"^\$ (cd|tracker) (.*)", manual, re.MULTILINE):
        if program == "cd":
            assert [path.name for path in Path().iterdir()] == [line]
            monkeypatch.chdir(line)
        else:
            printed[line] = tracker(line).out

    for sight in (
        "SIMULATED",
        "rank on the same queries improved from",
        "Why clicks moved",
        "Queries that several pages compete for: 1",
        "Unusual fall: the section /guides",
        "Causes: worse rank",
    ):
        assert sight in printed["demo"]
    assert "added up over query" not in printed["demo"]
    assert "/blog/x: improved" in printed["demo --advance 25d"]
    assert "moved between pages" not in printed["demo --advance 25d"]
    assert "/blog/x" in Path("report.html").read_text(encoding="utf-8")
    rules = {
        rule["change"]: rule
        for rule in tracker.json("rules")
        if rule["metric"] == "clicks" and not rule["tag"]
    }
    assert (rules["title"]["status"], rules["h1"]["high"] < 0) == ("confirmed", True)
    assert "already built" in tracker("demo").out


def test_the_demo_keeps_out_of_real_projects(tracker, monkeypatch):
    Path("mine").mkdir()
    Path("mine/config.toml").touch()
    assert "holds other files" in tracker.error("demo --folder mine")
    assert "no demo" in tracker.error("demo --folder mine --advance 7d")
    monkeypatch.setenv("TRACKER_DATABASE_URL", "sqlite:///real.db")
    assert "TRACKER_DATABASE_URL" in tracker.error("demo")
