"""Zeros that are more likely broken tracking than lost visitors."""

from dataclasses import dataclass, replace

import numpy as np

from tracker.days import YEAR_DAYS, Span, spans_of
from tracker.hypotheses.frames import DatedFrame
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.models import SPOILING_SHARE, StartedHypothesis
from tracker.hypotheses.traffic import count
from tracker.hypotheses.wording import metric_name, pages_named
from tracker.metrics import is_outcome
from tracker.phrases import Phrase, phrase
from tracker.stats.panel import Panel, added_up, cut

_NEAR_ZERO = 0.1
_PLAINLY_ALIVE_PER_DAY = 5
_LEAST_EXPECTED = 10
_LEAST_EXPECTED_CONVERSIONS = 3  # None at all then happens by chance one time in twenty.
_SHORTEST_OUTAGE_DAYS = 5  # Longer than a holiday weekend.
_RATE_DAYS = 91


@dataclass(frozen=True)
class Zero:
    code: str
    frame: DatedFrame
    """The count that vanished. For CTR that is clicks, and for position, impressions."""
    pages: tuple[str, ...]
    days: Span
    seen: float
    message: Phrase
    holds: bool = True
    """False for so small a part of a group that the estimate stands."""


def surprising_zero(
    context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame, year_ago_move: float | None
) -> Zero | None:
    tested = context.tested(hypothesis, frame.volume)
    if tested is None:
        return None
    season = min(1.0, 1 + (year_ago_move or 0)) if frame.adds_up else 1.0
    return (
        _collapse(tested, frame.volume, season)
        or _no_conversions(context, hypothesis, frame.volume, tested)
        or _collapse_of_some(tested, frame.volume, season)
    )


def steady_level(tested: Panel | None, baseline: Span) -> float:
    """The daily average of the baseline's second-quietest week, which no spike or bad week moves."""
    levels = _weekly_levels(tested, baseline)
    return levels[min(1, len(levels) // 3)] if levels else 0.0


def _weekly_levels(tested: Panel | None, days: Span) -> list[float]:
    weeks = [count(tested, week).average for week in spans_of(days, longest=7)]
    return sorted(level for level in weeks if level is not None)


def _collapse(tested: Panel, frame: DatedFrame, season: float) -> Zero | None:
    level = steady_level(tested, frame.baseline) * season
    suspects = [(frame.window, _LEAST_EXPECTED)]
    outage, usual = (_longest_lull(tested, days, level) for days in (frame.window, frame.baseline))
    if outage and len(outage) >= max(_SHORTEST_OUTAGE_DAYS, 2 * len(usual or ())):
        suspects.append((outage, 3 * _LEAST_EXPECTED))  # The longest of many runs surprises less.
    for days, least in suspects:
        seen = count(tested, days)
        expected = level * seen.known_days
        if seen.total is None or expected < least or seen.total > _NEAR_ZERO * expected:
            continue
        if not _is_back_to_normal(tested, frame.baseline, seen.total / seen.known_days):
            message = phrase(
                "{source} shows {seen:,.0f} {metric} over {days}, where about {expected:,.0f} were expected.",
                source=frame.source,
                seen=seen.total,
                metric=metric_name(frame.metric),
                days=days,
                expected=expected,
            )
            return Zero("surprising_zero", frame, tuple(tested.pages), days, seen.total, message)
    return None


def _is_back_to_normal(tested: Panel, baseline: Span, per_day: float) -> bool:
    """The end of a burst of news is a steep fall too, but only to the page's level in quiet weeks."""
    if per_day < _PLAINLY_ALIVE_PER_DAY:
        return False
    levels = [level for level in _weekly_levels(tested, Span.ending(baseline.last, YEAR_DAYS)) if level]
    return per_day >= levels[len(levels) // 4] / 2


def _collapse_of_some(tested: Panel, frame: DatedFrame, season: float) -> Zero | None:
    """The pages of a group that still have visitors would hide those that lost them all."""
    busy = [
        page
        for page in (cut(tested, [name]) for name in tested.pages)
        if steady_level(page, frame.baseline) * len(frame.window) >= _LEAST_EXPECTED
    ]
    zeros = [zero for page in busy if (zero := _collapse(page, frame, season))]
    if not zeros:
        return None
    pages = tuple(zero.pages[0] for zero in zeros)
    shared = Span(max(zero.days.first for zero in zeros), min(zero.days.last for zero in zeros))
    zero = replace(zeros[0], pages=pages, days=shared) if len(shared) else zeros[0]
    message = phrase(
        "Part of the group fell silent: {pages}. On {page}, {zero}",
        pages=pages_named(pages),
        page=pages[0],
        zero=zero.message,
    )
    return replace(zero, message=message, holds=len(zeros) >= SPOILING_SHARE * len(busy))


def _longest_lull(tested: Panel, days: Span, level: float) -> Span | None:
    daily = added_up(cut(tested, days=days), "").values[0]
    lulls = spans_of(day for day, value in zip(days, daily, strict=True) if value <= _NEAR_ZERO / 2 * level)
    return max(lulls, key=len, default=None)


def _no_conversions(
    context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame, tested: Panel
) -> Zero | None:
    if not is_outcome(frame.metric) or count(tested, frame.window).total != 0:
        return None
    for visits in _visit_frames(context, frame):
        arrived = count(context.tested(hypothesis, visits), frame.window).total or 0
        expected = arrived * _conversion_rate(context, hypothesis, frame, visits)
        if expected >= _LEAST_EXPECTED_CONVERSIONS:
            message = phrase(
                "{source} shows no {metric} over {days}, though {arrived:,.0f} {visits} predict about "
                "{expected:,.0f} conversions.",
                source=frame.source,
                metric=metric_name(frame.metric),
                days=frame.window,
                arrived=arrived,
                visits=metric_name(visits.metric),
                expected=expected,
            )
            return Zero("no_conversions", frame, hypothesis.pages, frame.window, 0, message)
    return None


def _visit_frames(context: MeasureContext, frame: DatedFrame) -> list[DatedFrame]:
    own = context.info(frame)
    return [
        replace(frame, source=info.name, metric=info.traffic_metric)
        for info in context.source_info.values()
        if own and info.traffic_metric and own.sees_the_same_visitors(info)
    ]


def _conversion_rate(
    context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame, visits: DatedFrame
) -> float:
    """The pages' own rate, drawn towards the site's: a new page has only the site's to go by."""
    past = Span.ending(frame.baseline.last, _RATE_DAYS)
    through_window = Span(past.first, frame.window.last)
    info = context.info(frame)
    is_amount = info is not None and frame.metric in info.money

    def totals(outcomes: Panel | None, arrivals: Panel | None, days: Span) -> tuple[float, float]:
        if outcomes is None or arrivals is None:
            return 0.0, 0.0
        values = cut(outcomes, days=days).values
        # An amount does not say how many paid, only that someone did.
        whole = not is_amount and np.array_equal(values, np.round(values), equal_nan=True)
        known_days = ~np.isnan(values).all(axis=0)
        conversions = np.nansum(values if whole else values > 0)
        return float(conversions), float(np.nansum(cut(arrivals, days=days).values[:, known_days]))

    site, site_visits = totals(context.traffic.pages(frame), context.traffic.pages(visits), through_window)
    own, own_visits = totals(context.tested(hypothesis, frame), context.tested(hypothesis, visits), past)
    return (own + 1) / (own_visits + site_visits / site) if site and site_visits else 0.0
