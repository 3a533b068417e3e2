"""A span of days. It stands apart from ``days``, whose errors are phrases, since a phrase may hold one."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta


@dataclass(frozen=True, order=True)
class Span:
    """Consecutive days, both ends included."""

    first: date
    last: date

    @classmethod
    def ending(cls, last: date, days: int) -> "Span":
        return cls(last - timedelta(days - 1), last)

    @classmethod
    def starting(cls, first: date, days: int) -> "Span":
        return cls(first, first + timedelta(days - 1))

    def __len__(self) -> int:
        return max(0, (self.last - self.first).days + 1)

    def __iter__(self) -> Iterator[date]:
        return (self.first + timedelta(offset) for offset in range(len(self)))

    def __contains__(self, day: date) -> bool:
        return self.first <= day <= self.last

    def __str__(self) -> str:
        return str(self.first) if self.first == self.last else f"{self.first} – {self.last}"

    def overlaps(self, other: "Span") -> bool:
        return self.first <= other.last and other.first <= self.last

    def shifted(self, days: int) -> "Span":
        return Span(self.first + timedelta(days), self.last + timedelta(days))
