import numpy as np
import pytest

from tests.support.traffic import clicks, on, panel_of, scaled
from tracker.stats.effect import analyse

pytestmark = pytest.mark.filterwarnings("error")

SITE = clicks(days=500, wander=0.01, spikes=0)
DAY = 478
WINDOW = slice(DAY + 1, None)


def analysed(panel, pages=("/p0",), **options):
    return analyse(panel, pages, on(DAY), 21, **options)


def test_the_stored_inputs_are_small_and_give_the_same_answer():
    site, pages = clicks(pages=600, days=1300, level=3), ["/p7", "/p300"]

    first = analyse(site, pages, on(1200), 21, settle_days=7)
    again = analyse(first.inputs, pages, on(1200), 21, settle_days=7)

    assert first.inputs.values.size < site.values.size / 10
    assert (again.effect, again.curve, again.diagnostics) == (first.effect, first.curve, first.diagnostics)
    assert again.controls == first.controls


def test_it_says_what_the_interval_rests_on():
    many, one = analysed(SITE), analysed(SITE, controls=["/p3"])

    assert (many.calibration, len(many.controls)) == ("controls", 19)
    assert (one.calibration, one.controls, one.inputs.pages) == ("own_past", ("/p3",), ["/p0", "/p3"])


def test_a_groups_page_without_data_is_left_out_and_named():
    analysis = analysed(scaled(SITE, 1, slice(None), np.nan), ["/p0", "/p1", "/p2"])

    assert analysis.skipped_pages == ("/p1",)
    assert analysis.effect.lift is not None


def test_the_expected_total_is_what_would_have_happened():
    site = scaled(scaled(SITE, slice(3), WINDOW, 2), 0, DAY + 4, 10)

    analysis = analysed(site, SITE.pages[:3])

    assert analysis.expected == pytest.approx(SITE.values[:3, WINDOW].sum(), rel=0.1)
    assert sum(analysis.curve.expected[-21:]) == pytest.approx(analysis.expected)


def test_a_ratio_is_expected_as_a_mean():
    impressions = SITE.values * 20 + 1
    rates = np.random.default_rng(0).binomial(impressions.astype(int), 0.05) / impressions

    analysis = analysed(scaled(panel_of(rates, impressions), 0, WINDOW, 1.5))

    assert analysis.expected == pytest.approx(0.05, rel=0.08)


def test_the_curve_follows_the_weekly_rhythm_and_its_band_holds_most_days():
    curve = analysed(SITE).curve
    actual, expected, low, high = map(np.array, (curve.actual, curve.expected, curve.low, curve.high))

    assert curve.start == on(DAY - 56)
    assert curve.year_ago == tuple(SITE.values[0, DAY - 56 - 364 : 500 - 364])
    assert np.corrcoef(actual, expected)[0, 1] > 0.7
    assert 0.85 < np.mean((low <= actual) & (actual <= high)) < 1


def test_an_ordinary_test_raises_no_signal():
    analysis = analysed(SITE)
    diagnostics = analysis.diagnostics

    assert diagnostics.spike_day is None
    assert abs(diagnostics.prior_trend_z) < 2.5
    assert max(map(abs, (diagnostics.site_shift, diagnostics.year_ago_page, analysis.effect.lift))) < 0.15


def test_a_site_wide_shift_a_spike_and_a_trend_are_signalled():
    site = scaled(scaled(SITE, slice(None), WINDOW, 0.5), 0, DAY + 3, 12)
    site = scaled(site, 0, slice(DAY - 60, DAY), np.geomspace(0.25, 1, 60))

    diagnostics = analysed(site).diagnostics

    assert diagnostics.site_shift == pytest.approx(-0.5, abs=0.06)
    assert (diagnostics.spike_day, diagnostics.spike_ratio > 8) == (on(DAY + 3), True)
    assert diagnostics.prior_trend > 0.5
    assert diagnostics.prior_trend_z > 2.5


def test_last_years_move_is_signalled_and_allowed_for():
    analysis = analysed(scaled(SITE, 0, np.r_[DAY + 1 - 364 : 500 - 364, DAY + 1 : 500], 3))
    diagnostics = analysis.diagnostics

    assert diagnostics.year_ago_page == pytest.approx(2, abs=0.5)
    assert abs(diagnostics.year_ago_controls) < 0.15
    assert analysis.expected > 2.3 * SITE.values[0, WINDOW].sum()


def test_without_a_year_of_history_the_year_ago_is_unknown():
    analysis = analysed(scaled(SITE, slice(None), slice(200), np.nan))

    assert analysis.diagnostics.year_ago_page is None
    assert set(analysis.curve.year_ago) == {None}
