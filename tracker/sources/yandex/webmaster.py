"""Yandex Webmaster: clicks, impressions and position by page and query, for the latest 14 days only."""

import datetime
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property
from typing import Any
from urllib.parse import quote

from pydantic import AliasPath, Field

from tracker.config.base import Address
from tracker.days import Span
from tracker.errors import SourceError
from tracker.metrics import CLICKS, IMPRESSIONS
from tracker.phrases import phrase
from tracker.sources.base import (
    SEARCH_METRICS,
    Fetched,
    FetchedQueries,
    Filters,
    QueryRecord,
    QuerySettings,
    QuerySource,
    QueryTraits,
    Question,
    Record,
    Setup,
    Traits,
)
from tracker.sources.http import ApiClient, Count, PageOfRows, Reply, ReplyModel
from tracker.sources.yandex.api import YandexLogin, YandexSettings, token_question

PAGE_ROWS = 500
QUERY_CAP = 140_000  # Its 14 days hold about 150,000 queries at most.


class WebmasterSettings(YandexSettings, QuerySettings):
    scopes = ("webmaster:hostinfo", "webmaster:verify")
    setup = Setup(
        "Yandex Webmaster (keeps only 14 days, so history starts now)",
        usual_name="yandex",
        nickname="webmaster",
        questions=(Question("host", "The site, as Webmaster lists it"), token_question(scopes)),
    )
    counted = ("host",)

    host: Address
    """The site as it is listed in Webmaster, such as ``https://example.com``."""
    api_url: Address = "https://api.webmaster.yandex.net/v4"

    @classmethod
    def usual(cls, site: str | None) -> dict[str, str]:
        return {"host": site} if site else {}

    def traits(self) -> Traits:
        queries = QueryTraits(self.query_calls_per_run, days_per_fetch=14, pages_per_fetch=10)
        return Traits(
            engine="yandex",
            metrics=SEARCH_METRICS,
            history_days=21,  # Its 14 days, and room for the lag with which they appear.
            days_per_fetch=21,
            lag_days=2,
            revised_days=3,
            kept_days=14,
            filters=frozenset({"query", "device"}),
            queries=queries if self.keep_queries else None,
        )

    def open(self) -> "Webmaster":
        return Webmaster(self)


class _User(ReplyModel):
    user_id: int


class _Mirror(ReplyModel):
    ascii_host_url: str = ""
    unicode_host_url: str = ""


class _Host(_Mirror):
    host_id: str
    main_mirror: _Mirror | None = None


class _Hosts(ReplyModel):
    hosts: tuple[_Host, ...] = ()


class _Statistic(ReplyModel):
    date: datetime.date
    field: str
    value: Count | None = None


class _Row(ReplyModel):
    """A page or a query."""

    key: str = Field(validation_alias=AliasPath("text_indicator", "value"))
    kind: str | None = Field(None, validation_alias=AliasPath("text_indicator", "type"))
    statistics: tuple[_Statistic, ...]

    @property
    def by_day(self) -> dict[date, dict[str, float | None]]:
        by_day: dict[date, dict[str, float | None]] = defaultdict(lambda: {CLICKS: 0, IMPRESSIONS: 0})
        for statistic in self.statistics:
            by_day[statistic.date][statistic.field.lower()] = statistic.value
        return by_day


class _Report(PageOfRows):
    count: int
    rows: tuple[_Row, ...] = Field(default=(), validation_alias="text_indicator_to_statistics")

    def is_last(self, received: int) -> bool:
        return received >= self.count


class _Fault(ReplyModel):
    error_code: str = ""
    error_message: str = ""


class _NoDataYetError(SourceError):
    """A site that Yandex has not indexed or loaded yet."""


