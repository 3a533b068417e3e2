"""What people decide about rules: to widen one to every section, or to retire it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tracker.errors import StateError
from tracker.learning.rules.evidence import MIXED, RuleScope
from tracker.learning.rules.history import Action, decisions, get_rule, learn, list_rules
from tracker.learning.rules.models import (
    Decisions,
    Rule,
    RuleStatus,
    by_family,
    with_its_twins,
    without_twins,
)
from tracker.learning.rules.wording import name_subject
from tracker.next_steps import Step
from tracker.phrases import Phrase, phrase
from tracker.store.tables.learning import RuleDecisionRow
from tracker.store.transaction import Transaction


@dataclass(frozen=True)
class Widening:
    """``scope`` is that of the rule it would create. A person answers through any of ``rule_ids``."""

    scope: RuleScope
    rule_ids: tuple[int, ...]
    sections: tuple[str, ...]
    message: Phrase


def propose_widenings(rules: Sequence[Rule], decisions: Decisions) -> list[Widening]:
    """One for each change that is confirmed in one section, strong in another and contradicted in none.

    A rejected proposal comes back only when a further section agrees.
    """
    listed = {rule.scope.widened for rule in without_twins(rules)}
    return [
        _proposal(scope, family)
        for scope, family in by_family(rules).items()
        if scope in listed
        and scope not in decisions.widened
        and _agrees(family)
        and any(rule.strong and rule.scope not in decisions.rejected for rule in family)
    ]


def _agrees(family: Sequence[Rule]) -> bool:
    strong = [rule for rule in family if rule.strong]
    statuses = {rule.status for rule in family}
    return (
        RuleStatus.CONFIRMED in statuses
        and RuleStatus.CONTESTED not in statuses
        and len({rule.harmful for rule in strong}) == 1
        and (len(strong) > 1 or strong[0].section == MIXED)
    )


def _proposal(scope: RuleScope, family: Sequence[Rule]) -> Widening:
    strong = [rule for rule in family if rule.strong]
    message = phrase(
        "The effect on {metric} agrees across sections ({lifts}). Make it one rule for {subject}?",
        metric=scope.metric,
        lifts=[phrase("{section} {lift:+.0%}", section=rule.section, lift=rule.lift) for rule in strong],
        subject=name_subject(scope, strong[0].trait),
    )
    return Widening(scope, tuple(rule.id for rule in strong), tuple(rule.section for rule in strong), message)


def pending_proposals(tx: Transaction) -> list[Widening]:
    """The widenings that wait for a person."""
    return propose_widenings(list_rules(tx), decisions(tx))


def proposal_about(tx: Transaction, rule: Rule) -> Widening | None:
    return next((found for found in pending_proposals(tx) if found.scope == rule.scope.widened), None)


def accept(tx: Transaction, rule_id: int, why: str | None) -> Rule:
    """Returns the new rule for every section. The sections keep their own rules beside it."""
    proposal = _waiting_proposal(tx, rule_id)
    _decide(tx, proposal.rule_ids, Action.WIDENED, why)
    return next(rule for rule in list_rules(tx) if rule.scope == proposal.scope)


def reject(tx: Transaction, rule_id: int, why: str | None) -> Rule:
    _decide(tx, _waiting_proposal(tx, rule_id).rule_ids, Action.REJECTED, why)
    return get_rule(tx, rule_id)


def retire(tx: Transaction, rule_id: int, why: str | None) -> Rule:
    if get_rule(tx, rule_id).status == RuleStatus.RETIRED:
        raise StateError(
            phrase(
                "Rule {id} is already retired. `{step}` undoes that.",
                id=rule_id,
                step=Step("rules restore", rule_id),
            )
        )
    _decide(tx, _with_twins(tx, rule_id), Action.RETIRED, why)
    return get_rule(tx, rule_id)


def restore(tx: Transaction, rule_id: int, why: str | None) -> Rule:
    if get_rule(tx, rule_id).status != RuleStatus.RETIRED:
        raise StateError(phrase("Rule {id} is not retired, so there is nothing to restore.", id=rule_id))
    _decide(tx, _with_twins(tx, rule_id), Action.RESTORED, why)
    return get_rule(tx, rule_id)


def _with_twins(tx: Transaction, rule_id: int) -> list[int]:
    return [rule.id for rule in with_its_twins(get_rule(tx, rule_id), list_rules(tx))]


def _waiting_proposal(tx: Transaction, rule_id: int) -> Widening:
    if proposal := proposal_about(tx, get_rule(tx, rule_id)):
        return proposal
    raise StateError(
        phrase(
            "No proposal to widen rule {id} is waiting. One is made once a change is confirmed in one "
            "section and a second section agrees; `{step}` lists them.",
            id=rule_id,
            step=Step("review"),
        )
    )


def _decide(tx: Transaction, rule_ids: Iterable[int], action: Action, why: str | None) -> None:
    learn(tx)  # A rule that a change to the config has only just made is not yet stored.
    for rule_id in rule_ids:
        tx.session.add(RuleDecisionRow(rule_id=rule_id, day=tx.today, who=tx.who, action=action, why=why))
        tx.log(
            action.journalled_as,
            phrase("Rule {id}: {statement}", id=rule_id, statement=action.told(why)),
            rule=rule_id,
        )
