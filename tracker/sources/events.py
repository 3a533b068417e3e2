"""Google's ranking updates, and the known breaks in Search Console's data.

The shipped list was compiled from third-party copies of Google's Search Status Dashboard and of its page of
data anomalies, not from Google's own pages.
"""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cache
from importlib.resources import files

from tracker.days import Span

BREAKS = ("data_anomaly", "reporting_change", "reporting_change_unconfirmed")
_USUAL_ROLLOUT_DAYS = 21


@dataclass(frozen=True)
class SearchEvent:
    engine: str
    kind: str
    name: str
    first: date
    last: date | None
    """None while it is still rolling out."""

    @property
    def days(self) -> Span:
        return Span(self.first, self.last or self.first + timedelta(_USUAL_ROLLOUT_DAYS))

    def touches(self, days: Span) -> bool:
        if self.kind == "data_anomaly":  # A steady error cancels out, so only its edges matter.
            return self.days.first in days or self.days.last in days
        return self.days.overlaps(days)


@cache
def shipped_events() -> tuple[SearchEvent, ...]:
    lines = files("tracker.sources").joinpath("search_events.csv").read_text(encoding="utf-8").splitlines()
    return tuple(
        SearchEvent(engine, kind, name, date.fromisoformat(first), date.fromisoformat(last) if last else None)
        for engine, kind, name, first, last in csv.reader(lines[1:])
    )


def merge_events(*lists: Iterable[SearchEvent]) -> list[SearchEvent]:
    """One of each, oldest first. A later list corrects an earlier one."""
    merged = {(event.name.casefold(), event.first.year): event for events in lists for event in events}
    return sorted(merged.values(), key=lambda event: event.first)
