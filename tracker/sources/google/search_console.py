"""Google Search Console: numbers by day, page and query, and when a page was crawled."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date, datetime, timedelta
from itertools import islice
from typing import Annotated, Any, Literal
from urllib.parse import quote

from pydantic import AfterValidator, AliasPath, AwareDatetime, Field

from tracker.config.base import Address
from tracker.days import Span, spans_of
from tracker.errors import SourceError
from tracker.metrics import CLICKS, IMPRESSIONS, POSITION
from tracker.pages import host_of
from tracker.phrases import phrase
from tracker.sources.base import (
    SEARCH_METRICS,
    Days,
    Fetched,
    FetchedQueries,
    Filters,
    QuerySettings,
    QuerySource,
    QueryTraits,
    Question,
    Record,
    Setup,
    Traits,
)
from tracker.sources.google.api import CREDENTIALS_QUESTION, Fault, GoogleClient, GoogleModel, GoogleSettings
from tracker.sources.http import Count, PageOfRows, Reply

API_URL = "https://searchconsole.googleapis.com"
GOOGLE_FEED = "https://status.search.google.com/incidents.json"
PAGE_ROWS = 25_000
DAILY_CAP = 50_000
_USUAL_SEARCH_DAYS = 10
_LOAD_QUOTA_SECONDS = 900
_RATE_LIMITS = {"quotaExceeded", "rateLimitExceeded", "userRateLimitExceeded"}


def _property_name(name: str) -> str:
    if name.startswith("sc-domain:"):
        return name
    if not name.startswith(("https://", "http://")):
        raise ValueError("write it as Search Console does: sc-domain:example.com or https://example.com/")
    return name.rstrip("/") + "/"


class SearchConsoleSettings(GoogleSettings, QuerySettings):
    setup = Setup(
        "Google Search Console",
        usual_name="google",
        nickname="gsc",
        questions=(Question("property", "The property, as Search Console names it"), CREDENTIALS_QUESTION),
    )
    scope = "https://www.googleapis.com/auth/webmasters.readonly"
    counted = ("property", "search_type")

    property: Annotated[str, AfterValidator(_property_name)]
    search_type: Literal["web", "image", "video", "news"] = "web"
    history_days: Days = 486
    api_url: Address = API_URL

    @classmethod
    def usual(cls, site: str | None) -> dict[str, str]:
        return {"property": f"sc-domain:{host_of(site)}"} if site else {}

    def traits(self) -> Traits:
        return Traits(
            engine="google",
            metrics=SEARCH_METRICS,
            history_days=self.history_days,
            days_per_fetch=14,
            lag_days=3,
            filters=frozenset({"query", "device", "country"}),
            updates_feed=GOOGLE_FEED if self.api_url == API_URL else None,
            queries=QueryTraits(self.query_calls_per_run, days_per_fetch=14) if self.keep_queries else None,
        )

    def open(self) -> "SearchConsole":
        return SearchConsole(self)


class _Row(GoogleModel):
    key: tuple[date] | tuple[date, str] | tuple[date, str, str] = Field(validation_alias="keys")
    clicks: Count
    impressions: Count
    position: Count = 0

    @property
    def values(self) -> dict[str, float | None]:
        return {CLICKS: self.clicks, IMPRESSIONS: self.impressions, POSITION: self.position or None}

    @property
    def record(self) -> Record:
        return self.key[0], str(self.key[-1]), self.values


class _AnyReport(GoogleModel, PageOfRows):
    rows: tuple[Any, ...] = ()
    response_aggregation_type: object = None
    metadata: object = None


class _Report(_AnyReport):
    rows: tuple[_Row, ...] = ()


class _Property(GoogleModel):
    site_url: str
    permission_level: str = ""


class _Properties(GoogleModel):
    site_entry: tuple[_Property, ...] = ()


class _Inspected(GoogleModel):
    crawled_at: AwareDatetime | None = Field(
        None, validation_alias=AliasPath("inspectionResult", "indexStatusResult", "lastCrawlTime")
    )


class SearchConsole(GoogleClient, QuerySource):
    title = "Search Console"

    def __init__(self, settings: SearchConsoleSettings) -> None:
        super().__init__(settings)
        self._settings = settings
        self._query_path = f"/webmasters/v3/sites/{quote(settings.property, safe='')}/searchAnalytics/query"
        self._is_large = False
        self._query_days_per_reply = 1

    def last_day(self, today: date) -> date | None:
        for days in (_USUAL_SEARCH_DAYS, self._settings.history_days + 1):
            if rows := list(self._paged(Span.ending(today, days), ["date"], {})):
                return max(row.key[0] for row in rows)
        return None

    def fetch(self, days: Span, filters: Filters) -> Fetched:
        rows = self._rows(days, filters)
        counts = Counter(row.key[0] for row in rows)
        capped = {day for day, count in counts.items() if count >= DAILY_CAP}
        capped.update(self._capped_before_filtering(days, filters) if filters else ())
        warning = phrase(
            "Search Console gives at most {most:,} rows a day. Its bulk export has the rest.", most=DAILY_CAP
        )
        complete = set(days) - capped
        return Fetched((row.record for row in rows), SEARCH_METRICS, complete, [warning] if capped else [])

    def fetch_queries(self, days: Span, addresses: Sequence[str] | None) -> Iterator[FetchedQueries]:
        """Always for the whole site: a filter would search the same top rows, at the same cost in quota.

        The latest day comes first. Its size tells how many days will fit in one reply.
        """
        while days:
            part = Span.ending(days.last, min(self._query_days_per_reply, len(days)))
            received = self._received(part, ["date", "page", "query"], {})
            rows = list(received if len(part) == 1 else islice(received, PAGE_ROWS))
            if len(part) > 1 and len(rows) == PAGE_ROWS:
                self._query_days_per_reply = 1
                continue
            self._query_days_per_reply = max(PAGE_ROWS * len(part) // (2 * len(rows) + 1), 1)
            values: dict[Any, dict[str, float | None]] = {row.key: row.values for row in rows}
            # Ties are ordered arbitrarily, so a row that came twice took the place of another.
            is_whole = len(values) == len(rows) < DAILY_CAP
            records = ((day, page, query, each) for (day, page, query), each in values.items())
            yield FetchedQueries(part, records, {key[0] for key in values if is_whole})
            days = Span(days.first, part.first - timedelta(1))

    def check(self) -> str:
        entries = self.ask(_Properties, "/webmasters/v3/sites").site_entry
        readable = [each.site_url for each in entries if each.permission_level != "siteUnverifiedUser"]
        if self._settings.property not in readable:
            raise SourceError(
                phrase(
                    "{fix} It can read: {properties}.",
                    fix=self._no_access,
                    properties=readable or phrase("no property"),
                )
            )
        return f"{self._settings.property} can be read by {self.account}."

    def last_crawl(self, url: str) -> datetime | None:
        """When Google last fetched the page, or None if it never has. Google allows 2,000 a day."""
        body = {"inspectionUrl": url, "siteUrl": self._settings.property}
        return self.ask(_Inspected, "/v1/urlInspection/index:inspect", body).crawled_at

    def explain(self, reply: Reply) -> SourceError:
        fault = reply.read(Fault) or Fault()
        if "load quota" in fault.message:  # If it is still spent after one wait, it is spent for the day.
            return self.throttled(reply, _LOAD_QUOTA_SECONDS, attempts=2)
        if fault.message.startswith(f"Quota exceeded for {self._settings.property}"):
            return self.quota_spent()
        if fault.reasons & _RATE_LIMITS or "QPS quota" in fault.message:
            return self.throttled(reply)
        return self.google_refusal(reply, fault, self._no_access)

    @property
    def _no_access(self) -> str:
        return phrase(
            "Add {account} as a user of {property} in Search Console (Settings, Users and permissions), or "
            "correct `property`.",
            account=self.account,
            property=self._settings.property,
        )

    def _rows(self, days: Span, filters: Filters) -> list[_Row]:
        """A small site's span takes one reply. A large site is asked day by day, as Google advises."""
        if len(days) == 1 or not self._is_large:
            found = self._paged(days, ["date", "page"], filters)
            rows = list(found if len(days) == 1 else islice(found, PAGE_ROWS))
            if len(days) == 1 or len(rows) < PAGE_ROWS:
                return rows
            self._is_large = True
        return [row for day in spans_of(days, 1) for row in self._rows(day, filters)]

    def _capped_before_filtering(self, days: Span, filters: Filters) -> list[date]:
        """A filter searches only the day's top rows by page and by what it filters on."""

        def reaches_the_cap(span: Span) -> bool:
            last_row = {"startRow": DAILY_CAP - 1, "rowLimit": 1}
            body = self._query(span, ["date", "page", *filters]) | last_row
            return bool(self.ask(_AnyReport, self._query_path, body).rows)

        # Every row has an impression, and the site's total counts two pages in one search as one.
        busy = [row.key[0] for row in self._paged(days, ["date"], {}) if 2 * row.impressions >= DAILY_CAP]
        if not (busy and reaches_the_cap(days)):
            return []
        return [day for day in busy if reaches_the_cap(Span(day, day))]

    def _paged(self, days: Span, dimensions: list[str], filters: Filters) -> Iterator[_Row]:
        seen: set[object] = set()  # Ties are ordered arbitrarily, so pages may overlap.
        for row in self._received(days, dimensions, filters):
            if row.key not in seen:
                seen.add(row.key)
                yield row

    def _received(self, days: Span, dimensions: list[str], filters: Filters) -> Iterator[_Row]:
        body = self._query(days, dimensions) | _filter_groups(filters)
        for report in self.paged(_Report, self._query_path, lambda start: body | {"startRow": start}):
            if any(len(row.key) != len(dimensions) for row in report.rows):
                raise self.malformed()
            self.require_within(days, (row.key[0] for row in report.rows))
            yield from report.rows

    def _query(self, days: Span, dimensions: list[str]) -> dict[str, Any]:
        return {
            "startDate": str(days.first),
            "endDate": str(days.last),
            "dimensions": dimensions,
            "type": self._settings.search_type,
            "dataState": "final",
            "rowLimit": PAGE_ROWS,
        }


def _filter_groups(filters: Filters) -> dict[str, Any]:
    spelled = {name: value.upper() if name == "device" else value.lower() for name, value in filters.items()}
    listed = [
        {"dimension": name, "operator": "equals", "expression": value} for name, value in spelled.items()
    ]
    return {"dimensionFilterGroups": [{"groupType": "and", "filters": listed}]} if listed else {}
