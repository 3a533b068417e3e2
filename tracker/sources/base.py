"""The shape that every source has."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, Protocol

from tracker.days import Span

if TYPE_CHECKING:
    from tracker.sources.rows import Rows

Filters = Mapping[str, str]
"""A part of the traffic: any of ``query``, ``device`` (desktop, mobile, tablet) and ``country``."""


@dataclass(frozen=True)
class Traits:
    """What is known about a source without calling it."""

    engine: str | None
    """The one search engine whose visitors it sees (``google``, ``yandex``, ``bing``), or None for all."""
    metrics: tuple[str, ...]
    """Its stored metrics, the default first. Empty if only its data can tell."""
    history_days: int
    """How far back the first collection goes."""
    days_per_fetch: int
    """The longest span to ask for at once. Each span is stored before the next is fetched."""
    lag_days: int
    """How many days it usually takes to finish a day."""
    revised_days: int = 0
    """How many of the latest days may still change, and so are fetched again."""
    kept_days: int | None = None
    """Set if it keeps so few days that a pause in collection loses some."""
    filters: frozenset[str] = frozenset()
    empty_days_are_zero: bool = False
    """True if a fetched day without any row is a real zero, as for payments, and not an outage."""


class Source(Protocol):
    """Methods raise ``SourceError``, or ``QuotaError`` to stop until the next run."""

    @property
    def calls(self) -> int:
        """How many requests it has made so far."""

    def last_day(self, today: date) -> date | None:
        """The latest day with finished data, or None if there is none."""

    def fetch(self, days: Span, filters: Filters) -> "Rows":
        """Every page's numbers on those days."""

    def check(self) -> str:
        """Prove cheaply that the credentials and settings work, and say what they reach."""
