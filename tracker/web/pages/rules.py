"""The rules, each with its evidence, and what approvers decide about them."""

from collections.abc import Sequence
from typing import Any, Literal

from fastapi import APIRouter
from fastapi.responses import Response

from tracker.app import rules
from tracker.learning.rules.models import PooledTest, Rule, RuleStatus, weightiest_first
from tracker.phrases import Phrase, phrase
from tracker.reports.cards import local, rule_badge, rule_card
from tracker.reports.wording import name_rule, told_lift
from tracker.web.access import Approver, Viewer
from tracker.web.forms import Done, Form, Posted
from tracker.web.listings import in_file, likely_range
from tracker.web.tables import Badge, Column, Interval, Table
from tracker.web.visit import SiteVisit
from tracker.web.wording import linked

router = APIRouter(prefix="/sites/{site}/rules")

_Decision = Literal["accept", "reject", "retire", "restore"]
_DECISIONS = {
    "accept": rules.accept,
    "reject": rules.reject,
    "retire": rules.retire,
    "restore": rules.restore,
}
_ROWS = 50


@router.get("")
def all_rules(visit: Viewer) -> Response:
    found = weightiest_first(rules.find_rules(visit.project).rules)
    confirmed = [rule for rule in found if rule.status == RuleStatus.CONFIRMED]
    return visit.page("rules.html", confirmed=confirmed, rules=_listed(found))


@router.get("/{rule_id}")
def one_rule(visit: Viewer, rule_id: int) -> Response:
    rule, proposal, history = rules.rule_in_full(visit.project, rule_id)
    card = rule_card(rules.RuleChange(rule, None), as_news=False)
    return visit.page(
        "rule.html", rule=rule, card=card, proposal=proposal, history=history[::-1], evidence=_evidence(rule)
    )


@router.get("/{rule_id}/{name}")
def decision(visit: Approver, rule_id: int, name: _Decision) -> Response:
    return _asking(visit, rule_id, name, Form())


@router.post("/{rule_id}/{name}")
def decide(visit: Approver, rule_id: int, name: _Decision, form: Posted) -> Response:
    def act() -> Done:
        rule = _DECISIONS[name](visit.project, rule_id, form.text("why"))
        return Done(visit.link(f"rules/{rule.id}"), phrase("Saved, under your name in the history."))

    return visit.submit(form, act, lambda: _asking(visit, rule_id, name, form))


def _asking(visit: SiteVisit, rule_id: int, name: str, form: Form) -> Response:
    rule, proposal, _ = rules.rule_in_full(visit.project, rule_id)
    about = proposal.message if proposal and name in ("accept", "reject") else rule.statement
    subject: dict[str, Any] = {"path": f"rules/{rule_id}", "name": name_rule(rule), "about": about}
    return visit.page("decide.html", form=form, step=f"rules {name}", subject_id=rule_id, **subject)


def _listed(found: Sequence[Rule]) -> Table[Rule]:
    def lift(rule: Rule) -> Interval | None:
        if rule.lift is None or rule.low is None or rule.high is None:
            return None
        lifts = rule.low, rule.lift, rule.high
        return Interval.of(told_lift(rule.lift, rule.metric), rule_badge(rule)[1], lifts, rule.metric)

    columns: list[Column[Rule]] = [
        Column(phrase("Rule"), name_rule),
        Column(
            phrase("Status"), lambda row: rule_badge(row)[0], lambda row: Badge(*rule_badge(row)), "short"
        ),
        Column(phrase("Tests"), lambda row: len(row.evidence), kind="number"),
        Column(phrase("Lift"), lambda row: row.lift, lift, "number"),
        in_file(phrase("Lower bound"), lambda row: row.low),
        in_file(phrase("Upper bound"), lambda row: row.high),
        in_file(phrase("Outcome"), lambda row: row.statement),
    ]
    return Table("rules", found, columns, _ROWS)


def _evidence(rule: Rule) -> Table[PooledTest]:
    def side(test: PooledTest) -> Phrase:
        return phrase("for") if test.hypothesis_id in rule.supporting else phrase("against")

    columns: list[Column[PooledTest]] = [
        Column(
            phrase("Test"), lambda row: row.label, lambda row: linked(row.label, f"tests/{row.hypothesis_id}")
        ),
        Column(phrase("Window"), lambda row: local(row.window), kind="words"),
        Column(phrase("Lift"), lambda row: row.lift, lambda row: told_lift(row.lift, rule.metric), "number"),
        Column(
            phrase("95% interval"), lambda row: likely_range(row.low, row.high, rule.metric), kind="words"
        ),
        in_file(phrase("Lower bound"), lambda row: row.low),
        in_file(phrase("Upper bound"), lambda row: row.high),
        Column(
            phrase("Weight"),
            lambda row: row.weight,
            lambda row: phrase("{share:.0%}", share=row.weight),
            "number",
        ),
        Column(phrase("Speaks"), side, kind="short"),
    ]
    return Table("evidence", rule.tests, columns, _ROWS)
