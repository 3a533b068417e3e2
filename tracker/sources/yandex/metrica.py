"""Yandex Metrica: organic visits and goals by landing page and day."""

from datetime import date, timedelta
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import AfterValidator, Field

from tracker.config.base import Address, NumericId
from tracker.days import Span, spans_of
from tracker.errors import SourceError
from tracker.sources.base import Days, Engine, Filters, Question, Record, Setup, Traits, rows_of
from tracker.sources.http import ApiClient, Reply, ReplyModel, TryAgainError
from tracker.sources.yandex.api import YandexLogin, YandexSettings, token_question

if TYPE_CHECKING:
    from tracker.sources.rows import Rows

PAGE_ROWS = 10_000
_PATH = "/stat/v1/data"
_DIMENSIONS = "ym:s:date,ym:s:startURL"
_DAILY_QUOTAS = {"quota_requests_by_uid", "quota_requests_by_counter_id"}

_MetricName = Annotated[str, Field(pattern=r"^\w+$"), AfterValidator(str.lower)]


class MetricaSettings(YandexSettings):
    scopes = ("metrika:read",)
    setup = Setup(
        "Yandex Metrica (recommended for Yandex: it has your history)",
        usual_name="metrica",
        nickname="metrica",
        questions=(
            Question("counter", "The counter's number"),
            Question("engine", "Count one engine (yandex, google, bing)", "optional"),
            token_question(scopes),
        ),
    )
    counted = ("counter", "engine", "goals")

    counter: NumericId
    engine: Engine | None = None
    goals: dict[_MetricName, NumericId] = Field(default_factory=dict, max_length=19)
    """A metric's name for each goal's id."""
    history_days: Days = 486
    api_url: Address = "https://api-metrika.yandex.net"

    def traits(self) -> Traits:
        return Traits(
            engine=self.engine,
            metrics=("visits", *self.goals),
            history_days=self.history_days,
            lag_days=2,  # By then a day is over in every time zone.
            revised_days=3,
            filters=frozenset({"device"}),
        )

    def open(self) -> "Metrica":
        return Metrica(self)


class _Day(ReplyModel):
    name: date


class _Address(ReplyModel):
    name: str | None = None


class _Row(ReplyModel):
    dimensions: tuple[_Day, _Address]
    metrics: tuple[float | None, ...]


class _Report(ReplyModel):
    data: tuple[_Row, ...]
    total_rows: int = 0
    sampled: bool = False
    contains_sensitive_data: bool = False


class _Cause(ReplyModel):
    error_type: str = ""


class _Fault(ReplyModel):
    errors: tuple[_Cause, ...] = ()
    message: str = ""


class _TooComplexError(SourceError):
    """A range that Metrica will only answer in parts."""


class Metrica(ApiClient):
    title = "Yandex Metrica"

    def __init__(self, settings: MetricaSettings) -> None:
        self.login = YandexLogin(settings)
        super().__init__(settings, self.login)
        self._settings, self._traits = settings, settings.traits()

    def last_day(self, today: date) -> date:
        return today - timedelta(self._traits.lag_days)

    def fetch(self, days: Span, filters: Filters) -> "Rows":
        reports = self._reports(days, filters)
        rows = {_key(row): row for report in reports for row in report.data}
        doubts = sorted({doubt for report in reports for doubt in _doubts(report)})
        records: list[Record] = [
            (*key, dict(zip(self._traits.metrics, row.metrics, strict=False))) for key, row in rows.items()
        ]
        return rows_of(records, self._traits.metrics, () if doubts else days, warnings=doubts)

    def check(self) -> str:
        self.ask(_Report, _PATH, params=self._query({}) | {"limit": 1})
        return f"The token can read counter {self._settings.counter}."

    def explain(self, reply: Reply) -> SourceError | TryAgainError:
        fault = reply.read(_Fault) or _Fault()
        causes = {cause.error_type for cause in fault.errors}
        if causes & _DAILY_QUOTAS:
            return self.quota_spent()
        if reply.status == 420:
            return self.throttled(reply)
        if "query_error" in causes:
            return _TooComplexError("Yandex Metrica finds even one day too complex. List fewer `goals`.")
        if "timeout" in causes:
            slow = _TooComplexError("Yandex Metrica times out even on one day. The next run tries again.")
            return TryAgainError(slow, attempts=2)
        if "access_denied" in causes:
            fix = f"Give the token's account access to counter {self._settings.counter}, with metrika:read."
        else:
            fix = self.login.remedy if reply.status in (401, 403) else "Check `counter` and `goals`."
        return self.refusal(reply, fault.message, fix)

    def _reports(self, days: Span, filters: Filters) -> list[_Report]:
        try:
            return self._pages(self._query(filters) | {"date1": str(days.first), "date2": str(days.last)})
        except _TooComplexError:
            if len(days) == 1:
                raise
        halves = spans_of(days, (len(days) + 1) // 2)
        return [report for half in halves for report in self._reports(half, filters)]

    def _pages(self, query: dict[str, Any]) -> list[_Report]:
        reports: list[_Report] = []
        distinct: set[tuple[date, str]] = set()
        received = 0
        while True:
            reports.append(report := self.ask(_Report, _PATH, params=query | {"offset": received + 1}))
            received += len(report.data)
            distinct.update(map(_key, report.data))
            self.require_progress(received, len(distinct))
            # The total may be rounded down, so only a short page can be the last.
            if not report.data or (len(report.data) < PAGE_ROWS and received >= report.total_rows):
                return reports

    def _query(self, filters: Filters) -> dict[str, Any]:
        conditions = {
            "lastsignTrafficSource": "organic",
            "lastsignSearchEngineRoot": self._settings.engine,
            "deviceCategory": filters.get("device"),
        }
        goals = (f"ym:s:goal{goal}reaches" for goal in self._settings.goals.values())
        return {
            "ids": self._settings.counter,
            "dimensions": _DIMENSIONS,
            "metrics": ",".join(["ym:s:visits", *goals]),
            "filters": " AND ".join(f"ym:s:{name}=='{value}'" for name, value in conditions.items() if value),
            "sort": _DIMENSIONS,
            "accuracy": "full",
            "limit": PAGE_ROWS,
        }


def _key(row: _Row) -> tuple[date, str]:
    day, address = row.dimensions
    return day.name, address.name or ""


def _doubts(report: _Report) -> list[str]:
    flags = {
        "Yandex Metrica sampled its data, so the numbers are estimates.": report.sampled,
        "Yandex Metrica withheld rows below its privacy threshold.": report.contains_sensitive_data,
    }
    return [doubt for doubt, raised in flags.items() if raised]
