"""A project's rules: as they stand, as they stood, and how they changed."""

from dataclasses import asdict, dataclass
from datetime import date, timedelta
from enum import StrEnum

from sqlmodel import col, func, select

from tracker.days import Span
from tracker.errors import NotFoundError
from tracker.learning.evidence import Scope
from tracker.learning.inference import infer_rules
from tracker.learning.outcomes import gather_evidence
from tracker.learning.rules import Decisions, Rule, RuleStatus, without_twins
from tracker.store.coding import decode, encode
from tracker.store.tables.rules import RuleDecisionRow, RuleRow, RuleVersionRow
from tracker.store.work import Work

RULE_CHANGED = "rule_changed"


class Action(StrEnum):
    """What a person can decide about a rule."""

    WIDENED = "widened"
    REJECTED = "rejected"
    RETIRED = "retired"
    RESTORED = "restored"

    @property
    def journalled_as(self) -> str:
        return f"rule_{self}"

    @property
    def told(self) -> str:
        return {
            Action.WIDENED: "Accepted widening it to every section",
            Action.REJECTED: "Rejected widening it to every section",
            Action.RETIRED: "Retired it",
            Action.RESTORED: "Restored it",
        }[self]


@dataclass(frozen=True)
class RuleChange:
    """A rule at the end of some days. ``was`` is its status before them, or None if it is new."""

    rule: Rule
    was: RuleStatus | None


def list_rules(work: Work, as_of: date | None = None) -> list[Rule]:
    """By id. Today's rules are judged afresh, since evidence fades; a past day's are read as recorded."""
    if as_of is not None and as_of < work.today:
        return list(_recorded(work, as_of).values())
    return infer_rules(gather_evidence(work), work.today, decisions(work), _ids(work))


def get_rule(work: Work, rule_id: int) -> Rule:
    for rule in list_rules(work):
        if rule.id == rule_id:
            return rule
    raise NotFoundError(f"There is no rule {rule_id}. `tracker rules` shows the ids.")


def learn(work: Work) -> None:
    """Record each rule that now says something else. Call it whenever a transaction changes the evidence."""
    recorded = _recorded(work)
    for rule in list_rules(work):
        before = recorded.get(rule.id)
        if before and _gist(before) == _gist(rule):
            continue
        if before is None:
            work.session.add(RuleRow(id=rule.id, **asdict(rule.scope)))
            work.session.flush()
        work.session.add(RuleVersionRow(rule_id=rule.id, day=work.today, rule=encode(rule)))
        work.log(
            RULE_CHANGED,
            f"Rule {rule.id}: {rule.statement}",
            rule=rule.id,
            status=rule.status,
            previous_status=before.status if before else None,
        )


def rule_changes(work: Work, days: Span) -> list[RuleChange]:
    """What was learned on those days. Rules whose status changed come first."""
    before = _recorded(work, days.first - timedelta(1))
    changes = []
    for rule in without_twins(list(_recorded(work, days.last).values())):
        old = before.get(rule.id)
        if old is None and rule.evidence:
            changes.append(RuleChange(rule, None))
        elif old and (rule.evidence or old.evidence) and _gist(rule) != _gist(old):
            changes.append(RuleChange(rule, old.status))
    return sorted(changes, key=lambda each: each.rule.status == (each.was or RuleStatus.OBSERVATION))


def decisions(work: Work) -> Decisions:
    scopes = {rule_id: scope for scope, rule_id in _ids(work).items()}
    decided: dict[str, set[Scope]] = {action: set() for action in Action}
    for row in work.session.exec(select(RuleDecisionRow).order_by(col(RuleDecisionRow.id))):
        decided[row.action].add(scopes[row.rule_id])
        if row.action == Action.RESTORED:
            decided[Action.RETIRED].discard(scopes[row.rule_id])
    return Decisions(
        retired=frozenset(decided[Action.RETIRED]),
        widened=frozenset(scope.widened for scope in decided[Action.WIDENED]),
        rejected=frozenset(decided[Action.REJECTED]),
    )


def _ids(work: Work) -> dict[Scope, int]:
    rows = work.session.exec(select(RuleRow))
    return {Scope(row.change, row.tag, row.section, row.source, row.metric): row.id for row in rows}


def _recorded(work: Work, through: date = date.max) -> dict[int, Rule]:
    latest = select(func.max(RuleVersionRow.id)).where(RuleVersionRow.day <= through)
    rows = select(RuleVersionRow).where(
        col(RuleVersionRow.id).in_(latest.group_by(col(RuleVersionRow.rule_id)))
    )
    in_order = work.session.exec(rows.order_by(col(RuleVersionRow.rule_id)))
    return {row.rule_id: decode(Rule, row.rule) for row in in_order}


def _gist(rule: Rule) -> object:
    """What a reader would notice. Fading moves the exact figures a little every day."""
    results = [(test.hypothesis_id, test.lift) for test in rule.tests]
    return rule.status, results, rule.left_out, [caveat.code for caveat in rule.caveats]
