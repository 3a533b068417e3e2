from dataclasses import replace

import numpy as np
import pytest

from tests.support.traffic import on, panel_of, rates, walk
from tracker.days import Span
from tracker.stats.effect import analyse
from tracker.stats.pooling import Estimate, Pool

DAYS, TESTED = 480, 8


def same_window(clicks, controls=None):
    """A test on each of the first pages, none of which is a control of another."""
    panel, day = panel_of(clicks), DAYS - 22
    tested = panel.pages[:TESTED]
    found = {page: analyse(panel, [page], on(day), 21, unfit=tested, controls=controls) for page in tested}
    window = Span.starting(on(day + 1), 21)
    return [
        Estimate(0, each.effect.log_se, window, [page], placebos=each.placebos)
        for page, each in found.items()
    ]


def cost_of_sharing_it(tests):
    apart = [replace(test, window=Span.starting(on(30 * n), 21)) for n, test in enumerate(tests)]
    return Pool(tests).overall.log_se / Pool(apart).overall.log_se


@pytest.fixture
def rng():
    return np.random.RandomState(1)


def test_sharing_a_window_costs_little_unless_the_pages_have_moved_together(rng):
    usual = rates(rng, pages=50, days=DAYS, level=200)
    assert cost_of_sharing_it(same_window(rng.poisson(usual))) < 1.2
    usual[:TESTED] *= np.exp(walk(rng, 1, DAYS, 0.05))
    assert cost_of_sharing_it(same_window(rng.poisson(usual))) > 1.5


def test_it_costs_more_where_the_tests_lean_on_the_same_few_controls(rng):
    clicks = rng.poisson(rates(rng, pages=50, days=DAYS, level=200))
    many, few, none = (
        same_window(clicks, controls)[0].placebos.from_controls
        for controls in (None, [f"/p{row}" for row in range(10, 16)], [])
    )
    assert 3 * many < few < none


def test_a_window_in_which_the_controls_scattered_weighs_less(rng):
    usual = rates(rng, pages=50, days=DAYS, level=200)
    calm = same_window(rng.poisson(usual))[0].placebos
    usual[:, -21:] *= np.exp(rng.normal(0, 0.6, (50, 1)))
    assert same_window(rng.poisson(usual))[0].placebos.on_same_days < 0.75 < calm.on_same_days
