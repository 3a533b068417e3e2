"""What a test can detect, from the days before its change."""

import math
from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
from numpy.typing import NDArray

from tracker.stats.effect import estimate_effect
from tracker.stats.panel import Panel

_STANDARD_ERRORS = 2.8  # For 80% power at the 5% level.


def detectable_lift(
    panel: Panel,
    pages: Sequence[str],
    changed_on: date,
    window_days: int,
    *,
    controls: Sequence[str] | None = None,
    settle_days: int = 0,
) -> float | None:
    """The smallest lift that is found about 80% of the time."""
    last = min(changed_on, panel.start + timedelta(panel.values.shape[1]))
    earlier = last - timedelta(window_days + settle_days + 1)
    se = estimate_effect(
        panel, pages, earlier, window_days, controls=controls, settle_days=settle_days
    ).log_se
    return None if se is None else math.expm1(_STANDARD_ERRORS * se)


def similar_pages_needed(
    panel: Panel, pages: Sequence[str], changed_on: date, window_days: int, target_lift: float
) -> int | None:
    lift = detectable_lift(panel, pages, changed_on, window_days)
    return None if lift is None else math.ceil(len(pages) * (math.log1p(lift) / math.log1p(target_lift)) ** 2)


def log_se_by_page(panel: Panel, changed_on: date, window_days: int) -> NDArray[np.float64]:
    """The standard error that a test of each page alone would have. NaN where it cannot be tested."""
    day = min((changed_on - panel.start).days, panel.values.shape[1])
    logs = np.log(panel.values[:, max(0, day - 8 * window_days) : day] + 0.5)
    blocks = logs[:, logs.shape[1] % window_days :].reshape(len(logs), -1, window_days).mean(axis=2)
    if blocks.shape[1] < 3:
        return np.full(len(logs), np.nan)
    se: NDArray[np.float64] = np.sqrt(np.mean(np.diff(blocks) ** 2, axis=1))
    return np.where(se > 0, se, np.nan)
