"""Everything that a brief could say, an item to a line, with how much it matters. Newer items come first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from enum import IntEnum

from tracker.hypotheses.catalog import list_hypotheses
from tracker.hypotheses.records import Status
from tracker.hypotheses.wording import subject
from tracker.learning.attempts import Attempt, Outcome, attempts_used
from tracker.learning.ledger import list_rules
from tracker.learning.lessons.catalog import active_lessons
from tracker.learning.likeness import gist_of, task_key
from tracker.learning.rules import RuleStatus, without_twins
from tracker.learning.seasons import in_season, name_months
from tracker.pages import SITE, matches, section_of
from tracker.store.work import Work

_NAMED_PAGES = 8


class Weight(IntEnum):
    BACKGROUND = 1
    USEFUL = 10
    BINDING = 100  # Acting without it would be stopped, or do harm.


@dataclass
class Item:
    id: int | None
    text: str
    weight: Weight

    def __post_init__(self) -> None:
        self.text = " ".join(self.text.split())


def rule_items(work: Work, page: str | None) -> Iterator[Item]:
    section = page and section_of(page, work.config.sections)
    for rule in reversed(without_twins(list_rules(work))):
        if rule.lift is None or rule.status == RuleStatus.RETIRED or (section and not rule.covers(section)):
            continue
        current = in_season(work.today.month, rule.months)
        season = name_months(rule.months) + ("" if current else ", so now it is only a reason to retest")
        weight = Weight.BACKGROUND if rule.status == RuleStatus.OBSERVATION else Weight.USEFUL
        limits = [caveat.message for caveat in rule.caveats if caveat.code == "one_variant"]
        said = " ".join([rule.statement, *([rule.condition.message] if rule.condition else ()), *limits])
        yield Item(
            rule.id,
            f"Rule {rule.id}. {said} Source: {rule.source}. Seen in {season}.",
            Weight.BINDING if rule.forbids(rule.section, work.today.month) else weight,
        )


def lesson_items(work: Work, page: str | None, task: str | None) -> Iterator[Item]:
    for lesson in reversed(active_lessons(work)):
        scope = lesson.scope
        if (scope.until or date.max) < work.today or (page and not scope.covers(page, work.config.sections)):
            continue
        is_aside = task and scope.task and not _is_about(scope.task, task)
        weight = Weight.BACKGROUND if is_aside else Weight.USEFUL
        boundary = f" Boundary: {lesson.boundary}" if lesson.boundary else ""
        text = f"Lesson {lesson.id} ({lesson.effect}; {scope.description}): {lesson.rule}{boundary}"
        yield Item(lesson.id, text, Weight.BINDING if lesson.blocks else weight)


def window_items(work: Work, page: str | None) -> Iterator[Item]:
    for test in reversed(list_hypotheses(work)):
        if test.status != Status.RUNNING:
            continue
        line = f"#{test.id} {subject(test.pages, test.change)}, until {test.remeasure_on}"
        if page is None:
            listed = f": {', '.join(test.pages)}" if 1 < len(test.pages) <= _NAMED_PAGES else "."
            yield Item(test.id, line + listed, Weight.USEFUL)
        elif any(each == SITE or matches(each, page) for each in test.touched_pages):
            yield Item(test.id, f"{line}, covers {page}.", Weight.BINDING)
        elif any(matches(each, page) for each in test.controls):
            yield Item(test.id, f"{line}, has {page} as a control.", Weight.BINDING)


def attempt_items(work: Work, attempts: Sequence[Attempt], task: str | None) -> tuple[list[Item], list[Item]]:
    """What failed, and what worked. A task at its cap says so ahead of its failures."""
    relevant = [each for each in reversed(attempts) if not task or _is_about(each.task, task)]
    used, cap = attempts_used(work, attempts), work.config.agents.max_attempts
    failures = [
        Item(None, f"“{name}” is unsolved and at its cap of {cap} attempts: ask a person.", Weight.BINDING)
        for key, name in {task_key(each.task): each.task for each in relevant}.items()
        if used[key] >= cap
    ]
    solutions = []
    for attempt in relevant:
        key = task_key(attempt.task)
        weight = Weight.USEFUL if used[key] or task else Weight.BACKGROUND
        if attempt.outcome != Outcome.FAILED:
            solutions.append(Item(attempt.id, str(attempt), weight))
        else:
            failures.append(
                Item(attempt.id, str(attempt), Weight.BINDING if task and key == task_key(task) else weight)
            )
    return failures, solutions


def typed_items(passages: Sequence[str], task: str | None) -> Iterator[Item]:
    for passage in reversed(passages):
        yield Item(None, passage, Weight.BINDING if task and _is_about(passage, task) else Weight.USEFUL)


def _is_about(text: str, task: str) -> bool:
    """Generous, since a new session seldom names a task exactly as the last one did."""
    said, asked = gist_of(text).topics, gist_of(task).topics
    return task_key(text) == task_key(task) or 2 * len(said & asked) > min(len(said), len(asked))
