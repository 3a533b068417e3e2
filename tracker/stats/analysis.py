"""An effect, with all that a result stores and its caveats need."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

import numpy as np

from tracker.stats.curve import Curve, expectation
from tracker.stats.daily import ENOUGH_CONTROLS, daily_series
from tracker.stats.effect import Effect, effect_of
from tracker.stats.model import fit
from tracker.stats.panel import Panel
from tracker.stats.refusals import Refusal
from tracker.stats.selection import select
from tracker.stats.signals import Signals, signals_of

__all__ = ["Analysis", "Curve", "Signals", "analyse"]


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
    signals: Signals = field(default_factory=Signals)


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
    selection = select(panel, pages, changed_on, window_days, controls, settle_days, unfit=unfit)
    daily = daily_series(selection)
    if isinstance(daily, Refusal):
        return Analysis(Effect(reason=daily.reason), selection.panel, daily.code)
    fitted = fit(daily)
    expected, curve = expectation(selection, fitted)
    return Analysis(
        effect_of(fitted),
        selection.panel,
        calibration="controls" if daily.controls >= ENOUGH_CONTROLS else "own_past",
        controls=selection.names(np.intersect1d(selection.controls, daily.rows)),
        skipped_pages=selection.names(
            np.union1d(selection.skipped, np.setdiff1d(selection.tested, daily.rows))
        ),
        expected=expected,
        curve=curve,
        signals=signals_of(fitted, selection.panel.start),
    )
