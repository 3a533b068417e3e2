"""An effect, with all that a result stores and its caveats need."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Literal

import numpy as np

from tracker.phrases import phrase
from tracker.stats.effect import Effect
from tracker.stats.panel import Panel


@dataclass(frozen=True)
class Curve:
    """The tested pages together, by day from ``start``. None is unknown."""

    start: date
    actual: tuple[float | None, ...]
    expected: tuple[float | None, ...]
    low: tuple[float | None, ...]
    high: tuple[float | None, ...]
    year_ago: tuple[float | None, ...]


@dataclass(frozen=True)
class Signals:
    """What else was going on. Moves are fractions, from the baseline to the window; None is unknown."""

    site_shift: float | None = None
    """The typical control page's move."""
    year_ago_page: float | None = None
    year_ago_controls: float | None = None
    season_adjustment: float | None = None
    """How much of the page's own season the expectation includes."""
    prior_trend: float | None = None
    """The tested pages' drift against the controls in the weeks before the change."""
    prior_trend_z: float | None = None
    spike_day: date | None = None
    """The day of the baseline or window that stands furthest above its usual level, if any is extreme."""
    spike_ratio: float | None = None
    history_days: int = 0


@dataclass(frozen=True, eq=False)
class Analysis:
    effect: Effect
    inputs: Panel
    """The least part of the panel that gives the same answer."""
    reason_code: str | None = None
    calibration: Literal["controls", "own_past"] = "controls"
    controls: tuple[str, ...] = ()
    skipped_pages: tuple[str, ...] = ()
    """Tested pages with too little data to count."""
    expected: float | None = None
    """The total of the window's known days (their mean, for a ratio) had nothing been changed."""
    curve: Curve | None = None
    signals: Signals = Signals()


def analyse(
    panel: Panel,
    pages: Sequence[str],
    changed_on: date,
    window_days: int,
    *,
    controls: Sequence[str] | None = None,
    settle_days: int = 0,
) -> Analysis:
    """A difference in differences of log traffic, with its spread from the pages' own past."""
    day = (changed_on - panel.start).days
    tested = np.isin(panel.pages, pages)
    others = ~tested if controls is None else np.isin(panel.pages, controls)
    logs = np.log(panel.values + (0.5 if panel.weights is None else 1e-3))

    def move(cut: int) -> tuple[float, float]:
        first = cut + 1 + settle_days
        with warnings.catch_warnings(action="ignore"):
            moves = np.nanmean(logs[:, first : first + window_days], 1) - np.nanmean(
                logs[:, cut - 28 : cut], 1
            )
            site = float(np.nan_to_num(np.nanmedian(moves[others])))
            return float(np.nanmean(moves[tested])) - site, site

    past = np.array([move(cut)[0] for cut in range(day - window_days - settle_days - 1, 27, -7)[:52]])
    past = past[~np.isnan(past)]
    log_lift, site = move(day) if day >= 28 else (np.nan, 0.0)
    if len(past) < 4 or np.isnan(log_lift) or not past.any():
        reason = phrase("There is too little history before the change. Import earlier days.")
        return Analysis(Effect(reason=reason), panel, "short_history")
    se = float(np.sqrt(np.mean(past**2))) * (1 + 4 / len(past))
    lift, low, high = np.expm1(log_lift + se * np.array([0, -1.96, 1.96])).tolist()
    first, last = day + 1 + settle_days, day + settle_days + window_days
    actual = (np.sum if panel.weights is None else np.mean)(panel.values[tested, day - 28 : last + 1], axis=0)
    expected = actual / np.where(np.arange(len(actual)) > 28, 1 + lift, 1)
    lines = (actual, expected, expected * np.exp(-1.96 * se), expected * np.exp(1.96 * se), actual * np.nan)
    return Analysis(
        Effect(lift, low, high, log_lift, se),
        panel,
        calibration="controls" if others.sum() >= 10 else "own_past",
        controls=tuple(np.array(panel.pages)[others].tolist()),
        expected=float((np.nansum if panel.weights is None else np.nanmean)(expected[first - day + 28 :])),
        curve=Curve(
            changed_on - timedelta(28),
            *(tuple(None if np.isnan(value) else value for value in line.tolist()) for line in lines),
        ),
        signals=Signals(site_shift=float(np.expm1(site)), history_days=day),
    )
