"""A hypothesis and its results, as programs, JSON and reports see them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from enum import StrEnum
from math import log1p
from typing import Self

from tracker.days import BASELINE_DAYS, Span
from tracker.hypotheses.breakdown import OtherPage, PageFigure, QueryFigure
from tracker.hypotheses.query_filters import ON_STORED_ROWS
from tracker.metrics import CLICKS, CTR, IMPRESSIONS, LOWER_IS_BETTER, POSITION, RANK
from tracker.phrases import Phrase
from tracker.stats.click_causes import Causes
from tracker.stats.placebos import Placebos
from tracker.stats.year_ago import YearAgo

NEGLIGIBLE_LIFT = 0.05
LEAST_INTERIM_DAYS = 3
REMEASURED = "remeasured"  # The caveat of a result that replaces another.
USUAL_LAG_DAYS = 5  # Sources finish a day's data within this; a longer wait is overdue.
_REVISED_LEVEL = 1.2
SPOILING_SHARE = 0.25  # Of a group's pages. Its estimate shrugs off fewer odd ones.
STOPPED_BY_ALARM = "stopped_by_alarm"  # The caveat of a window that a revert cut short.
NO_SECTION_CONTROLS = "no_section_controls"  # The caveat of a test that left none of its section untouched.
COMPETING_PAGE = "competing_page"  # The caveat of a result whose traffic only moved between pages.


class Status(StrEnum):
    PLANNED = "planned"
    RUNNING = "running"
    WAITING = "waiting"
    HELD = "held"
    MEASURED = "measured"
    CANCELLED = "cancelled"  # The change happened, and is no longer measured.
    VOID = "void"  # The record was never true.


class Verdict(StrEnum):
    IMPROVED = "improved"  # Reports list them in this order.
    WORSENED = "worsened"
    NO_EFFECT = "no_effect"
    INCONCLUSIVE = "inconclusive"
    UNMEASURABLE = "unmeasurable"

    @classmethod
    def of(cls, low: float | None, high: float | None, metric: str) -> "Verdict":
        if low is None or high is None:
            return cls.UNMEASURABLE
        if low >= -NEGLIGIBLE_LIFT and high <= NEGLIGIBLE_LIFT:
            return cls.NO_EFFECT
        if low <= 0 <= high:
            return cls.INCONCLUSIVE
        return cls.IMPROVED if (low > 0) != (metric in LOWER_IS_BETTER) else cls.WORSENED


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
class Finding:
    """A caveat, a warning or a hold. Programs read the code; people read the message."""

    code: str
    message: Phrase


@dataclass(frozen=True)
class Frame:
    """What is counted, fixed in advance. A planned change has no dates yet."""

    source: str | None
    metric: str
    filters: dict[str, str] = field(default_factory=dict)
    baseline: Span | None = None
    window: Span | None = None

    @property
    def adds_up(self) -> bool:
        return self.metric not in (CTR, *LOWER_IS_BETTER)

    @property
    def from_queries(self) -> bool:
        """Whether it is counted from the stored rows by query, and not from pages' totals."""
        return self.metric == RANK or not ON_STORED_ROWS.isdisjoint(self.filters)

    @property
    def volume(self) -> Self:
        """The count behind it: clicks for CTR, impressions for position and rank, or else itself."""
        behind = {CTR: CLICKS, POSITION: IMPRESSIONS, RANK: IMPRESSIONS}
        return replace(self, metric=behind.get(self.metric, self.metric))


@dataclass(frozen=True)
class DatedFrame(Frame):
    """The frame of a change that has been made."""

    baseline: Span = field(kw_only=True)
    window: Span = field(kw_only=True)

    @property
    def compared(self) -> Span:
        """From the baseline's first day to the window's last."""
        return Span(self.baseline.first, self.window.last)

    @property
    def since_change(self) -> Span:
        """From the day of the change to the window's last."""
        return Span(self.baseline.last + timedelta(1), self.window.last)


@dataclass(frozen=True)
class Counts:
    """Plain figures over the known days of a span. CTR and position have an average but no total."""

    first: date
    last: date
    known_days: int
    total: float | None
    average: float | None

    def differs_from(self, other: "Counts") -> bool:
        """By more than the small revisions that sources make all the time."""
        smaller, larger = sorted((self.average or 0, other.average or 0))
        return larger > _REVISED_LEVEL * smaller


@dataclass(frozen=True)
class BeforeAfter:
    """A plain comparison, adjusted for nothing. It is shown beside a verdict and never decides one."""

    before: Counts
    after: Counts
    change: float | None


