"""A project's rules: as they stand, as they stood, and how they changed."""

from dataclasses import asdict, dataclass
from datetime import date, timedelta
from enum import StrEnum

from sqlmodel import col, func, select

from tracker.days import Span
from tracker.errors import NotFoundError
from tracker.learning.rules.evidence import RuleScope
from tracker.learning.rules.inference import infer_rules
from tracker.learning.rules.load_evidence import evidence_version, gather_evidence
from tracker.learning.rules.models import Decisions, Rule, RuleStatus, together, without_twins
from tracker.next_steps import Step
from tracker.phrases import as_sentence, phrase
from tracker.store.journal import entries, version_of
from tracker.store.json_columns import decode, encode
from tracker.store.memory import Watched
from tracker.store.tables.learning import RuleDecisionRow, RuleRow, RuleVersionRow
from tracker.store.transaction import Transaction

RULE_CHANGED = "rule_changed"
_DECIDED = Watched(select(RuleRow)), Watched(select(RuleDecisionRow))


class Action(StrEnum):
    """What a person can decide about a rule."""

    WIDENED = "widened"
    REJECTED = "rejected"
    RETIRED = "retired"
    RESTORED = "restored"

    @property
    def journalled_as(self) -> str:
        return f"rule_{self}"

    def told(self, why: str | None) -> str:
        done = {
            Action.WIDENED: phrase("Accepted widening it to every section"),
            Action.REJECTED: phrase("Rejected widening it to every section"),
            Action.RETIRED: phrase("Retired it"),
            Action.RESTORED: phrase("Restored it"),
        }[self]
        return phrase("{done}: {why}", done=done, why=why) if why else as_sentence(done)


@dataclass(frozen=True)
class RuleChange:
    """A rule at the end of some days. ``was`` is its status before them, or None if it is new."""

    rule: Rule
    was: RuleStatus | None


def list_rules(tx: Transaction, as_of: date | None = None) -> list[Rule]:
    """By id. Today's rules are judged afresh, since evidence fades; a past day's are read as recorded."""
    if as_of is not None and as_of < tx.today:
        return list(_recorded(tx, as_of).values())
    return tx.once(_inferred)


def _inferred(tx: Transaction) -> list[Rule]:
    def infer() -> list[Rule]:
        given = gather_evidence(tx), tx.today, decisions(tx), _ids(tx)
        return tx.keep("inferred rules", given, lambda: infer_rules(*given, keep=tx.keep))

    decided = list(map(tx.contents, _DECIDED))
    return list(tx.keep("rules", (evidence_version(tx), decided), infer))


def get_rule(tx: Transaction, rule_id: int) -> Rule:
    for rule in list_rules(tx):
        if rule.id == rule_id:
            return rule
    raise NotFoundError(
        phrase("There is no rule {id}. `{step}` shows the ids.", id=rule_id, step=Step("rules")), field="id"
    )


def learn(tx: Transaction) -> None:
    """Record each rule that now says something else. Call it whenever a transaction changes the evidence."""
    recorded = tx.keep("recorded rules", version_of(tx, [RULE_CHANGED]), lambda: _recorded(tx))
    for rule in list_rules(tx):
        before = recorded.get(rule.id)
        if before and _substance(before) == _substance(rule):
            continue
        if before is None:
            tx.session.add(RuleRow(id=rule.id, **asdict(rule.scope)))
            tx.session.flush()
        tx.session.add(RuleVersionRow(rule_id=rule.id, day=tx.today, rule=encode(rule)))
        tx.log(
            RULE_CHANGED,
            phrase("Rule {id}: {statement}", id=rule.id, statement=rule.statement),
            rule=rule.id,
            status=rule.status,
            previous_status=before.status if before else None,
        )


def rule_changes(tx: Transaction, days: Span) -> list[RuleChange]:
    """What was learned on those days. Rules whose status changed come first."""
    before = _recorded(tx, days.first - timedelta(1))
    changes = []
    rules = list(_recorded(tx, days.last).values())
    # A wording that was told has to be taken back in so many words.
    taken_back = [rule for rule in rules if rule.lapsed and rule.id in before and not before[rule.id].lapsed]
    for rule in (*without_twins(rules), *taken_back):
        old = before.get(rule.id)
        if old is None and rule.evidence:
            changes.append(RuleChange(rule, None))
        elif old and (rule.evidence or old.evidence) and _substance(rule) != _substance(old):
            changes.append(RuleChange(rule, old.status))
    changes.sort(key=lambda change: change.rule.status == (change.was or RuleStatus.OBSERVATION))
    was = {change.rule.id: change.was for change in changes}
    return [RuleChange(rule, was[rule.id]) for rule in together([change.rule for change in changes])]


def decisions(tx: Transaction) -> Decisions:
    scopes = {rule_id: scope for scope, rule_id in _ids(tx).items()}
    decided: dict[str, set[RuleScope]] = {action: set() for action in Action}
    for row in tx.session.exec(select(RuleDecisionRow).order_by(col(RuleDecisionRow.id))):
        decided[row.action].add(scopes[row.rule_id])
        if row.action == Action.RESTORED:
            decided[Action.RETIRED].discard(scopes[row.rule_id])
    return Decisions(
        retired=frozenset(decided[Action.RETIRED]),
        widened=frozenset(scope.widened for scope in decided[Action.WIDENED]),
        rejected=frozenset(decided[Action.REJECTED]),
    )


def _ids(tx: Transaction) -> dict[RuleScope, int]:
    rows = tx.session.exec(select(RuleRow))
    return {RuleScope(row.change, row.tag, row.section, row.source, row.metric): row.id for row in rows}


def _recorded(tx: Transaction, through: date = date.max) -> dict[int, Rule]:
    latest = select(func.max(RuleVersionRow.id)).where(RuleVersionRow.day <= through)
    rows = select(RuleVersionRow).where(
        col(RuleVersionRow.id).in_(latest.group_by(col(RuleVersionRow.rule_id)))
    )
    in_order = tx.session.exec(rows.order_by(col(RuleVersionRow.rule_id)))
    return {row.rule_id: decode(Rule, row.rule) for row in in_order}


def _substance(rule: Rule) -> object:
    """What a reader would notice. Fading moves the exact figures a little every day."""
    results = [(test.hypothesis_id, test.lift) for test in rule.tests]
    caveats = [caveat.code for caveat in rule.caveats]
    return None if rule.lapsed else (rule.status, results, rule.left_out, rule.corrected, caveats)


@dataclass(frozen=True)
class RuleEvent:
    """New evidence, or a person's decision. Only the first has a ``status``, the one that it led to."""

    day: date
    who: str
    action: str
    status: str | None
    message: str


def rule_history(tx: Transaction, rule_id: int) -> list[RuleEvent]:
    """Oldest first. Each version and each decision has one entry in the journal, which puts them in order."""
    versions = select(RuleVersionRow).filter_by(rule_id=rule_id).order_by(col(RuleVersionRow.id))
    decided = select(RuleDecisionRow).filter_by(rule_id=rule_id).order_by(col(RuleDecisionRow.id))
    statements = (decode(Rule, row.rule).statement for row in tx.session.exec(versions).all())
    answers = (Action(row.action).told(row.why) for row in tx.session.exec(decided).all())
    return [
        RuleEvent(
            entry.day,
            entry.who,
            entry.action,
            entry.details.get("status"),
            next(statements if entry.action == RULE_CHANGED else answers),
        )
        for entry in entries(tx, actions=[RULE_CHANGED, *(action.journalled_as for action in Action)])
        if entry.details["rule"] == rule_id
    ]
