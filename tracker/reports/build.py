"""Put a report's record together.

A week is told as it stood on its last day. Any other span is told as it is known today, so that it has
the corrections that were made since and the changes that were recorded late.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

from tracker.days import Span
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.results import Verdict
from tracker.learning.review import harmful_changes
from tracker.learning.rules.history import RuleChange, list_rules, rule_changes
from tracker.reports.models import Agenda, Decision, Outcome, Period, Report, Standing
from tracker.reports.outcomes import day_of, is_back_filled, is_news, outcomes_of, results_of, totals_of
from tracker.reports.standing import standing_of, with_outcomes
from tracker.reports.summary import summarise
from tracker.reports.traffic.explain import explain_traffic
from tracker.reports.traffic.falls import standing_falls
from tracker.reports.traffic.history import History, histories
from tracker.reports.traffic.models import Explanation
from tracker.store.site import address_of, site_for
from tracker.store.transaction import Transaction

WEEK_DAYS = 7
TRAFFIC_ROWS = 5


def week_of(day: date) -> Span:
    """Monday to Sunday."""
    return Span.starting(day - timedelta(day.weekday()), WEEK_DAYS)


def build_report(tx: Transaction, days: Span, agenda: Agenda | None, period: Period = Period.WEEK) -> Report:
    """``agenda`` is today's, or a whole ``Standing`` that was kept. Without one, history is asked."""
    context, last = MeasureContext(tx), min(days.last, tx.today)
    known_on = last if period == Period.WEEK else tx.today
    tests = context.hypotheses if known_on == tx.today else list_hypotheses(tx, as_of=known_on)
    rules, results = list_rules(tx, as_of=known_on), results_of(tests)
    if period == Period.WEEK:
        own = [each for each in results if is_news(*each, days) and not is_back_filled(*each)]
    else:
        own = [each for each in results if day_of(*each) in days]
    older = [
        each
        for each in results
        if is_back_filled(*each) and is_news(*each, days) and day_of(*each) not in days
    ]
    outcomes = outcomes_of(context, own, tests, rules, known_on)

    if isinstance(agenda, Standing):
        standing = agenda
    elif agenda:
        agenda = with_outcomes(context, agenda, context.hypotheses, list_rules(tx), tx.today)
        standing = standing_of(context, agenda, last, tests, context.hypotheses)
    else:
        judged = {test.id for test, result in results if day_of(test, result) <= last}
        harms = (each for each in harmful_changes(tests, rules, known_on) if each.ids[0] in judged)
        left_live = Agenda(decisions=tuple(Decision(**vars(each)) for each in harms))
        standing = standing_of(
            context, with_outcomes(context, left_live, tests, rules, known_on), last, tests, tests
        )
    if standing is not agenda and period != Period.HISTORY:
        sources = histories(tx)
        traffic = _traffic(sources, last, None if period == Period.WEEK else days.first)
        standing = replace(standing, traffic=traffic, falls=tuple(standing_falls(sources, last)))

    report = Report(
        **vars(standing),
        site=site_for(tx).host,
        address=address_of(tx),
        first_day=days.first,
        last_day=days.last,
        period=period,
        whole_history=period == Period.HISTORY,
        simulated=tx.config.simulated_today is not None,
        outcomes=tuple(sorted(outcomes, key=_newest_first if period == Period.HISTORY else _by_verdict)),
        older_outcomes=tuple(sorted(outcomes_of(context, older, tests, rules, known_on), key=_newest_first)),
        totals=tuple(totals_of(outcomes)),
        rules=tuple(_learned(tx, days, known_on, outcomes)),
    )
    return replace(report, summary=tuple(summarise(report)))


def _learned(tx: Transaction, days: Span, known_on: date, outcomes: Sequence[Outcome]) -> list[RuleChange]:
    """The rules that changed on those days, and those that their results have taught since."""
    learned = rule_changes(tx, days)
    if known_on <= days.last:
        return learned
    ids = {change.rule.id for change in learned}.union(*(outcome.rule_ids for outcome in outcomes))
    return [change for change in rule_changes(tx, Span(days.first, known_on)) if change.rule.id in ids]


def _traffic(sources: Sequence[History], through: date, since: date | None) -> Explanation | None:
    """Sources lag, so it ends with the data. A source that has stopped comes last."""
    for history in sorted(sources, key=lambda each: each.recent_end(through) is None):
        if held := history.held(through):
            days = Span(max(since, held.first), held.last) if since else Span.ending(held.last, WEEK_DAYS)
            return explain_traffic(history, days, None, TRAFFIC_ROWS) if days else None
    return None


def _by_verdict(outcome: Outcome) -> tuple[int, int]:
    return list(Verdict).index(outcome.result.verdict), outcome.id


def _newest_first(outcome: Outcome) -> tuple[int, int]:
    return -outcome.changed_on.toordinal(), outcome.id
