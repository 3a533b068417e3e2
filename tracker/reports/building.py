"""Put the record of a week, or of the whole history, together."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

from tracker.days import Span
from tracker.hypotheses.catalog import list_hypotheses
from tracker.hypotheses.records import Hypothesis, Status, Verdict
from tracker.learning.ledger import rule_changes
from tracker.phrases import Phrase
from tracker.reports.opening import summarise
from tracker.reports.outcomes import outcomes_of, totals_of
from tracker.reports.record import Advice, OpenTest, Outcome, Report, Standing
from tracker.store.site import site_for
from tracker.store.work import Work

WEEK_DAYS = 7

_NEWS_FIRST = (
    Verdict.IMPROVED,
    Verdict.WORSENED,
    Verdict.NO_EFFECT,
    Verdict.INCONCLUSIVE,
    Verdict.UNMEASURABLE,
)


def week_of(day: date) -> Span:
    """Monday to Sunday."""
    return Span.starting(day - timedelta(day.weekday()), WEEK_DAYS)


def build_report(work: Work, days: Span, advice: Advice, *, whole_history: bool = False) -> Report:
    """``advice`` may be a whole ``Standing`` that was kept. What it lacks is rebuilt from the history."""
    everything = list_hypotheses(work, as_of=min(days.last, work.today))
    learned = rule_changes(work, days)
    rules = [each.rule for each in learned]
    outcomes = sorted(outcomes_of(work, everything, everything, rules, days), key=_place)
    report = Report(
        **vars(advice if isinstance(advice, Standing) else _standing(everything, advice)),
        site=site_for(work).host,
        first_day=days.first,
        last_day=days.last,
        whole_history=whole_history,
        simulated=work.config.simulated_today is not None,
        outcomes=tuple(outcomes),
        totals=tuple(totals_of(outcomes)),
        rules=tuple(learned),
    )
    return replace(report, summary=tuple(summarise(report)))


def _place(outcome: Outcome) -> tuple[int, int]:
    return _NEWS_FIRST.index(outcome.result.verdict), outcome.id


def _standing(everything: Sequence[Hypothesis], advice: Advice) -> Standing:
    live = [each for each in everything if each.status != Status.CANCELLED]
    pending = [each for each in live if each.status in (Status.RUNNING, Status.WAITING)]
    running = [_open_test(each, None) for each in pending if not each.overdue]
    return Standing(
        **vars(advice),
        held=tuple(_open_test(each, hold.message) for each in live for hold in each.holds),
        overdue=tuple(_open_test(each, each.waiting_for) for each in pending if each.overdue),
        running=tuple(sorted(running, key=lambda test: test.remeasure_on)),
    )


def _open_test(hypothesis: Hypothesis, reason: Phrase | None) -> OpenTest:
    assert hypothesis.remeasure_on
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
