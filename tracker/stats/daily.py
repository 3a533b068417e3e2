"""The series that are modelled: one for each busy page, and one for each bundle of quiet pages."""

from dataclasses import dataclass

import numpy as np

from tracker.stats import refusals
from tracker.stats.arrays import Floats, Ints, Mask, divided, filled, span
from tracker.stats.refusals import Refusal
from tracker.stats.selection import Selection, has_baseline
from tracker.stats.timing import Timing

ENOUGH_CONTROLS = 5
_QUIET = 0.5  # A page is quiet if fewer than this share of its days have anything to count.
_BUNDLE = 2.0  # Quiet pages are added up until this many of them have something on an average day.
_LEAST_ACTIVE_DAYS = 4
_LEAST_AGE = 14
_LAUNCH = 12  # Silence means "not there yet" if the page would since have filled this many days of it.


@dataclass(frozen=True, eq=False)
class Daily:
    """Days × series, the tested ones first. A day with no weight is unknown, and its value is 0."""

    values: Floats
    weights: Floats
    tested: int
    is_ratio: bool
    timing: Timing
    rows: Ints
    """The panel's rows that the series are made of."""

    @property
    def controls(self) -> int:
        return int(self.values.shape[1]) - self.tested


def daily_series(selection: Selection) -> Daily | Refusal:
    timing, is_ratio = selection.timing, selection.panel.weights is not None
    if not selection.tested.size:
        began = has_baseline(selection.panel, timing)[selection.skipped].any()
        return refusals.EMPTY_WINDOW if began else refusals.SHORT_HISTORY
    values, weights = _grids(selection)
    known_days = (~np.isnan(selection.panel.volumes[:, timing.recent])).sum(axis=1)
    activity = (values[timing.recent] > 0).sum(axis=0) / np.maximum(known_days, 1)
    controls = _bundles(selection.controls, activity)
    # Without controls to learn from, only the group's own past can tell how its pages move together.
    tested = _bundles(selection.tested, activity) if len(controls) >= ENOUGH_CONTROLS else [selection.tested]
    bundles = [*tested, *controls]
    values, weights = _added_up(values, weights, bundles, timing, is_ratio)

    is_new = _forget_days_before_launch(values[: timing.day], weights[: timing.day])
    is_active = (values[timing.recent] > 0).sum(axis=0) >= _LEAST_ACTIVE_DAYS
    is_seen = weights[timing.baseline].any(axis=0) & (selection.ahead | weights[timing.first :].any(axis=0))
    kept = np.flatnonzero(is_active & is_seen & ~is_new)
    if not (count := int((kept < len(tested)).sum())):
        return refusals.NEW_PAGE if is_new[: len(tested)].any() else refusals.LOW_TRAFFIC
    if len(kept) < len(bundles):
        values, weights = values.take(kept, axis=1), weights.take(kept, axis=1)
    return Daily(values, weights, count, is_ratio, timing, np.concatenate([bundles[each] for each in kept]))


def _grids(selection: Selection) -> tuple[Floats, Floats]:
    """Values and weights as days × pages, through the window. A negative amount, a refund, counts as 0."""
    panel, timing = selection.panel, selection.timing
    values = span(panel.values.T, 0, timing.end)
    weights = 1.0 * ~np.isnan(values)
    if panel.weights is not None:
        weights *= np.fmax(span(panel.weights.T, 0, timing.end), 0)
    # Controls are read on the same days as the tested pages, or a site-wide dip would look like an effect.
    weights[np.flatnonzero(np.isnan(panel.volumes[selection.tested]).all(axis=0))] = 0
    weights[timing.day : timing.first] = 0
    np.fmax(values, 0, out=values)
    values[weights == 0] = 0
    return values, weights


def _bundles(rows: Ints, activity: Floats) -> list[Ints]:
    is_quiet = activity[rows] < _QUIET
    quiet = rows[is_quiet]
    total = activity[quiet].sum()
    count = max(1, int(total / _BUNDLE))
    ends = np.searchsorted(np.cumsum(activity[quiet]), total * np.arange(1, count) / count)
    return [*rows[~is_quiet, None], *(np.split(quiet, ends) if quiet.size else ())]


def _added_up(
    values: Floats, weights: Floats, bundles: list[Ints], timing: Timing, is_ratio: bool
) -> tuple[Floats, Floats]:
    """When some of a bundle's pages are unknown, the rest stand for it, with their share as the weight."""
    firsts = [bundle[0] for bundle in bundles]
    summed, shares = values.take(firsts, axis=1), weights.take(firsts, axis=1)
    sizes = filled(divided(values[timing.recent].sum(axis=0), weights[timing.recent].sum(axis=0)))
    for column, rows in enumerate(bundles):
        if len(rows) > 1:
            parts = np.ones(len(rows)) if is_ratio else filled(divided(sizes[rows], sizes[rows].sum()))
            shares[:, column] = weights[:, rows] @ parts
            totals = (values[:, rows] * weights[:, rows]).sum(axis=1)
            summed[:, column] = filled(divided(totals, shares[:, column]))
    return summed, shares


def _forget_days_before_launch(values: Floats, weights: Floats) -> Mask:
    """Clear the weights of the zeros from before a series existed. Gives those that are too new to test."""
    columns = np.flatnonzero(~values[:_LAUNCH].any(axis=0))
    seen, known = values.take(columns, axis=1) > 0, weights.take(columns, axis=1) > 0
    launches = seen.argmax(axis=0)
    silent = (known & (np.arange(len(seen))[:, None] < launches)).sum(axis=0)
    is_launch = silent * (seen.sum(axis=0) - 1) >= _LAUNCH * np.maximum(known.sum(axis=0) - silent, 1)
    is_new = np.zeros(values.shape[1], dtype=bool)
    for column, launch in zip(columns[is_launch], launches[is_launch], strict=True):
        weights[:launch, column] = 0
        is_new[column] = len(seen) - launch < _LEAST_AGE
    return is_new
