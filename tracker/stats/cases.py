"""The test, and the same test pretended on earlier days: what happened, and what was known beside it."""

from dataclasses import dataclass

import numpy as np

from tracker.days import BASELINE_DAYS
from tracker.stats.arrays import Floats, Ints, filled, median, span
from tracker.stats.daily import Daily
from tracker.stats.levels import Levels, Period
from tracker.stats.selection import LEAST_BASELINE_DAYS
from tracker.stats.timing import Timing

_WANTED_CASES = 1500
_WEEKLY_PER_SCATTER = 2.2  # A week's move against the baseline's scatter, when days are independent.
_BREAK = 0.7  # A last week at under half the baseline is more than a dip.


@dataclass(frozen=True, eq=False)
class Clue:
    """Cuts × series, with the slope that is assumed until a site's own cases show better."""

    values: Floats
    prior: float
    doubt: float = 0.1


@dataclass(frozen=True, eq=False)
class Cases:
    """Cuts × series, in logs. A cut is a pretended change day, but the first is the real one."""

    cuts: Ints
    baseline: Period
    moves: Floats
    """From the baseline to the window."""
    move_clues: list[Clue]
    """What predicts a move."""
    noise_clues: list[Clue]
    """What predicts the log of how far off that prediction is."""
    volatility: Floats
    """The usual size of a week's move."""
    breaks: Floats
    """How far traffic had just collapsed. It may come back or stay away."""
    weekly_moves: Floats
    """Weeks × series, the latest first, net of the site's."""


def cases_of(daily: Daily, levels: Levels) -> Cases:
    timing = daily.timing
    cuts = _cuts(timing, daily.values.shape[1])
    before = levels.period(cuts - BASELINE_DAYS, cuts)
    during = levels.period(cuts + timing.lead, cuts + timing.reach)
    scatter = filled(during.scatter * np.sqrt(timing.window / BASELINE_DAYS), before.scatter)
    spikiness = filled(during.spikiness, before.spikiness)

    week_ends = np.arange(timing.day, 0, -7)
    weeks, week = levels.level(week_ends - 7, week_ends), (timing.day - cuts) // 7
    weekly_moves = weeks - span(weeks, 1, len(weeks) + 1)
    if daily.controls:
        weekly_moves -= filled(median(weekly_moves[:, daily.tested :], axis=1))[:, None]
    lately, usually = _volatilities(weekly_moves, week, _WEEKLY_PER_SCATTER * before.scatter)
    volatility = np.sqrt(lately * usually)

    def gap(days: int) -> Floats:
        return filled(levels.level(cuts - days, cuts) - before.level)

    last_week = filled(weeks[week] - before.level)
    half_year = span(weeks, 0, len(weeks) + 26).T[:, week[:, None] + np.arange(26)]
    usual = filled(median(half_year, axis=2).T - before.level)
    fall = filled(levels.average(cuts - 21, cuts) - levels.average(cuts - 84, cuts - 21))
    chance = 2 * np.sqrt(levels.grain * before.per_weight * 4 / np.exp(before.level))
    breaks = np.minimum(last_week + np.maximum(_BREAK, chance), 0)
    move_clues = [
        Clue(gap(3), 0.13),
        Clue(last_week, 0.2),
        Clue(breaks, 0.2),
        Clue(gap(56), 0.1),
        Clue(gap(112), 0.03),
        Clue(gap(364), 0.1),
        Clue(usual, 0.15),
        Clue(np.minimum(usual, 0), -0.05),
        Clue(np.minimum(fall, 0), 0.05),
        Clue(np.log(volatility), -0.01, 0.02),
        Clue(before.spikiness, 0.0, 0.3),
        Clue(spikiness, 0.3, 0.5),
    ]
    noise_clues = [
        Clue(np.ones_like(usual), 0.25, 0.35),
        Clue(np.log(scatter), 0.43),
        Clue(np.log(np.maximum(scatter / before.scatter, 1)), 0.15),
        Clue(np.log(np.maximum(spikiness, 0) / volatility + 0.05), 0.03),
        Clue(np.log(lately), 0.2),
        Clue(np.log(usually), 0.37),
        Clue(np.log1p(np.abs(usual) / volatility), 0.15),
        Clue(np.arcsinh(usual / volatility), 0.0, 0.05),
        Clue(np.log1p(np.abs(last_week) / volatility), 0.13),
    ]
    moves = during.level - before.level
    return Cases(cuts, before, moves, move_clues, noise_clues, volatility, breaks, weekly_moves[:52])


def _cuts(timing: Timing, series: int) -> Ints:
    """Evenly spaced, so that each has its like a year earlier. Their windows end before the change."""
    step = next((days for days in (7, 14) if series * timing.day / days <= _WANTED_CASES), 28)
    lags = np.arange(step, min(timing.day - LEAST_BASELINE_DAYS, timing.year_lags[-1]) + 1, step)
    cuts: Ints = timing.day - np.append(0, lags[lags >= timing.reach])
    return cuts


def _volatilities(weekly_moves: Floats, week: Ints, guess: Floats) -> tuple[Floats, Floats]:
    """The mean size of a move over the 8 and the 52 weeks before each cut. A guess counts as two more."""
    known = ~np.isnan(weekly_moves)
    sizes, ages = np.abs(filled(weekly_moves)), np.arange(len(known)) - week[:, None]

    def over(weeks: int, guess: Floats) -> Floats:
        inside = 1.0 * ((ages >= 0) & (ages < weeks))
        size: Floats = (inside @ sizes + 2 * guess) / (inside @ known + 2)
        return size

    lately = over(8, guess)
    return lately, over(52, lately)
