"""Outcomes month by month, and whether they are getting better by more than chance."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import combinations
from statistics import fmean

from tracker.days import Span
from tracker.hypotheses.models import Hypothesis, started
from tracker.hypotheses.overlaps import why_left_out
from tracker.hypotheses.results import Verdict
from tracker.metrics import LOWER_IS_BETTER
from tracker.stats.pooling import Z_95

LEAST_MONTHS = 6


class Trend(StrEnum):
    TOO_EARLY = "too_early"
    UNCLEAR = "unclear"
    IMPROVING = "improving"
    WORSENING = "worsening"


@dataclass(frozen=True)
class Tally:
    """Lifts are averaged as ratios, and turned for position so that up is always better.

    ``expected_lift`` and ``measured_lift`` cover the same tests: those that were given an expectation.
    """

    month: str | None
    tests: int
    verdicts: dict[Verdict, int]
    lift: float | None
    with_expectation: int
    expected_lift: float | None
    measured_lift: float | None


@dataclass(frozen=True)
class MonthlyOutcomes:
    months: tuple[Tally, ...]
    overall: Tally
    left_out: int
    """Results that teach nothing, such as unmeasurable or overlapped ones. They are in no tally."""
    trend: Trend


@dataclass(frozen=True)
class _Result:
    verdict: Verdict
    gain: float
    expected_gain: float | None


def outcomes_over_time(hypotheses: list[Hypothesis], days: Span) -> MonthlyOutcomes:
    """By the month in which each window closed, so that a history measured in one go keeps its order."""
    by_month, left_out = defaultdict(list), 0
    for test in started(hypotheses):
        if not (test.result and test.remeasure_on in days):
            continue
        if test.result.log_lift is None or why_left_out(test, test.result, hypotheses):
            left_out += 1
            continue
        better = -1 if test.frame.metric in LOWER_IS_BETTER else 1
        forecast = test.expected_lift
        expected = better * math.log1p(forecast) if forecast is not None and forecast > -1 else None
        by_month[f"{test.remeasure_on:%Y-%m}"].append(
            _Result(test.result.verdict, better * test.result.log_lift, expected)
        )
    months = tuple(_tally(month, by_month[month]) for month in sorted(by_month))
    overall = _tally(None, [result for outcomes in by_month.values() for result in outcomes])
    return MonthlyOutcomes(months, overall, left_out, trend_of([month.lift or 0.0 for month in months]))


def trend_of(monthly: Sequence[float]) -> Trend:
    """The Mann–Kendall test at 5%. A month counts once, since the tests within it share their luck."""
    months = len(monthly)
    if months < LEAST_MONTHS:
        return Trend.TOO_EARLY
    rises = sum((later > earlier) - (later < earlier) for earlier, later in combinations(monthly, 2))
    if abs(rises) - 1 < Z_95 * math.sqrt(months * (months - 1) * (2 * months + 5) / 18):
        return Trend.UNCLEAR
    return Trend.IMPROVING if rises > 0 else Trend.WORSENING


def _tally(month: str | None, outcomes: Sequence[_Result]) -> Tally:
    pairs = [(result.expected_gain, result.gain) for result in outcomes if result.expected_gain is not None]
    return Tally(
        month=month,
        tests=len(outcomes),
        verdicts=dict(Counter(result.verdict for result in outcomes)),
        lift=_average([result.gain for result in outcomes]),
        with_expectation=len(pairs),
        expected_lift=_average([expected for expected, _ in pairs]),
        measured_lift=_average([measured for _, measured in pairs]),
    )


def _average(log_lifts: Sequence[float]) -> float | None:
    return math.expm1(fmean(log_lifts)) if log_lifts else None
