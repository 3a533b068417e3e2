"""Everything that tests, rules and lessons say about a change."""

from collections.abc import Iterator

from tracker.hypotheses.catalog import list_hypotheses
from tracker.learning.advice import rules_for
from tracker.learning.checks.findings import HARMFUL_RULE, LESSON_BLOCK, Known, Level
from tracker.learning.checks.past_tests import from_tests
from tracker.learning.lessons.catalog import active_lessons
from tracker.learning.lessons.scopes import Case
from tracker.learning.rules import RuleStatus
from tracker.phrases import phrase
from tracker.store.work import Work


def examine(work: Work, case: Case, itself: int | None = None) -> list[Known]:
    """The weightiest first. ``itself`` is the change's own hypothesis, if it has one already."""
    others = [each for each in list_hypotheses(work) if each.id != itself]
    found = [*from_tests(case, others), *_from_lessons(work, case), *_from_rules(work, case)]
    return sorted(found, key=lambda known: list(Level).index(known.level))


def _from_rules(work: Work, case: Case) -> Iterator[Known]:
    for advice in rules_for(work, case.pages, case.change, case.tag, case.on):
        rule = advice.rule
        if advice.blocks:
            yield Known(HARMFUL_RULE, advice.message, Level.BLOCK, rule_id=rule.id)
        elif advice.applies and rule.status != RuleStatus.OBSERVATION:
            is_good_news = rule.strong and not rule.harmful
            yield Known(
                "rule", advice.message, Level.NOTE if is_good_news else Level.WARNING, rule_id=rule.id
            )
        elif advice.applies:
            yield Known("observation", advice.message, Level.NOTE, rule_id=rule.id)
        elif rule.status != RuleStatus.OBSERVATION:
            yield Known("retest", advice.message, Level.NOTE, rule_id=rule.id)


def _from_lessons(work: Work, case: Case) -> Iterator[Known]:
    for lesson in active_lessons(work):
        if not lesson.scope.fits(case, work.config.sections):
            continue
        message = phrase(
            "Lesson {id} ({scope}): {rule}", id=lesson.id, scope=lesson.scope.description, rule=lesson.rule
        )
        if lesson.blocks:
            yield Known(LESSON_BLOCK, message, Level.BLOCK, lesson_id=lesson.id)
        elif lesson.condition:
            yield Known("lesson_warning", message, Level.WARNING, lesson_id=lesson.id)
        else:
            yield Known("lesson_hint", message, Level.NOTE, lesson_id=lesson.id)
