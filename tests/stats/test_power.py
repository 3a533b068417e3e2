from dataclasses import replace

import numpy as np
import pytest

from tests.support.traffic import clicks, effect_at_end, on, panel_of, rates, scaled, share_found
from tracker.stats.power import detectable_lift, log_se_by_page, similar_pages_needed

pytestmark = pytest.mark.filterwarnings("error")

SITE = clicks(pages=80)
DAY = 228


@pytest.mark.parametrize("tested", [1, 6])
def test_a_lift_of_the_detectable_size_is_found_four_times_in_five_and_a_smaller_one_is_not(tested):
    """The margin is set for real traffic, which is wilder than this."""
    effects = {1: [], 0.75: []}
    for seed in range(70):
        rng = np.random.default_rng(seed)
        expected = rates(rng)
        site = panel_of(rng.poisson(expected))
        lift = detectable_lift(site, site.pages[:tested], on(DAY), 21)
        for part, found in effects.items():
            site.values[:tested, DAY + 1 :] = rng.poisson(expected[:tested, DAY + 1 :] * (1 + lift) ** part)
            found.append(effect_at_end(site, tested))

    assert share_found(effects[0.75]) < 0.78 <= share_found(effects[1])


def test_only_days_before_the_change_are_used():
    wild = scaled(SITE, slice(None), slice(DAY, None), 9)

    assert detectable_lift(wild, ["/p0"], on(DAY), 21) == detectable_lift(SITE, ["/p0"], on(DAY), 21)


def test_the_data_may_end_some_days_before_the_change():
    lagging = replace(SITE, values=SITE.values[:, : DAY - 3])

    assert detectable_lift(lagging, ["/p0"], on(DAY), 21) == pytest.approx(
        detectable_lift(SITE, ["/p0"], on(DAY), 21), rel=0.2
    )


def test_nothing_can_be_said_without_history():
    assert detectable_lift(SITE, ["/p0"], on(3), 21) is None
    assert np.isnan(log_se_by_page(SITE, on(3), 21)).all()


def test_a_smaller_lift_needs_more_pages_until_the_site_runs_out():
    few, many, too_many = (
        similar_pages_needed(SITE, ["/p0"], on(DAY), 21, lift) for lift in (0.25, 0.1, 0.01)
    )

    assert 1 < few < many <= 40
    assert too_many is None


def test_the_quick_errors_of_all_pages_are_near_those_of_real_tests():
    site = scaled(SITE, 79, slice(None), 0)
    real = [
        effect_at_end(replace(site, values=np.roll(site.values, -row, axis=0))).log_se for row in range(12)
    ]

    quick = log_se_by_page(site, on(DAY), 21)

    assert np.median(quick[:12] / real) == pytest.approx(1, abs=0.25)
    assert np.isnan(quick[79])
