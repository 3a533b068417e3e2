"""Any database that SQLAlchemy reaches, through a query that returns day, page and metrics."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from functools import cached_property
from hashlib import sha256
from importlib.resources import files
from math import ceil
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field, PrivateAttr, model_validator
from sqlalchemy import (
    URL,
    ColumnClause,
    Date,
    Executable,
    String,
    Subquery,
    TextClause,
    bindparam,
    column,
    func,
    select,
    text,
)

from tracker.config.base import ConfigPath, Seconds, Variable
from tracker.days import Span
from tracker.errors import SourceError
from tracker.phrases import phrase
from tracker.sources.base import (
    SEARCH_METRICS,
    Days,
    Engine,
    Fetched,
    FetchedQueries,
    Filters,
    QuerySettings,
    QuerySource,
    QueryTraits,
    Question,
    Setup,
    Traits,
)
from tracker.sources.secrets import database_url, read_file, read_secret
from tracker.sources.sql.connection import connect
from tracker.sources.sql.table import Table, as_day

_DATES = ("start", "end")
_NO_ROWS = Span.starting(date(2000, 1, 1), 1)  # It costs nothing, and shows the columns.
_LAST_SEMICOLON = re.compile(r";\s*(--.*\s*)*\Z")
_LIST_BYTES = 100_000  # ClickHouse takes a statement of 256 kB at most.


class SqlSettings(QuerySettings):
    setup = Setup(
        "A SQL database",
        usual_name="sql",
        one_of=("query_file", "bulk_export"),
        questions=(
            Question(
                "query_file",
                "The file with the query",
                "file",
                intro=("The query returns day, page and metrics, WHERE day >= :start AND day < :end.",),
                unless=("bulk_export",),
            ),
            Question(
                "url_file",
                "The URL, such as postgresql://user:password@host/name",
                "secret",
                unless=("url_env",),
            ),
        ),
    )
    counted = ("engine", "empty_days_are_zero")

    url: str | None = Field(default=None, repr=False)
    url_file: ConfigPath | None = None
    url_env: Variable | None = None
    query: str | None = None
    query_file: ConfigPath | None = None
    bulk_export: Annotated[str, Field(pattern=r"^[\w-]+(\.[\w-]+)?$")] | None = None
    """Where Search Console's bulk export lies: a BigQuery dataset or a ClickHouse database."""
    query_rows: str | None = None
    """A second query, for the rows by day, page and search query."""
    query_rows_file: ConfigPath | None = None
    most_query_rows: Annotated[int, Field(ge=0)] = 20_000_000
    engine: Engine | None = None
    empty_days_are_zero: bool = False
    lag_days: Annotated[int, Field(ge=1, le=60)] = 1
    revised_days: Annotated[int, Field(ge=0, le=120)] = 3
    history_days: Days = 486
    timeout_seconds: Seconds = 600
    _folder: Path = PrivateAttr(default_factory=Path)

    def model_post_init(self, context: Any) -> None:
        self._folder = context["folder"] if context else Path()

    @model_validator(mode="after")
    def _has_one_database_and_one_query(self) -> Self:
        for choice in (("url", "url_env", "url_file"), ("query", "query_file", "bulk_export")):
            if sum(bool(getattr(self, key)) for key in choice) != 1:
                raise ValueError("give exactly one of `{}`, `{}` and `{}`".format(*choice))
        if self.query_rows and self.query_rows_file:
            raise ValueError("give only one of `query_rows` and `query_rows_file`")
        return self

    @classmethod
    def usual(cls, site: str | None) -> dict[str, str]:
        return {"url_env": "TRACKER_SQL_URL"}

    def traits(self) -> Traits:
        queries = QueryTraits(
            self.query_calls_per_run, days_per_fetch=7, most_rows=self.most_query_rows, may_be_late=True
        )
        return Traits(
            engine="google" if self.bulk_export else self.engine,
            metrics=SEARCH_METRICS if self.bulk_export else (),
            history_days=self.history_days,
            days_per_fetch=7 if self.bulk_export else 31,
            lag_days=max(self.lag_days, 3) if self.bulk_export else self.lag_days,
            revised_days=self.revised_days,
            empty_days_are_zero=self.empty_days_are_zero,
            queries=queries if self.keep_queries else None,
        )

    def database(self) -> URL:
        url = database_url(self.url or read_secret(self.url_file, self.url_env, "url"))
        if url is None:
            raise SourceError(
                phrase(
                    "Cannot read the database's URL. Write it as postgresql://user:password@host/name, with "
                    "an @ in the password as %40."
                )
            )
        if url.get_backend_name() == "sqlite" and url.database and "uri" not in url.query:
            file = self._folder / url.database
            if not file.is_file():
                raise SourceError(
                    phrase("There is no database at {file}. Check the source's URL.", file=file)
                )
            return url.set(database=str(file))
        return url

    def query_text(self, warehouse: str = "bigquery") -> str:
        if self.bulk_export:
            return self._shipped(f"{warehouse}_pages.sql")
        return read_file(self.query_file, "Check `query_file`.") if self.query_file else self.query or ""

    def query_rows_text(self, warehouse: str) -> str | None:
        """None if there is no second query."""
        if self.query_rows_file:
            return read_file(self.query_rows_file, "Check `query_rows_file`.")
        return self.query_rows or (self._shipped(f"{warehouse}_queries.sql") if self.bulk_export else None)

    def definition(self, *more: str) -> str:
        return super().definition(*self.query_text().split())

    def open(self) -> "Sql":
        return Sql(self)

    def _shipped(self, name: str) -> str:
        shipped = files("tracker.sources.sql").joinpath(name).read_text(encoding="utf-8")
        return shipped.format(dataset=self.bulk_export)


