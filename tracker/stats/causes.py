"""Why clicks changed between two periods: a split that adds up exactly. It describes, and proves nothing.

A page's clicks from a query are its impressions, times the CTR that is usual at its position, times how its
own CTR differs from that. Each day is compared with the day at the same place in the other period, and only
where both are known, so a query under a cut or on a day that was never fetched is not taken for lost.
"""

from dataclasses import dataclass, fields

import numpy as np

from tracker.days import Span
from tracker.errors import ArgumentError
from tracker.stats.arrays import Floats, Ints, Mask, divided, filled, span
from tracker.stats.click_causes import Causes as Causes
from tracker.stats.query_rows import QueryCoverage, QueryRows

# CTR falls as a power of position. The exponent is fitted to the rows, starting from this prior.
_EXPONENTS = np.linspace(0.5, 2, 31)
_USUAL_EXPONENT, _EXPONENT_SD = 1.1, 0.25
_MOST_IMPRESSIONS = 300  # That one query counts for in the fit, or a brand's name would set the curve.
# A result is seen on every search while it is on the first page, and on about one in eight by position 20.
_FIRST_PAGE, _SECOND_PAGE, _UNSEEN_EXPONENT = 10, 20, 3


_NAMED_CAUSES = len(fields(Causes)) - 1


@dataclass(frozen=True, eq=False)
class QueryChanges:
    """An entry for each page and query that can be compared. Arrays of two rows hold before and after."""

    page: Ints
    """An index into the rows' pages."""
    query: Ints
    clicks: Floats
    impressions: Floats
    position: Floats
    parts: Floats
    """A row for each cause but the hidden one."""

    def causes(self, change: float, kept: Mask | None = None) -> Causes:
        """Split ``change``, which comes from page totals. What the ``kept`` entries leave of it is hidden."""
        named = [float(part) for part in (self.parts if kept is None else self.parts[:, kept]).sum(axis=1)]
        return Causes(*[*named, float(change) - sum(named)])


def query_changes(
    rows: QueryRows, before: Span, after: Span, counted: Mask | None = None
) -> QueryChanges | None:
    """None if no page's queries are known on a day of both periods, which must be equally long.

    ``counted`` is pages × a period's days: the pairs of days that the page totals count.
    """
    if len(before) != len(after):
        raise ArgumentError(f"The periods must be equally long, not {len(before)} and {len(after)} days.")
    length, starts = len(after), np.array([(days.first - rows.days.first).days for days in (before, after)])
    by_day = rows.coverage.T.astype(float)
    coverage = np.array([span(by_day, at, at + length, QueryCoverage.UNKNOWN).T for at in starts])
    fetched = (coverage != QueryCoverage.UNKNOWN).all(axis=0) & (True if counted is None else counted)
    if not fetched.any():
        return None
    in_period = (rows.day >= starts[:, None]) & (rows.day < starts[:, None] + length) & (rows.impressions > 0)
    period, row = np.nonzero(in_period)
    page, day = rows.page[row].astype(np.int64), rows.day[row] - starts[period]
    query_ids = int(rows.query.max(initial=0)) + 1
    keys, pair = np.unique(page * query_ids + rows.query[row], return_inverse=True)

    known = coverage[1 - period, page, day] == QueryCoverage.COMPLETE
    if not known.all():
        _, cell, copies = np.unique(pair * length + day, return_inverse=True, return_counts=True)
        known |= copies[cell] == 2
    known &= fetched[page, day]

    def totals(values: Floats | Mask) -> Floats:
        return np.bincount(period * len(keys) + pair, values, 2 * len(keys)).reshape(2, -1).astype(float)

    shown, place = rows.impressions[row] * known, np.maximum(rows.position[row], 1)
    clicks, impressions = totals(filled(rows.clicks[row]) * known), totals(shown)
    position = divided(totals(filled(shown * place)), totals(shown * ~np.isnan(place)))
    # A query that showed only on days which are left out was neither won nor lost.
    kept = ((impressions > 0) == (totals(np.ones(len(row))) > 0)).all(axis=0)
    compared = clicks[:, kept], impressions[:, kept], position[:, kept]
    return QueryChanges(keys[kept] // query_ids, keys[kept] % query_ids, *compared, _parts(*compared))


def _parts(clicks: Floats, impressions: Floats, position: Floats) -> Floats:
    change, shown = clicks[1] - clicks[0], impressions > 0
    both = shown.all(axis=0)
    parts = np.zeros((_NAMED_CAUSES, len(change)))
    exponent = _ctr_exponent(clicks.ravel(), impressions.ravel(), position.ravel())
    parts[:2, both] = _demand_and_rank(clicks[:, both], impressions[:, both], position[:, both], exponent)
    parts[2:] = (change - parts[:2].sum(axis=0)) * np.array([both, ~shown[0], ~shown[1]])
    return parts


def _demand_and_rank(clicks: Floats, impressions: Floats, position: Floats, exponent: float) -> Floats:
    """The change to expect had CTR at the same position stood still, split by the logarithmic mean.

    Splitting the expected clicks, not the actual ones, keeps a rare query's luck out of both causes.
    """

    def moved(values: Floats) -> Floats:
        return filled(np.log(values[1] / values[0]))

    more_shown, more_clicked = moved(impressions), -exponent * moved(position)
    # Impressions that came or went with the first page are the rank's doing.
    visibility = -_UNSEEN_EXPONENT * moved(np.clip(position, _FIRST_PAGE, _SECOND_PAGE))
    by_rank = np.clip(more_shown, np.minimum(visibility, 0), np.maximum(visibility, 0))
    growth = more_shown + more_clicked
    # Of clicks that stand in the ratio exp(growth), the logarithmic mean is this share of their sum.
    share = np.divide(np.tanh(growth / 2), growth, out=np.full(len(growth), 0.5), where=growth != 0)
    parts: Floats = clicks.sum(axis=0) * share * np.array([more_shown - by_rank, more_clicked + by_rank])
    return parts


def _ctr_exponent(clicks: Floats, impressions: Floats, position: Floats) -> float:
    """The most probable one, by Poisson likelihood over positions rounded to a tenth."""
    known = ~np.isnan(position)
    weight = np.minimum(1, _MOST_IMPRESSIONS / impressions[known])
    places, group = np.unique(position[known].round(1), return_inverse=True)
    clicked, shown = (np.bincount(group, values[known] * weight) for values in (clicks, impressions))
    if not clicked.any():
        return _USUAL_EXPONENT
    expected = shown * places ** -_EXPONENTS[:, None]
    likelihood = np.log(expected / expected.sum(axis=1, keepdims=True)) @ clicked
    return float(_EXPONENTS[np.argmax(likelihood - ((_EXPONENTS - _USUAL_EXPONENT) / _EXPONENT_SD) ** 2 / 2)])
