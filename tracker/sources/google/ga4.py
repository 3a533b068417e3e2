"""Google Analytics 4: organic sessions, key events and revenue by landing page and day."""

from datetime import date, timedelta
from typing import TYPE_CHECKING, Annotated, Any

from pydantic import Field

from tracker.config.base import Address, NumericId
from tracker.days import Span
from tracker.errors import SourceError
from tracker.sources.base import Days, Engine, Filters, Question, Record, Setup, Traits, rows_of
from tracker.sources.google.api import (
    CREDENTIALS_QUESTION,
    GoogleClient,
    GoogleModel,
    GoogleSettings,
    fault_of,
)
from tracker.sources.http import Reply, TryAgainError

if TYPE_CHECKING:
    from tracker.sources.rows import Rows

PAGE_ROWS = 100_000
_CONCURRENCY_SECONDS = 30
_DOUBTS = {
    "samplingMetadatas": "GA4 sampled its data, so the numbers are estimates.",
    "subjectToThresholding": "GA4 applied thresholding, which withholds small rows.",
    "dataLossFromOtherRow": "GA4 merged some pages into its (other) row.",
    "dataTruncationReasons": "GA4 left out part of the days asked for, such as those past its retention.",
    "emptyReason": "GA4 withheld a whole report.",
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
        )

    def open(self) -> "Ga4":
        return Ga4(self)


class _Text(GoogleModel):
    value: str = ""


class _Number(GoogleModel):
    value: float | None = None


class _Row(GoogleModel):
    dimension_values: tuple[_Text, ...]
    metric_values: tuple[_Number, ...]


class _Report(GoogleModel):
    rows: tuple[_Row, ...] = ()
    row_count: int = 0
    metadata: dict[str, Any] | None = None


class Ga4(GoogleClient):
    title = "Google Analytics"

    def __init__(self, settings: Ga4Settings) -> None:
        super().__init__(settings)
        self._settings, self._metrics = settings, settings.metric_names()

    def last_day(self, today: date) -> date:
        return today - timedelta(self._settings.traits().lag_days)

    def fetch(self, days: Span, filters: Filters) -> "Rows":
        query = self._query(str(days.first), str(days.last), filters)
        rows: list[_Row] = []
        doubts: set[str] = set()
        while True:
            report = self._run(query | {"offset": str(len(rows))})
            rows += report.rows
            doubts |= {doubt for flag, doubt in _DOUBTS.items() if (report.metadata or {}).get(flag)}
            if not report.rows or len(rows) >= report.row_count:
                break
        distinct = {tuple(text.value for text in row.dimension_values): row for row in rows}
        if len(distinct) < report.row_count:
            doubts.add("GA4 sent fewer rows than it counted.")
        # An overflow row may say "(other)" in every column, the date too.
        records = (
            self._record(row) for key, row in distinct.items() if key[0].isdigit() and key[1][:1] == "/"
        )
        return rows_of(records, list(self._metrics), () if doubts else days, warnings=sorted(doubts))

    def check(self) -> str:
        self._run(self._query("7daysAgo", "yesterday", {}) | {"limit": "1"})
        return f"Property {self._settings.property} can be read by {self.login.account}."

    def explain(self, reply: Reply) -> SourceError | TryAgainError:
        said = fault_of(reply).message
        if reply.status == 429 and "concurrent" in said:
            return self.throttled(reply, _CONCURRENCY_SECONDS)
        if reply.status == 429 and "Exhausted" in said:  # The hour's or the day's tokens.
            return self.quota_spent()
        no_access = (
            f"Add {self.login.account} as a viewer of property {self._settings.property} "
            "(Admin, Property access management), or correct `property`."
        )
        return self.google_refusal(reply, no_access)

    def _run(self, query: dict[str, Any]) -> _Report:
        report = self.ask(_Report, f"/v1beta/properties/{self._settings.property}:runReport", json=query)
        if (report.metadata or {}).get("schemaRestrictionResponse", {}).get("activeMetricRestrictions"):
            # It would be sent as zeros.
            raise SourceError(
                "GA4 hides revenue from this account. Lift that restriction, or drop `revenue`."
            )
        return report

    def _query(self, first: str, last: str, filters: Filters) -> dict[str, Any]:
        settings = self._settings
        dimensions = [
            "date",
            "landingPagePlusQueryString" if settings.with_query_string else "landingPage",
            *(["hostName"] if settings.with_host else []),
        ]
        conditions = {
            "sessionDefaultChannelGroup": "Organic Search",
            "sessionSource": settings.engine,
            "deviceCategory": filters.get("device"),
        }
        matches = [
            {"filter": {"fieldName": name, "stringFilter": {"matchType": "EXACT", "value": value}}}
            for name, value in conditions.items()
            if value
        ]
        return {
            "dateRanges": [{"startDate": first, "endDate": last}],
            "dimensions": [{"name": name} for name in dimensions],
            "metrics": [{"name": name} for name in self._metrics.values()],
            "dimensionFilter": {"andGroup": {"expressions": matches}} if len(matches) > 1 else matches[0],
            "orderBys": [{"dimension": {"dimensionName": name}} for name in dimensions],
            "limit": str(PAGE_ROWS),
        }

    def _record(self, row: _Row) -> Record:
        day, path, *host = (text.value for text in row.dimension_values)
        address = f"https://{host[0]}{path}" if host else path
        values = dict(zip(self._metrics, (number.value for number in row.metric_values), strict=True))
        return date.fromisoformat(day), address, values
