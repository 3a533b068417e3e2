"""Google Analytics 4: organic sessions, key events and revenue by landing page and day."""

from datetime import date
from typing import Annotated, Any

from pydantic import Field

from tracker.config.base import Address, NumericId
from tracker.days import Span
from tracker.errors import SourceError
from tracker.phrases import phrase
from tracker.sources.base import (
    Days,
    Engine,
    Fetched,
    Filters,
    Question,
    Record,
    Setup,
    Traits,
    has_small_rows,
)
from tracker.sources.google.api import CREDENTIALS_QUESTION, Fault, GoogleClient, GoogleModel, GoogleSettings
from tracker.sources.http import PageOfRows, Reply

PAGE_ROWS = 100_000
_CONCURRENCY_SECONDS = 30
# Unlike Google, these send visitors under many names, such as yandex.ru, ya.ru and cn.bing.com.
_SOURCE_PATTERNS = {"yandex": r"(.+\.)?(yandex(\..+)?|ya\.ru)", "bing": r"(.+\.)?bing(\..+)?"}
_THRESHOLDING = phrase("GA4 applied thresholding, which may have withheld small rows.")
_DOUBTS = {
    "subjectToThresholding": _THRESHOLDING,
    "samplingMetadatas": phrase("GA4 sampled its data, so the numbers are estimates."),
    "dataLossFromOtherRow": phrase("GA4 merged some pages into its (other) row."),
    "dataTruncationReasons": phrase(
        "GA4 left out part of the days asked for, such as those past its retention."
    ),
    "emptyReason": phrase("GA4 withheld a whole report."),
}


class Ga4Settings(GoogleSettings):
    setup = Setup(
        "Google Analytics 4",
        usual_name="ga4",
        questions=(
            Question("property", "The numeric property id"),
            Question("engine", "Count one engine (google, yandex, bing)", "optional"),
            CREDENTIALS_QUESTION,
        ),
    )
    scope = "https://www.googleapis.com/auth/analytics.readonly"
    counted = ("property", "engine", "key_events", "revenue", "with_query_string", "with_host")

    property: NumericId
    engine: Engine | None = None
    key_events: tuple[Annotated[str, Field(pattern=r"^\w+$")], ...] = Field(default=(), max_length=7)
    revenue: bool = False
    with_query_string: bool = False
    """For a site whose pages differ by a parameter, as in ``/?p=12``."""
    with_host: bool = False
    """For a property that spans several hosts."""
    history_days: Days = 486
    api_url: Address = "https://analyticsdata.googleapis.com"

    def metric_names(self) -> dict[str, str]:
        """GA4's name for each stored metric."""
        events = {name.lower(): f"keyEvents:{name}" for name in self.key_events}
        revenue = {"revenue": "totalRevenue"} if self.revenue else {}
        return {"sessions": "sessions", "key_events": "keyEvents", **revenue, **events}

    def traits(self) -> Traits:
        return Traits(
            engine=self.engine,
            metrics=tuple(self.metric_names()),
            history_days=self.history_days,
            lag_days=3,  # Its figures move for 48 hours, and nothing marks a day as final.
            revised_days=3,
            filters=frozenset({"device"}),
            keeps_all_days=True,
        )

    def definition(self, *more: str) -> str:
        return super().definition(*filter(None, [_SOURCE_PATTERNS.get(self.engine or "")]))

    def open(self) -> "Ga4":
        return Ga4(self)


class _Text(GoogleModel):
    value: str = ""


class _Number(GoogleModel):
    value: Annotated[float, Field(gt=-1e15, lt=1e15)]


class _Row(GoogleModel):
    dimension_values: tuple[_Text, ...]
    metric_values: tuple[_Number, ...]

    @property
    def key(self) -> tuple[str, ...]:
        return tuple(text.value for text in self.dimension_values)


