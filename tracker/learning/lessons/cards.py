"""A lesson, as programs, JSON and reports see it."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

from tracker.learning.lessons.scopes import Case, LessonScope
from tracker.store.journal import Entry


class LessonStatus(StrEnum):
    PROPOSED = "proposed"
    ACTIVE = "active"
    REJECTED = "rejected"
    RETIRED = "retired"
    MERGED = "merged"


class Step(StrEnum):
    """The journal's actions for a lesson. Each entry names the lesson in ``details``."""

    PROPOSED = "lesson_proposed"
    ACCEPTED = "lesson_accepted"
    KEPT = "lesson_kept"
    REJECTED = "lesson_rejected"
    RETIRED = "lesson_retired"
    MERGED = "lesson_merged"


@dataclass(frozen=True)
class Trigger:
    """A lesson's condition: it stops every change in the lesson's scope, with a warning or a block."""

    blocks: bool
    must_stop: Case
    must_pass: Case


@dataclass(frozen=True, kw_only=True)
class Card:
    event: str | None
    cause: str | None
    rule: str
    boundary: str | None
    check: str | None
    source: str | None
    date: datetime.date | None
    scope: LessonScope
    condition: Trigger | None = None
    touches: tuple[str, ...] = ()
    """Any of "money" and "access"."""
    author: str

    @property
    def blocks(self) -> bool:
        return bool(self.condition and self.condition.blocks)

    @property
    def needs_acceptance(self) -> bool:
        return self.blocks or bool(self.touches)


@dataclass(frozen=True, kw_only=True)
class Lesson(Card):
    id: int
    status: LessonStatus
    accepted_by: str | None = None
    merged_into: int | None = None
    built_in: bool = False
    history: tuple[Entry, ...] = ()
    """Its own steps, and those of the lessons that were merged into it."""

    @property
    def live(self) -> bool:
        return self.status in (LessonStatus.PROPOSED, LessonStatus.ACTIVE)

    @property
    def effect(self) -> str:
        if self.condition:
            return "blocks" if self.blocks else "warns"
        return "holds" if self.built_in else "hints"

    def stops(self, case: Case, sections: Mapping[str, str]) -> bool:
        return self.condition is not None and self.scope.fits(case, sections)

    def last(self, *steps: Step) -> Entry | None:
        own = (each for each in reversed(self.history) if each.details["lesson"] == self.id)
        return next((each for each in own if each.action in steps), None)


ZERO_GATE = Lesson(
    id=0,
    status=LessonStatus.ACTIVE,
    built_in=True,
    event="A count that was steady falls to zero, and the change is blamed for it.",
    cause="Broken tracking, a moved address and a failed export all look like visitors who stopped coming.",
    rule="Hold a surprising zero until a second source or a person confirms it.",
    boundary="A zero that thin traffic or last year's season predicts is measured as usual.",
    check="Compare with a second source. Repaired data releases the hold, or `tracker resolve` decides it.",
    source="built in",
    date=None,
    scope=LessonScope(),
    author="tracker",
)
