"""A hypothesis, as programs, JSON and reports see it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from math import log1p

from tracker.hypotheses.frames import Counts, DatedFrame, Frame, window_after
from tracker.hypotheses.results import (
    Alarm,
    Hold,
    Result,
    SeenLift,
)
from tracker.phrases import Phrase

WORDED_KINDS = ("title", "description", "h1")
LEAST_INTERIM_DAYS = 3
USUAL_LAG_DAYS = 5  # Sources finish a day's data within this; a longer wait is overdue.
SPOILING_SHARE = 0.25  # Of a group's pages. Its estimate shrugs off fewer odd ones.


class Status(StrEnum):
    PLANNED = "planned"
    RUNNING = "running"
    WAITING = "waiting"
    HELD = "held"
    MEASURED = "measured"
    CANCELLED = "cancelled"  # The change happened, and is no longer measured.
    VOID = "void"  # The record was never true.


class Trait(StrEnum):
    """What a rewrite did. Of two that always came together, a rule is told of the earlier."""

    QUERY_FIRST = "query-first"
    QUERY_ADDED = "query-added"
    QUERY_DROPPED = "query-dropped"
    YEAR_ADDED = "year-added"
    YEAR_UPDATED = "year-updated"
    YEAR_DROPPED = "year-dropped"
    NUMBER_ADDED = "number-added"
    NUMBER_DROPPED = "number-dropped"
    QUESTION_ADDED = "question-added"
    QUESTION_DROPPED = "question-dropped"
    BRAND_ADDED = "brand-added"
    BRAND_DROPPED = "brand-dropped"
    BRACKETS_ADDED = "brackets-added"
    BRACKETS_DROPPED = "brackets-dropped"
    SHORTER = "shorter"
    LONGER = "longer"


@dataclass(frozen=True)
class Progress:
    days_passed: int
    days_left: int


@dataclass(frozen=True, kw_only=True)
class Hypothesis:
    id: int
    pages: tuple[str, ...]
    change: str
    """A kind of change, or several joined by ``+``."""
    tag: str | None
    traits: tuple[Trait, ...] = ()
    """Tags that were read from its before and after text."""
    status: Status
    changed_on: date | None
    remeasure_on: date | None
    window_days: int
    settle_days: int
    frame: Frame
    other_frames: tuple[Frame, ...]
    baseline: Counts | None
    detectable_lift: float | None
    progress: Progress | None
    waiting_for: Phrase | None
    overdue: bool
    holds: tuple[Hold, ...]
    result: Result | None
    other_results: tuple[Result, ...]
    earlier_results: tuple[Result, ...]
    """Those that were superseded, oldest first."""
    data_revised: bool
    """The data under a result has changed, and the next measuring replaces it."""
    alarm: Alarm | None
    controls: tuple[str, ...]
    moved_from: str | None
    """The old address or pattern, if one was given in place of a map."""
    redirects: dict[str, str]
    """Each old address, and the tested page under which it is counted."""
    before: str | None
    after: str | None
    why: str | None
    expected_lift: float | None
    author: str
    added_on: date
    follows: int | None
    """The hypothesis that this one looks at again. A follow-up is never evidence."""
    reverted_on: date | None
    cancelled_on: date | None
    repeats: int | None
    """The test of the same change that teaches in this one's place."""
    kept_on: date | None
    voided_on: date | None

    @property
    def first_record(self) -> int:
        """The id that every record of its change shares."""
        return self.repeats or self.follows or self.id

    @property
    def dropped(self) -> bool:
        return self.status in (Status.CANCELLED, Status.VOID)

    @property
    def is_open(self) -> bool:
        return self.status in (Status.PLANNED, Status.RUNNING, Status.WAITING)

    @property
    def is_doubted(self) -> bool:
        """Whether a gate has left its numbers to a person."""
        return bool(self.holds) or (not self.dropped and any(each.unconfirmed for each in self.results))

    @property
    def result_seen(self) -> bool:
        """Whether anyone can know which way it leans."""
        return bool(self.holds or self.seen_lifts)

    @property
    def seen_lifts(self) -> list[SeenLift]:
        """The latest that each source has shown of each metric, even if it has since been withdrawn."""
        seen = [SeenLift(self.alarm.frame, log1p(self.alarm.lift), self.alarm.log_se)] if self.alarm else []
        for result in (each for stored in (*self.earlier_results, *self.results) for each in stored.teaching):
            if result.log_lift is not None and result.log_se is not None:
                seen.append(SeenLift(result.frame, result.log_lift, result.log_se))
        return list({(lift.frame.source, lift.frame.metric): lift for lift in seen}.values())

    @property
    def stopped_by_alarm(self) -> bool:
        """Its window then ends where the change was reverted."""
        whole = self.changed_on and window_after(self.changed_on, self.window_days, self.settle_days)
        return self.frame.window != whole

    @property
    def kinds(self) -> list[str]:
        return kinds_of(self.change)

    @property
    def frames(self) -> Sequence[Frame]:
        return (self.frame, *self.other_frames)

    @property
    def results(self) -> tuple[Result, ...]:
        return (self.result, *self.other_results) if self.result else self.other_results

    @property
    def touched_pages(self) -> frozenset[str]:
        return frozenset((*self.pages, *self.redirects))


@dataclass(frozen=True, kw_only=True)
class StartedHypothesis(Hypothesis):
    """One whose change has been made, so that it has its dates."""

    changed_on: date
    remeasure_on: date
    frame: DatedFrame
    other_frames: tuple[DatedFrame, ...]

    @property
    def frames(self) -> Sequence[DatedFrame]:
        return (self.frame, *self.other_frames)


def started(hypotheses: Iterable[Hypothesis]) -> list[StartedHypothesis]:
    return [hypothesis for hypothesis in hypotheses if isinstance(hypothesis, StartedHypothesis)]


def open_alarms(
    hypotheses: Sequence[Hypothesis], day: date = date.max
) -> list[tuple[StartedHypothesis, Alarm]]:
    """One for each change, until a person decides on it or a verdict takes over."""
    settled = {
        test.first_record
        for test in hypotheses
        if any(step and step <= day for step in (test.reverted_on, test.kept_on))
    }
    found = []
    for test in started(hypotheses):
        judged = [result.frame.source for result in test.results if result.lift is not None]
        if test.alarm and not (
            test.dropped or test.first_record in settled or test.alarm.frame.source in judged
        ):
            found.append((test, test.alarm))
            settled.add(test.first_record)
    return found


def kinds_of(change: str) -> list[str]:
    """The parts of a bundle, or the one kind."""
    return change.split("+")