class _Report(GoogleModel, PageOfRows):
    rows: tuple[_Row, ...] = ()
    row_count: int = 0
    kind: object = None
    metric_headers: object = None
    metadata: dict[str, Any] | None = None

    def is_last(self, received: int) -> bool:
        return 0 < self.row_count <= received

    def doubts(self) -> list[str]:
        flags = self.metadata or {}
        if flags.get("schemaRestrictionResponse", {}).get("activeMetricRestrictions"):  # They come as zeros.
            raise SourceError(
                phrase("GA4 hides revenue from this account. Lift that restriction, or drop `revenue`.")
            )
        return [doubt for flag, doubt in _DOUBTS.items() if flags.get(flag)]


class Ga4(GoogleClient):
    title = "Google Analytics"

    def __init__(self, settings: Ga4Settings) -> None:
        super().__init__(settings)
        self._settings, self._metrics = settings, settings.metric_names()
        self._path = f"/v1beta/properties/{settings.property}:runReport"

    def fetch(self, days: Span, filters: Filters) -> Fetched:
        query = self._query(str(days.first), str(days.last), filters)
        reports = list(self.paged(_Report, self._path, lambda offset: query | {"offset": str(offset)}))
        rows = {row.key: row for report in reports for row in report.rows}
        doubts = {doubt for report in reports for doubt in report.doubts()}
        if len(rows) < max(report.row_count for report in reports):
            doubts.add(phrase("GA4 sent fewer rows than it counted."))
        records = [record for row in rows.values() if (record := self._record(row))]
        self.require_within(days, (day for day, _, _ in records))
        if has_small_rows((day, page, values["sessions"]) for day, page, values in records):
            doubts.discard(_THRESHOLDING)
        return Fetched(records, list(self._metrics), () if doubts else days, sorted(doubts))

    def check(self) -> str:
        self.ask(_Report, self._path, self._query("7daysAgo", "yesterday", {}) | {"limit": "1"}).doubts()
        return f"Property {self._settings.property} can be read by {self.account}."

    def explain(self, reply: Reply) -> SourceError:
        fault = reply.read(Fault) or Fault()
        if reply.status == 429 and "concurrent" in fault.message:
            return self.throttled(reply, _CONCURRENCY_SECONDS)
        if reply.status == 429 and "Exhausted" in fault.message:  # The hour's or the day's tokens.
            return self.quota_spent()
        no_access = phrase(
            "Add {account} as a viewer of property {property} (Admin, Property access management), or "
            "correct `property`.",
            account=self.account,
            property=self._settings.property,
        )
        return self.google_refusal(reply, fault, no_access)

    def _query(self, first: str, last: str, filters: Filters) -> dict[str, Any]:
        settings = self._settings
        dimensions = [
            "date",
            "landingPagePlusQueryString" if settings.with_query_string else "landingPage",
            *(["hostName"] if settings.with_host else []),
        ]
        conditions = {
            "sessionDefaultChannelGroup": "Organic Search",
            "sessionSource": _SOURCE_PATTERNS.get(settings.engine or "", settings.engine),
            "deviceCategory": filters.get("device"),
        }
        matches = [_matching(name, value) for name, value in conditions.items() if value]
        return {
            "dateRanges": [{"startDate": first, "endDate": last}],
            "dimensions": [{"name": name} for name in dimensions],
            "metrics": [{"name": name} for name in self._metrics.values()],
            "dimensionFilter": {"andGroup": {"expressions": matches}} if len(matches) > 1 else matches[0],
            "orderBys": [{"dimension": {"dimensionName": name}} for name in dimensions],
            "limit": str(PAGE_ROWS),
        }

    def _record(self, row: _Row) -> Record | None:
        """None for what is no page. An overflow row may say "(other)" in every column, the date too."""
        try:
            day, path, *host = row.key
            values = dict(zip(self._metrics, (number.value for number in row.metric_values), strict=True))
            if day == "(other)" or not path.startswith("/"):
                return None
            return date.fromisoformat(day), f"https://{host[0]}{path}" if host else path, values
        except ValueError:
            raise self.malformed() from None


def _matching(name: str, value: str) -> dict[str, Any]:
    how = "FULL_REGEXP" if value in _SOURCE_PATTERNS.values() else "EXACT"
    return {"filter": {"fieldName": name, "stringFilter": {"matchType": how, "value": value}}}
