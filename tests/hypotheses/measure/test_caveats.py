from datetime import date, timedelta
from pathlib import Path

import pytest

from tests.support.ga4 import FakeGa4
from tests.support.measuring import FIRST, LAST, caveats, measured
from tests.support.site import FakeSite

pytestmark = pytest.mark.usefixtures("clock")
YEAR = timedelta(364)


def test_a_calm_test_with_a_year_of_history_has_no_caveat(tracker):
    tracker("import --source gsc", FakeSite(days=500).write())
    tracker("add --page /blog/p0 --change title --on 2026-01-28")
    assert caveats(tracker.json("measure")[0]) == {}


def test_without_a_year_of_history_that_is_said_first(tracker):
    tracker("import", FakeSite(level=1).write())
    assert next(iter(caveats(measured(tracker)))) == "no_year_ago_data"


def test_a_yearly_peak_is_a_caveat_and_no_win(tracker):
    site = (
        FakeSite(days=500).scale("/blog/p0", 3, FIRST, LAST).scale("/blog/p0", 3, FIRST - YEAR, LAST - YEAR)
    )
    tracker("import", site.write())
    shown = measured(tracker)
    assert shown["result"]["verdict"] == "inconclusive"
    assert next(iter(caveats(shown))) == "seasonal"


def test_an_update_is_named_with_the_days_on_which_it_ran(tracker):
    tracker("import", FakeSite().write())
    for page, day in enumerate(("2025-12-05", "2025-12-30", "2026-01-10")):
        tracker(f"add --page /blog/p{page} --change title --on {day}")
    for shown, days in zip(tracker.json("measure"), ("test", "baseline", "baseline"), strict=True):
        assert f"during the {days}: December 2025 core update" in caveats(shown)["search_update"]


@pytest.mark.parametrize(("metric", "flagged"), [("impressions", True), ("clicks", False)])
def test_a_data_break_concerns_impressions_and_not_clicks(tracker, metric, flagged):
    site = FakeSite(days=400)
    tracker("import", site.write(clicks=site.clicks, impressions=site.clicks * 20))
    tracker(f"add --page /blog/p0 --change title --on 2025-09-01 --metric {metric}")
    assert ("data_break" in caveats(tracker.json("measure")[0])) == flagged


def test_holidays_of_the_configured_country_are_counted(tracker):
    Path("config.toml").write_text('country = "RU"')
    tracker("import", FakeSite().write())
    tracker("add --page /blog/p0 --change title --on 2025-12-25")
    assert "2026-01-07" in caveats(tracker.json("measure")[0])["holiday"]


def test_the_users_own_events_concern_only_their_pages(tracker):
    Path("config.toml").write_text('[[events]]\nname = "Sale"\nfirst = 2026-02-10\npages = "/shop/*"')
    tracker("import", FakeSite().write())
    assert "site_event" not in caveats(measured(tracker))
    assert "Sale (2026-02-10)" in caveats(measured(tracker, "--page /shop/p0"))["site_event"]


def test_another_change_or_a_revert_in_the_window_is_named(tracker):
    tracker("import", FakeSite().write())
    tracker("add --page /blog/p0 --change title --on 2026-02-01")
    tracker("add --page /blog/p0 --change h1 --on 2026-02-10")
    tracker("revert 1 --on 2026-02-15")
    found = caveats(tracker.json("measure 1")[0])
    assert "#2 h1" in found["overlapping_change"]
    assert "2026-02-15" in found["reverted"]


@pytest.mark.parametrize(
    ("code", "bend"),
    [
        ("spike", lambda site: site.scale("/blog/p0", 15, date(2026, 2, 10), date(2026, 2, 10))),
        ("low_traffic", lambda site: site.scale("/blog/p0", 0.03, date.min)),
        (
            "prior_trend",
            lambda site: [site.scale("/blog/p0", 1.02, FIRST - timedelta(back)) for back in range(50)],
        ),
    ],
)
def test_the_pages_own_oddities_are_flagged(tracker, code, bend):
    site = FakeSite()
    bend(site)
    tracker("import", site.write())
    assert code in caveats(measured(tracker))
    assert code not in caveats(measured(tracker, "--page /blog/p1"))


def test_a_trend_is_not_said_to_be_against_controls_where_there_are_none(tracker):
    site = FakeSite()
    for back in range(50):
        site.scale(site.pages, 1.02, FIRST - timedelta(back))
    tracker("import", site.write())
    assert "controls" not in caveats(measured(tracker, "--site"))["prior_trend"]


@pytest.mark.parametrize("thresholded", [False, True])
def test_sampled_or_thresholded_data_is_flagged(tracker, thresholded):
    with FakeGa4(FakeSite(days=90, pages=12)) as ga4:
        ga4.metadata = {"subjectToThresholding": thresholded}
        ga4.configure(history_days=80)
        tracker("collect")
    assert ("partial_data" in caveats(measured(tracker))) == thresholded


def test_a_page_whose_rows_are_withheld_does_not_wait_for_ever(tracker):
    with FakeGa4(FakeSite(days=90, pages=12).scale("/blog/p0", 0, date(2026, 1, 5))) as ga4:
        ga4.metadata = {"subjectToThresholding": True}
        ga4.configure(history_days=80)
        tracker("collect")
    tracker("add --page /blog/p0 --change title --on 2026-01-04")
    assert "lacks 21" in tracker.json("measure")[0]["result"]["reason"]


def test_a_fall_of_another_section_is_named_and_is_no_win(tracker):
    site = FakeSite()
    tracker("import", site.scale(site.pages[::2], 0.45, FIRST).write())
    some = measured(tracker, " ".join(f"--page /shop/p{number}" for number in range(6)))

    assert (some["result"]["verdict"], abs(some["result"]["lift"]) < 0.08) == ("inconclusive", True)
    assert "/blog moved -5" in caveats(some)["section_shift"]
    assert {"/shop/p6", "/blog/p0"} < set(some["result"]["controls"])
    assert "no_section_controls" not in caveats(some)


def test_the_configs_sections_count_and_one_without_controls_is_said(tracker):
    Path("config.toml").write_text('[sections]\n"/shop/p1*" = "teas"\n"/blog/p1*" = "news"')
    site = FakeSite()
    tracker("import", site.scale([page for page in site.pages if "/blog/p1" in page], 2, FIRST).write())
    shown = measured(tracker, "--page '/shop/p1*'")

    assert shown["result"]["verdict"] == "inconclusive"
    assert "(teas)" in caveats(shown)["no_section_controls"]
    assert "news moved +" in caveats(shown)["section_shift"]
    assert "Retest it on half of a section" in tracker("show 1").out
    assert tracker.json("verify 1")["reproduced"]
