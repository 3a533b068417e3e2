"""What every source has: a ``[sources.NAME]`` table, which describes it, and a client, which fetches.

A secret is never a setting: a setting names its variable or file.
"""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from hashlib import sha256
from math import inf
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from tracker.config.base import ConfigModel
from tracker.days import Span
from tracker.metrics import CLICKS, IMPRESSIONS, POSITION

SEARCH_METRICS = (CLICKS, IMPRESSIONS, POSITION)
_BELOW_ANY_THRESHOLD = 4

Engine = Literal["google", "yandex", "bing"]
Days = Annotated[int, Field(ge=1, le=3660)]
Record = tuple[date, str, Mapping[str, float | None]]
QueryRecord = tuple[date, str, str | None, Mapping[str, float | None]]
"""The day, the page as the source spells it, the query, and its numbers."""
Filters = Mapping[str, str]
"""A part of the traffic: any of ``query``, ``device`` (desktop, mobile, tablet) and ``country``."""


@dataclass(frozen=True)
class QueryTraits:
    """How a source gives rows by day, page and search query."""

    calls_per_run: int
    days_per_fetch: int
    pages_per_fetch: int | None = None
    """Set if it must be asked page by page."""
    most_rows: float = inf
    """If the site's rows would be more, only those that tests need are fetched."""
    may_be_late: bool = False
    """True if a day's queries can arrive after its totals."""


@dataclass(frozen=True)
class Traits:
    """What is known about a source without calling it."""

    engine: str | None
    """The one search engine whose visitors it sees (``google``, ``yandex``, ``bing``), or None for all."""
    metrics: tuple[str, ...] = ()
    """Its stored metrics, the default first. Empty if only its data can tell."""
    history_days: int = 0
    """How far back the first collection goes."""
    days_per_fetch: int = 31
    """The longest span to ask for at once. Each span is stored before the next is fetched."""
    lag_days: int = 0
    """How many days it usually takes to finish a day."""
    revised_days: int = 0
    """How many of the latest days may still change, and so are fetched again."""
    kept_days: int | None = None
    """Set if it keeps so few days that a pause in collection loses some."""
    filters: frozenset[str] = frozenset()
    empty_days_are_zero: bool = False
    """True if a fetched day without any row is a real zero, as for payments, and not an outage."""
    updates_feed: str | None = None
    keeps_all_days: bool = False
    """True if any day can be fetched again, so that a stored one may be given up."""
    queries: QueryTraits | None = None
    """None if it has no rows by query, or they are switched off."""


@dataclass(frozen=True)
class Question:
    """What ``init`` asks at a terminal for one setting."""

    key: str
    text: str
    answer: Literal["text", "optional", "file", "secret", "google-credentials"] = "text"
    intro: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    """The other settings, or the variables, that make it needless."""


@dataclass(frozen=True)
class Setup:
    """How ``init`` offers a kind of source."""

    title: str
    usual_name: str
    questions: tuple[Question, ...]
    nickname: str | None = None
    one_of: tuple[str, ...] = ()
    """Settings of which exactly one must be given."""


@dataclass(frozen=True)
class Fetched:
    records: Iterable[Record]
    metrics: Sequence[str]
    complete_days: Iterable[date]
    """Those on which a page without a row had no traffic."""
    warnings: Sequence[str] = ()


@dataclass(frozen=True)
class FetchedQueries:
    days: Span
    records: Iterable[QueryRecord]
    complete_days: Iterable[date]
    """Those that it has, and did not cut at a limit. Any other day without rows stays unknown."""


class Source(ABC):
    """Methods raise ``SourceError``, or ``QuotaError`` to stop until the next run."""

    def __init__(self, settings: "FetchedSettings") -> None:
        self.traits, self.calls = settings.traits(), 0

    def last_day(self, today: date) -> date | None:
        """The latest day with finished data, or None if there is none."""
        return today - timedelta(self.traits.lag_days)

    @abstractmethod
    def fetch(self, days: Span, filters: Filters) -> Fetched:
        """Every page's numbers on those days."""

    @abstractmethod
    def check(self) -> str:
        """Prove cheaply that the credentials and settings work, and say what they reach."""

    @abstractmethod
    def close(self) -> None: ...


class QuerySource(Source):
    """One that can also give rows by search query."""

    def has_queries(self) -> bool:
        return True

    def query_definition(self) -> str:
        """A digest of whatever, beside the source's definition, decides what these rows count."""
        return ""

    @abstractmethod
    def fetch_queries(self, days: Span, addresses: Sequence[str] | None) -> Iterator[FetchedQueries]:
        """Of those addresses, or of the whole site. Each part is stored before the next is asked for."""

    def addresses(self, days: Span) -> Iterable[str]:
        """The pages of those days as it spells them, if it is ever asked for some pages alone."""
        return ()

    def count_queries(self, days: Span) -> Mapping[date, int]:
        """The site's rows on each day that has any, if it can tell without sending them."""
        return {}


class SourceSettings(ConfigModel):
    kind: str
    money: tuple[str, ...] = ()
    """The metrics that are amounts of money."""

    @abstractmethod
    def traits(self) -> Traits: ...


class ImportSettings(SourceSettings):
    """A source that imported files feed. It needs a table only to say these things about it."""

    engine: Engine | None = None
    empty_days_are_zero: bool = False

    def traits(self) -> Traits:
        return Traits(self.engine, empty_days_are_zero=self.empty_days_are_zero)


class FetchedSettings(SourceSettings):
    setup: ClassVar[Setup]
    counted: ClassVar[tuple[str, ...]]
    """The settings that decide what it counts."""

    @classmethod
    def usual(cls, site: str | None) -> dict[str, str]:
        """The settings that most sites would give."""
        return {}

    @abstractmethod
    def open(self) -> Source:
        """Read the credentials. No call is made yet."""

    def definition(self, *more: str) -> str:
        """A digest of what it counts. Days that were fetched under another one do not compare."""
        counted = self.model_dump_json(include={"kind", *self.counted}, exclude_defaults=True)
        return sha256(" ".join([counted, *more]).encode()).hexdigest()


class QuerySettings(FetchedSettings):
    """Of a ``QuerySource``."""

    keep_queries: bool = True
    query_calls_per_run: Annotated[int, Field(ge=1)] = 300


def has_small_rows(visits: Iterable[tuple[date, str, float | None]]) -> bool:
    """If so, a service that says that it may have withheld small rows has not."""
    by_page: dict[tuple[date, str], float] = defaultdict(float)
    for day, address, count in visits:
        by_page[day, address.partition("?")[0].rstrip("/")] += count or 0
    return any(0 < count < _BELOW_ANY_THRESHOLD for count in by_page.values())
