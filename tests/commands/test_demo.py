from pathlib import Path

import pytest

pytestmark = pytest.mark.sqlite  # The demo refuses a shared database.


def test_the_demo_runs_the_loop_and_the_readmes_line_gets_a_verdict(tracker, monkeypatch, clock):
    out = tracker("demo").out
    assert "SIMULATED" in out
    assert "tracker demo --advance 25d" in out
    assert [path.name for path in Path().iterdir()] == ["tracker-demo"]
    assert "already built" in tracker("demo").out

    monkeypatch.chdir("tracker-demo")
    rules = {rule["change"]: rule for rule in tracker.json("rules") if rule["tag"] is None}
    assert rules["title"]["status"] == "confirmed"
    assert rules["h1"]["high"] < 0
    added = tracker.json("add --page /blog/x --change title --window 21d")
    assert tracker.json("demo --advance 25d")["today"] == "2026-03-27"
    assert tracker.json("show", added["id"])["result"]["verdict"] == "improved"


def test_the_demo_keeps_out_of_real_projects(tracker, monkeypatch):
    Path("mine").mkdir()
    Path("mine/config.toml").touch()
    assert "holds other files" in tracker.error("demo --folder mine")
    assert "no demo" in tracker.error("demo --folder mine --advance 7d")
    monkeypatch.setenv("TRACKER_DATABASE_URL", "sqlite:///real.db")
    assert "TRACKER_DATABASE_URL" in tracker.error("demo")
