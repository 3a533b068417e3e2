"""Pages that gained what the tested pages lost, or the reverse, so that the clicks only moved.

On a large site some page always happens to move the other way. So the same search is repeated in every
earlier week, and a find counts only if the site seldom offers one by chance.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from tracker.days import BASELINE_DAYS, YEAR_DAYS
from tracker.stats.arrays import Floats, Ints, Mask, divided, filled, median
from tracker.stats.model.controls import mean_weeks

_BASELINE_WEEKS = BASELINE_DAYS // 7
_LEAST_PER_DAY = 2.0
_LEAST_PAGES = 5  # To tell the site's own move.
_USUAL_SPREAD = 0.1  # Of a page's moves, as a share of its level, where it has no past to tell.
_SD_PER_MEDIAN_ABS = 1.48
_RIVALS_A_PAGE = 2
_CROWD = 6.0  # Where pages mirror that many times the move, something larger has happened to them.


@dataclass(frozen=True)
class _Bar:
    least_z: float
    """How unusual a page's move must be for that page."""
    least_share: float
    most_share: float
    """Of the tested pages' move, that the others mirror together."""
    most_chance: float
    """The share of earlier weeks that may offer such a find."""


_LIKELY_RIVAL = _Bar(least_z=2.5, least_share=0.5, most_share=3.0, most_chance=0.12)
_ANY_PAGE = _Bar(least_z=3.5, least_share=0.65, most_share=1.5, most_chance=0.08)


def find_rivals(
    counts: Floats, day: int, window: slice, move: float, tested: int, *, untouched: Mask, related: Mask
) -> dict[int, float]:
    """The rows of ``counts`` (other pages × days) that mirror the ``tested`` pages' ``move``, with their own.

    Moves are in a day's count, and ``day`` is the change. A page that is not ``untouched`` can compete only
    by being new. The ``related`` ones share a subject with the tested pages.
    """
    if not len(counts) or abs(move) < _LEAST_PER_DAY:
        return {}
    days = window.stop - window.start
    weeks, inside = max(1, days // 7), min(1, days / 7)  # A short window is only part of its last week.
    before, after = _levels(counts, day, window.stop, weeks)
    expected = before * _site_ratio(before, after, untouched)
    moves = after - expected
    past = np.abs(divided(moves, expected))
    past[0] = np.nan
    spread = filled(_SD_PER_MEDIAN_ABS * median(past), _USUAL_SPREAD)
    noise = np.hypot(spread * expected, np.sqrt(np.abs(expected / _BASELINE_WEEKS + after / weeks) / 7))
    is_new = before == 0
    may_compete = untouched | is_new
    for pool, bar in (
        (related & may_compete, _LIKELY_RIVAL),
        (is_new, _LIKELY_RIVAL),
        (may_compete, _ANY_PAGE),
    ):
        shares = np.where(pool & (np.abs(moves) >= bar.least_z * noise), -moves / (inside * move), 0)
        if (rows := _mirroring(shares[0], bar, tested)).size:
            by_chance = sum(_mirroring(earlier, bar, tested).size > 0 for earlier in shares[1:])
            if by_chance <= bar.most_chance * len(shares[1:]):
                return {int(row): float(moves[0, row]) / inside for row in rows}
    return {}


def _levels(counts: Floats, day: int, end: int, weeks: int) -> tuple[Floats, Floats]:
    """Dates × pages: the median week's day before, and after. First for the change, then each past week."""
    past = mean_weeks(counts, day, max(_BASELINE_WEEKS, min(day, YEAR_DAYS) // 7))
    now = np.vstack([past[-_BASELINE_WEEKS:], mean_weeks(counts, end, weeks)])
    spans = now.T[None]
    if len(past) >= len(now):
        spans = np.vstack([spans, sliding_window_view(past, len(now), axis=0)])
    return median(spans[..., :_BASELINE_WEEKS], axis=2), median(spans[..., _BASELINE_WEEKS:], axis=2)


def _site_ratio(before: Floats, after: Floats, untouched: Mask) -> Floats:
    is_busy = untouched & (before[0] >= _LEAST_PER_DAY)
    if is_busy.sum() < _LEAST_PAGES:
        return np.ones((len(before), 1))
    return filled(median(divided(after, before)[:, is_busy], axis=1), 1)[:, None]


def _mirroring(shares: Floats, bar: _Bar, tested: int) -> Ints:
    """The fewest pages whose ``shares`` of the move add up to about all of it, closest first."""
    rows = np.flatnonzero(
        (shares >= bar.least_share / (_RIVALS_A_PAGE * tested)) & (shares <= bar.most_share)
    )
    rows = rows[np.argsort(np.abs(np.log(shares[rows])))]
    totals = np.cumsum(shares[rows])
    if not rows.size or not bar.least_share <= totals[-1] <= _CROWD:
        return rows[:0]
    return rows[: 1 + int(np.abs(np.log(totals)).argmin())]
