"""The test, and the same test pretended on earlier days: what happened, and what was known beforehand."""

from dataclasses import dataclass

import numpy as np

from tracker.stats.arrays import Floats, Ints, divided, filled, mean, median
from tracker.stats.daily import Daily
from tracker.stats.levels import Levels
from tracker.stats.selection import LEAST_BASELINE_DAYS
from tracker.stats.timing import BASELINE_DAYS, Timing

_WANTED_CASES = 2500
_WEEKS_OF_MOVES = 52


@dataclass(frozen=True, eq=False)
class Cases:
    """Cuts × series, in logs. A cut is a pretended change day, but the first is the real one."""

    cuts: Ints
    baseline: Floats
    moves: Floats
    """From the baseline to the window."""
    clues: Floats
    """Cuts × series × clues: what predicts a move."""
    warnings: Floats
    """Cuts × series × warnings: what predicts how far off that prediction is."""
    rough_noise: Floats
    spikiness: Floats
    """How far the baseline's mean day lies above its typical one."""
    weekly_moves: Floats
    """Weeks × series, the latest first, net of the site's."""


def cases_of(daily: Daily, levels: Levels) -> Cases:
    timing = daily.timing
    cuts = _cuts(timing, daily.values.shape[1])
    first, end = cuts + timing.lead, cuts + timing.reach
    before, during = levels.period(cuts - BASELINE_DAYS, cuts), levels.period(first, end)
    baseline, window, spiky_before, spiky_during = before.level, during.level, before.spikiness, filled(during.spikiness)
    before, during = before.scatter, during.scatter

    week_ends = np.arange(timing.day, 0, -7)
    weeks = levels.level(week_ends - 7, week_ends)
    weekly_moves = np.vstack([weeks[:-1] - weeks[1:], np.full((1, weeks.shape[1]), np.nan)])
    if daily.controls:
        weekly_moves -= filled(median(weekly_moves[:, daily.tested :], axis=1))[:, None]
    sizes = np.abs(weekly_moves)
    week = (timing.day - cuts) // 7
    lately = _mean_from(sizes, week, 8, 2.2 * before)
    usually = _mean_from(sizes, week, 52, lately)

    def gap(days: int) -> Floats:
        return filled(levels.level(cuts - days, cuts) - baseline)

    gaps = {days: gap(days) for days in (3, 7, 14, 56, 112, 364)}
    past = np.vstack([weeks, np.full((26, weeks.shape[1]), np.nan)])[week[:, None] + np.arange(26)]
    usual = filled(median(past, axis=1) - baseline)
    noisy = np.minimum(2.2 * before / lately, 1.5) - 0.7
    clues = [
        *gaps.values(),
        usual,
        np.minimum(usual, 0),
        noisy * gaps[7],
        noisy * gaps[112],
        spiky_before,
        spiky_during,
    ]
    during = filled(during * np.sqrt(timing.window / 21), 1.14 * before)
    rough = np.sqrt(lately * usually) + 0.01
    warnings = [
        np.ones_like(rough),
        np.log(before),
        np.log(during),
        np.log(lately + 0.005),
        np.log(usually + 0.005),
        np.log1p(np.abs(usual) / rough),
        np.log1p(np.abs(gaps[7]) / rough),
    ]
    return Cases(
        cuts,
        baseline,
        window - baseline,
        filled(np.stack(clues, axis=-1)),
        np.stack(warnings, axis=-1),
        rough * timing.noise_factor,
        spiky_before,
        weekly_moves[:_WEEKS_OF_MOVES],
    )


def _cuts(timing: Timing, series: int) -> Ints:
    """Evenly spaced, so that each has its like a year earlier. Their windows end before the change."""
    fitting = (step for step in (7, 14) if series * timing.day / step <= _WANTED_CASES)
    step = next(fitting, 28)
    lags = np.arange(step, min(timing.day - LEAST_BASELINE_DAYS, timing.year_lags[-1]) + 1, step)
    return timing.day - np.append(0, lags[lags >= timing.reach])


def _mean_from(sizes: Floats, firsts: Ints, count: int, guess: Floats) -> Floats:
    """The mean of ``count`` rows from each of ``firsts``, with ``guess`` counted as two more."""
    sums, known = (
        np.cumsum(np.vstack([0 * filled(sizes[:1]), grid]), axis=0)
        for grid in (filled(sizes), ~np.isnan(sizes))
    )
    total, seen = (grid.take(firsts + count, axis=0, mode="clip") - grid[firsts] for grid in (sums, known))
    return (total + 2 * guess) / (seen + 2)
