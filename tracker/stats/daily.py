"""The series that are modelled: one for each busy page, and one for each bundle of quiet pages."""

from dataclasses import dataclass

import numpy as np

from tracker.stats import refusals
from tracker.stats.arrays import Floats, Ints, divided, filled, mean, span
from tracker.stats.panel import Panel
from tracker.stats.refusals import Refusal
from tracker.stats.selection import Selection, has_baseline
from tracker.stats.timing import BASELINE_DAYS, RECENT_DAYS, Timing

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
    panel, timing = selection.panel, selection.timing
    if not selection.tested.size:
        known = has_baseline(panel, timing)[selection.skipped].any()
        return refusals.EMPTY_WINDOW if known else refusals.SHORT_HISTORY
    values, weights = grids(panel, timing)
    # Controls are read on the same days as the tested pages, or a site-wide dip would look like an effect.
    unseen = np.isnan(panel.volumes[selection.tested]).all(axis=0)
    weights[np.flatnonzero(unseen)] = 0
    activity = filled(
        mean(span(values > 0, timing.day - RECENT_DAYS, timing.day), _recent_known(panel, timing))
    )
    controls = _bundles(selection.controls, activity)
    tested = _bundles(selection.tested, activity) if len(controls) >= ENOUGH_CONTROLS else [selection.tested]
    values, weights = _added_up(values, weights, [*tested, *controls], timing, panel.weights is not None)

    ages = forget_days_before_launch(values, weights, timing.day)
    is_active = active(values, weights, timing)
    fit = is_active & (ages >= _LEAST_AGE)
    if not fit[: len(tested)].any():
        return refusals.NEW_PAGE if (ages[: len(tested)] < _LEAST_AGE).any() else refusals.LOW_TRAFFIC
    rows = np.concatenate([bundle for bundle, kept in zip([*tested, *controls], fit, strict=True) if kept])
    return Daily(
        values[:, fit],
        weights[:, fit],
        int(fit[: len(tested)].sum()),
        panel.weights is not None,
        timing,
        rows,
    )


def grids(panel: Panel, timing: Timing) -> tuple[Floats, Floats]:
    """Values and weights as days × pages, through the window. A negative amount, a refund, counts as 0."""
    values = span(panel.values.T, 0, timing.end)
    weights = 1.0 if panel.weights is None else np.fmax(span(panel.weights.T, 0, timing.end), 0)
    weights = np.where(np.isnan(values), 0, weights)
    weights[timing.day : timing.first] = 0
    return np.where(weights > 0, np.fmax(values, 0), 0), weights


def forget_days_before_launch(values: Floats, weights: Floats, day: int) -> Floats:
    """Clear the weights of the zeros from before a page existed. Gives its age, or infinity if it is old."""
    seen = values[:day] > 0
    launch = seen.argmax(axis=0)
    earlier = np.arange(day)[:, None] < launch
    known = weights[:day] > 0
    busy_share = filled(divided(seen.sum(axis=0) - 1, (known & ~earlier).sum(axis=0)))
    is_new = (known & earlier).sum(axis=0) * busy_share >= _LAUNCH
    weights[:day][earlier & is_new] = 0
    return np.where(is_new, day - launch, np.inf)


def active(values: Floats, weights: Floats, timing: Timing):
    recent = values[max(timing.day - RECENT_DAYS, 0) : timing.day]
    baseline = weights[max(timing.day - BASELINE_DAYS, 0) : timing.day]
    return ((recent > 0).sum(axis=0) >= _LEAST_ACTIVE_DAYS) & baseline.any(axis=0)


def _recent_known(panel: Panel, timing: Timing) -> Floats:
    return 1.0 * ~np.isnan(span(panel.volumes.T, timing.day - RECENT_DAYS, timing.day))


def _bundles(rows: Ints, activity: Floats) -> list[Ints]:
    is_quiet = activity[rows] < _QUIET
    quiet = rows[is_quiet]
    gathered = np.cumsum(activity[quiet])
    count = max(1, int(activity[quiet].sum() / _BUNDLE))
    ends = np.searchsorted(gathered, activity[quiet].sum() * np.arange(1, count) / count)
    return [*rows[~is_quiet, None], *(np.split(quiet, ends) if quiet.size else ())]


def _added_up(
    values: Floats, weights: Floats, bundles: list[Ints], timing: Timing, is_ratio: bool
) -> tuple[Floats, Floats]:
    """When some of a bundle's pages are unknown, the rest stand for it, with their share as the weight."""
    firsts = [bundle[0] for bundle in bundles]
    summed, shares = values[:, firsts], weights[:, firsts]
    recent = slice(max(timing.day - RECENT_DAYS, 0), timing.day)
    for column, rows in enumerate(bundles):
        if len(rows) > 1:
            part, its_weights = values[:, rows], weights[:, rows]
            if is_ratio:
                shares[:, column] = its_weights.sum(axis=1)
            else:
                sizes = filled(mean(part[recent], its_weights[recent]))
                shares[:, column] = filled(divided(its_weights @ sizes, sizes.sum()))
            summed[:, column] = filled(divided((part * its_weights).sum(axis=1), shares[:, column]))
    return summed, shares
