"""Results as a report tells them: the day that each belongs to, its chart, its advice, and their totals."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from math import hypot

from sqlmodel import col, func, select

from tracker.days import BASELINE_DAYS, Span
from tracker.hypotheses.frames import DatedFrame
from tracker.hypotheses.measure.alarm import interim
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.models import Hypothesis, StartedHypothesis, started
from tracker.hypotheses.overlaps import why_left_out
from tracker.hypotheses.results import Result, Verdict
from tracker.hypotheses.traffic import count, with_data
from tracker.learning.recommendation import explain, recommendations
from tracker.learning.rules.models import Rule, without_twins
from tracker.pages import SITE
from tracker.reports.models import Outcome, Timeline, Total
from tracker.sources.search_events import BREAKS, SearchEvent
from tracker.stats.curve import Curve
from tracker.stats.pooling import Z_95
from tracker.store.json_columns import decode_optional
from tracker.store.tables.hypotheses import FrameRow, InputsRow, MeasurementRow
from tracker.store.transaction import Transaction

NEWS_DAYS = 28
Measured = tuple[StartedHypothesis, Result]


def results_of(hypotheses: Iterable[Hypothesis]) -> list[Measured]:
    return [(test, result) for test in started(hypotheses) if not test.dropped for result in test.results]


def is_back_filled(test: Hypothesis, result: Result) -> bool:
    """Recorded so long after its window that its result is history, and no news."""
    return (test.added_on - result.frame.window.last).days > NEWS_DAYS


def day_of(test: Hypothesis, result: Result) -> date:
    """The one day that a result belongs to, however often it is measured again."""
    if is_back_filled(test, result):
        return result.frame.window.last
    judged = (old for old in _superseded(test, result) if old.verdict != Verdict.UNMEASURABLE)
    return next(judged, result).measured_on


def is_news(test: Hypothesis, result: Result, days: Span) -> bool:
    """Measured on those days. A new method that gives an earlier verdict again has nothing to report."""
    return result.measured_on in days and not any(
        old.measured_on < days.first
        and old.method_version < result.method_version
        and old.verdict == result.verdict
        for old in _superseded(test, result)[-1:]
    )


def _superseded(test: Hypothesis, result: Result) -> list[Result]:
    return [old for old in test.earlier_results if old.frame == result.frame]


def outcomes_of(
    context: MeasureContext,
    chosen: Sequence[Measured],
    hypotheses: list[Hypothesis],
    rules: Sequence[Rule],
    day: date,
) -> list[Outcome]:
    """With the charts and the advice that they had on that day."""
    if not chosen:
        return []
    ids = {test.id for test, _ in chosen}
    curves, advice = _curves(context.tx, ids, day), recommendations(hypotheses, rules, day, ids)
    taught = defaultdict(list)
    for rule in without_twins(rules):
        for number in rule.evidence:
            taught[number, rule.source].append(rule.id)
    outcomes = []
    for test, result in chosen:
        source = result.frame.source
        curve = curves.get((test.id, source)) or _actual_alone(context, test, result.frame, day)
        outcomes.append(
            Outcome(
                id=test.id,
                pages=test.pages,
                change=test.change,
                tag=test.tag,
                changed_on=test.changed_on,
                before=test.before,
                after=test.after,
                why=test.why,
                result=result,
                explanation=explain(result),
                recommendation=advice[test.id, source],
                left_out=why_left_out(test, result, hypotheses),
                rule_ids=tuple(taught[test.id, source or ""]),
                curve=curve,
                search_updates=_updates_during(context, result.frame, curve) if curve else (),
            )
        )
    return outcomes


def timeline_so_far(
    context: MeasureContext, test: StartedHypothesis, frame: DatedFrame, through: date = date.max
) -> Timeline | None:
    """Of a test that has no result yet, from the data as it is now."""
    so_far = interim(context, test, frame, through)
    curve = so_far and (so_far[1].curve or _actual_alone(context, test, so_far[0], through))
    return _timeline(context, test, frame, curve)


def plain_timeline(
    context: MeasureContext, test: StartedHypothesis, frame: DatedFrame, through: date
) -> Timeline | None:
    """Of a test whose numbers are in doubt, and so are held against no forecast."""
    return _timeline(context, test, frame, _actual_alone(context, test, frame, through))


def _timeline(
    context: MeasureContext, test: StartedHypothesis, frame: DatedFrame, curve: Curve | None
) -> Timeline | None:
    if curve is None:
        return None
    return Timeline(test.id, test.changed_on, frame, curve, _updates_during(context, frame, curve))


def totals_of(outcomes: Sequence[Outcome]) -> list[Total]:
    """Every test counts, whatever its verdict: the winners alone would add up to a gain by luck."""
    groups: dict[tuple[str | None, str], list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        if outcome.left_out is None and outcome.result.gained is not None:
            groups[outcome.result.frame.source, outcome.result.frame.metric].append(outcome)
    return [_total(source, metric, group) for (source, metric), group in groups.items()]


def _total(source: str | None, metric: str, group: Sequence[Outcome]) -> Total:
    site_wide = [outcome.id for outcome in group if SITE in outcome.pages]
    left_out = site_wide if len(site_wide) < len(group) else []
    results = [outcome.result for outcome in group if outcome.id not in left_out]
    return Total(
        source,
        metric,
        tests=len(results),
        gained=sum(result.gained or 0 for result in results),
        margin=hypot(*map(_margin, results)),
        left_out=tuple(left_out),
    )


def _margin(result: Result) -> float:
    """The interval speaks of a typical day. Whatever unusual days added to the total is doubtful as well."""
    expected, gained = result.expected or 0, result.gained or 0
    return hypot(Z_95 * expected * (result.log_se or 0), gained - expected * (result.lift or 0))


def _curves(tx: Transaction, ids: set[int], as_of: date) -> dict[tuple[int, str | None], Curve | None]:
    latest = (
        select(func.max(MeasurementRow.id))
        .where(MeasurementRow.recorded_on <= as_of)
        .group_by(col(MeasurementRow.frame_id))
    )
    query = (
        select(FrameRow.hypothesis_id, col(FrameRow.source), InputsRow.curve)
        .select_from(MeasurementRow)
        .join(FrameRow)
        .join(InputsRow)
        .where(col(MeasurementRow.id).in_(latest), col(FrameRow.hypothesis_id).in_(ids))
    )
    return {
        (number, source): decode_optional(Curve, curve) for number, source, curve in tx.session.exec(query)
    }


def _actual_alone(
    context: MeasureContext, test: StartedHypothesis, frame: DatedFrame, through: date
) -> Curve | None:
    """Where nothing could be expected of the pages, their own days still show why."""
    days = Span(frame.baseline.shifted(-BASELINE_DAYS).first, frame.window.last)
    tested = with_data(context.tested(test, frame), days)
    actual = tuple(count(tested, Span(day, day)).average if day <= through else None for day in days)
    unknown = (None,) * len(days)
    return None if actual == unknown else Curve(days.first, actual, unknown, unknown, unknown, unknown)


def _updates_during(context: MeasureContext, frame: DatedFrame, curve: Curve) -> tuple[SearchEvent, ...]:
    drawn, info = Span.starting(curve.start, len(curve.actual)), context.info(frame)
    engine = info.engine if info else None
    return tuple(
        event
        for event in context.search_events
        if event.kind not in BREAKS and engine in (None, event.engine) and event.days.overlaps(drawn)
    )
