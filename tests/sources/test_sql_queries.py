"""Rows by day, page and query from a database. SQLite stands in for BigQuery."""

import sqlite3
from collections import Counter
from contextlib import closing
from datetime import date

import psycopg
import pytest

from tests.support.service import configure
from tests.support.stored import journalled, stored, stored_queries
from tests.support.warehouse import COLUMNS, ODD_PAGE, ODD_QUERY, bulk_export
from tracker.sources.sql import source
from tracker.stats.query_rows import QueryCoverage

pytestmark = pytest.mark.usefixtures("clock")

TABLE = "`gsc.searchdata_url_impression`"
IN_RANGE = f"FROM {TABLE} WHERE data_date >= :start AND data_date < :end AND search_type = 'WEB'"
DAY = date(2026, 2, 27)


def use(**settings):
    configure(
        "gsc", {"kind": "sql", "url": "sqlite:///gsc.db", "history_days": 20, "lag_days": 3, **settings}
    )


def execute(statement, rows=((),)):
    with closing(sqlite3.connect("gsc.db")) as database, database:
        database.executemany(statement, rows) if rows[0] else database.execute(statement)


@pytest.fixture
def published():
    rows, named = bulk_export(days=12, pages=6), Counter()
    execute(f"CREATE TABLE {TABLE} ({', '.join(COLUMNS)})")
    execute(f"INSERT INTO {TABLE} VALUES (?, ?, ?, ?, ?, ?, ?)", rows)
    for day, url, query, kind, clicks, *_ in rows:
        page = ODD_PAGE if ODD_PAGE in url else url.removeprefix("https://example.com")
        if query and kind == "WEB":
            named[date.fromisoformat(day), page, query] += clicks
    return named


@pytest.mark.parametrize(
    "settings",
    [{"bulk_export": "gsc"}, {"query": f"SELECT data_date AS day, url, query, clicks {IN_RANGE}; -- All."}],
)
def test_named_queries_are_kept_and_hidden_ones_stay_in_the_totals(tracker, published, settings):
    use(**settings)
    assert not tracker("collect").err
    assert stored_queries("gsc")[0] == published
    named = published[DAY, "/blog/p0", "tea"] + published[DAY, "/blog/p0", "about /blog/p0"]
    assert stored("gsc", "clicks")["/blog/p0", DAY] > named
    assert "also by query" in tracker("doctor", status=1).out

    execute(f"UPDATE {TABLE} SET query = 'coffee' WHERE query = 'tea'")
    tracker("collect")
    assert len({day for day, _, query in stored_queries("gsc")[0] if query == "coffee"}) == 3


def test_a_large_sites_rows_stay_in_the_warehouse_but_for_what_tests_need(tracker, published, monkeypatch):
    monkeypatch.setattr(source, "_LIST_BYTES", 100)
    use(bulk_export="gsc", most_query_rows=100)
    tracker("collect")
    assert stored_queries("gsc") == ({}, {})
    assert "only what tests need" in tracker("sources").out

    tracker("add --change title --on 2026-02-18 --window 7d --control /shop/p1 --page", ODD_PAGE)
    tracker("collect")
    pages, last = (ODD_PAGE, "/shop/p1"), date(2026, 2, 25)
    rows, coverage = stored_queries("gsc")
    assert rows == {key: clicks for key, clicks in published.items() if key[1] in pages and key[0] <= last}
    assert rows[last, ODD_PAGE, ODD_QUERY]
    assert coverage == {key[:2]: QueryCoverage.COMPLETE for key in rows}

    tracker("cancel 1")
    execute(f"DELETE FROM {TABLE} WHERE url LIKE '%/shop/p1' AND data_date = '{last}'")
    tracker("collect")
    assert stored_queries("gsc")[0] == {key: rows[key] for key in rows if key[:2] != (last, "/shop/p1")}
    assert journalled("queries_in_warehouse") == ["queries_in_warehouse"]

    use(bulk_export="gsc")
    tracker("collect")
    assert len(stored_queries("gsc")[0]) == len(published) - 2


@pytest.mark.parametrize("most", [0, 10**6])
def test_a_day_that_a_second_table_lacks_is_unknown_until_it_comes(tracker, postgres_url, most):
    """A page without rows on a day that the table has is quiet."""
    with psycopg.connect(postgres_url, autocommit=True) as database:
        database.execute("""
            CREATE TABLE pages AS SELECT date '2026-02-20' + n AS day, page, 9 AS clicks
                FROM generate_series(0, 7) n, unnest('{/a,/b}'::text[]) page;
            CREATE TABLE queries ("Date" date, "URL" text, query text, clicks int);
            INSERT INTO queries VALUES ('2026-02-20', '/a', 'tea', 5), ('2026-02-21', '/b', 'tea', 4)
        """)
        use(
            url=postgres_url,
            query="SELECT * FROM pages WHERE day >= :start AND day < :end",
            query_rows='SELECT * FROM queries WHERE "Date" >= :start AND "Date" < :end',
            most_query_rows=most,
        )
        database.execute("INSERT INTO queries VALUES ('2026-02-27', '/a', NULL, 9)")
        tracker("add --page /a --change title --control /c")
        assert not tracker("collect").err
        assert [day.day for day, page in stored_queries("gsc")[1] if page == "/a"] == [20, 21, 27]
        database.execute("INSERT INTO queries VALUES ('2026-02-22', '/a', 'tea', 3)")
        tracker("collect")
    assert stored_queries("gsc")[0][date(2026, 2, 22), "/a", "tea"] == 3


@pytest.mark.parametrize(
    ("settings", "said"),
    [
        ({"query_rows": f"SELECT data_date AS day, url, clicks {IN_RANGE}"}, "must return day, page, query"),
        ({"query_rows": f"SELECT data_date AS day, url, query, -1 AS clicks {IN_RANGE}"}, "negative clicks"),
        ({"query_rows_file": "missing.sql"}, "Check `query_rows_file`"),
    ],
)
def test_a_wrong_second_query_costs_no_totals(tracker, published, settings, said):
    use(bulk_export="gsc", **settings)
    assert said in tracker("collect").err
    assert stored("gsc", "clicks")
    assert stored_queries("gsc") == ({}, {})
