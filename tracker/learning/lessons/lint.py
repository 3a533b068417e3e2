"""Find the lessons that repeat or contradict each other, or that no longer earn their place."""

import re
from collections.abc import Iterator, Sequence

from tracker.learning.attempts.similarity import key_terms
from tracker.learning.checks.journal import Decision
from tracker.learning.lessons.models import Lesson, LessonStep
from tracker.learning.lessons.replay import replay_cases
from tracker.learning.rules.evidence import count_sections
from tracker.learning.rules.models import Rule, RuleStatus, advise
from tracker.phrases import Phrase, counted, phrase
from tracker.store.transaction import Transaction

_IDLE_DAYS = 400  # More than a year, so that a seasonal lesson has had its season.
_MOST_OVERRIDES = 3
_NEGATION = re.compile(r"\b(no|not|never|don['’]t|avoid|не|нельзя|никогда)\b")
_ALWAYS = re.compile(r"\b(always|всегда)\b")


def duplication(tx: Transaction, one: Lesson, other: Lesson) -> Phrase | None:
    if not _nested(tx, one, other):
        return None
    pair = {"one": one.id, "other": other.id}
    if one.condition and other.condition:
        if one.blocks == other.blocks:
            return phrase("Of lessons {one} and {other}, one stops every change that the other does.", **pair)
    elif _read_alike(one, other) and _forbids(one) == _forbids(other):
        return phrase("Lessons {one} and {other} say the same: {rule}", rule=one.rule, **pair)
    return None


def conflict(tx: Transaction, one: Lesson, other: Lesson) -> Phrase | None:
    for owner, stopper in ((one, other), (other, one)):
        if owner.condition and stopper.stops(owner.condition.must_pass, tx.sections):
            return phrase(
                "Lesson {stopper} stops the case that lesson {owner} says must pass.",
                stopper=stopper.id,
                owner=owner.id,
            )
    pair = {"one": one.id, "other": other.id}
    if one.condition and other.condition:
        if one.blocks != other.blocks and one.scope == other.scope:
            return phrase("Of lessons {one} and {other}, one blocks what the other only warns of.", **pair)
    elif _nested(tx, one, other) and _read_alike(one, other) and _forbids(one) != _forbids(other):
        return phrase("Lessons {one} and {other} seem to say opposite things.", **pair)
    return None


def contradicted_by_rules(tx: Transaction, lesson: Lesson, rules: Sequence[Rule]) -> Iterator[Phrase]:
    """Confirmed rules that recommend the very change which the lesson must stop."""
    if lesson.condition is None:
        return
    case = lesson.condition.must_stop
    sections = count_sections(case.pages, tx.sections)
    for advice in advise(rules, sections, case.change, case.tag, case.on):
        if advice.applies and advice.rule.status == RuleStatus.CONFIRMED and not advice.rule.harmful:
            yield phrase(
                "Lesson {id} stops a change that rule {rule} confirms as helpful.",
                id=lesson.id,
                rule=advice.rule.id,
            )


def why_broken(tx: Transaction, lesson: Lesson) -> Phrase | None:
    """Why a lesson can no longer act as it was meant to."""
    scope = lesson.scope
    if scope.until and scope.until < tx.today:
        return phrase("it ended on {day}", day=scope.until)
    if not all(case.passed for case in replay_cases(tx, lesson)):
        return phrase("it no longer passes its own test")
    if scope.changes and set(scope.changes).isdisjoint(tx.config.kinds):
        return phrase("its kind of change is no longer in the config")
    return None


def why_unused(tx: Transaction, lesson: Lesson, decisions: Sequence[Decision]) -> Phrase | None:
    """Why a lesson may not be worth keeping. A person who keeps it restarts the counts."""
    vouched = lesson.last(LessonStep.PROPOSED, LessonStep.ACCEPTED, LessonStep.KEPT)
    if vouched is None:  # It is built in.
        return None
    since = [made for made in decisions if made.last_entry > vouched.id and lesson.id in made.lessons]
    if (overrides := sum(lesson.id in decision.overridden_lessons for decision in since)) >= _MOST_OVERRIDES:
        return counted("it was overridden {n} time", "it was overridden {n} times", overrides)
    used = max((decision.day for decision in since), default=vouched.day)
    if (tx.today - used).days > _IDLE_DAYS:
        return phrase("no decision has used it since {day}", day=used)
    return None


def _nested(tx: Transaction, one: Lesson, other: Lesson) -> bool:
    sections = tx.sections
    return one.scope.includes(other.scope, sections) or other.scope.includes(one.scope, sections)


def _read_alike(one: Lesson, other: Lesson) -> bool:
    """Whether their rules speak of the same act, for or against."""
    acts = [key_terms(_ALWAYS.sub("", _NEGATION.sub("", lesson.rule.lower()))) for lesson in (one, other)]
    return acts[0].same_as(acts[1])


def _forbids(lesson: Lesson) -> bool:
    return bool(_NEGATION.search(lesson.rule.lower()))
