from datetime import date
from math import nan
from pathlib import Path

import numpy as np
import pytest

from tests.support.measuring import CHANGED, FIRST, LAST, caveats, measured
from tests.support.site import FakeSite

pytestmark = pytest.mark.usefixtures("clock")


@pytest.mark.parametrize(("factor", "verdict"), [(1.5, "improved"), (0.6, "worsened"), (1, "inconclusive")])
def test_a_planted_lift_is_found_beside_the_raw_counts(tracker, factor, verdict):
    site = FakeSite().scale("/blog/p0", factor, FIRST)
    tracker("import", site.write())
    result = measured(tracker)["result"]
    assert result["verdict"] == verdict
    assert result["low"] < factor - 1 < result["high"]
    assert result["raw"]["after"]["total"] == site.clicks[0, -28:-7].sum()
    assert result["gained"] == pytest.approx(result["raw"]["after"]["total"] - result["expected"])


def test_a_rise_of_the_whole_site_is_no_win(tracker):
    site = FakeSite()
    tracker("import", site.scale(site.pages, 1.6, FIRST).write())
    shown = measured(tracker)
    assert shown["result"]["raw"]["change"] > 0.5
    assert shown["result"]["verdict"] == "inconclusive"
    assert "site_wide_shift" in caveats(shown)


def test_a_large_steady_group_can_show_no_effect(tracker):
    tracker("import", FakeSite(pages=80, level=500).write())
    assert measured(tracker, "--page '/blog/p1*'")["result"]["verdict"] == "no_effect"


def test_pages_with_a_change_of_their_own_are_not_controls(tracker):
    tracker("import", FakeSite().write())
    tracker("add --page '/shop/*' --change h1 --on 2026-01-25")
    assert measured(tracker)["result"]["control_pages"] == 14


def test_chosen_controls_are_the_only_ones(tracker):
    site = FakeSite(level=300)
    tracker("import", site.scale(["/blog/p0", "/blog/p1", "/blog/p2"], 1.5, FIRST).write())
    shown = measured(tracker, "--page /blog/p0 --control /blog/p1 --control /blog/p2")
    assert shown["result"]["control_pages"] == 2
    assert shown["result"]["low"] < 0 < shown["result"]["high"]
    assert "few_controls" in caveats(shown)


def test_a_site_wide_change_says_that_it_has_no_controls(tracker):
    site = FakeSite()
    tracker("import", site.scale(site.pages, 1.5, FIRST).write())
    shown = measured(tracker, "--site")
    assert shown["result"]["verdict"] == "improved"
    assert "no control pages" in caveats(shown)["few_controls"]


def test_with_one_page_and_the_sites_totals_the_rest_of_the_site_is_the_control(tracker):
    site = FakeSite(level=200)
    site.scale(site.pages, 1.5, FIRST)
    for name, clicks in [("page.csv", site.clicks[0]), ("site.csv", site.clicks.sum(axis=0))]:
        rows = "".join(f"{day},{count:.0f}\n" for day, count in zip(site.days, clicks, strict=True))
        Path(name).write_text(f"date,clicks\n{rows}")
    tracker("import page.csv --page /blog/p0")
    tracker("import site.csv --site")
    shown = measured(tracker)
    assert shown["result"]["low"] < 0 < shown["result"]["high"] < 0.4
    assert "rest of the site" in caveats(shown)["few_controls"]


def test_a_moved_page_is_counted_under_both_addresses(tracker):
    site = FakeSite()
    site.clicks[2] = site.clicks[0]
    site.scale("/blog/p0", nan, FIRST).scale("/blog/p1", nan, date.min, CHANGED)
    tracker("import", site.write())
    result = measured(tracker, "--page /blog/p1 --moved-from /blog/p0")["result"]
    assert result["low"] < 0 < result["high"] < 0.4


def test_settling_delays_the_window(tracker):
    tracker("import", FakeSite().scale("/blog/p0", 1.5, date(2026, 2, 9)).write())
    shown = measured(tracker, "--page /blog/p0 --settle 7d")
    assert shown["frame"]["window"] == {"first": "2026-02-09", "last": "2026-03-01"}
    assert shown["result"]["low"] < 0.5 < shown["result"]["high"]


def test_two_engines_are_measured_side_by_side(tracker):
    tracker("import --source google", FakeSite().scale("/blog/p0", 1.5, FIRST).write())
    tracker("import --source yandex", FakeSite(seed=1).scale("/blog/p0", 0.5, FIRST).write())
    shown = measured(tracker, "--page /blog/p0 --source google --source yandex")
    [yandex] = shown["other_results"]
    assert (shown["result"]["verdict"], yandex["verdict"]) == ("improved", "worsened")
    assert "updates_not_tracked" in {each["code"] for each in yandex["caveats"]}


def search_table(site, impressions_factor=1.0, position_factor=1.0):
    since = np.array([day >= FIRST for day in site.days])
    impressions = site.rng.poisson(site.clicks.mean(axis=1, keepdims=True) * 20, site.clicks.shape).astype(
        float
    )
    position = site.rng.normal(8, 0.3, site.clicks.shape)
    impressions[0, since] = np.round(impressions[0, since] * impressions_factor)
    position[0, since] *= position_factor
    return site.write(clicks=site.clicks, impressions=impressions, position=position)


