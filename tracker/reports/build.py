"""Put the record of a week, or of the whole history, together: its outcomes, totals and open tests."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from math import hypot

from sqlmodel import col, func, select

from tracker.days import Span
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.measure.alarm import interim
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.models import (
    Alarm,
    DatedFrame,
    Hypothesis,
    Result,
    StartedHypothesis,
    Status,
    Verdict,
    open_alarms,
    started,
)
from tracker.hypotheses.overlaps import why_left_out
from tracker.learning.recommendation import explain, recommendations
from tracker.learning.review import harmful_changes
from tracker.learning.rules.history import list_rules, rule_changes
from tracker.learning.rules.models import Rule
from tracker.pages import SITE
from tracker.phrases import Phrase
from tracker.reports.models import Agenda, AlarmedTest, OpenTest, Outcome, Report, Standing, Timeline, Total
from tracker.reports.summary import summarise
from tracker.reports.traffic.explain import explain_traffic
from tracker.reports.traffic.falls import standing_falls
from tracker.reports.traffic.history import History, histories
from tracker.reports.traffic.models import Explanation
from tracker.sources.search_events import BREAKS, SearchEvent
from tracker.stats.curve import Curve
from tracker.stats.pooling import Z_95
from tracker.store.json_columns import decode_optional
from tracker.store.site import site_for
from tracker.store.tables.hypotheses import FrameRow, InputsRow, MeasurementRow
from tracker.store.transaction import Transaction

WEEK_DAYS = 7
TRAFFIC_ROWS = 5


def week_of(day: date) -> Span:
    """Monday to Sunday."""
    return Span.starting(day - timedelta(day.weekday()), WEEK_DAYS)


def build_report(
    tx: Transaction, days: Span, agenda: Agenda | None, *, whole_history: bool = False
) -> Report:
    """``agenda`` may be a whole ``Standing`` that was kept. What it lacks is rebuilt from the history."""
    hypotheses = list_hypotheses(tx, as_of=min(days.last, tx.today))
    learned = rule_changes(tx, days)
    rules = list_rules(tx, as_of=days.last)
    if agenda is None:
        agenda = Agenda(decisions=tuple(harmful_changes(hypotheses, rules, days.last)))
    outcomes = sorted(outcomes_of(tx, hypotheses, hypotheses, rules, days), key=_place)
    standing = agenda if isinstance(agenda, Standing) else _standing(tx, hypotheses, agenda, days.last)
    if standing is not agenda and not whole_history:
        sources, last = histories(tx), min(days.last, tx.today)
        standing = replace(
            standing, traffic=_traffic(sources, last), falls=tuple(standing_falls(sources, last))
        )
    report = Report(
        **vars(standing),
        site=site_for(tx).host,
        first_day=days.first,
        last_day=days.last,
        whole_history=whole_history,
        simulated=tx.config.simulated_today is not None,
        outcomes=tuple(outcomes),
        totals=tuple(totals_of(outcomes)),
        rules=tuple(learned),
    )
    return replace(report, summary=tuple(summarise(report)))


def _traffic(sources: Sequence[History], through: date) -> Explanation | None:
    """Sources lag, so it is of the last seven days that have data. A source that has stopped comes last."""
    for history in sorted(sources, key=lambda each: each.recent_end(through) is None):
        if held := history.held(through):
            return explain_traffic(history, Span.ending(held.last, WEEK_DAYS), None, TRAFFIC_ROWS)
    return None


def _place(outcome: Outcome) -> tuple[int, int]:
    return list(Verdict).index(outcome.result.verdict), outcome.id


def _standing(tx: Transaction, hypotheses: Sequence[Hypothesis], agenda: Agenda, day: date) -> Standing:
    context = MeasureContext(tx)
    live = [test for test in started(hypotheses) if not test.dropped]
    pending = [test for test in live if test.status in (Status.RUNNING, Status.WAITING)]
    running = [_open_test(test, None) for test in pending if not test.overdue]
    return Standing(
        **vars(agenda),
        alarms=tuple(_alarmed(context, test, alarm, day) for test, alarm in open_alarms(hypotheses, day)),
        held=tuple(_open_test(test, hold.message) for test in live for hold in test.holds),
        overdue=tuple(_open_test(test, test.waiting_for) for test in pending if test.overdue),
        running=tuple(sorted(running, key=lambda test: test.remeasure_on)),
    )


def _open_test(hypothesis: StartedHypothesis, reason: Phrase | None) -> OpenTest:
    return OpenTest(
        id=hypothesis.id,
        pages=hypothesis.pages,
        change=hypothesis.change,
        status=hypothesis.status,
        added_on=hypothesis.added_on,
        remeasure_on=hypothesis.remeasure_on,
        detectable_lift=hypothesis.detectable_lift,
        reason=reason,
    )


def _alarmed(context: MeasureContext, test: StartedHypothesis, alarm: Alarm, day: date) -> AlarmedTest:
    frame = next(frame for frame in test.frames if frame.source == alarm.frame.source)
    timeline = timeline_so_far(context, test, frame, day)
    return AlarmedTest(**vars(_open_test(test, None)), alarm=alarm, timeline=timeline)


def timeline_so_far(
    context: MeasureContext, test: StartedHypothesis, frame: DatedFrame, through: date = date.max
) -> Timeline | None:
    """Of a test that has no result yet, from the data as it is now."""
    so_far = interim(context, test, frame, through)
    if so_far is None or (curve := so_far[1].curve) is None:
        return None
    return Timeline(test.id, test.changed_on, frame, curve, _updates_during(context, frame, curve))


def outcomes_of(
    tx: Transaction,
    chosen: Iterable[Hypothesis],
    hypotheses: list[Hypothesis],
    rules: Sequence[Rule],
    days: Span,
) -> list[Outcome]:
    """The results that were measured on those days, as they stood on the last."""
    found = [
        (hypothesis, result)
        for hypothesis in started(chosen)
        if not hypothesis.dropped
        for result in hypothesis.results
        if result.measured_on in days and not _is_old_news(hypothesis, result, days)
    ]
    curves = _curves(tx, {hypothesis.id for hypothesis, _ in found}, days.last)
    context = MeasureContext(tx)
    advice = recommendations(hypotheses, rules, days.last)
    outcomes = []
    for hypothesis, result in found:
        curve = curves.get((hypothesis.id, result.frame.source))
        outcomes.append(
            Outcome(
                id=hypothesis.id,
                pages=hypothesis.pages,
                change=hypothesis.change,
                tag=hypothesis.tag,
                changed_on=hypothesis.changed_on,
                before=hypothesis.before,
                after=hypothesis.after,
                why=hypothesis.why,
                result=result,
                explanation=explain(result),
                recommendation=advice[hypothesis.id, result.frame.source],
                left_out=why_left_out(hypothesis, result, hypotheses),
                curve=curve,
                search_updates=_updates_during(context, result.frame, curve) if curve else (),
            )
        )
    return outcomes


def _is_old_news(hypothesis: Hypothesis, result: Result, days: Span) -> bool:
    """A new method that gives a verdict of an earlier week again has nothing to report."""
    earlier = [old for old in hypothesis.earlier_results if old.frame == result.frame]
    return any(
        old.measured_on < days.first
        and old.method_version < result.method_version
        and old.verdict == result.verdict
        for old in earlier[-1:]
    )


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


def _updates_during(context: MeasureContext, frame: DatedFrame, curve: Curve) -> tuple[SearchEvent, ...]:
    drawn, info = Span.starting(curve.start, len(curve.actual)), context.info(frame)
    engine = info.engine if info else None
    return tuple(
        event
        for event in context.search_events
        if event.kind not in BREAKS and engine in (None, event.engine) and event.days.overlaps(drawn)
    )
