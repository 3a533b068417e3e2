"""A lesson, and the changes that it is about."""

import datetime
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from functools import cached_property

from tracker.hypotheses.models import Hypothesis, kinds_of
from tracker.hypotheses.request import NewHypothesis
from tracker.hypotheses.wording import subject
from tracker.learning.months import name_months
from tracker.metrics import CLICKS
from tracker.next_steps import Step
from tracker.pages import SITE, matches, section_of
from tracker.phrases import Phrase, Worded, phrase
from tracker.store.journal import Entry


@dataclass(frozen=True)
class ProposedChange:
    """A change on a day, whether made, planned or imagined."""

    pages: tuple[str, ...]
    change: str
    on: date
    tag: str | None
    metric: str
    window_days: int
    traits: tuple[str, ...] = ()

    @classmethod
    def of(cls, test: Hypothesis | NewHypothesis, today: date) -> "ProposedChange":
        pages = (*test.pages, *test.redirects)
        metric = test.frame.metric if isinstance(test, Hypothesis) else test.metric or CLICKS
        return cls(
            pages, test.change, test.changed_on or today, test.tag, metric, test.window_days, test.traits
        )

    @cached_property
    def page_set(self) -> frozenset[str]:
        return frozenset(self.pages)

    @property
    def kinds(self) -> set[str]:
        return set(kinds_of(self.change))

    @property
    def description(self) -> Phrase:
        tagged = [phrase("tagged {tag}", tag=self.tag)] if self.tag else []
        return phrase("{parts}", parts=[subject(self.pages, self.change), *tagged, self.on])

    def __str__(self) -> str:
        return str(self.description)


@dataclass(frozen=True)
class LessonScope:
    """A change fits when it meets every part that is given, and any one value of each part."""

    pages: tuple[str, ...] = ()
    sections: tuple[str, ...] = ()
    changes: tuple[str, ...] = ()
    tag: str | None = None
    months: tuple[int, ...] = ()
    since: date | None = None
    until: date | None = None
    metric: str | None = None
    window_under: int | None = None
    task: str | None = None
    """A lesson about an agent's task is about no change to a page."""

    def fits(self, case: ProposedChange, sections: Mapping[str, str]) -> bool:
        return (
            self.task is None
            and (not self.changes or not case.kinds.isdisjoint(self.changes))
            and self.tag in (None, case.tag)
            and self.metric in (None, case.metric)
            and (not self.months or case.on.month in self.months)
            and (self.since or date.min) <= case.on <= (self.until or date.max)
            and (self.window_under is None or case.window_days < self.window_under)
            and any(self.covers(page, sections) for page in case.pages)
        )

    def covers(self, page: str, sections: Mapping[str, str]) -> bool:
        """A change to the whole site reaches every page."""
        return page == SITE or (
            (not self.pages or any(matches(page, pattern) for pattern in self.pages))
            and (not self.sections or section_of(page, sections) in self.sections)
        )

    def includes(self, other: "LessonScope", sections: Mapping[str, str]) -> bool:
        """Whether every change that fits the other scope surely fits this one."""

        def among(theirs: Collection[object], mine: Collection[object]) -> bool:
            return not mine or bool(theirs and set(theirs) <= set(mine))

        return (
            self.task == other.task
            and among(other.changes, self.changes)
            and among(other.months, self.months)
            and self.tag in (None, other.tag)
            and self.metric in (None, other.metric)
            and (self.since or date.min) <= (other.since or date.min)
            and (self.until or date.max) >= (other.until or date.max)
            and (self.window_under or math.inf) >= (other.window_under or math.inf)
            and (
                (among(other.pages, self.pages) and among(other.sections, self.sections))
                or all(self.covers(pattern, sections) for pattern in other._patterns)
            )
        )

    @property
    def _patterns(self) -> list[str]:
        return [*self.pages] or [f"{section}/*" for section in self.sections] or ["*"]

    @property
    def description(self) -> Phrase:
        parts = [
            self.task and phrase("the task {task}", task=self.task),
            self.changes and phrase("{kinds} changes", kinds=self.changes),
            self.tag and phrase("tagged {tag}", tag=self.tag),
            self.pages and phrase("on {pages}", pages=self.pages),
            self.sections and phrase("in {section}", section=self.sections),
            self.months and phrase("during {months}", months=name_months(self.months)),
            self.since and phrase("from {day}", day=self.since),
            self.until and phrase("until {day}", day=self.until),
            self.metric and phrase("counting {metric}", metric=self.metric),
            self.window_under and phrase("with a window under {days} days", days=self.window_under),
        ]
        return phrase("{parts}", parts=[*filter(None, parts)] or phrase("any change"))


class LessonStatus(StrEnum):
    PROPOSED = "proposed"
    ACTIVE = "active"
    REJECTED = "rejected"
    RETIRED = "retired"
    MERGED = "merged"


class LessonStep(StrEnum):
    """The journal's actions for a lesson. Each entry names the lesson in ``details``."""

    PROPOSED = "lesson_proposed"
    ACCEPTED = "lesson_accepted"
    KEPT = "lesson_kept"
    REJECTED = "lesson_rejected"
    RETIRED = "lesson_retired"
    MERGED = "lesson_merged"


@dataclass(frozen=True)
class LessonCondition:
    """A lesson's condition: it stops every change in the lesson's scope, with a warning or a block."""

    blocks: bool
    must_stop: ProposedChange
    must_pass: ProposedChange


@dataclass(frozen=True, kw_only=True)
class LessonCard:
    event: str | None
    cause: str | None
    rule: str
    boundary: str | None
    check: Worded | None
    source: str | None
    date: datetime.date | None
    scope: LessonScope
    condition: LessonCondition | None = None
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
class Lesson(LessonCard):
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

    def stops(self, case: ProposedChange, sections: Mapping[str, str]) -> bool:
        return self.condition is not None and self.scope.fits(case, sections)

    def last(self, *steps: LessonStep) -> Entry | None:
        own = (entry for entry in reversed(self.history) if entry.details["lesson"] == self.id)
        return next((entry for entry in own if entry.action in steps), None)


def zero_gate_lesson() -> Lesson:
    return Lesson(
        id=0,
        status=LessonStatus.ACTIVE,
        built_in=True,
        event=phrase("A count that was steady falls to zero, and the change is blamed for it."),
        cause=phrase(
            "Broken tracking, a moved address and a failed export all look like visitors who stopped coming."
        ),
        rule=phrase("Hold a surprising zero until a second source or a person confirms it."),
        boundary=phrase("A zero that thin traffic or last year's season predicts is measured as usual."),
        check=phrase(
            "Compare with a second source. Repaired data releases the hold, or `{step}` decides it.",
            step=Step("resolve"),
        ),
        source=phrase("built in"),
        date=None,
        scope=LessonScope(),
        author="tracker",
    )