def test_a_result_for_ctr_shows_position_beside_it(tracker):
    tracker("import", search_table(FakeSite().scale("/blog/p0", 1.5, FIRST)))
    result = measured(tracker, "--page /blog/p0 --metric ctr")["result"]
    assert result["low"] < 0.5 < result["high"]
    assert result["raw_position"]["after"]["average"] == pytest.approx(8, abs=0.3)


def test_a_lower_position_is_an_improvement_and_shifted_impressions_are_flagged(tracker):
    tracker("import", search_table(FakeSite(), impressions_factor=0.5, position_factor=0.7))
    shown = measured(tracker, "--page /blog/p0 --metric position")
    assert shown["result"]["verdict"] == "improved"
    assert shown["result"]["lift"] == pytest.approx(-0.3, abs=0.05)
    assert "impressions_shift" in caveats(shown)
    assert "lower is better" in tracker("show 1").out


def test_a_few_missing_days_are_left_out_and_never_zero(tracker):
    site = FakeSite()
    tracker("import", site.scale(site.pages, nan, date(2026, 2, 10), date(2026, 2, 13)).write())
    shown = measured(tracker)
    assert shown["result"]["raw"]["after"]["known_days"] == 17
    assert shown["result"]["verdict"] == "inconclusive"
    assert "4 in the window" in caveats(shown)["missing_days"]


def test_a_gap_waits_then_is_unmeasurable_until_it_is_repaired(tracker, clock):
    whole, holed = FakeSite(last=date(2026, 3, 10)), FakeSite(last=date(2026, 3, 10))
    holed.scale(holed.pages, nan, date(2026, 2, 10), date(2026, 2, 15))
    tracker("import", holed.write(through=date(2026, 3, 1)))
    shown = measured(tracker)
    assert shown["status"] == "waiting"
    assert "2026-02-10 – 2026-02-15" in shown["waiting_for"]

    clock.move_to("2026-03-11")
    tracker("import", holed.write())
    result = tracker.json("measure")[0]["result"]
    assert (result["verdict"], result["lift"]) == ("unmeasurable", None)
    assert result["raw"]["after"]["known_days"] == 15
    assert tracker.json("measure") == []

    tracker("import", whole.write())
    assert tracker.json("measure")[0]["result"]["verdict"] == "inconclusive"


def test_a_window_without_data_names_the_download_it_waits_for(tracker):
    tracker("import --source gsc", FakeSite().write(through=CHANGED))
    waiting_for = measured(tracker)["waiting_for"]
    assert all(part in waiting_for for part in ("all pages", "/blog/p0", str(LAST), "FILE --source gsc"))


def import_alone(tracker, site, row, through=date.max):
    rows = [
        f"{day},{count:.0f}" for day, count in zip(site.days, site.clicks[row], strict=True) if day <= through
    ]
    Path("page.csv").write_text("\n".join(["date,clicks", *rows]))
    tracker("import page.csv --page", site.pages[row])


def test_whoever_downloads_page_by_page_is_told_which_is_missing_and_that_controls_help(tracker):
    site = FakeSite()
    import_alone(tracker, site, 0)
    import_alone(tracker, site, 2, through=CHANGED)
    waiting_for = measured(tracker, "--page /blog/p0 --page /blog/p1")["waiting_for"]
    assert all(part in waiting_for for part in (f"{FIRST} – {LAST}", "FILE --page /blog/p1`", "Controls"))
    assert "FILE --site" in tracker("add --site --change speed").err


def test_a_group_has_raw_counts_though_one_of_its_pages_is_unknown(tracker):
    site = FakeSite(pages=5)
    for row in range(5):
        import_alone(tracker, site, row)
    shown = measured(tracker, "--page '/*' --page /unknown")
    assert shown["result"]["raw"]["after"]["total"] == site.clicks[:, -28:-7].sum()
    assert "missing_days" not in caveats(shown)


def test_a_mistyped_page_is_unmeasurable_for_that_reason(tracker):
    tracker("import", FakeSite().write())
    assert "typo" in measured(tracker, "--page /blgo/p0")["result"]["reason"]


def test_a_new_page_is_unmeasurable_with_a_reason_and_its_counts(tracker):
    tracker("import", FakeSite().scale("/blog/p0", nan, date.min, CHANGED).write())
    result = measured(tracker)["result"]
    assert (result["verdict"], result["raw"]["before"]["total"]) == ("unmeasurable", 0)
    assert result["reason"]
    assert result["raw"]["after"]["total"] > 500


def test_a_stored_result_can_be_verified_after_its_data_is_revised(tracker):
    site = FakeSite().scale("/blog/p0", 1.5, FIRST)
    tracker("import --source gsc", site.write())
    tracker("import --source analytics", site.write(sessions=np.round(site.clicks * 0.9)))
    result = measured(tracker)["result"]
    tracker("import --source gsc", site.scale("/blog/p0", 0.5, FIRST).write())
    assert tracker.json("show 1")["result"] == result
    [check] = tracker.json("verify 1")["checks"]
    assert (check["reproduced"], check["data_revised"]) == (True, True)
    assert [(each["source"], each["agrees"]) for each in check["witnesses"]] == [("analytics", True)]


def test_verify_reports_a_newer_method(tracker, monkeypatch):
    tracker("import", FakeSite().write())
    measured(tracker)
    monkeypatch.setattr("tracker.hypotheses.measure.verify.METHOD_VERSION", 99)
    assert "This version has method 99" in tracker("verify 1").out
