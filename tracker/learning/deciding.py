"""What people decide about rules. Each decision is kept with who took it, and journalled."""

from collections.abc import Iterable

from tracker.errors import StateError
from tracker.learning.ledger import Action, decisions, get_rule, learn, list_rules
from tracker.learning.rules import Rule, RuleStatus
from tracker.learning.widening import Widening, propose_widenings
from tracker.store.tables.rules import RuleDecisionRow
from tracker.store.work import Work


def pending_proposals(work: Work) -> list[Widening]:
    """The widenings that wait for a person."""
    return propose_widenings(list_rules(work), decisions(work))


def proposal_about(work: Work, rule: Rule) -> Widening | None:
    return next((each for each in pending_proposals(work) if each.scope == rule.scope.widened), None)


def accept(work: Work, rule_id: int, why: str | None) -> Rule:
    """Returns the new rule for every section. The sections keep their own rules beside it."""
    proposal = _waiting_proposal(work, rule_id)
    _decide(work, proposal.rule_ids, Action.WIDENED, why)
    return next(rule for rule in list_rules(work) if rule.scope == proposal.scope)


def reject(work: Work, rule_id: int, why: str | None) -> Rule:
    _decide(work, _waiting_proposal(work, rule_id).rule_ids, Action.REJECTED, why)
    return get_rule(work, rule_id)


def retire(work: Work, rule_id: int, why: str | None) -> Rule:
    if get_rule(work, rule_id).status == RuleStatus.RETIRED:
        raise StateError(f"Rule {rule_id} is already retired. `tracker rules restore {rule_id}` undoes that.")
    _decide(work, [rule_id], Action.RETIRED, why)
    return get_rule(work, rule_id)


def restore(work: Work, rule_id: int, why: str | None) -> Rule:
    if get_rule(work, rule_id).status != RuleStatus.RETIRED:
        raise StateError(f"Rule {rule_id} is not retired, so there is nothing to restore.")
    _decide(work, [rule_id], Action.RESTORED, why)
    return get_rule(work, rule_id)


def _waiting_proposal(work: Work, rule_id: int) -> Widening:
    if proposal := proposal_about(work, get_rule(work, rule_id)):
        return proposal
    raise StateError(
        f"No proposal to widen rule {rule_id} is waiting. One is made once a change is confirmed in one "
        "section and a second section agrees; `tracker review` lists them."
    )


def _decide(work: Work, rule_ids: Iterable[int], action: Action, why: str | None) -> None:
    learn(work)  # A rule that a change to the config has only just made is not yet stored.
    for rule_id in rule_ids:
        work.session.add(
            RuleDecisionRow(rule_id=rule_id, day=work.today, who=work.who, action=action, why=why)
        )
        told = f"{action.told}: {why}" if why else f"{action.told}."
        work.log(action.journalled_as, f"Rule {rule_id}: {told}", rule=rule_id)
    learn(work)
