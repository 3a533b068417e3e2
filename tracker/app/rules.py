"""Decisions about rules, each in one transaction.

What needs only a ``Work`` lives in tracker.learning: ``ledger`` (learn, list_rules, get_rule, rule_changes),
``advice`` (rules_for), ``deciding`` (pending_proposals) and ``suggesting`` (suggest).
"""

from collections.abc import Callable

from tracker.app.project import Project
from tracker.learning.ledger import get_rule
from tracker.learning.rules import Rule
from tracker.store.work import Work


def decide(
    project: Project, decision: Callable[[Work, int, str | None], Rule], rule_id: int, why: str | None
) -> Rule:
    """Take a decision of ``learning.deciding``. Each can set or lift a block, so it needs a person."""
    project.require_person()
    with project.reading() as work:
        get_rule(work, rule_id)  # A wrong id must not even create the database.
    with project.writing() as work:
        return decision(work, rule_id, why)
