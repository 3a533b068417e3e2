"""Choose the pages and days that an estimate rests on. Choosing again among them changes nothing."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from tracker.days import BASELINE_DAYS
from tracker.errors import ArgumentError, did_you_mean
from tracker.stats.arrays import Floats, Ints, Mask, divided, filled, mean, span
from tracker.stats.model.timing import LOOKBACK_DAYS, MIN_BASELINE_DAYS, Timing, timing_in
from tracker.stats.panel import Panel, as_names

_SIMILAR_IN_SIZE = 44
_CONTROLS_PER_PAGE = 3  # For a group that is too large for that many.
_MAX_CONTROLS = 2000
_OWN_SECTION = 0.6  # This share of them is kept for the tested pages' sections.
_OTHER_SECTIONS, _PER_OTHER_SECTION = 5, 3
_SMALLER_PENALTY = 3  # A busier page is a steadier control, so being larger counts against it less.
_MOST_CORRELATED = 12
_CANDIDATES = 500  # The most correlated pages are sought among this many more that are near in size.


@dataclass(frozen=True, eq=False)
class Sample:
    """A small panel, and which of its rows are tested, are left out for lack of data, and are controls."""

    panel: Panel
    timing: Timing
    tested: Ints
    skipped: Ints
    controls: Ints
    ahead: bool

    def names(self, rows: Ints) -> tuple[str, ...]:
        return tuple(self.panel.pages[row] for row in rows)


def select(
    panel: Panel,
    pages: Sequence[str],
    changed_on: date,
    window_days: int,
    controls: Sequence[str] | None = None,
    settle_days: int = 0,
    *,
    ahead: bool = False,
    unfit: Collection[str] = (),
) -> Sample:
    """With ``ahead``, the window is still to come: only the days before the change are kept.

    No page in ``unfit`` is a control. Naming them is far cheaper than cutting them out of a large panel.
    """
    timing = timing_in(panel, changed_on, window_days, settle_days, ahead=ahead)
    tested, others = _rows(panel, pages, controls)
    usable = has_baseline(panel, timing) & (ahead or _has_window(panel, timing))
    is_fit = usable.copy()
    is_fit[[panel.row_of[page] for page in unfit if page in panel.row_of]] = False
    others = others[is_fit[others]]
    if controls is None:
        others = _best_controls(panel, timing, tested[usable[tested]], others)
    rows = np.union1d(tested, others)
    first = int(np.clip(timing.day - timing.history, 0, panel.values.shape[1]))
    days = slice(first, max(first, timing.day if ahead else timing.end))
    return Sample(
        panel.take(rows, days),
        replace(timing, day=timing.day - first),
        tested=np.searchsorted(rows, tested[usable[tested]]),
        skipped=np.searchsorted(rows, tested[~usable[tested]]),
        controls=np.searchsorted(rows, others),
        ahead=ahead,
    )


def has_baseline(panel: Panel, timing: Timing) -> Mask:
    return _known_days(panel, timing.day - BASELINE_DAYS, timing.day) >= MIN_BASELINE_DAYS


def mean_weeks(grid: Floats, day: int, count: int = LOOKBACK_DAYS // 7) -> Floats:
    """Weeks × pages: the mean day of each of the ``count`` weeks before ``day``, oldest first."""
    days = grid[:, max(day - 7 * count, 0) : max(day, 0)]
    if days.shape[1] < 7 * count:
        days = span(grid.T, day - 7 * count, day).T
    return np.ascontiguousarray(_row_means(days.reshape(len(grid), count, 7)).T)


def _rows(panel: Panel, pages: Sequence[str], controls: Sequence[str] | None) -> tuple[Ints, Ints]:
    row_of = panel.row_of

    def rows(argument: str, names: Sequence[str]) -> Ints:
        names = as_names(argument, names)
        for name in names:
            if name not in row_of:
                hint = did_you_mean(str(name), map(str, row_of))
                raise ArgumentError(f"`{argument}` names {name!r}, which is not in the panel.{hint}")
        return np.unique(np.array([row_of[name] for name in names], np.int64))

    tested = rows("pages", pages)
    if not tested.size:
        raise ArgumentError("`pages` is empty. Name at least one changed page.")
    if controls is None:
        return tested, np.delete(np.arange(len(row_of)), tested)
    others = rows("controls", controls)
    if (both := np.intersect1d(tested, others)).size:
        raise ArgumentError(f"{panel.pages[both[0]]!r} is both tested and a control. Leave it out of one.")
    return tested, others


def _known_days(panel: Panel, first: int, end: int) -> Ints:
    days = panel.volumes[:, max(first, 0) : max(end, 0)]
    known = np.full(len(days), days.shape[1])
    gappy = np.isnan(np.einsum("pd->p", days))  # Adding up is quicker than counting, and few rows have gaps.
    known[gappy] -= np.isnan(days[gappy]).sum(axis=1)
    return known


def _has_window(panel: Panel, timing: Timing) -> Mask:
    return 2 * _known_days(panel, timing.first, timing.end) >= timing.window


def _best_controls(panel: Panel, timing: Timing, tested: Ints, others: Ints) -> Ints:
    """Active pages near the tested ones in size, their own sections' first, and those that correlate best."""
    if not tested.size:
        return others[:0]
    sizes = _row_means(panel.volumes[:, max(timing.day - 2 * BASELINE_DAYS, 0) : timing.day])
    others = others[sizes[others] > 0]
    wanted = min(max(_SIMILAR_IN_SIZE, _CONTROLS_PER_PAGE * len(tested)), _MAX_CONTROLS)
    if len(others) <= wanted:
        return others
    upper_quartile = np.sort(sizes[tested])[3 * len(tested) // 4]
    gaps = np.log(sizes[others]) - np.log(max(upper_quartile, 1e-12))
    closeness = -np.maximum(gaps, -_SMALLER_PENALTY * gaps)
    is_reserved = _reserved(panel.section_codes[others], closeness, panel.section_codes[tested], wanted)
    nearest = others[_best(np.where(is_reserved, np.inf, closeness), wanted + _CANDIDATES)]
    candidates = np.sort(nearest)
    weeks = mean_weeks(
        panel.values[np.append(tested, candidates), timing.lookback], min(timing.day, LOOKBACK_DAYS)
    )
    paths = np.sqrt(np.maximum(divided(weeks, mean(weeks)), 0))
    own, theirs = np.hsplit(filled(paths - mean(paths)), [len(tested)])
    correlations = filled(divided(own.sum(axis=1) @ theirs, np.linalg.norm(theirs, axis=0)), -np.inf)
    return np.union1d(nearest[:wanted], candidates[_best(correlations, _MOST_CORRELATED)])


def _reserved(sections: Ints, closeness: Floats, tested: Ints, wanted: int) -> Mask:
    """The nearest pages of the tested sections, and a few of each other, which show how far sections part."""
    order = np.lexsort((-closeness.round(9), sections))
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(sections[order], sections[order])
    places = np.ceil(_OWN_SECTION * wanted * np.bincount(tested, minlength=sections.max() + 1) / len(tested))
    lasts = np.flatnonzero((ranks == _PER_OTHER_SECTION - 1) & (places[sections] == 0))
    places[sections[lasts[_best(closeness[lasts], _OTHER_SECTIONS)]]] = _PER_OTHER_SECTION
    reserved: Mask = ranks < places[sections]
    return reserved


def _row_means(days: Floats) -> Floats:
    """Along the last axis. The slower way around unknown days is taken only where there are some."""
    means: Floats = np.einsum("...d->...", days) / days.shape[-1]
    gappy = np.isnan(means)
    means[gappy] = mean(days[gappy], axis=1)
    return means


def _best(scores: Floats, count: int) -> Ints:
    """Rounding keeps the order of ties from depending on the last bit."""
    if not scores.size:
        return np.zeros(0, np.int64)
    order = -scores.round(9)
    last = min(count, len(order)) - 1
    leading = np.flatnonzero(order <= np.partition(order, last)[last])
    return leading[np.argsort(order[leading], kind="stable")[:count]]
