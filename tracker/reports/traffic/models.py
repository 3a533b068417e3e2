"""Where the traffic went, as data. Figures are in the source's traffic metric, which is usually clicks."""

from dataclasses import dataclass
from datetime import date
from typing import Literal

from tracker.days import Span
from tracker.phrases import Phrase
from tracker.stats.causes import Causes as Causes


@dataclass(frozen=True, kw_only=True)
class Change:
    """Two totals, over the days that are known in both periods."""

    before: float
    after: float

    @property
    def gained(self) -> float:
        return self.after - self.before


@dataclass(frozen=True, kw_only=True)
class SectionChange(Change):
    section: str
    unusual: bool
    """Unlike the rest of the site."""
    year_ago: Change | None
    causes: Causes | None


@dataclass(frozen=True, kw_only=True)
class PageChange(Change):
    page: str
    causes: Causes | None


@dataclass(frozen=True, kw_only=True)
class QueryChange(Change):
    page: str
    query: str
    position_before: float | None
    position_after: float | None


@dataclass(frozen=True)
class Event:
    kind: Literal["search_update", "data_break", "event", "change", "revert", "holiday"]
    name: Phrase
    first: date
    last: date
    hypothesis: int | None = None

    @property
    def days(self) -> Span:
        return Span(self.first, self.last)


@dataclass(frozen=True)
class Daily:
    """For the chart. None is unknown."""

    start: date
    values: tuple[float | None, ...]
    year_ago: tuple[float | None, ...]
    search_updates: tuple[Event, ...]

    @property
    def days(self) -> Span:
        return Span.starting(self.start, len(self.values))


@dataclass(frozen=True, kw_only=True)
class Explanation:
    site: str | None
    source: str
    metric: str
    page: str | None
    """The page, pattern or section that was asked about."""
    days: Span
    earlier_days: Span
    summary: tuple[Phrase, ...] = ()
    before: float | None
    """None if no day is known in both periods. ``after`` then has all the days that are known in its own."""
    after: float
    missing_days: int
    """Those of ``days`` that are left out, being unknown in one of the periods."""
    partial_pages: int
    """Pages that are unknown on some of the other days, and are left out on those."""
    year_ago: Change | None
    causes: Causes | None
    sections: tuple[SectionChange, ...]
    """Like the pages and the queries, those that gained or lost most come first."""
    pages: tuple[PageChange, ...]
    queries: tuple[QueryChange, ...]
    events: tuple[Event, ...]
    daily: Daily
    simulated: bool


@dataclass(frozen=True, kw_only=True)
class Fall:
    """An unusual fall: of a page, of a section, or of the whole site if it names neither."""

    source: str
    section: str | None
    page: str | None
    days: Span
    """The first week in which it shows."""
    before: float
    """A day's traffic in the weeks before those, and in the latest week."""
    after: float
    message: Phrase


@dataclass(frozen=True, kw_only=True)
class QueryTotal:
    page: str
    query: str
    clicks: float | None
    impressions: float | None
    position: float | None
    competing_pages: tuple[str, ...]
    page_hidden_share: float | None
    """Of the page's clicks, the share that no query accounts for."""


@dataclass(frozen=True)
class Contest:
    """A query that several pages compete for."""

    query: str
    pages: tuple[QueryTotal, ...]


@dataclass(frozen=True, kw_only=True)
class QueryList:
    source: str | None
    days: Span | None
    """None if no queries are stored."""
    known_days: int = 0
    top_rows_only: bool = False
    """Whether some day was cut short, so that the figures are the least that the queries had."""
    hidden_clicks: float | None = None
    """A share of the pages' totals, like ``hidden_impressions``."""
    hidden_impressions: float | None = None
    count: int = 0
    """How many there are, whatever the limit. So is ``competing_count``."""
    queries: tuple[QueryTotal, ...] = ()
    competing_count: int = 0
    competing: tuple[Contest, ...] = ()
