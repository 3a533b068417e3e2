"""Run a lesson's condition over its own cases and over the site's history."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from tracker.hypotheses.models import Hypothesis, Status
from tracker.hypotheses.results import Verdict
from tracker.learning.lessons.models import Lesson, ProposedChange
from tracker.store.journal import entries
from tracker.store.transaction import Transaction


@dataclass(frozen=True)
class Replayed:
    case: ProposedChange
    must_stop: bool
    passed: bool


@dataclass(frozen=True)
class Caught:
    """A recorded change that the lesson would have stopped, and how it turned out."""

    id: int
    pages: tuple[str, ...]
    change: str
    changed_on: date | None
    status: Status
    verdict: Verdict | None
    lift: float | None


@dataclass(frozen=True)
class Replay:
    id: int
    rule: str
    passed: bool
    cases: tuple[Replayed, ...]
    would_have_stopped: tuple[Caught, ...]


def replay(tx: Transaction, lesson: Lesson, history: Sequence[Hypothesis]) -> Replay:
    cases = replay_cases(tx, lesson)
    caught = tuple(map(_caught, _stopped(tx, lesson, history)))
    return Replay(lesson.id, lesson.rule, all(case.passed for case in cases), cases, caught)


def replay_cases(tx: Transaction, lesson: Lesson) -> tuple[Replayed, ...]:
    """Cases are checked when a card is written, but can fail later: sections follow the config."""
    if lesson.condition is None:
        return ()
    return tuple(
        Replayed(case, must_stop, lesson.scope.fits(case, tx.sections) == must_stop)
        for case, must_stop in ((lesson.condition.must_stop, True), (lesson.condition.must_pass, False))
    )


def _stopped(tx: Transaction, lesson: Lesson, history: Sequence[Hypothesis]) -> list[Hypothesis]:
    if lesson.built_in:
        held = {entry.hypothesis for entry in entries(tx, actions=["held"])}
        return [test for test in history if test.id in held]
    return [
        test
        for test in history
        if not (test.follows or test.voided_on)
        and lesson.stops(ProposedChange.of(test, test.cancelled_on or tx.today), tx.sections)
    ]


def _caught(test: Hypothesis) -> Caught:
    verdict, lift = (test.result.verdict, test.result.lift) if test.result else (None, None)
    return Caught(test.id, test.pages, test.change, test.changed_on, test.status, verdict, lift)