class Webmaster(ApiClient, QuerySource):
    title = "Yandex Webmaster"

    def __init__(self, settings: WebmasterSettings) -> None:
        super().__init__(settings, YandexLogin(settings))
        self._host = settings.host
        self._reports: dict[frozenset[tuple[str, str]], tuple[list[Record], bool]] = {}
        self._spelling: dict[str, str] = {}  # Of each address, as a filter must give it.

    def last_day(self, today: date) -> date | None:
        try:
            return max((day for day in self._days if day <= today), default=None)
        except _NoDataYetError:
            return None

    def fetch(self, days: Span, filters: Filters) -> Fetched:
        records, is_whole = self._report(filters)
        held = self._days.intersection(days)
        records = [record for record in records if record[0] in held]
        if is_whole:
            return Fetched(records, SEARCH_METRICS, held)
        return Fetched(
            records, SEARCH_METRICS, (), [phrase("Yandex Webmaster sent fewer pages than it counted.")]
        )

    def fetch_queries(self, days: Span, addresses: Sequence[str] | None) -> Iterator[FetchedQueries]:
        """A call groups by page or by query, never by both, so each page takes a call of its own."""
        records: list[QueryRecord] = []
        is_whole = self._report({})[1] and not (addresses and self._has_too_many_queries)
        for address in addresses or ():
            of_page = _matching("URL", self._spelling[address])
            rows, has_all = self._rows(_query({}) | {"text_indicator": "QUERY"} | of_page)
            is_whole &= has_all
            records += [(day, address, row.key, values) for row in rows for day, values in row.by_day.items()]
        held = self._days.intersection(days)
        if addresses and (oldest := min(self._days)) not in {record[0] for record in records}:
            held.discard(oldest)  # It may have left the 14 days since the totals came.
        yield FetchedQueries(days, records, held if is_whole else ())

    def addresses(self, days: Span) -> set[str]:
        records = self._report({})[0]
        return {address for _, address, values in records if values[IMPRESSIONS] or values[CLICKS]}

    def check(self) -> str:
        # The list of sites opens with one scope and their statistics need two, so ask for statistics.
        report = self.ask(_Report, self._report_path, _query({}) | {"limit": 1})
        return f"The token can read {self._host}, which has {report.count:,} pages in search."

    def explain(self, reply: Reply) -> SourceError:
        fault = reply.read(_Fault) or _Fault()
        if fault.error_code == "QUOTA_EXCEEDED":
            return self.quota_spent()
        if fault.error_code in ("HOST_NOT_INDEXED", "HOST_NOT_LOADED"):
            return _NoDataYetError(
                phrase("Yandex has no data for {host} yet. Try again in a few days.", host=self._host)
            )
        fix = (
            self.login.remedy
            if reply.status in (401, 403)
            else phrase("Check `host`, and verify it in Webmaster.")
        )
        return self.refusal(reply, f"{fault.error_code} {fault.error_message}", fix)

    @cached_property
    def _days(self) -> set[date]:
        """There is no parameter for dates: the reply shows which days exist."""
        return {day for day, _, values in self._report({})[0] if values[IMPRESSIONS] or values[CLICKS]}

    @cached_property
    def _has_too_many_queries(self) -> bool:
        query = _query({}) | {"text_indicator": "QUERY", "limit": 1}
        return self.ask(_Report, self._report_path, query).count >= QUERY_CAP

    @cached_property
    def _report_path(self) -> str:
        path = f"/user/{self.ask(_User, '/user').user_id}/hosts"
        hosts = self.ask(_Hosts, path).hosts
        for host in hosts:
            if f"{self._host.lower()}/" not in (host.ascii_host_url, host.unicode_host_url):
                continue
            if host.main_mirror:
                main = host.main_mirror.unicode_host_url or phrase("the main one")
                raise SourceError(
                    phrase(
                        "Yandex counts {host} as a secondary mirror. Set `host` to {main}.",
                        host=self._host,
                        main=main,
                    )
                )
            return f"{path}/{quote(host.host_id, safe=':')}/query-analytics/list"
        known = ", ".join(host.unicode_host_url or host.host_id for host in hosts) or "none"
        raise SourceError(
            phrase(
                "{host} is not among the token's sites ({known}). Correct `host`.",
                host=self._host,
                known=known,
            )
        )

    def _report(self, filters: Filters) -> tuple[list[Record], bool]:
        """Every day that exists, and whether every page arrived. It is asked for once."""
        key = frozenset(filters.items())
        if key not in self._reports:
            pages, is_whole = self._rows(_query(filters))
            records: list[Record] = []
            for page in pages:
                address = self._host + page.key if page.key.startswith("/") else page.key
                self._spelling[address] = page.key
                records += [(day, address, values) for day, values in page.by_day.items()]
            self._reports[key] = records, is_whole
        return self._reports[key]

    def _rows(self, query: dict[str, Any]) -> tuple[list[_Row], bool]:
        """The distinct rows, and whether they are as many as it counted."""
        reports = list(self.paged(_Report, self._report_path, lambda offset: query | {"offset": offset}))
        rows = {row.key: row for report in reports for row in report.rows}
        if any(row.kind not in (None, query["text_indicator"]) for row in rows.values()):
            raise self.malformed()
        return list(rows.values()), len(rows) >= max(report.count for report in reports)


def _query(filters: Filters) -> dict[str, Any]:
    body: dict[str, Any] = {
        "offset": 0,
        "limit": PAGE_ROWS,
        "text_indicator": "URL",
        "device_type_indicator": filters.get("device", "all").upper(),
        "search_location": "WEB_LOCATION",
    }
    return body | (_matching("QUERY", filters["query"]) if "query" in filters else {})


def _matching(kind: str, text: str) -> dict[str, Any]:
    return {"filters": {"text_filters": [{"text_indicator": kind, "operation": "TEXT_MATCH", "value": text}]}}
