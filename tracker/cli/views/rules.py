"""Rules as lines of text."""

from collections.abc import Iterator, Sequence

from tracker.app.rules import EVERYWHERE, RuleEvent, Widening
from tracker.cli.output import fields, table
from tracker.learning.months import name_months
from tracker.learning.rules.models import Rule, name_lift, weightiest_first


def listing(rules: Sequence[Rule], proposals: Sequence[Widening]) -> Iterator[str]:
    rows = [
        (
            rule.id,
            f"{rule.status}, harmful" if rule.harmful else rule.status,
            f"{rule.change} [{rule.tag}]" if rule.tag else rule.change,
            _section(rule),
            f"{rule.metric} ({rule.source})",
            _lift(rule.lift, rule.low, rule.high),
            len(rule.evidence),
            name_months(rule.months),
        )
        for rule in weightiest_first(rules)
    ]
    yield from table(("ID", "STATUS", "CHANGE", "SECTION", "METRIC", "LIFT (95%)", "TESTS", "SEEN IN"), rows)
    yield ""
    yield from map(_question, proposals)
    yield "`tracker rules show ID` gives a rule's evidence, caveats and history."


def details(rule: Rule, proposal: Widening | None, history: Sequence[RuleEvent]) -> Iterator[str]:
    yield f"Rule {rule.id}: {rule.statement}"
    yield from fields(
        ("Status", rule.status),
        ("Change", rule.change),
        ("Trait" if rule.trait else "Tag", rule.tag),
        ("Section", _section(rule)),
        ("Counts", f"{rule.metric} from {rule.source}"),
        ("Seen in", name_months(rule.months)),
        *(("Beside it", f"Rule {other.id}: {other.statement}") for other in rule.beside),
        *(("Caveat", caveat.message) for caveat in rule.caveats),
        *(("Left out", f"#{test.hypothesis_id}: {test.reason}") for test in rule.left_out),
        ("Proposal", proposal and _question(proposal)),
    )
    tests = [
        (
            test.label,
            test.window,
            _lift(test.lift, test.low, test.high),
            f"{test.weight:.0%}",
            "supports" if test.hypothesis_id in rule.supporting else "contradicts",
        )
        for test in rule.tests
    ]
    if tests:
        yield from ("", *table(("TEST", "WINDOW", "LIFT (95%)", "WEIGHT", "SIDE"), tests))
    events = [(event.day, event.who, event.message) for event in history]
    if events:
        yield from ("", *table(("WHEN", "WHO", "HISTORY"), events))


def _section(rule: Rule) -> str:
    return "every section" if rule.section == EVERYWHERE else rule.section


def _lift(lift: float | None, low: float | None, high: float | None) -> str:
    if lift is None or low is None or high is None:
        return "none yet"
    return name_lift(lift, low, high)


def _question(proposal: Widening) -> str:
    return f"{proposal.message} Answer with `tracker rules accept {proposal.rule_ids[0]}` or `reject`."
