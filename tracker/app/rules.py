"""Reading rules and deciding about them, each in one transaction.

What needs only a ``Work`` lives in tracker.learning: ``ledger`` (learn, list_rules, get_rule, rule_changes),
``advice`` (rules_for), ``deciding`` (pending_proposals) and ``suggesting`` (suggest).
"""

from collections.abc import Callable

from tracker.app.project import Project
from tracker.learning.deciding import pending_proposals, proposal_about
from tracker.learning.history import RuleEvent, rule_history
from tracker.learning.ledger import get_rule, list_rules
from tracker.learning.rules import Rule
from tracker.learning.widening import Widening
from tracker.store.work import Work


def current_rules(project: Project) -> tuple[list[Rule], list[Widening]]:
    with project.reading() as work:
        return list_rules(work), pending_proposals(work)


def rule_in_full(project: Project, rule_id: int) -> tuple[Rule, Widening | None, list[RuleEvent]]:
    with project.reading() as work:
        rule = get_rule(work, rule_id)
        return rule, proposal_about(work, rule), rule_history(work, rule_id)


def decide(
    project: Project, decision: Callable[[Work, int, str | None], Rule], rule_id: int, why: str | None
) -> Rule:
    """Take a decision of ``learning.deciding``. Each can set or lift a block, so it needs a person."""
    project.require_person()
    with project.reading() as work:
        get_rule(work, rule_id)  # A wrong id must not even create the database.
    with project.writing() as work:
        return decision(work, rule_id, why)
