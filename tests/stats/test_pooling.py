from datetime import date, timedelta

import numpy as np
import pytest

from tracker.days import Span
from tracker.stats.pooling import MIN_TAU, Estimate, Pool


def estimate(number, log_lift, se=0.1, day=None, pages=None, weight=1.0):
    first = date(2025, 1, 1) + timedelta(30 * number if day is None else day)
    return Estimate(log_lift, se, Span.starting(first, 21), pages or [f"/{number}"], weight)


def test_independent_tests_are_weighted_by_precision():
    pool = Pool([estimate(1, 0.10, se=0.05), estimate(2, 0.20, se=0.20)])
    precisions = 1 / (np.array([0.05, 0.20]) ** 2 + MIN_TAU**2)
    assert pool.shares == pytest.approx(precisions / precisions.sum())
    assert pool.overall.log_lift == pytest.approx(np.average([0.10, 0.20], weights=precisions))
    assert pool.overall.log_se == pytest.approx(precisions.sum() ** -0.5)


def test_the_prior_tempers_the_strength_but_not_the_lift():
    pooled = Pool([estimate(1, 0.6, se=0.3)]).overall
    assert pooled.log_lift == pytest.approx(0.6)
    assert 0 < pooled.strength < pooled.z / 2


@pytest.mark.parametrize("shared", [{"day": 0}, {"pages": ["/same"]}])
def test_tests_that_share_a_window_or_a_page_say_less(shared):
    apart = Pool([estimate(number, 0.1) for number in range(8)])
    together = Pool([estimate(number, 0.1, **shared) for number in range(8)])
    assert together.overall.log_se > 1.2 * apart.overall.log_se


def test_a_crowded_window_does_not_outvote_the_others():
    pool = Pool([*(estimate(number, 0.1, day=0) for number in range(8)), estimate(9, 0.1)])
    assert pool.shares[-1] > 1.4 * pool.shares[0] > 0


def test_less_weight_means_a_smaller_share_and_a_wider_interval():
    full, half = (Pool([estimate(1, 0.1), estimate(2, 0.1, weight=weight)]) for weight in (1, 0.5))
    assert half.shares == pytest.approx([2 / 3, 1 / 3])
    assert half.overall.log_se > full.overall.log_se


def test_the_interval_holds_the_mean_of_lifts_that_vary_from_page_to_page():
    rng = np.random.default_rng(1)
    covered = 0
    for _ in range(300):
        errors = rng.uniform(0.03, 0.2, 16)
        lifts = rng.normal(0.1, 0.15, 16) + rng.normal(0, errors)
        pooled = Pool([estimate(n, lifts[n], errors[n]) for n in range(16)]).overall
        covered += abs(pooled.log_lift - 0.1) < 1.96 * pooled.log_se
    assert covered >= 0.88 * 300


@pytest.mark.parametrize("wild", [-1.5, 1.9])
def test_one_accident_among_many_tests_neither_drags_nor_blurs_the_pool(wild):
    usual = [estimate(number, 0.2 + (-0.1, 0, 0.1)[number % 3]) for number in range(12)]
    without, with_it = (Pool(tests).overall for tests in (usual, [*usual, estimate(13, wild)]))
    assert with_it.log_lift == pytest.approx(without.log_lift, abs=0.01)
    assert with_it.log_se == pytest.approx(without.log_se, rel=0.05)


def test_one_collapse_among_a_few_rises_leaves_the_average_unknown():
    pool = Pool([*(estimate(number, 0.25, se=0.04) for number in range(3)), estimate(4, -7.5, se=0.2)])
    _, low, high = pool.overall.lifts
    assert low < 0 < high
    assert pool.pulls_both_ways


def test_nothing_is_replicated_while_all_windows_share_a_day():
    assert Pool([estimate(number, 0.3, day=number) for number in range(10)]).replication == 0


def test_one_lucky_window_is_not_replicated_by_flat_ones():
    lucky = [estimate(number, 0.5, day=0) for number in range(4)]
    assert Pool([*lucky, estimate(5, 0.0), estimate(6, 0.01)]).replication < 0.5
    assert Pool([*lucky, estimate(5, 0.4), estimate(6, 0.45)]).replication > 3


def test_clear_rises_and_falls_pull_both_ways_but_one_outlier_among_many_does_not():
    assert Pool([estimate(1, 0.5), estimate(2, -0.5)]).pulls_both_ways
    assert not Pool([*(estimate(number, 0.3) for number in range(12)), estimate(13, -2.0)]).pulls_both_ways


def test_the_contrast_is_largest_for_the_split_that_parts_the_results():
    pool = Pool([estimate(number, lift) for number, lift in enumerate([0.4, 0.4, 0.0, 0.0])])
    right, wrong = (gap.z for gap in pool.gaps(np.array([[1, 1, 0, 0], [1, 0, 1, 0]], dtype=bool)))
    assert right > 3
    assert wrong == pytest.approx(0)
