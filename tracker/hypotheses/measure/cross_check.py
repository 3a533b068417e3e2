"""What other sources that see the same visitors say about a zero or a lift."""

from dataclasses import dataclass, replace

from tracker.hypotheses.frames import DatedFrame
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.measure.readiness import ENOUGH_KNOWN, Gap, trial_or_gap
from tracker.hypotheses.measure.zero_gate import Zero, steady_level
from tracker.hypotheses.models import StartedHypothesis
from tracker.hypotheses.results import Result
from tracker.hypotheses.source_info import SourceInfo
from tracker.hypotheses.traffic import count
from tracker.hypotheses.wording import metric_name, percent
from tracker.metrics import CLICKS, IMPRESSIONS, TRAFFIC, is_outcome
from tracker.phrases import Phrase, phrase

_ALSO_GONE = 0.25
_SAME_LIFT = 0.1


@dataclass(frozen=True)
class CrossCheck:
    source: str
    metric: str
    agrees: bool
    message: Phrase
    lift: float | None = None
    low: float | None = None
    high: float | None = None


def on_zero(context: MeasureContext, hypothesis: StartedHypothesis, zero: Zero) -> list[CrossCheck]:
    """From each second source that has data for those days."""
    checks = []
    # A page that is no longer shown gets no visitors, and analytics can vouch for that.
    vanished = replace(zero.frame, metric=CLICKS) if zero.frame.metric == IMPRESSIONS else zero.frame
    # Analytics also counts visitors from elsewhere, but one sale that a CRM saw is a sale that was missed.
    also_gone = 0 if is_outcome(vanished.metric) and not zero.seen else _ALSO_GONE
    for frame in _second_sources(context, vanished):
        tested = context.traffic.of(frame, zero.pages, hypothesis.redirects)
        seen = count(tested, zero.days)
        usual = steady_level(tested, zero.frame.baseline) * seen.known_days
        if seen.total is None or seen.known_days < ENOUGH_KNOWN * len(zero.days):
            continue
        if not (usual or seen.total or _has_seen_any(context, frame, zero)):
            continue  # It never saw such a thing, so its silence says nothing.
        message = phrase(
            "{source} shows {seen:,.0f} {metric} on those days, against a usual {usual:,.0f}",
            source=frame.source,
            seen=seen.total,
            metric=metric_name(frame.metric),
            usual=usual,
        )
        checks.append(CrossCheck(frame.source or "", frame.metric, seen.total <= also_gone * usual, message))
    return checks


def on_lift(context: MeasureContext, hypothesis: StartedHypothesis, result: Result) -> list[CrossCheck]:
    """The same test, measured by each second source that can."""
    checks = []
    for frame in _second_sources(context, result.frame):
        trial = trial_or_gap(context, hypothesis, frame)
        effect = None if isinstance(trial, Gap) else trial.analyse().effect
        if effect is None or effect.log_lift is None or effect.lift is None or result.log_lift is None:
            continue
        # Both count the same visitors, so they share their noise and should be closer than two tests would.
        agrees = abs(effect.log_lift - result.log_lift) <= max(_SAME_LIFT, result.log_se or 0)
        message = phrase(
            "{source} measures {metric} {lift}",
            source=frame.source,
            metric=metric_name(frame.metric),
            lift=percent(effect.lift),
        )
        lifts = effect.lift, effect.low, effect.high
        checks.append(CrossCheck(frame.source or "", frame.metric, agrees, message, *lifts))
    return checks


def all_agree(checks: list[CrossCheck]) -> bool:
    return bool(checks) and all(check.agrees for check in checks)


def _has_seen_any(context: MeasureContext, frame: DatedFrame, zero: Zero) -> bool:
    """A new page has no past, so a second source need only be counting other pages'."""
    return zero.code == "no_conversions" and bool(count(context.traffic.site(frame), zero.days).total)


def _second_sources(context: MeasureContext, frame: DatedFrame) -> list[DatedFrame]:
    own = context.info(frame)
    return [
        replace(frame, source=other.name, metric=metric)
        for other in context.source_info.values()
        if own and other is not own and other.has_data and own.sees_the_same_visitors(other)
        if (metric := _counterpart(frame.metric, own, other))
    ]


def _counterpart(metric: str, own: SourceInfo, other: SourceInfo) -> str | None:
    """The other source's name for the same thing."""
    if metric in other.metrics:
        return metric
    if metric in TRAFFIC:
        return other.traffic_metric
    if not is_outcome(metric):
        return None
    alike = [
        each for each in other.metrics if is_outcome(each) and (each in other.money) == (metric in own.money)
    ]
    outcomes = alike or [each for each in other.metrics if is_outcome(each) and metric not in own.money]
    return outcomes[0] if len(outcomes) == 1 else None
