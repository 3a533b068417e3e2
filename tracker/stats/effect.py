"""The effect of a change, and all that a result stores and its caveats need."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date
from math import expm1
from typing import Literal

import numpy as np

from tracker.phrases import Phrase
from tracker.stats.curve import Curve, counterfactual
from tracker.stats.diagnostics import Diagnostics, diagnose
from tracker.stats.model.controls import select
from tracker.stats.model.fit import Fit, fit
from tracker.stats.model.series import DailySeries, daily_series
from tracker.stats.panel import Panel
from tracker.stats.placebos import Placebos
from tracker.stats.year_ago import YearAgo

METHOD_VERSION = 2


@dataclass(frozen=True)
class Effect:
    """The lift on a typical day with its 95% interval, as fractions. All None if ``reason`` says why."""

    lift: float | None = None
    low: float | None = None
    high: float | None = None
    log_lift: float | None = None
    log_se: float | None = None
    reason: Phrase | None = None


@dataclass(frozen=True, eq=False)
class Analysis:
    effect: Effect
    inputs: Panel
    """The least part of the panel that gives the same answer."""
    calibration: Literal["controls", "own_past"] = "controls"
    controls: tuple[str, ...] = ()
    """The names of the control pages."""
    skipped_pages: tuple[str, ...] = ()
    """Tested pages with too little data to count."""
    expected: float | None = None
    """The total of the window's known days (their mean, for a ratio) had nothing been changed."""
    year_ago: YearAgo | None = None
    placebos: Placebos | None = None
    curve: Curve | None = None
    diagnostics: Diagnostics = field(default_factory=Diagnostics)


def estimate_effect(
    panel: Panel,
    pages: Sequence[str],
    changed_on: date,
    window_days: int,
    *,
    controls: Sequence[str] | None = None,
    settle_days: int = 0,
) -> Effect:
    """Compare ``pages`` with what their past and the ``controls`` predict for them.

    By default the controls are chosen among all other pages; with ``[]`` there are none.
    The window is the ``window_days`` that follow ``changed_on`` and any ``settle_days``.
    Too little data gives a ``reason``. An argument that cannot be right raises ``ValueError``.
    """
    series = daily_series(select(panel, pages, changed_on, window_days, controls, settle_days))
    return _effect(fit(series)) if isinstance(series, DailySeries) else Effect(reason=series)


def analyse(
    panel: Panel,
    pages: Sequence[str],
    changed_on: date,
    window_days: int,
    *,
    controls: Sequence[str] | None = None,
    settle_days: int = 0,
    unfit: Collection[str] = (),
) -> Analysis:
    """The same estimate as ``estimate_effect``, with what lies behind it."""
    sample = select(panel, pages, changed_on, window_days, controls, settle_days, unfit=unfit)
    series = daily_series(sample)
    if not isinstance(series, DailySeries):
        return Analysis(Effect(reason=series), sample.panel)
    fitted = fit(series)
    expected, curve = counterfactual(sample, fitted)
    return Analysis(
        _effect(fitted),
        sample.panel,
        calibration="controls" if series.has_enough_controls else "own_past",
        controls=sample.names(np.intersect1d(sample.controls, series.rows)),
        skipped_pages=sample.names(np.union1d(sample.skipped, np.setdiff1d(sample.tested, series.rows))),
        expected=expected,
        year_ago=fitted.year_ago,
        placebos=fitted.sum_up_placebos(),
        curve=curve,
        diagnostics=diagnose(sample, fitted),
    )


def _effect(fitted: Fit) -> Effect:
    lift, low, high = map(expm1, (fitted.log_lift, fitted.low, fitted.high))
    return Effect(lift, low, high, fitted.log_lift, fitted.log_se)
