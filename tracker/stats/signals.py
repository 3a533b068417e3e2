"""What else was going on around a test. Caveats are written from these."""

from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from tracker.days import BASELINE_DAYS
from tracker.stats.arrays import Floats, divided, filled, mean, median
from tracker.stats.model import Fit
from tracker.stats.season import years_before

_DRIFT_PER_WEEKLY = 1.7  # In median deviations of a week's move: 2.5 for a random walk, 0.7 for pure noise.
_LEAST_WEEKS = 8
_SPIKE = 5.0  # Times the usual day.
_SPIKE_EVENTS = 20  # Above it, so that a quiet page's good day is no spike.


@dataclass(frozen=True)
class Signals:
    """Moves are fractions, from the baseline to the window; None is unknown."""

    site_shift: float | None = None
    """The typical control page's move."""
    year_ago_page: float | None = None
    year_ago_controls: float | None = None
    season_adjustment: float | None = None
    """How much of the page's own season the expectation includes."""
    prior_trend: float | None = None
    """The tested pages' drift against the controls, from the four weeks before the baseline to it."""
    prior_trend_z: float | None = None
    spike_day: date | None = None
    """The day of the baseline or window that stands furthest above its usual level, if any is extreme."""
    spike_ratio: float | None = None
    history_days: int = 0
    """Days with data before the change, among those that were used."""


def signals_of(fit: Fit, start: date) -> Signals:
    daily, cases = fit.daily, fit.cases
    tested, controls = slice(daily.tested), slice(daily.tested, None)
    baseline, moves = (
        years_before(grid, cases.cuts, daily.timing)[0, 0] for grid in (cases.baseline.level, cases.moves)
    )
    year_ago = np.log(mean(np.exp(moves[tested]), np.exp(baseline[tested])))
    trend = _prior_trend(fit)
    spike = _spike(fit)
    return Signals(
        site_shift=_fraction(fit.site_move) if daily.controls else None,
        year_ago_page=_fraction(year_ago),
        year_ago_controls=_fraction(median(moves[controls])) if daily.controls else None,
        season_adjustment=None if np.isnan(year_ago) else _fraction(fit.season),
        prior_trend=_fraction(trend),
        prior_trend_z=None if np.isnan(trend) else trend / _usual_drift(fit),
        spike_day=start + timedelta(spike[0]) if spike else None,
        spike_ratio=spike[1] if spike else None,
        history_days=int(daily.weights[: daily.timing.day, tested].any(axis=1).sum()),
    )


def _fraction(log: Floats | float) -> float | None:
    return None if np.isnan(log) else float(np.expm1(log))


def _prior_trend(fit: Fit) -> float:
    tested = fit.daily.tested
    ends = fit.daily.timing.day - BASELINE_DAYS * np.arange(2)
    later, earlier = fit.levels.level(ends - BASELINE_DAYS, ends)
    drift = later - earlier
    site = filled(median(drift[tested:])) if fit.daily.controls else 0
    return float(median(drift[:tested]) - site)


def _usual_drift(fit: Fit) -> float:
    """The standard deviation of such a drift, from the spread of the tested pages' weekly moves."""
    moves = mean(fit.cases.weekly_moves[:, : fit.daily.tested], axis=1)
    earlier = moves[2 * BASELINE_DAYS // 7 :]
    if np.isfinite(earlier).sum() >= _LEAST_WEEKS:  # A trend's own weeks would make it look usual.
        moves = earlier
    return float(_DRIFT_PER_WEEKLY * filled(median(np.abs(moves - median(moves)))) + 0.01)


def _spike(fit: Fit) -> tuple[int, float] | None:
    """The column of the day, and how many times the usual day of its own period it brought."""
    daily, timing, tested = fit.daily, fit.daily.timing, slice(fit.daily.tested)
    if daily.is_ratio:
        return None
    spikes = []
    for days in (
        np.arange(max(timing.day - BASELINE_DAYS, 0), timing.day),
        np.arange(timing.first, timing.end),
    ):
        values = np.where(
            daily.weights[days, tested].any(axis=1), daily.values[days, tested].sum(axis=1), np.nan
        )
        usual = median(values)
        peak = filled(values).argmax()
        busiest_weekday = fit.levels.rhythm[days[peak], tested].mean()
        events = divided(values[peak] - usual, np.minimum(fit.levels.grain[tested].min(), usual))
        if values[peak] >= _SPIKE * usual * max(busiest_weekday, 1) and events >= _SPIKE_EVENTS:
            spikes.append((int(days[peak]), float(values[peak] / usual)))
    return max(spikes, key=lambda spike: spike[1], default=None)