@dataclass(frozen=True)
class Reading:
    """One metric of a result. ``before`` and ``after`` are plain averages, adjusted for nothing."""

    verdict: Verdict
    lift: float
    low: float
    high: float
    log_lift: float
    log_se: float
    before: float | None
    after: float | None
    same_queries: bool = False
    """For CTR: the lift compares it at the same query and rank."""
    caveats: tuple[Finding, ...] = ()
    """For rank: those that the result does not have already."""
    placebos: Placebos | None = None
    """For rank, which teaches."""


@dataclass(frozen=True)
class Metrics:
    """None where the source lacks the metric, or has too little of it."""

    clicks: Reading | None = None
    impressions: Reading | None = None
    ctr: Reading | None = None
    position: Reading | None = None
    rank: Reading | None = None


@dataclass(frozen=True, kw_only=True)
class Result:
    verdict: Verdict
    lift: float | None = None
    low: float | None = None
    high: float | None = None
    caveats: tuple[Finding, ...] = ()
    reason: Phrase | None = None
    """Why it is unmeasurable, and what would help."""
    raw: BeforeAfter
    raw_position: BeforeAfter | None = None
    """Beside a result for CTR, which follows position."""
    expected: float | None = None
    """The window's total (or average, for CTR and position) had nothing been changed."""
    gained: float | None = None
    log_lift: float | None = None
    log_se: float | None = None
    control_pages: int = 0
    controls: tuple[str, ...] = ()
    """Their names. Method 1 stored only their number."""
    year_ago: YearAgo | None = None
    """What a rule holds this result against, to keep a season out."""
    placebos: Placebos | None = None
    """What a rule takes its weight and its correlation with other tests from."""
    competing_pages: tuple[str, ...] = ()
    spoiled_by: Phrase | None = None
    """What the live page or a competing page showed that keeps this from being evidence."""
    unconfirmed: bool = False
    """Money that neither a second source nor a person has confirmed. It is not yet evidence."""
    frame: DatedFrame
    measured_on: date
    method_version: int
    metrics: Metrics = Metrics()
    causes: Causes | None = None
    by_page: tuple[PageFigure, ...] = ()
    by_query: tuple[QueryFigure, ...] = ()
    other_pages: tuple[OtherPage, ...] = ()
    """Those that took or lost the tested pages' queries."""

    @property
    def rank_beside(self) -> Reading | None:
        """Its rank, unless that is what gives its verdict."""
        return None if self.frame.metric == RANK else self.metrics.rank

    @property
    def teaching(self) -> tuple[Self, ...]:
        """Itself, and its rank as a result of its own. No other metric teaches."""
        if (rank := self.rank_beside) is None:
            return (self,)
        return self, replace(
            self,
            **{
                name: getattr(rank, name) for name in ("verdict", "lift", "low", "high", "log_lift", "log_se")
            },
            frame=replace(self.frame, metric=RANK),
            caveats=(*self.caveats, *rank.caveats),
            unconfirmed=False,
            year_ago=None,
            placebos=rank.placebos,
        )

    @property
    def is_final(self) -> bool:
        """Any other result is looked at again whenever data arrives."""
        return self.verdict != Verdict.UNMEASURABLE and not self.unconfirmed


@dataclass(frozen=True)
class Hold:
    """Why a measurement is kept from becoming a result."""

    code: str
    message: Phrase
    since: date
    frame: DatedFrame
    raw: BeforeAfter
    disputed_by: tuple[str, ...] = ()
    """The other sources that were asked, of which at least one disagrees."""


@dataclass(frozen=True)
class Alarm:
    """A clear loss in a running test. ``frame`` has the days that showed it."""

    day: date
    lift: float
    message: Phrase
    log_se: float
    frame: DatedFrame
    spoiled_by: Phrase | None = None
    """As for a result."""
    accepted: Finding | None = None
    """A person's word that a collapse to zero is real."""


class AlarmState(StrEnum):
    RAISED = "raised"
    HELD = "held"  # By the zero gate.
    DISCARDED = "discarded"  # A person found the zero false.


@dataclass(frozen=True)
class StoredAlarm:
    state: AlarmState
    alarm: Alarm
    hold: Hold | None = None


@dataclass(frozen=True)
class SeenLift:
    frame: DatedFrame
    log_lift: float
    log_se: float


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


def baseline_before(changed_on: date) -> Span:
    return Span.ending(changed_on - timedelta(1), BASELINE_DAYS)


def window_after(changed_on: date, window_days: int, settle_days: int) -> Span:
    return Span.starting(changed_on + timedelta(1 + settle_days), window_days)
