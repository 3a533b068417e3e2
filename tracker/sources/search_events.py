"""Google's ranking updates, and the known breaks in Search Console's data.

The shipped list was compiled from third-party copies of Google's Search Status Dashboard and of its page of
data anomalies, not from Google's own pages.
"""

import csv
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from pydantic import AwareDatetime, RootModel

from tracker.days import Span
from tracker.errors import SourceError
from tracker.phrases import phrase
from tracker.sources.http import ReplyModel, send

BREAKS = ("data_anomaly", "reporting_change", "reporting_change_unconfirmed")
_USUAL_ROLLOUT_DAYS = 21
_TIMEOUT_SECONDS = 15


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


class _Update(ReplyModel):
    when: AwareDatetime
    text: str = ""


class _Incident(ReplyModel):
    begin: AwareDatetime
    end: AwareDatetime | None = None
    external_desc: str
    service_name: str = "Ranking"
    updates: tuple[_Update, ...] = ()

    @property
    def is_only_announced(self) -> bool:
        latest = max(self.updates, key=lambda update: update.when, default=None)
        return self.end is None and latest is not None and latest.text.startswith("Preannounced")


def read_updates(url: str) -> list[SearchEvent]:
    """From the dashboard's feed, which lists the latest ranking updates and incidents."""
    import requests

    with requests.Session() as session:
        reply = send(session, url, _TIMEOUT_SECONDS)
    incidents = reply.read(RootModel[list[_Incident]]) if reply.status == 200 else None
    if incidents is None:
        raise SourceError(
            phrase(
                "It answered {status}, with no list of incidents. Check `updates_feed`.", status=reply.status
            )
        )
    return [
        SearchEvent(
            engine="google",
            kind=each.service_name.lower(),
            name=each.external_desc,
            first=_day(each.begin),
            last=_day(each.end) if each.end else None,
        )
        for each in incidents.root
        if not each.is_only_announced
    ]


def _day(moment: datetime) -> date:
    """Search Console's days, like the shipped list's, are Pacific."""
    return moment.astimezone(ZoneInfo("America/Los_Angeles")).date()
