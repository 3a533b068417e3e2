"""How one rule came to stand as it does."""

from dataclasses import dataclass
from datetime import date

from tracker.learning.ledger import RULE_CHANGED, Action
from tracker.store.journal import entries
from tracker.store.work import Work


@dataclass(frozen=True)
class RuleEvent:
    """New evidence, or a person's decision. Only the first has a ``status``, the one that it led to."""

    day: date
    who: str
    action: str
    status: str | None
    message: str


def rule_history(work: Work, rule_id: int) -> list[RuleEvent]:
    """Oldest first."""
    about_rules = entries(work, actions=[RULE_CHANGED, *(action.journalled_as for action in Action)])
    return [
        RuleEvent(
            each.day, each.who, each.action, each.details.get("status"), each.message.partition(": ")[2]
        )
        for each in about_rules
        if each.details["rule"] == rule_id
    ]
