"""Any database that SQLAlchemy reaches, through a query that returns day, page and metrics."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import date, timedelta
from importlib.resources import files
from math import ceil, isinf
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated, Any, Self
from urllib.parse import quote

import sqlalchemy
from pydantic import Field, PrivateAttr, model_validator
from sqlalchemy import URL, Connection, Date, NullPool, bindparam, create_engine, event, text
from sqlalchemy.exc import NoSuchModuleError

from tracker.config.base import ConfigPath, Seconds, Variable
from tracker.days import Span
from tracker.errors import SourceError
from tracker.metrics import CTR
from tracker.sources.base import (
    SEARCH_METRICS,
    Days,
    Engine,
    Fetched,
    FetchedSettings,
    Filters,
    Question,
    Record,
    Setup,
    Source,
    Traits,
)
from tracker.sources.secrets import database_url, quotable, read_file, read_secret

_DATES = ("start", "end")
_COLUMN_NAMES = {"date": "day", "url": "page"}
_SECRET_PARAMETER = re.compile("pass|pwd|token|secret|key|credential|odbc", re.IGNORECASE)


class SqlSettings(FetchedSettings):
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
    """The BigQuery dataset of a Search Console bulk export, which is read with the shipped query."""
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
        return self

    @classmethod
    def usual(cls, site: str | None) -> dict[str, str]:
        return {"url_env": "TRACKER_SQL_URL"}

    def traits(self) -> Traits:
        return Traits(
            engine="google" if self.bulk_export else self.engine,
            metrics=SEARCH_METRICS if self.bulk_export else (),
            history_days=self.history_days,
            days_per_fetch=7 if self.bulk_export else 31,
            lag_days=max(self.lag_days, 3) if self.bulk_export else self.lag_days,
            revised_days=self.revised_days,
            empty_days_are_zero=self.empty_days_are_zero,
        )

    def database(self) -> URL:
        url = database_url(self.url or read_secret(self.url_file, self.url_env, "url"))
        if url is None:
            raise SourceError(
                "Cannot read the database's URL. Write it as postgresql://user:password@host/name, "
                "with an @ in the password as %40."
            )
        if url.get_backend_name() == "sqlite" and url.database and "uri" not in url.query:
            file = self._folder / url.database
            if not file.is_file():
                raise SourceError(f"There is no database at {file}. Check the source's URL.")
            return url.set(database=str(file))
        return url

    def query_text(self) -> str:
        if self.bulk_export:
            shipped = files("tracker.sources").joinpath("bulk_export.sql").read_text(encoding="utf-8")
            return shipped.format(dataset=self.bulk_export)
        return read_file(self.query_file, "Check `query_file`.") if self.query_file else self.query or ""

    def definition(self, *more: str) -> str:
        return super().definition(*self.query_text().split())

    def open(self) -> "Sql":
        return Sql(self)


class Sql(Source):
    def __init__(self, settings: SqlSettings) -> None:
        super().__init__(settings)
        self._settings, self._url = settings, settings.database()
        query = text(settings.query_text())
        if (taken := set(query.compile().params)) != set(_DATES):
            raise SourceError(
                "The query must take the parameters :start and :end (WHERE day >= :start AND day < :end), "
                f"but takes {', '.join(f':{name}' for name in sorted(taken)) or 'none'}. "
                "Write a colon in text as \\: and a cast as CAST(:start AS date)."
            )
        self._query = query.bindparams(*(bindparam(name, type_=Date) for name in _DATES))

    def fetch(self, days: Span, filters: Filters) -> Fetched:
        # With the end a day later, the last day is whole whether the query compares dates or timestamps.
        dates = {"start": days.first, "end": days.last + timedelta(1)}
        with self._connection() as connection:
            result = connection.execute(self._query, dates)
            columns = [_COLUMN_NAMES.get(name, name) for name in map(str.lower, result.keys())]
            metrics = _metrics(columns)
            return Fetched(_records(result.all(), columns, metrics), metrics, days)

    def check(self) -> str:
        fetched = self.fetch(Span.starting(date(2000, 1, 1), 1), {})  # A day without rows costs nothing.
        return f"The query runs, and gives {', '.join(fetched.metrics)}."

    def close(self) -> None:
        """No connection outlives a query."""

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        """A transaction that is never committed, and that refuses to write where the database can."""
        self.calls += 1
        backend, seconds = self._url.get_backend_name(), self._settings.timeout_seconds
        fix = "Check the database's address, user and password."
        try:
            with _engine(self._url, seconds).connect() as connection:
                if backend == "postgresql":
                    connection.exec_driver_sql("SET TRANSACTION READ ONLY")
                    connection.exec_driver_sql(f"SET LOCAL statement_timeout = {ceil(seconds * 1000)}")
                elif backend == "sqlite":
                    connection.exec_driver_sql("PRAGMA query_only = ON")
                fix = "Check the query."
                yield connection
        except SourceError:
            raise
        except (ImportError, NoSuchModuleError):
            raise SourceError(
                f"There is no driver for {self._url.drivername}. Install it beside the tracker, "
                "as docs/sources.md shows."
            ) from None
        except Exception as error:  # Drivers raise what they like, and may quote the address.
            said = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
            raise SourceError(f"The database failed ({quotable(said, _secrets(self._url))}). {fix}") from None


def _engine(url: URL, seconds: float) -> sqlalchemy.Engine:
    engine = create_engine(url, poolclass=NullPool)

    @event.listens_for(engine, "do_connect")
    def _configure(_dialect: object, _record: object, _arguments: object, options: dict[str, Any]) -> None:
        if engine.driver == "psycopg":
            options.update(
                connect_timeout=ceil(seconds), prepare_threshold=None
            )  # A pooler would mix them up.
        elif engine.name == "bigquery":  # Its URL takes neither.
            options["prefer_bqstorage_client"] = False  # Or it warns that an optional package is missing.
            client = options["client"]
            job = client.default_query_job_config or resolve_name("google.cloud.bigquery:QueryJobConfig")()
            job.job_timeout_ms = ceil(seconds * 1000)
            client.default_query_job_config = job

    return engine


def _secrets(url: URL) -> list[str]:
    named = [values for name, values in url.normalized_query.items() if _SECRET_PARAMETER.search(name)]
    plain = [url.password or "", *(value for values in named for value in values)]
    return [*plain, *(quote(secret, safe="") for secret in plain)]


def _metrics(columns: Sequence[str]) -> list[str]:
    metrics = [name for name in columns if name not in ("day", "page", CTR)]  # CTR is always derived.
    is_named = len(set(columns)) == len(columns) and all(re.fullmatch(r"\w+", name) for name in metrics)
    if not ({"day", "page"}.issubset(columns) and metrics and is_named):
        raise SourceError(
            f"The query returns the columns {', '.join(columns)}. It must return day, page and at least "
            "one metric, each under a name of its own: use AS."
        )
    return metrics


def _records(rows: Iterable[Sequence[Any]], columns: Sequence[str], metrics: list[str]) -> Iterator[Record]:
    for cells in rows:
        row = dict(zip(columns, cells, strict=True))
        yield _day(row["day"]), str(row["page"] or ""), {name: _number(name, row[name]) for name in metrics}


def _day(cell: object) -> date:
    try:
        return date.fromisoformat(str(cell)[:10])
    except ValueError:
        raise SourceError("The query's column `day` holds something that is not a date. Cast it.") from None


def _number(name: str, cell: Any) -> float | None:
    """The cell is never quoted: it may be a customer's name."""
    if cell is None:
        return None
    with suppress(TypeError, ValueError):
        if not isinf(number := float(cell)):
            return number
    raise SourceError(f"The query's column `{name}` holds something that is not a number. Cast or drop it.")
