"""Read rules, decide about them, and choose the next tests."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from tracker.app.other_sites import other_rules
from tracker.app.project import Project
from tracker.app.transactions import decides, reading, reads
from tracker.errors import UsageError
from tracker.learning.rules import decisions
from tracker.learning.rules.decisions import Widening as Widening, pending_proposals, proposal_about
from tracker.learning.rules.evidence import EVERYWHERE as EVERYWHERE
from tracker.learning.rules.history import (
    RuleChange as RuleChange,
    RuleEvent as RuleEvent,
    get_rule,
    list_rules,
    rule_history,
)
from tracker.learning.rules.models import Rule, RuleStatus, without_twins
from tracker.learning.suggest.explain import Suggestion as Suggestion
from tracker.learning.suggest.next_tests import DEFAULT_LIMIT as DEFAULT_LIMIT, freezes_ahead, suggest
from tracker.learning.suggest.other_sites import helpful_changes, with_other_sites
from tracker.phrases import phrase
from tracker.store.transaction import Transaction

accept = decides(decisions.accept)
reject = decides(decisions.reject)
retire = decides(decisions.retire)
restore = decides(decisions.restore)
freezes = reads(freezes_ahead)


def next_tests(
    project: Project,
    limit: int = DEFAULT_LIMIT,
    *,
    source: str | None = None,
    changes: Sequence[str] = (),
    visible: Collection[str] | None = None,
) -> list[Suggestion]:
    """For one reader, never to be stored or sent: it names other sites that are ``visible`` to them."""
    others = other_rules(project, visible)
    with reading(project) as tx:
        found = suggest(tx, limit, source=source, changes=changes, worked_elsewhere=helpful_changes(others))
    return with_other_sites(found, others)


class FoundRules(NamedTuple):
    rules: list[Rule]
    proposals: list[Widening]
    total: int
    """Of any status."""


@reads
def find_rules(tx: Transaction, status: str | None = None) -> FoundRules:
    if status and status not in list(RuleStatus):
        raise UsageError(
            phrase(
                "{status!r} is not a rule's status. Use one of {choices}.", status=status, choices=RuleStatus
            ),
            field="status",
        )
    rules = without_twins(list_rules(tx))
    chosen = [rule for rule in rules if status in (None, rule.status)]
    return FoundRules(chosen, pending_proposals(tx), len(rules))


@reads
def rule_in_full(tx: Transaction, rule_id: int) -> tuple[Rule, Widening | None, list[RuleEvent]]:
    rule = get_rule(tx, rule_id)
    return rule, proposal_about(tx, rule), rule_history(tx, rule_id)
