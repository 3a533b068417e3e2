"""A connection to the user's database that only reads, and whose errors hold no secret."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil
from pkgutil import resolve_name
from typing import Any
from urllib.parse import quote

import sqlalchemy
from sqlalchemy import URL, Connection, NullPool, create_engine, event
from sqlalchemy.exc import NoSuchModuleError

from tracker.errors import SourceError
from tracker.phrases import Private, phrase
from tracker.sources.secrets import quotable

_SECRET_PARAMETER = re.compile("pass|pwd|token|secret|key|credential|odbc", re.IGNORECASE)


@contextmanager
def connect(url: URL, seconds: float) -> Iterator[Connection]:
    """A transaction that is never committed, and that refuses to write where the database can."""
    backend = url.get_backend_name()
    is_connected = False
    try:
        with _engine(url, seconds).connect() as connection:
            if backend == "postgresql":
                connection.exec_driver_sql("SET TRANSACTION READ ONLY")
                connection.exec_driver_sql(f"SET LOCAL statement_timeout = {ceil(seconds * 1000)}")
            elif backend == "sqlite":
                connection.exec_driver_sql("PRAGMA query_only = ON")
            is_connected = True
            yield connection
    except SourceError:
        raise
    except (ImportError, NoSuchModuleError):
        raise SourceError(
            phrase(
                "There is no driver for {driver}. Install it beside the tracker, as docs/sources.md shows.",
                driver=url.drivername,
            )
        ) from None
    except Exception as error:  # Drivers raise what they like, and may quote the address.
        said = str(getattr(error, "orig", None) or error).strip().partition("\n")[0]
        cause = quotable(said, _secrets(url))
        if is_connected:
            cause, fix = Private(cause, phrase("the query was refused")), phrase("Check the query.")
        else:
            cause, fix = (
                Private(cause, phrase("no connection")),
                phrase("Check the database's address, user and password."),
            )
        raise SourceError(phrase("The database failed ({cause}). {fix}", cause=cause, fix=fix)) from None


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
