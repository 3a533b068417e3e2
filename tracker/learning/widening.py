"""Proposals to let a rule hold in every section. Only a person can accept one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tracker.learning.evidence import MIXED, Scope
from tracker.learning.rule_wording import name_subject
from tracker.learning.rules import Decisions, Rule, RuleStatus, by_family
from tracker.phrases import Phrase, phrase


@dataclass(frozen=True)
class Widening:
    """``scope`` is that of the rule it would create. A person answers through any of ``rule_ids``."""

    scope: Scope
    rule_ids: tuple[int, ...]
    sections: tuple[str, ...]
    message: Phrase


def propose_widenings(rules: Iterable[Rule], decisions: Decisions) -> list[Widening]:
    """One for each change that is confirmed in one section, strong in another and gainsaid in none.

    A rejected proposal comes back only when a further section agrees.
    """
    return [
        _proposal(scope, family)
        for scope, family in by_family(rules).items()
        if scope not in decisions.widened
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


def _proposal(scope: Scope, family: Sequence[Rule]) -> Widening:
    strong = [rule for rule in family if rule.strong]
    message = phrase(
        "The effect on {metric} agrees across sections ({lifts}). Make it one rule for {subject}?",
        metric=scope.metric,
        lifts=[phrase("{section} {lift:+.0%}", section=rule.section, lift=rule.lift) for rule in strong],
        subject=name_subject(scope),
    )
    return Widening(scope, tuple(rule.id for rule in strong), tuple(rule.section for rule in strong), message)