class Sql(QuerySource):
    def __init__(self, settings: SqlSettings) -> None:
        super().__init__(settings)
        self._settings, self._url = settings, settings.database()
        self._warehouse = "clickhouse" if "clickhouse" in self._url.drivername else "bigquery"
        self._totals = _statement(settings.query_text(self._warehouse))
        self._headers: dict[TextClause, Table] = {}

    def fetch(self, days: Span, filters: Filters) -> Fetched:
        table = self._run(self._totals, days)
        self._headers[self._totals] = Table(table.names, ())
        # The rows of a page's queries, named and hidden, add up to its total when they are stored.
        return Fetched(
            ((day, page, values) for day, page, _, values in table.records()), table.metrics(), days
        )

    def has_queries(self) -> bool:
        header = self._header(self._by_query)
        if self._by_query is not self._totals and not header.is_by_query:
            raise SourceError(
                phrase(
                    "`query_rows` returns the columns {columns}. It must return day, page, query, clicks, "
                    "impressions and position.",
                    columns=header.columns,
                )
            )
        return header.is_by_query

    def query_definition(self) -> str:
        return sha256(" ".join(self._by_query.text.split()).encode()).hexdigest()

    def fetch_queries(self, days: Span, addresses: Sequence[str] | None) -> Iterator[FetchedQueries]:
        if addresses is None:
            tables = [self._run(self._by_query, days)]
        else:
            columns = {
                name: self._column(self._by_query, name) for name in self._header(self._by_query).columns
            }
            rows, page = select(*columns.values()).select_from(_subquery(self._by_query)), columns["page"]
            tables = [self._run(rows.where(page.in_(some)), days) for some in _lists(addresses)]
        held = {day for table in tables for day in table.days}
        if addresses is not None and not held.issuperset(days):
            held.update(self.count_queries(days))  # These pages may be quiet, or the day may be missing.
        yield FetchedQueries(days, (record for table in tables for record in table.records()), held)

    def addresses(self, days: Span) -> Iterable[str]:
        distinct = select(self._column(self._totals, "page")).select_from(_subquery(self._totals)).distinct()
        return [str(address) for (address,) in self._run(distinct, days).rows if address]

    def count_queries(self, days: Span) -> Counter[date]:
        day, counts = self._column(self._by_query, "day"), Counter[date]()
        counted = select(day, func.count()).select_from(_subquery(self._by_query)).group_by(day)
        for cell, count in self._run(counted, days).rows:
            counts[as_day(cell)] += count
        return counts

    def check(self) -> str:
        gives = f"The query runs, and gives {', '.join(self._header(self._totals).metrics())}"
        return f"{gives}, also by query." if self.traits.queries and self.has_queries() else f"{gives}."

    def close(self) -> None:
        """No connection outlives a query."""

    @cached_property
    def _by_query(self) -> TextClause:
        """It is read late, so that a fault in it costs no totals."""
        own = self._settings.query_rows_text(self._warehouse)
        return self._totals if own is None else _statement(own)

    def _header(self, statement: TextClause) -> Table:
        if statement not in self._headers:
            self._headers[statement] = Table(self._run(statement, _NO_ROWS).names, ())
        self._headers[statement].metrics()  # Refuses wrong columns.
        return self._headers[statement]

    def _column(self, statement: TextClause, name: str) -> ColumnClause[Any]:
        return column(self._header(statement).name_of(name), String if name == "page" else None)

    def _run(self, statement: Executable, days: Span) -> Table:
        self.calls += 1
        # With the end a day later, the last day is whole whether the query compares dates or timestamps.
        dates = {"start": days.first, "end": days.last + timedelta(1)}
        with connect(self._url, self._settings.timeout_seconds) as connection:
            result = connection.execute(statement, dates)
            return Table(list(result.keys()), result.all())


def _statement(sql: str) -> TextClause:
    """It ends so that it can also stand in brackets."""
    statement = text(_LAST_SEMICOLON.sub("", sql) + "\n")
    if (taken := set(statement.compile().params)) != set(_DATES):
        parameters = [f":{name}" for name in sorted(taken)] or phrase("none")
        raise SourceError(
            phrase(
                "The query must take the parameters :start and :end (WHERE day >= :start AND day < :end), "
                "but takes {parameters}. Write a colon in text as \\: and a cast as CAST(:start AS date).",
                parameters=parameters,
            )
        )
    return statement.bindparams(*(bindparam(name, type_=Date) for name in _DATES))


def _subquery(statement: TextClause) -> Subquery:
    return statement.columns().subquery("summed")


def _lists(texts: Sequence[str]) -> list[Sequence[str]]:
    """The same texts, in lists that are short enough to bind."""
    count = ceil(sum(len(each.encode()) + 20 for each in texts) / _LIST_BYTES)
    return [texts[first::count] for first in range(count)]
