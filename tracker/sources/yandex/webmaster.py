"""Yandex Webmaster: clicks, impressions and position by page, for the latest 14 days only."""

import datetime
from collections import defaultdict
from datetime import date
from functools import cached_property
from typing import Any
from urllib.parse import quote

from pydantic import AliasPath, Field

from tracker.config.base import Address
from tracker.days import Span
from tracker.errors import SourceError
from tracker.metrics import CLICKS, IMPRESSIONS
from tracker.sources.base import SEARCH_METRICS, Fetched, Filters, Question, Record, Setup, Traits
from tracker.sources.http import ApiClient, Count, PageOfRows, Reply, ReplyModel
from tracker.sources.yandex.api import YandexLogin, YandexSettings, token_question

PAGE_ROWS = 500


class WebmasterSettings(YandexSettings):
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
        return Traits(
            engine="yandex",
            metrics=SEARCH_METRICS,
            history_days=21,  # Its 14 days, and room for the lag with which they appear.
            days_per_fetch=21,
            lag_days=2,
            revised_days=3,
            kept_days=14,
            filters=frozenset({"query", "device"}),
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


class _Page(ReplyModel):
    key: str = Field(validation_alias=AliasPath("text_indicator", "value"))
    statistics: tuple[_Statistic, ...]


class _Report(PageOfRows):
    count: int
    rows: tuple[_Page, ...] = Field(default=(), validation_alias="text_indicator_to_statistics")

    def is_last(self, received: int) -> bool:
        return received >= self.count


class _Fault(ReplyModel):
    error_code: str = ""
    error_message: str = ""


class _NoDataYetError(SourceError):
    """A site that Yandex has not indexed or loaded yet."""


class Webmaster(ApiClient):
    title = "Yandex Webmaster"

    def __init__(self, settings: WebmasterSettings) -> None:
        super().__init__(settings, YandexLogin(settings))
        self._host = settings.host
        self._reports: dict[frozenset[tuple[str, str]], tuple[list[Record], bool]] = {}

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
        return Fetched(records, SEARCH_METRICS, (), ["Yandex Webmaster sent fewer pages than it counted."])

    def check(self) -> str:
        # The list of sites opens with one scope and their statistics need two, so ask for statistics.
        report = self.ask(_Report, self._report_path, _query({}) | {"limit": 1})
        return f"The token can read {self._host}, which has {report.count:,} pages in search."

    def explain(self, reply: Reply) -> SourceError:
        fault = reply.read(_Fault) or _Fault()
        if fault.error_code == "QUOTA_EXCEEDED":
            return self.quota_spent()
        if fault.error_code in ("HOST_NOT_INDEXED", "HOST_NOT_LOADED"):
            return _NoDataYetError(f"Yandex has no data for {self._host} yet. Try again in a few days.")
        fix = self.login.remedy if reply.status in (401, 403) else "Check `host`, and verify it in Webmaster."
        return self.refusal(reply, f"{fault.error_code} {fault.error_message}", fix)

    @cached_property
    def _days(self) -> set[date]:
        """There is no parameter for dates: the reply shows which days exist."""
        return {day for day, _, values in self._report({})[0] if values[IMPRESSIONS] or values[CLICKS]}

    @cached_property
    def _report_path(self) -> str:
        path = f"/user/{self.ask(_User, '/user').user_id}/hosts"
        hosts = self.ask(_Hosts, path).hosts
        for host in hosts:
            if f"{self._host.lower()}/" not in (host.ascii_host_url, host.unicode_host_url):
                continue
            if host.main_mirror:
                main = host.main_mirror.unicode_host_url or "the main one"
                raise SourceError(f"Yandex counts {self._host} as a secondary mirror. Set `host` to {main}.")
            return f"{path}/{quote(host.host_id, safe=':')}/query-analytics/list"
        known = ", ".join(host.unicode_host_url or host.host_id for host in hosts) or "none"
        raise SourceError(f"{self._host} is not among the token's sites ({known}). Correct `host`.")

    def _report(self, filters: Filters) -> tuple[list[Record], bool]:
        """Every day that exists, and whether every page arrived. It is asked for once."""
        key = frozenset(filters.items())
        if key not in self._reports:
            query, path = _query(filters), self._report_path
            reports = list(self.paged(_Report, path, lambda offset: query | {"offset": offset}))
            pages = {page.key: page for report in reports for page in report.rows}
            records = [record for page in pages.values() for record in _records(self._host, page)]
            self._reports[key] = records, len(pages) >= max(report.count for report in reports)
        return self._reports[key]


def _query(filters: Filters) -> dict[str, Any]:
    body: dict[str, Any] = {
        "offset": 0,
        "limit": PAGE_ROWS,
        "text_indicator": "URL",
        "device_type_indicator": filters.get("device", "all").upper(),
        "search_location": "WEB_LOCATION",
    }
    if "query" in filters:
        match = {"text_indicator": "QUERY", "operation": "TEXT_MATCH", "value": filters["query"]}
        body["filters"] = {"text_filters": [match]}
    return body


def _records(host: str, page: _Page) -> list[Record]:
    path = page.key
    by_day: dict[date, dict[str, float | None]] = defaultdict(lambda: {CLICKS: 0, IMPRESSIONS: 0})
    for statistic in page.statistics:
        by_day[statistic.date][statistic.field.lower()] = statistic.value
    return [(day, host + path if path.startswith("/") else path, values) for day, values in by_day.items()]
