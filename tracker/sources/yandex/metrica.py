"""Yandex Metrica: organic visits and goals by landing page and day."""

from datetime import date
from typing import Annotated, Any

from pydantic import AfterValidator, AliasPath, Field

from tracker.config.base import Address, NumericId
from tracker.days import Span, spans_of
from tracker.errors import SourceError
from tracker.phrases import phrase
from tracker.sources.base import Days, Engine, Fetched, Filters, Question, Setup, Traits, has_small_rows
from tracker.sources.http import ApiClient, Count, PageOfRows, Reply, ReplyModel, TryAgainError
from tracker.sources.yandex.api import YandexLogin, YandexSettings, token_question

PAGE_ROWS = 10_000
_PATH = "/stat/v1/data"
_DIMENSIONS = "ym:s:date,ym:s:startURL"
# The visit's own source. The last significant one credits later direct visits, from any device, to a search.
_ATTRIBUTION = "last"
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
            keeps_all_days=True,
        )

    def definition(self, *more: str) -> str:
        return super().definition(_ATTRIBUTION)

    def open(self) -> "Metrica":
        return Metrica(self)


class _Row(ReplyModel):
    day: date = Field(validation_alias=AliasPath("dimensions", 0, "name"))
    address: str | None = Field(default=None, validation_alias=AliasPath("dimensions", 1, "name"))
    metrics: tuple[Count | None, ...]

    @property
    def key(self) -> tuple[date, str]:
        return self.day, self.address or ""


class _Report(PageOfRows):
    rows: tuple[_Row, ...] = Field(validation_alias="data")
    total_rows: int = 0
    total_rows_rounded: bool = False
    sampled: bool = False
    contains_sensitive_data: bool = False

    def is_last(self, received: int) -> bool:
        """The total may be rounded down, so only a short page can be the last."""
        return len(self.rows) < PAGE_ROWS and received >= self.total_rows


class _Cause(ReplyModel):
    error_type: str = ""


class _Fault(ReplyModel):
    errors: tuple[_Cause, ...] = ()
    message: str = ""


class _TooComplexError(SourceError):
    """A range that Metrica will only answer in parts."""


class _TooSlowError(TryAgainError, _TooComplexError): ...


class Metrica(ApiClient):
    title = "Yandex Metrica"
    query_in = "params"

    def __init__(self, settings: MetricaSettings) -> None:
        super().__init__(settings, YandexLogin(settings))
        self._settings = settings

    def fetch(self, days: Span, filters: Filters) -> Fetched:
        reports, names = self._reports(days, filters), self.traits.metrics
        rows = {row.key: row.metrics for report in reports for row in report.rows}
        if any(len(numbers) != len(names) for numbers in rows.values()):
            raise self.malformed()
        self.require_within(days, (day for day, _ in rows))
        doubts = []
        if any(report.sampled for report in reports):
            doubts.append(phrase("Yandex Metrica sampled its data, so the numbers are estimates."))
        visits = ((day, address, numbers[0]) for (day, address), numbers in rows.items() if address)
        if any(report.contains_sensitive_data for report in reports) and not has_small_rows(visits):
            doubts.append(phrase("Yandex Metrica may have withheld rows below its privacy threshold."))
        records = ((*key, dict(zip(names, numbers, strict=True))) for key, numbers in rows.items())
        return Fetched(records, names, () if doubts else days, doubts)

    def check(self) -> str:
        self.ask(_Report, _PATH, self._query({}) | {"limit": 1})
        return f"The token can read counter {self._settings.counter}."

    def explain(self, reply: Reply) -> SourceError:
        fault = reply.read(_Fault) or _Fault()
        causes = {cause.error_type for cause in fault.errors}
        if causes & _DAILY_QUOTAS:
            return self.quota_spent()
        if reply.status == 420:
            return self.throttled(reply)
        if causes & {"query_error", "too_much_rows"}:
            return _TooComplexError(
                phrase("Yandex Metrica finds even one day too complex. List fewer `goals`.")
            )
        if "timeout" in causes:
            slow = phrase("Yandex Metrica times out even on one day. The next run tries again.")
            return _TooSlowError(slow, attempts=2)
        if "access_denied" in causes:
            fix: str = phrase(
                "Give the token's account access to counter {counter}, with metrika:read.",
                counter=self._settings.counter,
            )
        else:
            fix = self.login.remedy if reply.status in (401, 403) else "Check `counter` and `goals`."
        return self.refusal(reply, fault.message, fix)

    def _reports(self, days: Span, filters: Filters) -> list[_Report]:
        query = self._query(filters) | {"date1": str(days.first), "date2": str(days.last)}
        try:
            reports = list(self.paged(_Report, _PATH, lambda offset: query | {"offset": offset + 1}))
        except _TooComplexError:
            if len(days) == 1:
                raise
            halves = spans_of(days, (len(days) + 1) // 2)
            return [report for half in halves for report in self._reports(half, filters)]
        counted = 0 if reports[0].total_rows_rounded else reports[0].total_rows
        if sum(len(report.rows) for report in reports) < counted:
            raise self.malformed()
        return reports

    def _query(self, filters: Filters) -> dict[str, Any]:
        conditions = {
            f"{_ATTRIBUTION}TrafficSource": "organic",
            f"{_ATTRIBUTION}SearchEngineRoot": self._settings.engine,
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
