from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest

from tests.support.traffic import START, clicks, effect_at_end, on, panel_of, scaled
from tracker import Panel, TrackerError, estimate_effect

pytestmark = pytest.mark.filterwarnings("error")

SITE = clicks()
DAY = 228
WINDOW = slice(DAY + 1, None)


def test_the_change_day_the_settling_days_and_later_days_have_no_say():
    wild = scaled(SITE, slice(3), np.r_[200:208, 229:250], 50)

    assert estimate_effect(wild, ["/p0"], on(200), 21, settle_days=7) == estimate_effect(
        SITE, ["/p0"], on(200), 21, settle_days=7
    )


def test_chosen_controls_are_the_only_ones_that_count():
    others_fell = scaled(SITE, slice(3, None), WINDOW, 0.2)

    for controls in ([], ["/p1"], ["/p1", "/p2"]):
        assert effect_at_end(others_fell, controls=controls) == effect_at_end(SITE, controls=controls)
    assert effect_at_end(others_fell).low > 1


@pytest.mark.parametrize("unit", [1e-6, 0.01, 1e9])
def test_the_unit_of_an_amount_does_not_matter(unit):
    quiet = clicks(level=2)

    plain, other = effect_at_end(quiet), effect_at_end(replace(quiet, values=quiet.values * unit))

    assert (other.lift, other.low, other.high) == pytest.approx((plain.lift, plain.low, plain.high))


def test_one_viral_day_is_not_a_win():
    effect = effect_at_end(scaled(SITE, 0, DAY + 5, 40))

    assert effect.low < 0 < effect.high


def test_a_collapse_to_zero_is_a_loss_of_nearly_everything():
    effect = effect_at_end(scaled(SITE, 0, WINDOW, 0))

    assert -1 < effect.low <= effect.lift <= effect.high < -0.8


def test_a_page_that_died_just_before_the_change_is_not_its_fault():
    effect = effect_at_end(scaled(SITE, 0, slice(DAY - 9, None), 0))

    assert effect.high > 0


def test_unknown_days_are_not_zeros():
    effect = effect_at_end(scaled(SITE, 0, slice(DAY + 1, DAY + 9), np.nan))

    assert effect.log_lift == pytest.approx(effect_at_end(SITE).log_lift, abs=0.15)


def test_a_one_off_peak_a_year_ago_does_not_make_this_year_a_loss():
    site = scaled(clicks(days=500), 0, slice(479 - 364, 500 - 364), 4)

    effect = effect_at_end(site)

    assert effect.low < 0 < effect.high
    assert abs(effect.log_lift) < 0.4


def test_a_group_of_thousands_shows_a_small_lift():
    site = clicks(pages=3000, days=120, level=5)

    effect = effect_at_end(scaled(site, slice(1500), slice(-21, None), 1.05), tested=1500)

    assert 0.02 < effect.low < 0.05 < effect.high < 0.08


@pytest.mark.parametrize("pages", [1, 3, 12])
def test_constant_traffic_gives_a_narrow_interval_around_the_truth(pages):
    effect = effect_at_end(scaled(panel_of(np.full((pages, 150), 100)), 0, slice(-21, None), 1.2))

    assert 0.1 < effect.low < 0.2 < effect.high < 0.3


@pytest.mark.parametrize(
    ("days", "factor", "advice"),
    [
        (slice(DAY - 5), np.nan, "Import earlier days"),
        (slice(DAY + 4, None), np.nan, "Wait for them"),
        (slice(DAY - 6), 0, "four weeks of traffic"),
        (slice(DAY), 0, "as a group"),
    ],
)
def test_too_little_data_gives_a_reason_and_no_numbers(days, factor, advice):
    effect = effect_at_end(scaled(SITE, 0, days, factor))

    assert advice in effect.reason
    assert {effect.lift, effect.low, effect.high, effect.log_lift, effect.log_se} == {None}


@pytest.mark.parametrize("day", [-500, -10, 0, 249, 260, 5000])
def test_a_change_outside_the_data_gives_a_reason(day):
    assert estimate_effect(SITE, ["/p0"], on(day), 21).reason


def test_ragged_data_gives_an_ordered_interval_or_a_reason():
    for seed in range(120):
        rng = np.random.default_rng(seed)
        shape = rng.choice([1, 2, 8, 15]), rng.choice([20, 60, 420])
        values = rng.poisson(rng.choice([0, 0.05, 1, 300], (shape[0], 1)), shape).astype(float)
        values[rng.random(shape) < rng.choice([0, 0.1, 0.5])] = np.nan
        values[rng.integers(shape[0]), : rng.integers(shape[1])] = rng.choice([0, np.nan, -5])
        weights = rng.poisson(rng.choice([0.3, 40]), shape) if seed % 3 == 0 else None

        effect = effect_at_end(panel_of(values, weights), rng.integers(1, 4), rng.choice([1, 5, 10]))

        assert effect.reason or -1 <= effect.low <= effect.lift <= effect.high < np.inf, seed


def test_lists_integers_and_datetimes_are_accepted():
    panel = Panel(tuple(SITE.pages), datetime(2023, 1, 2, 9), SITE.values.astype(int).tolist())  # noqa: DTZ001

    assert estimate_effect(panel, {"/p0"}, on(DAY), np.int64(21)) == effect_at_end(SITE)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"pages": ["/a", "/a"]}, "more than once"),
        ({"pages": "/a"}, "list of pages"),
        ({"start": "2026-01-01"}, "datetime.date"),
        ({"values": [1, 2]}, "a row for each of the 2 pages"),
        ({"values": [[1], [2, 3]]}, "equal length"),
        ({"values": [[1], [np.inf]]}, "infinite"),
        ({"weights": [[1, 2], [3, 4]]}, "shape"),
        ({"sections": ["/a"]}, "a section for each of the 2 pages"),
        ({"sections": "ab"}, "a section for each"),
    ],
)
def test_a_malformed_panel_is_refused(fault, message):
    with pytest.raises(ValueError, match=message):
        Panel(**{"pages": ["/a", "/b"], "start": START, "values": [[1], [2]]} | fault)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"pages": []}, "at least one"),
        ({"pages": "/p0"}, "list of pages"),
        ({"pages": ["/p0x"]}, "Did you mean '/p0'"),
        ({"controls": ["/p0"]}, "both tested and a control"),
        ({"window_days": 0}, "1 to 730"),
        ({"window_days": 2.5}, "whole number"),
        ({"settle_days": -1}, "0 to 730"),
        ({"changed_on": "2023-06-01"}, "datetime.date"),
        ({"panel": SITE.values}, "tracker.Panel"),
    ],
)
def test_an_argument_that_cannot_be_right_is_refused(fault, message):
    with pytest.raises(TrackerError, match=message):
        estimate_effect(**{"panel": SITE, "pages": ["/p0"], "changed_on": on(DAY), "window_days": 21} | fault)
