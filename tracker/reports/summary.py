"""The few plain sentences that a report opens with: what worked, what did not, and what needs a decision."""

from collections import Counter
from collections.abc import Iterator, Sequence

from tracker.days import Span
from tracker.hypotheses.live.noticed import FIELD_NAMES
from tracker.hypotheses.results import Verdict
from tracker.hypotheses.what_moved import CLEAR, rank_verdict
from tracker.hypotheses.wording import pages_named, some, verdict_name
from tracker.learning.review import HARMFUL_CHANGE
from tracker.learning.rules.models import RuleStatus
from tracker.next_steps import Step
from tracker.phrases import Phrase, counted, headed, phrase
from tracker.reports.models import AlarmedTest, Decision, OpenTest, Outcome, Report
from tracker.reports.wording import counted_in, moved_by, name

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
    elif not report.older_outcomes:
        yield _no_outcomes(report.running)
    if report.older_outcomes:
        yield _older(report.older_outcomes)
    yield from _confirmed_rules(report)
    if needs := list(_needs(report)):
        yield from (headed(phrase("Needs a decision"), need) for need in needs)
    elif report.outcomes and not (report.overdue or report.ailing or report.falls):
        yield phrase("Nothing needs a decision.")
    if report.overdue:
        yield counted("{n} test is overdue.", "{n} tests are overdue.", len(report.overdue))
    if report.planned:
        yield _listed(phrase("Planned, and not started"), some(list(map(name, report.planned))))
    if report.ailing:
        sources = [phrase("{source}", source=health.source) for health in report.ailing]
        yield _listed(phrase("The data needs attention"), sources)


def _verdicts(outcomes: Sequence[Outcome]) -> Iterator[Phrase]:
    def having(verdict: Verdict) -> list[Outcome]:
        return [
            each for each in outcomes if each.result.verdict == verdict and not each.result.competing_pages
        ]

    several_sources = len({outcome.result.frame.source for outcome in outcomes}) > 1
    for verdict, lead_in in _DECIDED.items():
        if found := [
            _with_lift(outcome, lift, several_sources)
            for outcome in _largest_first(having(verdict))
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
    detail = moved_by(lift, result.frame, name_source)
    if result.unconfirmed:
        detail = phrase("{line}; the amounts are not confirmed", line=detail)
    elif outcome.left_out:
        detail = phrase("{lift}; not counted: {reason}", lift=detail, reason=outcome.left_out)
    return phrase("{name} ({detail})", name=name(outcome), detail=detail)


def _with_loss(test: AlarmedTest) -> Phrase:
    return phrase("{name} ({detail})", name=name(test), detail=moved_by(test.alarm.lift, test.alarm.frame))


def _older(outcomes: Sequence[Outcome]) -> Phrase:
    days = sorted(outcome.changed_on for outcome in outcomes)
    tally = Counter(outcome.result.verdict for outcome in outcomes)
    return headed(
        phrase("Older changes, measured only now"),
        counted(
            "{n} result of a change made {days} ({verdicts}).",
            "{n} results of changes made {days} ({verdicts}).",
            len(outcomes),
            days=Span(days[0], days[-1]),
            verdicts=[
                phrase("{label}: {text}", label=verdict_name(verdict), text=tally[verdict])
                for verdict in Verdict
                if tally[verdict]
            ],
        ),
    )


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
        rough = phrase("That margin is a rough guide, and is not calibrated.")
        line = phrase("{first} {second}", first=line, second=rough)
        if total.left_out:
            line = phrase(
                "{total} Site-wide tests ({tests}) are left out, or pages would count twice.",
                total=line,
                tests=some(
                    list(
                        {
                            each.id: name(each) for each in report.outcomes if each.id in total.left_out
                        }.values()
                    )
                ),
            )
        yield headed(phrase("In total"), line)


def _no_outcomes(running: Sequence[OpenTest]) -> Phrase:
    if not running:
        return phrase("Nothing was measured, and no test is running.")
    if since := [name(test) for test in running if test.measured_on]:
        return phrase(
            "Nothing was measured in these days. Results came later for {tests}.", tests=some(since)
        )
    closing = [phrase("{test} ({day})", test=name(test), day=test.remeasure_on) for test in running]
    return phrase("Nothing was measured. Closing next: {tests}.", tests=some(closing))


def _confirmed_rules(report: Report) -> list[Phrase]:
    fresh = [
        change.rule for change in report.rules if change.rule.status == RuleStatus.CONFIRMED != change.was
    ]
    return [rule.statement for rule in fresh[:_NAMED]]


def _needs(report: Report) -> Iterator[Phrase]:
    """Each names its pages, and what happened to them."""
    judged = [(matter.kind, matter.outcome) for matter in report.decisions if matter.outcome]
    harms = _largest_first([outcome for kind, outcome in judged if kind == HARMFUL_CHANGE])
    if reverts := [*map(_with_loss, report.alarms), *map(_with_finding, harms)]:
        yield phrase("whether to revert {tests}.", tests=some(reverts))
    yield from map(_doubted, report.held[:_NAMED])
    if (more := len(report.held) - _NAMED) > 0:
        yield phrase(
            "whether to trust the data of {tests}.", tests=counted("{n} more test", "{n} more tests", more)
        )
    if money := [_with_finding(outcome) for kind, outcome in judged if kind != HARMFUL_CHANGE]:
        yield phrase("whether to trust the amounts of {tests}.", tests=some(money))
    numbered = list(enumerate(report.decisions, 1))
    if noticed := [_noticed(matter, number) for number, matter in numbered if matter.edits]:
        yield phrase(
            "whether to measure what changed with no test on record: {changes}.", changes=some(noticed)
        )
    if others := sum(not (matter.outcome or matter.edits) for matter in report.decisions):
        matters = counted("{n} matter in `{step}`", "{n} matters in `{step}`", others, step=Step("review"))
        yield phrase("{items}.", items=matters)


def _with_finding(outcome: Outcome) -> Phrase:
    """By its rank, where only that gave an answer."""
    result, rank = outcome.result, outcome.result.rank_beside
    if rank and rank.verdict in CLEAR and result.verdict not in CLEAR:
        detail = rank_verdict(rank)
    else:
        detail = moved_by(result.lift or 0, result.frame)
    if result.verdict not in CLEAR and not (rank and rank.verdict in CLEAR):
        detail = phrase("{first}; {rest}", first=detail, rest=verdict_name(result.verdict))
    return phrase("{name} ({detail})", name=name(outcome), detail=detail)


def _doubted(test: OpenTest) -> Phrase:
    seen = test.reason and test.reason.values.get("zero", test.reason)
    return phrase("whether to trust the data of {test}: {seen}", test=name(test), seen=seen)


def _noticed(matter: Decision, number: int) -> Phrase:
    fields = dict.fromkeys(FIELD_NAMES.get(edit.field, edit.field) for edit in matter.edits)
    return phrase(
        "{field} on {pages}", field=list(fields), pages=pages_named(matter.pages), link=f"#decision-{number}"
    )


def _largest_first(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """The clear verdicts, and then the rest."""
    return sorted(
        outcomes, key=lambda each: (each.result.verdict not in CLEAR, -abs(each.result.gained or 0))
    )
