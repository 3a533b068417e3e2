"""The few plain sentences that a report opens with: what worked, what did not, and what needs a decision."""

from collections.abc import Iterator, Sequence
from functools import reduce

from tracker.hypotheses.models import Hypothesis, Verdict
from tracker.hypotheses.what_moved import CLEAR, joined, rank_verdict
from tracker.hypotheses.wording import metric_name, percent, some, subject
from tracker.learning.review import HARMFUL_CHANGE
from tracker.learning.rules.models import RuleStatus
from tracker.next_steps import Step
from tracker.phrases import Phrase, counted, headed, phrase
from tracker.reports.models import AlarmedTest, OpenTest, Outcome, Report

_NAMED = 3
_ONE_FLUKE_IN = 20  # What a 95% interval allows.
_DECIDED = {
    Verdict.IMPROVED: phrase("Worked"),
    Verdict.WORSENED: phrase("Did harm"),
    Verdict.NO_EFFECT: phrase("Made no difference"),
}


def summarise(report: Report) -> Iterator[Phrase]:
    if report.alarms:
        yield _listed(phrase("Alarm, a clear loss so far"), some(list(map(_with_loss, report.alarms))))
    if report.outcomes:
        yield from _verdicts(report.outcomes)
        yield from _totals(report)
    else:
        yield _no_outcomes(report.running)
    yield from _confirmed_rules(report)
    if needs := list(_needs(report)):
        yield _listed(phrase("Needs a decision"), reduce(joined, needs))
    elif report.outcomes and not (report.overdue or report.ailing or report.falls):
        yield phrase("Nothing needs a decision.")
    if report.overdue:
        yield counted("{n} test is overdue.", "{n} tests are overdue.", len(report.overdue))
    if report.ailing:
        yield _listed(phrase("The data needs attention"), [health.source for health in report.ailing])


def name(test: Outcome | OpenTest | Hypothesis) -> Phrase:
    return phrase("#{id} {subject}", id=test.id, subject=subject(test.pages, test.change))


def _verdicts(outcomes: Sequence[Outcome]) -> Iterator[Phrase]:
    def having(verdict: Verdict) -> list[Outcome]:
        return [
            each for each in outcomes if each.result.verdict == verdict and not each.result.competing_pages
        ]

    several_sources = len({outcome.result.frame.source for outcome in outcomes}) > 1
    for verdict, lead_in in _DECIDED.items():
        if found := [
            _with_lift(outcome, lift, several_sources)
            for outcome in having(verdict)
            if (lift := outcome.result.lift) is not None
        ]:
            yield _listed(lead_in, some(found))
    if moved := [
        phrase("{name} ({detail})", name=name(outcome), detail=some(outcome.result.competing_pages))
        for outcome in outcomes
        if outcome.result.competing_pages
    ]:
        yield _listed(phrase("Only moved traffic to or from another page"), some(moved))
    if by_chance := sum(outcome.result.lift is not None for outcome in outcomes) // _ONE_FLUKE_IN:
        yield phrase(
            "With this many tests, chance alone makes about {count} of them look like winners or losers.",
            count=by_chance,
        )
    if unclear := having(Verdict.INCONCLUSIVE):
        yield headed(
            counted("{n} test was inconclusive", "{n} tests were inconclusive", len(unclear)),
            counted(
                "the data cannot tell whether it helped or hurt.",
                "the data cannot tell whether they helped or hurt.",
                len(unclear),
            ),
        )
    if moved := [
        phrase("{name} ({detail})", name=name(outcome), detail=rank_verdict(rank))
        for outcome in (*unclear, *having(Verdict.UNMEASURABLE))
        if (rank := outcome.result.rank_beside) and rank.verdict in CLEAR
    ]:
        yield _listed(phrase("Rank gives an answer"), some(moved))
    if lost := having(Verdict.UNMEASURABLE):
        yield counted("{n} test could not be measured.", "{n} tests could not be measured.", len(lost))


def _listed(lead_in: Phrase, items: object) -> Phrase:
    return headed(lead_in, phrase("{items}.", items=items))


def _with_lift(outcome: Outcome, lift: float, name_source: bool) -> Phrase:
    result = outcome.result
    metric = counted_in(result.frame.metric, result.frame.source if name_source else None)
    detail = phrase("{metric} {lift}", metric=metric, lift=percent(lift))
    if result.unconfirmed:
        detail = phrase("{line}; the amounts are not confirmed", line=detail)
    elif outcome.left_out:
        detail = phrase("{lift}; not counted: {reason}", lift=detail, reason=outcome.left_out)
    return phrase("{name} ({detail})", name=name(outcome), detail=detail)


def _with_loss(test: AlarmedTest) -> Phrase:
    detail = phrase(
        "{metric} {lift}", metric=metric_name(test.alarm.frame.metric), lift=percent(test.alarm.lift)
    )
    return phrase("{name} ({detail})", name=name(test), detail=detail)


def counted_in(metric: str, source: str | None) -> str:
    named = metric_name(metric)
    return phrase("{metric} in {source}", metric=named, source=source) if source else named


def _totals(report: Report) -> Iterator[Phrase]:
    several_sources = len({total.source for total in report.totals}) > 1
    for total in report.totals:
        if total.tests == 1:
            continue
        line = phrase(
            "{metric} {gained:+,.0f} over {tests}, winners and losers alike, give or take {margin:,.0f}.",
            tests=counted("{n} test", "{n} tests", total.tests),
            metric=counted_in(total.metric, total.source if several_sources else None),
            gained=total.gained,
            margin=total.margin,
        )
        if total.left_out:
            line = phrase(
                "{total} Site-wide tests ({tests}) are left out, or pages would count twice.",
                total=line,
                tests=some([f"#{test}" for test in total.left_out]),
            )
        yield headed(phrase("In total"), line)


def _no_outcomes(running: Sequence[OpenTest]) -> Phrase:
    if not running:
        return phrase("Nothing was measured, and no test is running.")
    closing = [phrase("{test} ({day})", test=name(test), day=test.remeasure_on) for test in running]
    return phrase("Nothing was measured. Closing next: {tests}.", tests=some(closing))


def _confirmed_rules(report: Report) -> list[Phrase]:
    fresh = [
        change.rule for change in report.rules if change.rule.status == RuleStatus.CONFIRMED != change.was
    ]
    return [rule.statement for rule in fresh[:_NAMED]]


def _needs(report: Report) -> Iterator[Phrase]:
    reverts = [f"#{matter.ids[0]}" for matter in report.decisions if matter.kind == HARMFUL_CHANGE]
    if tests := [*_numbers(report.alarms), *reverts]:
        yield phrase("whether to revert {tests}", tests=some(tests))
    if report.held:
        yield phrase("whether to trust the data of {tests}", tests=some(_numbers(report.held)))
    if others := len(report.decisions) - len(reverts):
        yield counted("{n} matter in `{step}`", "{n} matters in `{step}`", others, step=Step("review"))


def _numbers(tests: Sequence[OpenTest]) -> list[str]:
    return list(dict.fromkeys(f"#{test.id}" for test in tests))
