"""The journal's record of each decision: what was known about a change, and whether it went ahead."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum

from tracker.days import Span
from tracker.hypotheses.wording import subject
from tracker.learning.checks.findings import HARMFUL_RULE, CheckFinding
from tracker.learning.lessons.models import ProposedChange
from tracker.phrases import join, phrase
from tracker.store.journal import Entry, entries
from tracker.store.transaction import Transaction

_SAME_DECISION_DAYS = 30
# An observation, or a reason to retest, is shown but decides nothing.
_APPLIED_RULES = (HARMFUL_RULE, "rule")


class Ruling(StrEnum):
    """The journal's actions for a change that was examined."""

    CHECKED = "checked"
    BLOCKED = "blocked"
    OVERRIDDEN = "overridden"


@dataclass
class Decision:
    """One change, from its first check to its start, however many commands that took."""

    day: date
    last_entry: int = 0
    hypothesis: int | None = None
    rules: set[int] = field(default_factory=set)
    lessons: set[int] = field(default_factory=set)
    blocks: set[str] = field(default_factory=set)
    overridden: bool = False
    overridden_lessons: set[int] = field(default_factory=set)


def log_decision(
    tx: Transaction,
    ruling: Ruling,
    proposed: ProposedChange,
    found: Sequence[CheckFinding],
    hypothesis: int | None,
    reason: str | None,
) -> None:
    reason = reason if ruling == Ruling.OVERRIDDEN else None
    blocks = [finding for finding in found if finding.blocks]
    rules = [finding.rule_id for finding in found if finding.code in _APPLIED_RULES]
    lessons = [finding.lesson_id for finding in found if finding.lesson_id]
    applied = [
        *(phrase("rule {id}", id=rule) for rule in rules),
        *(phrase("lesson {id}", id=lesson) for lesson in lessons),
    ]
    told = [
        phrase("{text}.", text=subject(proposed.pages, proposed.change)),
        applied and phrase("Applied {applied}.", applied=applied),
        reason and phrase("Reason: {why}. It overrides:", why=reason.rstrip(".")),
        *(finding.message for finding in blocks),
        not blocks and phrase("Nothing stood against it."),
    ]
    message = join(part for part in told if isinstance(part, str))
    earlier = entries(tx, actions=[ruling], days=Span(tx.today, tx.today)) if ruling == Ruling.BLOCKED else []
    if any((entry.who, entry.message) == (tx.who, message) for entry in earlier):
        return  # A pipeline may try again and again.
    tx.log(
        ruling,
        message,
        hypothesis,
        change=hashlib.sha256(repr((proposed.change, sorted(proposed.pages))).encode()).hexdigest()[:16],
        rules=rules,
        lessons=lessons,
        blocks=[
            {"code": finding.code, "rule": finding.rule_id, "lesson": finding.lesson_id} for finding in blocks
        ],
        reason=reason,
    )


def list_decisions(tx: Transaction, days: Span | None = None) -> list[Decision]:
    """Oldest first. Checking a change ten times and then making it is one decision."""
    decisions: list[Decision] = []
    undecided: dict[str, Decision] = {}
    by_hypothesis: dict[int | None, Decision] = {}
    for entry in entries(tx, actions=list(Ruling), days=days):
        decision = by_hypothesis.get(entry.hypothesis)
        if decision is None:
            decision = undecided.pop(entry.details["change"], None)
            if decision is None or (entry.day - decision.day).days > _SAME_DECISION_DAYS:
                decisions.append(decision := Decision(entry.day))
        if entry.hypothesis:
            by_hypothesis[entry.hypothesis] = decision
        else:
            undecided[entry.details["change"]] = decision
        _take_in(decision, entry)
    return decisions


def _take_in(decision: Decision, entry: Entry) -> None:
    blocks = entry.details["blocks"]
    decision.day, decision.last_entry, decision.hypothesis = entry.day, entry.id, entry.hypothesis
    decision.rules.update(entry.details["rules"])
    decision.lessons.update(entry.details["lessons"])
    decision.blocks.update(block["code"] for block in blocks)
    if entry.action == Ruling.OVERRIDDEN:
        decision.overridden = True
        decision.overridden_lessons.update(block["lesson"] for block in blocks if block["lesson"])
