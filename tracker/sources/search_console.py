"""Google Search Console: clicks, impressions and position by page and day, and when a page was crawled."""

from collections import Counter
from collections.abc import Iterator
from datetime import date, datetime
from itertools import islice
from typing import Any
from urllib.parse import quote

from pydantic import AwareDatetime

from tracker.config.sources import SearchConsoleSettings
from tracker.days import Span, spans_of
from tracker.errors import SourceError
from tracker.metrics import CLICKS, IMPRESSIONS, POSITION
from tracker.sources.base import Filters
from tracker.sources.google import SCOPES, GoogleService, Message, fault_of
from tracker.sources.http import Reply, TryAgainError
from tracker.sources.registry import SEARCH_METRICS
from tracker.sources.rows import Record, Rows

PAGE_ROWS = 25_000
DAILY_CAP = 50_000
_USUAL_SEARCH_DAYS = 10
_LOAD_QUOTA_SECONDS = 900
_RATE_LIMITS = {"quotaExceeded", "rateLimitExceeded", "userRateLimitExceeded"}


class _Row(Message):
    keys: tuple[date] | tuple[date, str]
    clicks: float = 0
    impressions: float = 0
    position: float = 0


class _Report(Message):
    rows: tuple[_Row, ...] = ()


class _Property(Message):
    site_url: str
    permission_level: str = ""


class _Properties(Message):
    site_entry: tuple[_Property, ...] = ()


class _IndexStatus(Message):
    last_crawl_time: AwareDatetime | None = None


class _Inspection(Message):
    index_status_result: _IndexStatus = _IndexStatus()


class _Inspected(Message):
    inspection_result: _Inspection = _Inspection()


class SearchConsole(GoogleService):
    title = "Search Console"

    def __init__(self, settings: SearchConsoleSettings) -> None:
        super().__init__(settings, SCOPES[settings.kind])
        self._settings = settings
        self._query_path = f"/webmasters/v3/sites/{quote(settings.property, safe='')}/searchAnalytics/query"
        self._is_large = False

    def last_day(self, today: date) -> date | None:
        for days in (_USUAL_SEARCH_DAYS, self._settings.history_days + 1):
            body = self._query(Span.ending(today, days), ["date"])
            if rows := list(self._paged(body)):
                return max(row.keys[0] for row in rows)
        return None

    def fetch(self, days: Span, filters: Filters) -> Rows:
        rows = self._rows(days, filters)
        capped = [day for day, count in Counter(row.keys[0] for row in rows).items() if count >= DAILY_CAP]
        warning = f"Search Console gives at most {DAILY_CAP:,} pages a day. Its bulk export has the rest."
        return Rows.of(
            map(_record, rows),
            SEARCH_METRICS,
            set(days).difference(capped),
            warnings=[warning] if capped else [],
        )

    def check(self) -> str:
        entries = self.ask(_Properties, "/webmasters/v3/sites").site_entry
        readable = [each.site_url for each in entries if each.permission_level != "siteUnverifiedUser"]
        if self._settings.property not in readable:
            raise SourceError(f"{self._no_access} It can read: {', '.join(readable) or 'no property'}.")
        return f"{self._settings.property} can be read by {self.login.account}."

    def last_crawl(self, url: str) -> datetime | None:
        """When Google last fetched the page, or None if it never has. Google allows 2,000 a day."""
        body = {"inspectionUrl": url, "siteUrl": self._settings.property}
        found = self.ask(_Inspected, "/v1/urlInspection/index:inspect", json=body)
        return found.inspection_result.index_status_result.last_crawl_time

    def explain(self, reply: Reply) -> SourceError | TryAgainError:
        fault = fault_of(reply)
        if "load quota" in fault.message:  # If it is still spent after one wait, it is spent for the day.
            return self.throttled(reply, _LOAD_QUOTA_SECONDS, attempts=2)
        if fault.message.startswith(f"Quota exceeded for {self._settings.property}"):
            return self.quota_spent()
        if fault.reasons & _RATE_LIMITS or "QPS quota" in fault.message:
            return self.throttled(reply)
        return self.google_refusal(reply, self._no_access)

    @property
    def _no_access(self) -> str:
        return (
            f"Add {self.login.account} as a user of {self._settings.property} in Search Console "
            "(Settings, Users and permissions), or correct `property`."
        )

    def _rows(self, days: Span, filters: Filters) -> list[_Row]:
        """A small site's span takes one reply. A large site is asked day by day, as Google advises."""
        if len(days) == 1 or not self._is_large:
            found = self._paged(self._query(days, ["date", "page"]) | _filter_groups(filters))
            rows = list(found if len(days) == 1 else islice(found, PAGE_ROWS))
            if len(days) == 1 or len(rows) < PAGE_ROWS:
                return rows
            self._is_large = True
        return [row for day in spans_of(days, 1) for row in self._rows(day, filters)]

    def _paged(self, body: dict[str, Any]) -> Iterator[_Row]:
        seen: set[object] = set()  # Ties are ordered arbitrarily, so pages may overlap.
        start = 0
        while rows := self.ask(_Report, self._query_path, json=body | {"startRow": start}).rows:
            new = {row.keys: row for row in rows if row.keys not in seen}
            seen.update(new)
            start += len(rows)
            self.require_progress(start, len(seen))
            yield from new.values()

    def _query(self, days: Span, dimensions: list[str]) -> dict[str, Any]:
        return {
            "startDate": str(days.first),
            "endDate": str(days.last),
            "dimensions": dimensions,
            "type": self._settings.search_type,
            "dataState": "final",
            "rowLimit": PAGE_ROWS,
        }


def _record(row: _Row) -> Record:
    values = {CLICKS: row.clicks, IMPRESSIONS: row.impressions, POSITION: row.position or None}
    return row.keys[0], str(row.keys[-1]), values


def _filter_groups(filters: Filters) -> dict[str, Any]:
    listed = [
        {
            "dimension": name,
            "operator": "equals",
            "expression": value.upper() if name == "device" else value.lower(),
        }
        for name, value in filters.items()
    ]
    return {"dimensionFilterGroups": [{"groupType": "and", "filters": listed}]} if listed else {}
