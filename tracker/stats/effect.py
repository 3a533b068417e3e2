"""The effect of a change: the public face of the estimator."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from tracker.phrases import Phrase
from tracker.stats.panel import Panel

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
    """Compare ``pages`` with what the ``controls`` (by default, all other pages) predict for them."""
    from tracker.stats.analysis import analyse

    return analyse(panel, pages, changed_on, window_days, controls=controls, settle_days=settle_days).effect
