"""What else was going on around a test. Caveats are written from these."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from tracker.days import BASELINE_DAYS
from tracker.stats.arrays import Floats, divided, filled, mean, median
from tracker.stats.model.fit import Fit
from tracker.stats.model.season import years_before

_DRIFT_PER_WEEKLY = 1.7  # In median deviations of a week's move: 2.5 for a random walk, 0.7 for pure noise.
_MIN_DRIFT = 0.01
_MIN_WEEKS = 8
_SPIKE = 5.0  # Times the usual day.
_SPIKE_EVENTS = 20  # Above it, so that a quiet page's good day is no spike.


@dataclass(frozen=True)
class Diagnostics:
    """Moves are fractions, from the baseline to the window; None is unknown."""

    site_shift: float | None = None
    """The typical control page's move."""
    year_ago_page: float | None = None
    year_ago_controls: float | None = None
    prior_trend: float | None = None
    """The tested pages' drift against the controls, from the four weeks before the baseline to it."""
    prior_trend_z: float | None = None
    spike_day: date | None = None
    """The day of the baseline or window that stands furthest above its usual level, if any is extreme."""
    spike_ratio: float | None = None


def diagnose(fit: Fit, start: date) -> Diagnostics:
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
        site_shift=_fraction(fit.site_move) if series.controls else None,
        year_ago_page=_fraction(year_ago),
        year_ago_controls=_fraction(median(moves[controls])) if series.controls else None,
        prior_trend=_fraction(trend),
        prior_trend_z=None if np.isnan(trend) else trend / _usual_drift(fit),
        spike_day=start + timedelta(spike[0]) if spike else None,
        spike_ratio=spike[1] if spike else None,
    )


def _fraction(log: Floats | float) -> float | None:
    return None if np.isnan(log) else float(np.expm1(log))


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
