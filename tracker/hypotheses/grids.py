"""Cutting and adding up panels."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

import numpy as np
from numpy.typing import NDArray

from tracker.days import Span
from tracker.stats.panel import Panel

Values = NDArray[np.float64]


def days_of(panel: Panel) -> Span:
    return Span(panel.start, panel.start + timedelta(panel.values.shape[1] - 1))


def cut(panel: Panel, pages: Sequence[str] | None = None, days: Span | None = None) -> Panel:
    """Those pages on those days. What the panel lacks is unknown."""
    held, days = days_of(panel), days or days_of(panel)
    shared = Span(max(held.first, days.first), min(held.last, days.last))
    source, target = ((shared.first - span.first).days for span in (held, days))
    pages = panel.pages if pages is None else pages
    rows = np.array([panel.row_of.get(page, -1) for page in pages], np.int64)

    def part(values: Values) -> Values:
        grid = np.full((len(rows), len(days)), np.nan)
        if len(shared):
            grid[rows >= 0, target : target + len(shared)] = values[
                rows[rows >= 0], source : source + len(shared)
            ]
        return grid

    return Panel(
        list(pages), days.first, part(panel.values), None if panel.weights is None else part(panel.weights)
    )


def stack(panels: Iterable[Panel]) -> Panel:
    """The pages of several panels of the same days."""
    first, *rest = panels
    weights = [each.weights for each in (first, *rest) if each.weights is not None]
    return Panel(
        [page for each in (first, *rest) for page in each.pages],
        first.start,
        np.vstack([each.values for each in (first, *rest)]),
        np.vstack(weights) if weights else None,
    )


def known(panel: Panel) -> NDArray[np.bool_]:
    """A day without impressions has no CTR or position, but that is known."""
    return ~np.isnan(panel.values if panel.weights is None else panel.weights)


def added_up(
    panel: Panel, name: str, *, signs: Sequence[float] | None = None, partial: bool = False
) -> Panel:
    """All pages as one. A day is unknown if any page's is, or with ``partial`` only if all are."""
    unknown = ~(known(panel).any(axis=0) if partial else known(panel).all(axis=0))
    sign = np.ones(len(panel.pages)) if signs is None else np.array(signs)

    def total(values: Values) -> Values:
        summed = sign @ np.nan_to_num(values)
        return np.where(unknown, np.nan, summed if signs is None else np.maximum(summed, 0))[None]

    if panel.weights is None:
        return Panel([name], panel.start, total(panel.values))
    weights = total(np.where(np.isnan(panel.values), 0, panel.weights))
    return Panel([name], panel.start, ratio(total(panel.values * panel.weights), weights), weights)


def ratio(numerator: Values, denominator: Values) -> Values:
    quotient = np.full(numerator.shape, np.nan)
    np.divide(numerator, denominator, out=quotient, where=denominator > 0)
    return quotient
