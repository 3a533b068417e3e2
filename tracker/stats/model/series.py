"""The series that are modelled: one for each busy page, and one for each bundle of quiet pages."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tracker.phrases import Phrase, phrase
from tracker.stats.arrays import Floats, Ints, Mask, divided, filled, span
from tracker.stats.model.controls import Sample, has_baseline
from tracker.stats.model.timing import Timing

ENOUGH_CONTROLS = 5  # With fewer, the tested pages are added up and calibrated on their own past.
_QUIET = 0.5  # A page is quiet if fewer than this share of its days have anything to count.
_BUNDLE = 2.0  # Quiet pages are added up until this many of them have something on an average day.
_MIN_ACTIVE_DAYS = 4
_MIN_AGE_DAYS = 14
_LAUNCH = 12  # Silence means "not there yet" if the page would since have filled this many days of it.

_SHORT_HISTORY = phrase("Fewer than 7 of the 28 days before the change have data. Import earlier days.")
_EMPTY_WINDOW = phrase("Fewer than half of the window's days have data. Wait for them, or import them.")
_NEW_PAGE = phrase(
    "The page had traffic for less than two weeks before the change, so it has no level to compare with. "
    "Test it once it has four weeks of traffic."
)
_LOW_TRAFFIC = phrase(
    "There was almost nothing to count before the change. "
    "Test several pages as a group, or count something more frequent, such as impressions."
)


@dataclass(frozen=True, eq=False)
class DailySeries:
    """Days × series, the tested ones first. A day with no weight is unknown, and its value is 0."""

    values: Floats
    weights: Floats
    tested: int
    is_ratio: bool
    timing: Timing
    rows: Ints
    """The panel's rows that the series are made of."""
    sections: Ints
    """A number from 0 up for each series' section. A bundle of several sections has its own, with no name."""
    section_names: list[str | None]

    @property
    def controls(self) -> int:
        return int(self.values.shape[1]) - self.tested

    @property
    def has_enough_controls(self) -> bool:
        return self.controls >= ENOUGH_CONTROLS


def daily_series(sample: Sample) -> DailySeries | Phrase:
    """The series, or why there can be no estimate and what would help."""
    timing, is_ratio = sample.timing, sample.panel.weights is not None
    if not sample.tested.size:
        began = has_baseline(sample.panel, timing)[sample.skipped].any()
        return _EMPTY_WINDOW if began else _SHORT_HISTORY
    values, weights = _grids(sample)
    known_days = (~np.isnan(sample.panel.volumes[:, timing.lookback])).sum(axis=1)
    activity = (values[timing.lookback] > 0).sum(axis=0) / np.maximum(known_days, 1)
    codes = sample.panel.section_codes
    controls = _bundles(sample.controls, activity, codes)
    # Without controls to learn from, only the group's own past can tell how its pages move together.
    tested = _bundles(sample.tested, activity, codes) if len(controls) >= ENOUGH_CONTROLS else [sample.tested]
    bundles = [*tested, *controls]
    values, weights = _added_up(values, weights, bundles, timing, is_ratio)

    is_new = _forget_days_before_launch(values[: timing.day], weights[: timing.day])
    is_active = (values[timing.lookback] > 0).sum(axis=0) >= _MIN_ACTIVE_DAYS
    is_seen = weights[timing.baseline].any(axis=0) & (sample.ahead | weights[timing.first :].any(axis=0))
    kept = np.flatnonzero(is_active & is_seen & ~is_new)
    if not (count := int((kept < len(tested)).sum())):
        return _NEW_PAGE if is_new[: len(tested)].any() else _LOW_TRAFFIC
    if count > 1 and len(kept) - count < ENOUGH_CONTROLS:
        # Controls that proved too quiet had made up the number, so the tested pages must be added up.
        return daily_series(replace(sample, controls=_rows(bundles, kept[count:])))
    if len(kept) < len(bundles):
        values, weights = values.take(kept, axis=1), weights.take(kept, axis=1)
    sections, names = _sections([bundles[each] for each in kept], sample.panel.section_names)
    return DailySeries(values, weights, count, is_ratio, timing, _rows(bundles, kept), sections, names)


def _sections(bundles: list[Ints], page_sections: Sequence[str]) -> tuple[Ints, list[str | None]]:
    labels: list[str | int] = []
    for number, rows in enumerate(bundles):
        name, *others = {page_sections[row] for row in rows.tolist()}
        labels.append(number if others else name)
    codes = {label: code for code, label in enumerate(dict.fromkeys(labels))}
    names = [label if isinstance(label, str) else None for label in codes]
    return np.array([codes[label] for label in labels]), names


def _rows(bundles: list[Ints], chosen: Ints) -> Ints:
    return np.array([row for each in chosen for row in bundles[each].tolist()], np.int64)


def _grids(sample: Sample) -> tuple[Floats, Floats]:
    """Values and weights as days × pages, through the window. A negative amount, a refund, counts as 0."""
    panel, timing = sample.panel, sample.timing
    values = span(panel.values.T, 0, timing.end)
    weights = 1.0 * ~np.isnan(values)
    if panel.weights is not None:
        weights *= np.fmax(span(panel.weights.T, 0, timing.end), 0)
    # Controls are read on the same days as the tested pages, or a site-wide dip would look like an effect.
    weights[np.flatnonzero(np.isnan(panel.volumes[sample.tested]).all(axis=0))] = 0
    weights[timing.day : timing.first] = 0
    np.fmax(values, 0, out=values)
    values[weights == 0] = 0
    return values, weights


def _bundles(rows: Ints, activity: Floats, sections: Ints) -> list[Ints]:
    """Quiet pages are bundled within their section, if it has enough of them."""
    is_quiet = activity[rows] < _QUIET
    bundles, quiet = list(rows[~is_quiet, None]), rows[is_quiet]
    can_fill = np.bincount(sections[quiet], activity[quiet]) >= _BUNDLE
    groups = np.where(can_fill[sections[quiet]], sections[quiet], -1)
    for group in np.unique(groups):
        members = quiet[groups == group]
        total = activity[members].sum()
        count = max(1, int(total / _BUNDLE))
        ends = np.searchsorted(np.cumsum(activity[members]), total * np.arange(1, count) / count)
        bundles += np.split(members, ends)
    return bundles


def _added_up(
    values: Floats, weights: Floats, bundles: list[Ints], timing: Timing, is_ratio: bool
) -> tuple[Floats, Floats]:
    """When some of a bundle's pages are unknown, the rest stand for it, with their share as the weight."""
    firsts = [bundle[0] for bundle in bundles]
    summed, shares = values.take(firsts, axis=1), weights.take(firsts, axis=1)
    sizes = filled(divided(values[timing.lookback].sum(axis=0), weights[timing.lookback].sum(axis=0)))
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
        is_new[column] = len(seen) - launch < _MIN_AGE_DAYS
    return is_new
