"""The kinds of test that users run, each as a function of a random generator and a planted ratio."""

import numpy as np

from tests.support.traffic import effect_at_end, panel_of, rates, walk


def lifted(expected, ratio, tested=1, window_days=21):
    expected[:tested, -window_days:] *= ratio
    return expected


def counts(tested=1, window_days=21, options=None, **shape):
    def design(rng, ratio):
        values = rng.poisson(lifted(rates(rng, **shape), ratio, tested, window_days))
        return effect_at_end(panel_of(values), tested, window_days, **options or {})

    return design


def ctr(level):
    def design(rng, ratio):
        impressions = rng.poisson(rates(rng, level=level))
        impressions[0, -21:] *= 2  # More impressions alone are no change in CTR.
        rate = lifted(0.04 * np.exp(walk(rng, *impressions.shape, 0.02)), ratio)
        values = rng.binomial(impressions, rate) / np.where(impressions > 0, impressions, np.nan)
        return effect_at_end(panel_of(values, impressions))

    return design


def position(rng, ratio):
    impressions = rng.poisson(rates(rng, level=30))
    ranks = lifted(8 * np.exp(walk(rng, *impressions.shape, 0.02)), ratio)
    seen = ranks * rng.gamma(impressions + 1e-9) / np.where(impressions > 0, impressions, np.nan)
    return effect_at_end(panel_of(seen, impressions))


def revenue(order_value):
    def design(rng, ratio):
        orders = rng.poisson(lifted(rates(rng, level=4), ratio))
        return effect_at_end(panel_of(order_value / 2 * rng.gamma(2 * orders)))

    return design


def with_gaps(rng, ratio):
    values = rng.poisson(lifted(rates(rng), ratio)).astype(float)
    values[rng.random(values.shape) < 0.1] = np.nan
    values[:, -70:-45] = values[0, -8:-5] = np.nan
    return effect_at_end(panel_of(values))


def in_one_section(rng, ratio):
    expected = rates(rng, pages=60)
    expected[:20] *= np.exp(walk(rng, 1, 250, 0.03))
    return effect_at_end(panel_of(rng.poisson(lifted(expected, ratio, 20))), 20)


def during_a_site_wide_fall(controls):
    def design(rng, ratio):
        expected = lifted(rates(rng), ratio)
        expected[:, -21:] *= 0.5
        return effect_at_end(panel_of(rng.poisson(expected)), controls=controls)

    return design


def in_its_own_season(years, width, height, peak_after=11, tested=1, **shape):
    """The tested pages alone reach ``height`` times their level ``peak_after`` days after the change."""

    def design(rng, ratio):
        days = 365 * years + 90
        expected = rates(rng, days=days, **{"wander": 0.015} | shape)
        from_peak = (np.arange(days) - (days - 22 + peak_after) + 182) % 365 - 182
        expected[:tested] *= height ** np.exp(-((from_peak / width) ** 2) / 2)
        return effect_at_end(panel_of(rng.poisson(lifted(expected, ratio, tested))), tested)

    return design
