"""Rank: how a page's position moves on the same queries, whatever happens to the mix of them.

Each query has a usual log position, learned from earlier days alone. A page's rank on a day is the weighted
mean of how far its queries stand from theirs. So no later day alters an earlier one, and a test is built just
as its placebos are.
"""

from dataclasses import replace

import numpy as np

from tracker.days import BASELINE_DAYS, Span
from tracker.stats.arrays import Floats, divided, filled, mean, sums
from tracker.stats.model.regression import t_weights
from tracker.stats.panel import Panel, cut
from tracker.stats.query_rows import QueryCoverage, QueryRows

# A query's weight is the precision of its log position, and not its impressions: those are the mix.
_USUAL_SCATTER, _SCATTER_PRIOR_DAYS = 0.2, 2
_LEAST_SCATTER = 0.15  # Or a brand's name, which never moves, would outweigh all the rest.
_ROUNDS = 3  # Of reweighting, so that a query that is far out on one day counts for less.
# Until it is this old, a query only learns its usual position. So one that a change wins has no say.
_NEW_QUERY_DAYS = BASELINE_DAYS


def rank_index(rows: QueryRows) -> Panel:
    """Only a page's moves mean anything, not its level. A day without a familiar query has no weight."""
    rows = rows.only((rows.impressions > 0) & (rows.position > 0))
    pages, days = rows.coverage.shape
    order, starts = rows.by_day()
    page, pair, log_position = rows.page[order], rows.pairs()[order], np.log(rows.position[order])
    seen, totals, strays = np.zeros((3, pair.max(initial=0) + 1))
    first_seen, page_first_seen = np.full(len(seen), days), np.full(pages, days)
    np.minimum.at(first_seen, pair, rows.day[order])
    np.minimum.at(page_first_seen, rows.page, rows.day)

    levels, weights = np.zeros((2, days, pages))
    level = np.zeros(pages)
    for day in np.flatnonzero(np.diff(starts)).tolist():
        today = slice(starts[day], starts[day + 1])
        its_page, its_pair = page[today], pair[today]
        earlier = seen[its_pair]
        gap = log_position[today] - totals[its_pair] / np.maximum(earlier, 1)
        age_needed = np.minimum((day - page_first_seen) / 2, _NEW_QUERY_DAYS)  # A young page has no old ones.
        variance = _variance(earlier, strays[its_pair])
        is_familiar = (earlier > 0) & (day - first_seen[its_pair] >= age_needed[its_page])
        weight = robust = is_familiar * _LEAST_SCATTER**2 / variance
        weights[day] = sums(its_page, weight, pages)
        for _ in range(_ROUNDS):
            level = filled(divided(sums(its_page, robust * gap, pages), sums(its_page, robust, pages)), level)
            robust = weight * t_weights((gap - level[its_page]) / np.sqrt(variance))
        levels[day] = level
        seen[its_pair] += 1
        totals[its_pair] += log_position[today] - level[its_page]
        strays[its_pair] += (earlier > 0) * np.abs(gap - level[its_page])
    return Panel(
        rows.pages,
        rows.days.first,
        np.where(weights > 0, np.exp(levels), np.nan).T,
        np.where(rows.coverage == QueryCoverage.UNKNOWN, np.nan, weights.T),
    )


def as_positions(index: Panel, baseline: Span, position: float) -> Panel:
    """Every page averages ``position`` over the baseline, so a change in the mix of pages moves nothing."""
    before = cut(index, days=baseline)
    levels = mean(before.values, before.volumes, axis=1)
    return replace(index, values=index.values * position / filled(levels, 1)[:, None])


def _variance(days_seen: Floats, strays: Floats) -> Floats:
    compared = np.maximum(days_seen - 1, 0)
    scatter = (strays + _SCATTER_PRIOR_DAYS * _USUAL_SCATTER) / (compared + _SCATTER_PRIOR_DAYS)
    variance: Floats = scatter**2 + _LEAST_SCATTER**2
    return variance
