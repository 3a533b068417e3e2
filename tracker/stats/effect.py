"""The effect of a change: the public face of the estimator."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from math import expm1

from tracker.phrases import Phrase
from tracker.stats.daily import daily_series
from tracker.stats.model import Fit, fit
from tracker.stats.panel import Panel
from tracker.stats.refusals import Refusal
from tracker.stats.selection import select

METHOD_VERSION = 1


@dataclass(frozen=True)
class Effect:
    """The lift on a typical day with its 95% interval, as fractions. All None if ``reason`` says why."""

    lift: float | None = None
    low: float | None = None
    high: float | None = None
    log_lift: float | None = None
    log_se: float | None = None
    reason: Phrase | None = None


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
    daily = daily_series(select(panel, pages, changed_on, window_days, controls, settle_days))
    return Effect(reason=daily.reason) if isinstance(daily, Refusal) else effect_of(fit(daily))


def effect_of(fitted: Fit) -> Effect:
    return Effect(
        expm1(fitted.log_lift), expm1(fitted.low), expm1(fitted.high), fitted.log_lift, fitted.log_se
    )
