from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest

from tests.support.site import FakeSite
from tracker.app.project import Project
from tracker.app.traffic import watch_traffic

pytestmark = pytest.mark.usefixtures("clock")

FALL = date(2026, 2, 9)


def alerts_day_by_day(tracker, clock, site):
    tracker("import", site.write())
    found = []
    for day in range(0, 22, 3):
        clock.move_to(f"{FALL + timedelta(day)} 12:00")
        found += watch_traffic(Project.open())
    return [(fall.section, fall.page) for fall in found]


@pytest.mark.parametrize(
    ("pages", "factor", "named"),
    [
        (slice(0, None, 2), 0.5, [("/blog", None)]),
        (slice(None), 0.5, [(None, None)]),
        (slice(0, 1), 0.2, [("/blog", "/blog/p0")]),
        (slice(None), 1, []),
        (slice(None), np.nan, []),
    ],
)
def test_a_fall_is_told_once_and_missing_days_are_none(tracker, clock, pages, factor, named):
    site = FakeSite(days=120, pages=10)
    site.scale(site.pages[pages], factor, FALL, date.max if factor == factor else FALL + timedelta(9))
    assert alerts_day_by_day(tracker, clock, site) == named


def test_the_end_of_a_spike_is_no_fall(tracker, clock):
    site = FakeSite(days=120, pages=10).scale("/shop/p0", 9, FALL - timedelta(28), FALL)
    assert alerts_day_by_day(tracker, clock, site) == []


def test_nor_is_a_dip_that_came_last_year_too(tracker, clock):
    site = FakeSite(days=430, pages=10)
    site.scale(site.pages, 0.5, FALL).scale(site.pages, 0.5, FALL - timedelta(364), date(2025, 4, 1))
    assert alerts_day_by_day(tracker, clock, site) == []


def test_a_week_without_outcomes_tells_of_the_traffic_in_every_format(tracker, clock):
    site = FakeSite(days=90, pages=10)
    tracker("import", site.scale(site.pages[::2], 0.4, date(2026, 2, 23)).write())
    report = tracker.json("report")
    assert report["traffic"]["after"] == site.clicks[:, -7:].sum()
    assert [fall["section"] for fall in report["falls"]] == ["/blog"]
    for form, chart in (("text", "█"), ("md", "█"), ("html", "<svg")):
        text = " ".join(tracker("report --format", form).out.split())
        assert [
            fact
            for fact in ("clicks fell", "the section /blog is down", "/blog (unusual)", chart)
            if fact not in text
        ] == []
    Path("config.toml").write_text('language = "ru"')
    assert "раздел /blog теряет клики" in tracker("report --format md").out
    clock.tick(timedelta(60))  # Old data is still told, with its dates, but its fall is no news.
    later = tracker.json("report")
    assert (later["traffic"]["days"], later["falls"]) == (report["traffic"]["days"], [])


@pytest.mark.parametrize(("kept", "named"), [(1, []), (0.4, [("/tea", None)])])
def test_a_recorded_migration_falls_only_by_what_it_loses(tracker, clock, kept, named):
    site = FakeSite(days=120, pages=10)
    for number in range(5):
        site.pass_on(f"/blog/p{number}", f"/tea/p{number}", 1, FALL).scale(f"/tea/p{number}", kept, FALL)
    tracker("import", site.write())
    tracker("add --page '/tea/*' --moved-from '/blog/*' --on", FALL)
    assert alerts_day_by_day(tracker, clock, site) == named
