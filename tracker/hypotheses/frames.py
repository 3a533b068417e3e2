"""What a test counts and on which days, and the plain figures of those days."""

from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from typing import Self

from tracker.days import BASELINE_DAYS, Span
from tracker.hypotheses.query_filters import ON_STORED_ROWS
from tracker.metrics import CLICKS, CTR, IMPRESSIONS, LOWER_IS_BETTER, POSITION, RANK

_REVISED_LEVEL = 1.2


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


def baseline_before(changed_on: date) -> Span:
    return Span.ending(changed_on - timedelta(1), BASELINE_DAYS)


def window_after(changed_on: date, window_days: int, settle_days: int) -> Span:
    return Span.starting(changed_on + timedelta(1 + settle_days), window_days)
