from pathlib import Path

import pytest

from tests.support.reports import busy_week, week_site

pytestmark = pytest.mark.usefixtures("clock")


def written():
    return sorted(path.name for path in Path("reports").glob("*"))


def test_an_empty_project_gets_no_report(tracker):
    assert tracker("run").out == ""
    assert not Path("reports").exists()


def test_last_weeks_report_is_written_once_and_renders_again_as_it_stood(tracker, clock):
    busy_week(tracker)
    clock.move_to("2026-03-09 06:00")
    assert "2026-03-02_2026-03-08.md" in tracker("run").out
    assert written() == ["2026-03-02_2026-03-08.html", "2026-03-02_2026-03-08.md"]
    assert tracker("run").out == ""

    clock.move_to("2026-03-18")
    tracker("extend 5 --window 6w")
    tracker("revert 2")
    tracker("resolve 4 --accept --why Removed")
    tracker("import", week_site().scale("/blog/p5", 9, week_site().days[60]).write())
    for form in ("md", "html"):
        first = Path(f"reports/2026-03-02_2026-03-08.{form}").read_text(encoding="utf-8")
        assert "Suggested next tests" in first
        assert tracker("report --week-of 2026-03-04 --format", form).out == first


def test_after_downtime_only_last_week_and_weeks_with_outcomes_are_written(tracker, clock):
    busy_week(tracker)
    clock.move_to("2026-05-06")
    tracker("run")
    assert [name for name in written() if name.endswith(".md")] == [
        "2026-03-02_2026-03-08.md",
        "2026-04-27_2026-05-03.md",
    ]


def test_the_week_turns_at_midnight_in_the_projects_time_zone(tracker, clock):
    Path("config.toml").write_text('timezone = "Asia/Tokyo"')
    tracker("add --page /blog/x --change title")
    tracker("run")
    clock.move_to("2026-03-08 14:30")
    assert tracker.json("run")["reports"] == []
    clock.move_to("2026-03-08 15:30")
    assert "2026-03-02_2026-03-08.md" in tracker.json("run")["reports"][0]


def test_a_report_that_cannot_be_written_fails_the_run_and_is_written_by_the_next(tracker):
    tracker("add --page /blog/x --change title")
    Path("reports").write_text("in the way")
    assert "Cannot write" in tracker.error("run")
    Path("reports").unlink()
    tracker("run")
    assert len(written()) == 2
