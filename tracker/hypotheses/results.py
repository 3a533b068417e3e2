"""What measuring finds: a result, a hold or an alarm."""

from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from typing import Self

from tracker.hypotheses.breakdown import OtherPage, PageFigure, QueryFigure
from tracker.hypotheses.frames import BeforeAfter, DatedFrame
from tracker.metrics import LOWER_IS_BETTER, RANK
from tracker.phrases import Phrase
from tracker.stats.click_causes import Causes
from tracker.stats.placebos import Placebos
from tracker.stats.year_ago import YearAgo

NEGLIGIBLE_LIFT = 0.05
REMEASURED = "remeasured"  # The caveat of a result that replaces another.
STOPPED_BY_ALARM = "stopped_by_alarm"  # The caveat of a window that a revert cut short.
NO_SECTION_CONTROLS = "no_section_controls"  # The caveat of a test that left none of its section untouched.
COMPETING_PAGE = "competing_page"  # The caveat of a result whose traffic only moved between pages.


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


@dataclass(frozen=True)
class Finding:
    """A caveat, a warning or a hold. Programs read the code; people read the message."""

    code: str
    message: Phrase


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
