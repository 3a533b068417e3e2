"""What a test can detect, from the days before its change."""

import math
from collections.abc import Collection, Sequence
from datetime import date

import numpy as np

from tracker.stats.arrays import Floats, divided, filled, mean, median
from tracker.stats.model.controls import mean_weeks, select
from tracker.stats.model.fit import fit
from tracker.stats.model.series import ENOUGH_CONTROLS, DailySeries, daily_series
from tracker.stats.model.timing import timing_in
from tracker.stats.panel import Panel
from tracker.stats.pooling import Z_95

_DETECTABLE_Z = 2.8  # The standard errors that a lift needs to be found four times in five.
# A window can turn out wilder than the weeks before it, and one page's more so than a large group's.
_GROUP_MARGIN, _PAGE_MARGIN = 1.15, 1.21
_MIN_WEEKS = 4
_MAX_WEEKS = 26
_MAX_PAGES = 1000
_MIN_GROWTH, _MAX_GROWTH = 1.15, 4  # Of the group, from one try to the next.
_LEVEL_WEEKS = 8
_OFFSET = 0.1  # Of the usual week, so that an empty one has a log.
_MIN_SE = 0.005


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
    sample = select(panel, pages, changed_on, window_days, controls, settle_days, ahead=True, unfit=unfit)
    series = daily_series(sample)
    if not isinstance(series, DailySeries):
        return None
    fitted = fit(series)
    margin = _GROUP_MARGIN + (_PAGE_MARGIN - _GROUP_MARGIN) * float(np.linalg.norm(fitted.shares))
    return lift_detected_at(margin * (fitted.log_lift - fitted.low) / Z_95)


def lift_detected_at(log_se: float) -> float:
    return math.expm1(_DETECTABLE_Z * log_se)


def log_se_that_detects(lift: float) -> float:
    """Roughly, for a lift that ``detectable_lift`` stated."""
    return math.log1p(lift) / _DETECTABLE_Z / _GROUP_MARGIN


def similar_pages_needed(
    panel: Panel, pages: Sequence[str], changed_on: date, window_days: int, target_lift: float
) -> int | None:
    """How many pages of about this size, these included, would detect ``target_lift``.

    None if the site lacks that many, given that as many again must stay untouched.
    """
    day = timing_in(panel, changed_on, window_days, 0, ahead=True).day
    sizes = filled(mean(mean_weeks(panel.volumes, day, _MIN_WEEKS)))
    is_tested = np.isin(panel.pages, pages)
    others = np.flatnonzero(~is_tested & (sizes > 0))
    gaps = np.abs(np.log(sizes[others]) - np.log(np.fmax(mean(sizes[is_tested]), 1e-9)))
    nearest = [*pages, *(panel.pages[row] for row in others[np.argsort(gaps, kind="stable")])]
    count, most = len(pages), min(len(nearest) // 2, _MAX_PAGES)
    while (lift := detectable_lift(panel, nearest[:count], changed_on, window_days)) is not None:
        if lift <= target_lift:
            return count
        if count >= most:
            break
        shortfall = (math.log1p(lift) / math.log1p(target_lift)) ** 2
        count = min(math.ceil(count * min(max(shortfall, _MIN_GROWTH), _MAX_GROWTH)), most)
    return None


def log_se_by_page(panel: Panel, changed_on: date, window_days: int) -> Floats:
    """Roughly the standard error that a test of each page alone would have. NaN where it cannot be tested.

    It is for ranking a whole site at once, so it reads only the size of each page's weekly moves.
    """
    timing = timing_in(panel, changed_on, window_days, 0, ahead=True)
    weeks = np.maximum(mean_weeks(panel.values, timing.day, _MAX_WEEKS), 0)
    usual = mean(weeks[-_LEVEL_WEEKS:])
    logs = np.log(divided(weeks, usual) + _OFFSET)
    errors = []
    for lag in (1, 4):
        moves = logs[lag:] - logs[:-lag]
        errors.append(mean(np.abs(moves - filled(_site_moves(moves))[:, None])))
    se = np.maximum(np.sqrt(errors[0] * filled(errors[1], errors[0])), _MIN_SE) * timing.noise_factor
    return np.where((weeks > 0).sum(axis=0) >= _MIN_WEEKS, se, np.nan)


def _site_moves(moves: Floats) -> Floats:
    return median(moves, axis=1) if moves.shape[1] > ENOUGH_CONTROLS else np.zeros(len(moves))
