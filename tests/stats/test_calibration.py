"""Every kind of test seldom gives a false verdict, and finds a planted lift."""

import numpy as np
import pytest

from tests.support import designs
from tests.support.traffic import share_called, share_covering, share_found

# Each design, with a lift that it should be able to find.
DESIGNS = {
    "one page": (designs.counts(), 0.8),
    "no controls": (designs.counts(pages=1), 1.0),
    "two controls": (designs.counts(pages=3), 1.0),
    "14 days of history": (designs.counts(days=36), 1.5),
    "14 days and no controls": (designs.counts(days=36, pages=1), 1.5),
    "a site of 30 clicks a day": (designs.counts(pages=40, level=0.65), 6.0),
    "sparse conversions on many pages": (designs.counts(level=0.1, pages=120, tested=60), 1.0),
    "a group": (designs.counts(pages=45, tested=15), 0.2),
    "a section that moves as one": (designs.in_one_section, 0.6),
    "a window of one day": (designs.counts(window_days=1), 2.0),
    "a window of two years": (designs.counts(pages=10, window_days=730, days=900), 1.5),
    "ctr": (designs.ctr(level=500), 0.5),
    "position": (designs.position, 0.5),
    "revenue": (designs.revenue(order_value=5000), 2.0),
    "unknown days": (designs.with_gaps, 0.8),
    "a site-wide fall": (designs.during_a_site_wide_fall(controls=None), 0.8),
    "a site-wide fall and one control": (designs.during_a_site_wide_fall(controls=["/p1"]), 1.5),
}
SEASONS = {
    "a sharp peak, one year": (designs.in_its_own_season(1, width=2, height=13, pages=10), 1.2),
    "a peak, one year": (designs.in_its_own_season(1, width=8, height=3, pages=10), 0.6),
    "a broad peak, one year": (
        designs.in_its_own_season(1, width=30, height=3, peak_after=25, pages=10),
        0.8,
    ),
    "a peak just past, one year": (
        designs.in_its_own_season(1, width=8, height=3, peak_after=-10, pages=10),
        1.2,
    ),
    "a peak, two years": (designs.in_its_own_season(2, width=8, height=3, pages=10), 0.6),
    "a slump, two years": (designs.in_its_own_season(2, width=8, height=0.3, pages=10), 1.2),
    "a peak with no controls": (designs.in_its_own_season(1, width=8, height=3, pages=1), 1.0),
    "a group's mild peak": (designs.in_its_own_season(1, width=8, height=1.5, tested=6), 0.4),
}
EVERY = DESIGNS | SEASONS

pytestmark = pytest.mark.filterwarnings("error")


def runs(design, lift, seeds):
    return [design(np.random.default_rng(seed), 1 + lift) for seed in seeds]


@pytest.fixture(scope="module")
def unchanged():
    """Each design has sites of its own, so that the runs can be counted together."""
    return {
        name: runs(design, 0, range(100 * number, 100 * number + 24))
        for number, (name, (design, _)) in enumerate(EVERY.items())
    }


@pytest.mark.parametrize("name", EVERY)
def test_no_change_is_seldom_a_verdict(unchanged, name):
    # A true rate of 5% gives more than 4 in 24 once in 170 times.
    assert share_called(unchanged[name]) <= 4 / 24


@pytest.mark.parametrize("names", [DESIGNS, SEASONS], ids=["designs", "seasons"])
def test_false_verdicts_are_about_one_in_twenty_overall(unchanged, names):
    assert share_called([effect for name in names for effect in unchanged[name]]) <= 0.06


def test_standard_errors_are_honest_enough_to_pool(unchanged):
    z = [each.log_lift / each.log_se for name in DESIGNS for each in unchanged[name] if each.log_se]

    assert abs(np.mean(z)) < 0.12
    assert 0.7 < np.std(z) < 1.05


@pytest.mark.parametrize("name", EVERY)
def test_a_planted_lift_is_found(name):
    design, lift = EVERY[name]

    effects = runs(design, lift, range(8))

    assert share_found(effects) >= 6 / 8
    assert share_covering(effects, lift) >= 6 / 8
