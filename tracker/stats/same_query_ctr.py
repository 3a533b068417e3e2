"""CTR at the same query and rank: clicks against those that a day's queries and positions usually bring."""

from datetime import date

import numpy as np

from tracker.stats.arrays import Floats, Ints, divided, sums
from tracker.stats.panel import Panel
from tracker.stats.query_rows import QueryCoverage, QueryRows

_KNOTS = np.log([1, 1.5, 2, 3, 4, 5, 6.5, 8, 10, 13, 17, 25, 40, 100])  # Log CTR is straight between them.
_BINS = 200
_USUAL_EXPONENT, _EXPONENT_SD = 1.1, 0.5  # The prior of each stretch's slope.
_NEWTON_STEPS = 6
_QUERY_PRIOR_CLICKS = 2  # With this many expected clicks, a query's own record counts as much as the curve.
_MOST_IMPRESSIONS = 300  # That one row counts for in the curve, or a brand's name would set it.
_ROUNDS = 3

SLOPE_DOUBT = 0.3
"""The curve compares different queries, so for one query that moves, its slope may be off by about this."""


def same_query_ctr(rows: QueryRows, changed_on: date) -> Panel:
    """The values are around 1, and the weights are expected clicks. Queries won since are left out."""
    change = (changed_on - rows.days.first).days
    rows = rows.only((rows.impressions > 0) & (rows.position > 0) & (rows.clicks >= 0))
    pair, is_after = rows.pairs(), rows.day >= change
    place = np.minimum(np.log(np.maximum(rows.position, 1)) / _KNOTS[-1] * _BINS, _BINS).round().astype(int)
    counts = np.minimum(1, _MOST_IMPRESSIONS / rows.impressions) * ~is_after
    by_position = rows.impressions * _curve(place, rows.clicks * counts, rows.impressions * counts)[place]

    # Each query's appeal is fitted beside each page's level before and after, so that it takes up no lift.
    period, appeal = 2 * rows.page + is_after, np.ones(len(rows))
    for _ in range(_ROUNDS):
        level = _ratio(period, rows.clicks, by_position * appeal)
        appeal = _ratio(pair, rows.clicks, by_position * level)
    is_familiar = np.bincount(pair, ~is_after)[pair] > 0
    clicks, expected = (rows.daily(each * is_familiar) for each in (rows.clicks, by_position * appeal))
    is_unknown = rows.coverage == QueryCoverage.UNKNOWN
    return Panel(
        rows.pages, rows.days.first, divided(clicks, expected), np.where(is_unknown, np.nan, expected)
    )


def _ratio(group: Ints, clicks: Floats, expected: Floats) -> Floats:
    """For each row, its group's clicks against the expected ones, shrunk towards 1."""
    seen, due = (sums(group, each) + _QUERY_PRIOR_CLICKS for each in (clicks, expected))
    return divided(seen, due)[group]


def _curve(place: Ints, clicks: Floats, impressions: Floats) -> Floats:
    """The CTR in each bin of log position, by a Poisson regression."""
    clicked, shown = (np.bincount(place, each, _BINS + 1) for each in (clicks, impressions))
    along = np.clip(np.linspace(0, _KNOTS[-1], _BINS + 1)[:, None] - _KNOTS[:-1], 0, np.diff(_KNOTS))
    design = np.column_stack([np.ones(_BINS + 1), -along])
    prior = np.append(0.0, np.full(along.shape[1], _USUAL_EXPONENT))
    prior[0] = np.log((clicked.sum() + 1) / (shown @ np.exp(design @ prior) + 1))
    penalty, slopes = np.full(len(prior), _EXPONENT_SD**-2), prior
    for _ in range(_NEWTON_STEPS):
        expected = shown * np.exp(design @ slopes)
        gradient = design.T @ (clicked - expected) + penalty * (prior - slopes)
        step = np.linalg.solve((design.T * expected) @ design + np.diag(penalty), gradient)
        slopes = slopes + step / max(1, np.abs(design @ step).max() / 2)  # A long step would overshoot.
    curve: Floats = np.exp(design @ slopes)
    return curve
