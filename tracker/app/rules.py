"""Read rules, decide about them, and choose the next tests."""

from collections.abc import Callable, Sequence

from tracker.app.project import Project
from tracker.app.transactions import reading, write
from tracker.learning.rules.decisions import Widening, pending_proposals, proposal_about
from tracker.learning.rules.history import RuleEvent, get_rule, list_rules, rule_history
from tracker.learning.rules.models import Rule
from tracker.learning.suggest.explain import Suggestion
from tracker.learning.suggest.next_tests import suggest
from tracker.store.transaction import Transaction


def current_rules(project: Project) -> tuple[list[Rule], list[Widening]]:
    with reading(project) as tx:
        return list_rules(tx), pending_proposals(tx)


def rule_in_full(project: Project, rule_id: int) -> tuple[Rule, Widening | None, list[RuleEvent]]:
    with reading(project) as tx:
        rule = get_rule(tx, rule_id)
        return rule, proposal_about(tx, rule), rule_history(tx, rule_id)


def decide(
    project: Project, decision: Callable[[Transaction, int, str | None], Rule], rule_id: int, why: str | None
) -> Rule:
    """Take a decision of ``learning.deciding``. Each can set or lift a block, so it needs a person."""
    project.require_person()
    return write(project, lambda tx: decision(tx, rule_id, why))


def next_tests(
    project: Project, limit: int, *, source: str | None = None, changes: Sequence[str] = ()
) -> list[Suggestion]:
    with reading(project) as tx:
        return suggest(tx, limit, source=source, changes=changes)
