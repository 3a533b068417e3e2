"""Everything that tests, rules and lessons say about a change."""

from collections.abc import Iterator

from tracker.hypotheses.load import list_hypotheses
from tracker.learning.checks.models import HARMFUL_RULE, LESSON_BLOCK, CheckFinding, Level
from tracker.learning.checks.past_tests import from_tests
from tracker.learning.lessons.lifecycle import active_lessons
from tracker.learning.lessons.models import ProposedChange
from tracker.learning.rules.advice import rules_for
from tracker.learning.rules.models import RuleStatus
from tracker.phrases import phrase
from tracker.store.transaction import Transaction


def examine(tx: Transaction, case: ProposedChange, itself: int | None = None) -> list[CheckFinding]:
    """The weightiest first. ``itself`` is the change's own hypothesis, if it has one already."""
    others = [each for each in list_hypotheses(tx) if each.id != itself]
    found = [*from_tests(case, others), *_from_lessons(tx, case), *_from_rules(tx, case)]
    return sorted(found, key=lambda known: list(Level).index(known.level))


def _from_rules(tx: Transaction, case: ProposedChange) -> Iterator[CheckFinding]:
    for advice in rules_for(tx, case.pages, case.change, case.tag, case.on):
        rule = advice.rule
        if advice.blocks:
            yield CheckFinding(HARMFUL_RULE, advice.message, Level.BLOCK, rule_id=rule.id)
        elif advice.applies and rule.status != RuleStatus.OBSERVATION:
            is_good_news = rule.strong and not rule.harmful
            yield CheckFinding(
                "rule", advice.message, Level.NOTE if is_good_news else Level.WARNING, rule_id=rule.id
            )
        elif advice.applies:
            yield CheckFinding("observation", advice.message, Level.NOTE, rule_id=rule.id)
        elif rule.status != RuleStatus.OBSERVATION:
            yield CheckFinding("retest", advice.message, Level.NOTE, rule_id=rule.id)


def _from_lessons(tx: Transaction, case: ProposedChange) -> Iterator[CheckFinding]:
    for lesson in active_lessons(tx):
        if not lesson.scope.fits(case, tx.config.sections):
            continue
        message = phrase(
            "Lesson {id} ({scope}): {rule}", id=lesson.id, scope=lesson.scope.description, rule=lesson.rule
        )
        if lesson.blocks:
            yield CheckFinding(LESSON_BLOCK, message, Level.BLOCK, lesson_id=lesson.id)
        elif lesson.condition:
            yield CheckFinding("lesson_warning", message, Level.WARNING, lesson_id=lesson.id)
        else:
            yield CheckFinding("lesson_hint", message, Level.NOTE, lesson_id=lesson.id)
