"""Results as a report shows them, and what they add up to."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from math import hypot

from sqlmodel import col, func, select

from tracker.days import Span
from tracker.hypotheses.calendar import search_events
from tracker.hypotheses.offers import offers
from tracker.hypotheses.overlaps import why_left_out
from tracker.hypotheses.records import Hypothesis, Result, Status
from tracker.learning.rules import Rule, RuleStatus
from tracker.pages import SITE
from tracker.reports.reading import explain, recommend
from tracker.reports.record import Outcome, Total
from tracker.sources.events import BREAKS, SearchEvent
from tracker.stats.analysis import Curve
from tracker.stats.pooling import Z_95
from tracker.store.coding import decode_optional
from tracker.store.tables.hypotheses import FrameRow, InputsRow, MeasurementRow
from tracker.store.work import Work


def outcomes_of(
    work: Work, chosen: Iterable[Hypothesis], everything: list[Hypothesis], rules: Sequence[Rule], days: Span
) -> list[Outcome]:
    """The results that were measured on those days, as they stood on the last."""
    found = [
        (hypothesis, result)
        for hypothesis in chosen
        if hypothesis.status != Status.CANCELLED
        for result in hypothesis.results
        if result.measured_on in days
    ]
    curves = _curves(work, {hypothesis.id for hypothesis, _ in found}, days.last)
    updates = [event for event in search_events(work) if event.kind not in BREAKS]
    engines = {name: offer.engine for name, offer in offers(work).items()}
    confirmed: dict[tuple[int, str | None], Rule] = {
        (test, rule.source): rule
        for rule in rules
        if rule.status == RuleStatus.CONFIRMED
        for test in rule.evidence
    }
    outcomes = []
    for hypothesis, result in found:
        assert hypothesis.changed_on
        curve = curves.get((hypothesis.id, result.frame.source))
        reverted = hypothesis.reverted_on is not None and hypothesis.reverted_on <= days.last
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
                recommendation=recommend(
                    result,
                    confirmed.get((hypothesis.id, result.frame.source)),
                    reverted=reverted,
                    site_wide=SITE in hypothesis.pages,
                ),
                left_out=why_left_out(hypothesis, result, everything),
                curve=curve,
                search_updates=tuple(_during(curve, updates, engines.get(result.frame.source or ""))),
            )
        )
    return outcomes


def totals_of(outcomes: Sequence[Outcome]) -> list[Total]:
    """Every test counts, whatever its verdict: the winners alone would add up to a gain by luck."""
    groups: dict[tuple[str | None, str], list[Outcome]] = defaultdict(list)
    for outcome in outcomes:
        if outcome.left_out is None and outcome.result.gained is not None:
            groups[outcome.result.frame.source, outcome.result.frame.metric].append(outcome)
    return [_total(source, metric, group) for (source, metric), group in groups.items()]


def _total(source: str | None, metric: str, group: Sequence[Outcome]) -> Total:
    site_wide = [each.id for each in group if SITE in each.pages]
    left_out = site_wide if len(site_wide) < len(group) else []
    results = [each.result for each in group if each.id not in left_out]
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
    assert result.gained is not None
    expected = result.expected or 0
    return hypot(Z_95 * expected * (result.log_se or 0), result.gained - expected * (result.lift or 0))


def _curves(work: Work, ids: set[int], as_of: date) -> dict[tuple[int, str | None], Curve | None]:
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
        (number, source): decode_optional(Curve, curve) for number, source, curve in work.session.exec(query)
    }


def _during(curve: Curve | None, updates: list[SearchEvent], engine: str | None) -> Iterator[SearchEvent]:
    if curve:
        drawn = Span.starting(curve.start, len(curve.actual))
        yield from (each for each in updates if engine in (None, each.engine) and each.days.overlaps(drawn))
