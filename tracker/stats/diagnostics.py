"""What else was going on around a test. Caveats are written from these."""

from dataclasses import dataclass
from datetime import date, timedelta
from math import expm1, hypot
from typing import NamedTuple

import numpy as np

from tracker.days import BASELINE_DAYS
from tracker.stats.arrays import Floats, divided, filled, mean, median
from tracker.stats.model.controls import Sample
from tracker.stats.model.fit import Fit
from tracker.stats.model.season import years_before

_DRIFT_PER_WEEKLY = 1.7  # In median deviations of a week's move: 2.5 for a random walk, 0.7 for pure noise.
_MIN_DRIFT = 0.01
_MIN_WEEKS = 8
_SPIKE = 5.0  # Times the usual day.
_SPIKE_EVENTS = 20  # Above it, so that a quiet page's good day is no spike.
_SECTION_SHIFT, _SECTION_SHIFT_Z = np.log(1.2), 3.0
_MEDIAN_SE = 1.25  # Against that of a mean.


@dataclass(frozen=True)
class SectionShift:
    """A section whose untouched pages moved unlike the rest of the site. Moves are fractions."""

    section: str
    move: float
    others: float | None
    """The move of the typical section. None if all the controls are in this one, and no tested page is."""


@dataclass(frozen=True)
class Diagnostics:
    """Moves are fractions, from the baseline to the window; None is unknown."""

    site_shift: float | None = None
    """The controls' move that was taken off: the site's, and as far as it is known the own section's."""
    section_shifts: tuple[SectionShift, ...] = ()
    """The furthest first."""
    sections_without_controls: tuple[str, ...] = ()
    """The tested sections that hold none of the controls, if half of the tested pages are in them."""
    year_ago_page: float | None = None
    year_ago_controls: float | None = None
    prior_trend: float | None = None
    """The tested pages' drift against the controls, from the four weeks before the baseline to it."""
    prior_trend_z: float | None = None
    spike_day: date | None = None
    """The day of the baseline or window that stands furthest above its usual level, if any is extreme."""
    spike_ratio: float | None = None


def diagnose(sample: Sample, fit: Fit) -> Diagnostics:
    series, observed = fit.series, fit.observed
    tested, controls = slice(series.tested), slice(series.tested, None)
    baseline, moves = (
        years_before(grid, observed.dates, series.timing)[0, 0]
        for grid in (observed.baseline.level, observed.moves)
    )
    year_ago = np.log(mean(np.exp(moves[tested]), np.exp(baseline[tested])))
    trend = _prior_trend(fit)
    spike = _spike(fit)
    return Diagnostics(
        site_shift=_fraction(fit.control_move) if series.controls else None,
        section_shifts=_section_shifts(fit) if series.controls else (),
        sections_without_controls=_sections_without_controls(sample, fit) if series.controls else (),
        year_ago_page=_fraction(year_ago),
        year_ago_controls=_fraction(median(moves[controls])) if series.controls else None,
        prior_trend=_fraction(trend),
        prior_trend_z=None if np.isnan(trend) else trend / _usual_drift(fit),
        spike_day=sample.panel.start + timedelta(spike[0]) if spike else None,
        spike_ratio=spike[1] if spike else None,
    )


def _fraction(log: Floats | float) -> float | None:
    return None if np.isnan(log) else float(np.expm1(log))


class _SectionMove(NamedTuple):
    median: float
    se: float
    controls: int


def _section_shifts(fit: Fit) -> tuple[SectionShift, ...]:
    found = _moves_by_section(fit)
    own = {fit.series.section_names[section] for section in fit.series.sections[: fit.series.tested]}
    if len(found) > 1:
        # Of two sections in the middle, the one that moved less is the typical one.
        middle = sorted(found.values())[(len(found) - 1) // 2 : len(found) // 2 + 1]
        typical = min(middle, key=lambda move: abs(move.median))
    elif own.isdisjoint(found):
        typical = _SectionMove(0.0, 0.0, 0)
    else:
        return ()
    gaps = {name: abs(move.median - typical.median) for name, move in found.items()}
    return tuple(
        SectionShift(name, expm1(move.median), expm1(typical.median) if typical.controls else None)
        for name, move in sorted(found.items(), key=lambda item: -gaps[item[0]])
        if move.controls > 1  # One page speaks for no section.
        and gaps[name] > max(_SECTION_SHIFT, _SECTION_SHIFT_Z * hypot(move.se, typical.se))
    )


def _moves_by_section(fit: Fit) -> dict[str, _SectionMove]:
    series, found = fit.series, {}
    for section, name in enumerate(series.section_names):
        inside = series.tested + np.flatnonzero(series.sections[series.tested :] == section)
        if name is not None and inside.size:
            se = _MEDIAN_SE * float(np.linalg.norm(fit.scales[inside])) / inside.size
            found[name] = _SectionMove(float(median(fit.observed.moves[0, inside])), se, inside.size)
    return found


def _sections_without_controls(sample: Sample, fit: Fit) -> tuple[str, ...]:
    names = sample.panel.section_names
    covered = {names[row] for row in np.intersect1d(sample.controls, fit.series.rows)}
    uncovered = [names[row] for row in sample.tested if names[row] not in covered]
    return tuple(dict.fromkeys(uncovered)) if 2 * len(uncovered) >= len(sample.tested) else ()


def _prior_trend(fit: Fit) -> float:
    tested = fit.series.tested
    ends = fit.series.timing.day - BASELINE_DAYS * np.arange(2)
    later, earlier = fit.levels.level(ends - BASELINE_DAYS, ends)
    drift = later - earlier
    site = filled(median(drift[tested:])) if fit.series.controls else 0
    return float(median(drift[:tested]) - site)


def _usual_drift(fit: Fit) -> float:
    """The standard deviation of such a drift, from the spread of the tested pages' weekly moves."""
    moves = mean(fit.observed.weekly_moves[:, : fit.series.tested], axis=1)
    earlier = moves[2 * BASELINE_DAYS // 7 :]
    if np.isfinite(earlier).sum() >= _MIN_WEEKS:  # A trend's own weeks would make it look usual.
        moves = earlier
    return float(_DRIFT_PER_WEEKLY * filled(median(np.abs(moves - median(moves)))) + _MIN_DRIFT)


def _spike(fit: Fit) -> tuple[int, float] | None:
    """The column of the day, and how many times the usual day of its own period it brought."""
    series, timing, tested = fit.series, fit.series.timing, slice(fit.series.tested)
    if series.is_ratio:
        return None
    spikes = []
    for days in (
        np.arange(max(timing.day - BASELINE_DAYS, 0), timing.day),
        np.arange(timing.first, timing.end),
    ):
        values = np.where(
            series.weights[days, tested].any(axis=1), series.values[days, tested].sum(axis=1), np.nan
        )
        usual = median(values)
        peak = filled(values).argmax()
        busiest_weekday = fit.levels.weekday_factors[days[peak], tested].mean()
        events = divided(values[peak] - usual, np.minimum(fit.levels.dispersion[tested].min(), usual))
        if values[peak] >= _SPIKE * usual * max(busiest_weekday, 1) and events >= _SPIKE_EVENTS:
            spikes.append((int(days[peak]), float(values[peak] / usual)))
    return max(spikes, key=lambda spike: spike[1], default=None)
