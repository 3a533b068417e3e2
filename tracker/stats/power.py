"""What a test can detect, from the days before its change."""

import math
from collections.abc import Collection, Sequence
from datetime import date

import numpy as np

from tracker.stats.arrays import Floats, divided, filled, mean, median
from tracker.stats.daily import daily_series
from tracker.stats.model import fit
from tracker.stats.panel import Panel
from tracker.stats.refusals import Refusal
from tracker.stats.selection import mean_weeks, select, timing_in

_SPARE = 1.1  # Standard errors by which a lift must clear the interval's reach to be found 80% of the time.
_LEAST_WEEKS = 4
_MOST_WEEKS = 26
_MOST_PAGES = 1000


def detectable_lift(
    panel: Panel,
    pages: Sequence[str],
    changed_on: date,
    window_days: int,
    *,
    controls: Sequence[str] | None = None,
    settle_days: int = 0,
    unfit: Collection[str] = (),
) -> float | None:
    """The smallest lift that is found about 80% of the time. None if there is too little data to say."""
    selection = select(panel, pages, changed_on, window_days, controls, settle_days, ahead=True, unfit=unfit)
    daily = daily_series(selection)
    if isinstance(daily, Refusal):
        return None
    fitted = fit(daily)
    return math.expm1(fitted.log_lift - fitted.low + _SPARE * fitted.log_se)


def similar_pages_needed(
    panel: Panel, pages: Sequence[str], changed_on: date, window_days: int, target_lift: float
) -> int | None:
    """How many pages of about this size, these included, would detect ``target_lift``.

    None if the site lacks that many, given that as many again must stay untouched.
    """
    day = timing_in(panel, changed_on, window_days, 0, ahead=True).day
    sizes = filled(mean(mean_weeks(panel.volumes, day, _LEAST_WEEKS)))
    is_tested = np.isin(panel.pages, pages)
    others = np.flatnonzero(~is_tested & (sizes > 0))
    gaps = np.abs(np.log(sizes[others]) - np.log(np.fmax(mean(sizes[is_tested]), 1e-9)))
    nearest = [*pages, *(panel.pages[row] for row in others[np.argsort(gaps, kind="stable")])]
    count, most = len(pages), min(len(nearest) // 2, _MOST_PAGES)
    while (lift := detectable_lift(panel, nearest[:count], changed_on, window_days)) is not None:
        if lift <= target_lift:
            return count
        if count >= most:
            break
        shortfall = (math.log1p(lift) / math.log1p(target_lift)) ** 2
        count = min(math.ceil(count * min(max(shortfall, 1.15), 4)), most)
    return None


def log_se_by_page(panel: Panel, changed_on: date, window_days: int) -> Floats:
    """Roughly the standard error that a test of each page alone would have. NaN where it cannot be tested.

    It is for ranking a whole site at once, so it reads only the size of each page's weekly moves.
    """
    timing = timing_in(panel, changed_on, window_days, 0, ahead=True)
    weeks = np.maximum(mean_weeks(panel.values, timing.day, _MOST_WEEKS), 0)
    usual = mean(weeks[-8:])
    logs = np.log(divided(weeks, usual) + 0.1)
    errors = []
    for lag in (1, 4):
        moves = logs[lag:] - logs[:-lag]
        errors.append(mean(np.abs(moves - filled(_site_moves(moves))[:, None])))
    se = np.maximum(np.sqrt(errors[0] * filled(errors[1], errors[0])), 0.005) * timing.noise_factor
    return np.where((weeks > 0).sum(axis=0) >= _LEAST_WEEKS, se, np.nan)


def _site_moves(moves: Floats) -> Floats:
    return median(moves, axis=1) if moves.shape[1] > 5 else np.zeros(len(moves))
