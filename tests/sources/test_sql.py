import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import psycopg
import pytest
from sqlalchemy import make_url, text

from tests.support.service import configure
from tests.support.stored import stored
from tracker.app.project import Project

pytestmark = pytest.mark.usefixtures("clock")

PAYMENTS = r"""
    SELECT CAST(paid_at AS date) AS day, landing AS page, COUNT(*) AS orders, SUM(amount) AS revenue
    FROM payments WHERE paid_at BETWEEN :start AND :end AND landing NOT LIKE '%\:test%' GROUP BY 1, 2
"""
IN_RANGE = "FROM visits WHERE day >= :start AND day < :end"


def use(query, url="sqlite:///crm.db", **settings):
    configure("crm", {"kind": "sql", "url": url, "query": query, "history_days": 40, **settings})


def in_sqlite(script):
    with closing(sqlite3.connect("crm.db")) as database:
        database.executescript(script)


@pytest.fixture
def visits():
    in_sqlite("CREATE TABLE visits (day, page, n); INSERT INTO visits VALUES ('2026-02-20', '/a', 3)")


@pytest.fixture
def payments(postgres_url, monkeypatch):
    with psycopg.connect(postgres_url) as database:
        database.execute("""
            CREATE TABLE payments (paid_at timestamp, landing text, amount numeric);
            INSERT INTO payments VALUES
                ('2026-02-10 09:00', 'https://example.com/a/?utm_source=x', 10.50),
                ('2026-02-10 10:00', '/a', 5),
                ('2026-02-20 23:59', '/чай', 7), ('2026-03-01 23:59', '/a', 1), ('2026-03-02 00:00', '/a', 99)
        """)
    monkeypatch.setenv("CRM_URL", postgres_url)
    use(PAYMENTS, url=None, url_env="CRM_URL")
    return postgres_url


def test_payments_are_read_from_postgresql_in_whole_days(tracker, payments):
    tracker("collect")
    assert {key: value for key, value in stored("crm", "revenue").items() if value} == {
        ("/a", date(2026, 2, 10)): 15.5,
        ("/чай", date(2026, 2, 20)): 7,
        ("/a", date(2026, 3, 1)): 1,
    }
    assert ("/a", date(2026, 2, 11)) not in stored("crm", "orders")


def test_days_without_payments_can_be_zeros_from_the_first_payment_on(tracker, payments):
    use(PAYMENTS, url=payments, empty_days_are_zero=True)
    tracker("collect")
    orders = stored("crm", "orders")
    assert orders["/a", date(2026, 2, 11)] == 0
    assert min(day for _, day in orders) == date(2026, 2, 10)


def test_postgresql_is_never_written_to_nor_waited_for_without_end(tracker, payments):
    use("DELETE FROM payments WHERE paid_at BETWEEN :start AND :end RETURNING *", url=payments)
    assert "read-only" in tracker.error("collect")
    use("SELECT pg_sleep(600), :start, :end", url=payments, timeout_seconds=0.1)
    assert "statement timeout" in tracker("collect", status=1).err


@pytest.mark.parametrize("password", ["hush-hush", "x@hush", "x@y/hush"])
def test_a_refused_connection_keeps_the_password_secret(tracker, payments, monkeypatch, password):
    address = make_url(payments)
    monkeypatch.setenv("CRM_URL", f"postgresql://nobody:{password}@{address.host}:{address.port}/none")
    said = tracker.error("collect") + tracker("doctor", status=1).out + tracker("journal").out
    assert "password" in said
    assert "hush" not in said


def test_the_bulk_export_is_summed_and_its_positions_weighted(tracker):
    in_sqlite("""
        CREATE TABLE `gsc.searchdata_url_impression`
            (data_date, url, search_type, clicks, impressions, sum_position);
        INSERT INTO `gsc.searchdata_url_impression` VALUES
            ('2026-02-20', 'https://example.com/a', 'WEB', 3, 30, 0),
            ('2026-02-20', 'https://example.com/a', 'WEB', 1, 10, 90),
            ('2026-02-20', 'https://example.com/a', 'IMAGE', 50, 500, 0);
    """)
    use(None, bulk_export="gsc")
    tracker("collect")
    found = [
        stored("crm", metric)["/a", date(2026, 2, 20)] for metric in ("clicks", "impressions", "position")
    ]
    assert found == [4, 40, 3.25]


def test_an_edited_query_is_run_over_the_history_again(tracker, visits):
    use(None, query_file="visits.sql")
    for factor in (1, 2):
        Path("visits.sql").write_text(f"SELECT day AS Date, page AS url, n * {factor} AS Visits {IN_RANGE};")
        tracker("collect")
        assert stored("crm", "visits") == {("/a", date(2026, 2, 20)): 3 * factor}


def test_a_database_file_is_found_beside_the_config(tracker, visits, folder, monkeypatch):
    use(f"SELECT * {IN_RANGE}")
    monkeypatch.chdir(folder.parent)
    assert tracker.json("collect --config", folder)[0]["days"] == 1


@pytest.mark.parametrize(
    ("query", "url", "said"),
    [
        ("SELECT * FROM visits", "sqlite:///crm.db", "must take the parameters :start and :end"),
        (f"SELECT day, n {IN_RANGE}", "sqlite:///crm.db", "returns the columns day, n"),
        (f"SELECT day, page, n + 1 {IN_RANGE}", "sqlite:///crm.db", "use AS"),
        (f"SELECT day, page, 'Jane' AS buyer {IN_RANGE}", "sqlite:///crm.db", "`buyer` holds something"),
        (f"SELECT n AS day, page, n {IN_RANGE}", "sqlite:///crm.db", "not a date"),
        (f"SELECT nothing_like_it {IN_RANGE}", "sqlite:///crm.db", "no such column: nothing_like_it"),
        (f"DELETE {IN_RANGE}", "sqlite:///crm.db", "readonly"),
        (f"SELECT * {IN_RANGE}", "sqlite:///other.db", "There is no database at"),
        (f"SELECT * {IN_RANGE}", "nosuchbase://127.0.0.1/x", "no driver for nosuchbase"),
        (f"SELECT * {IN_RANGE}", "crm", "Cannot read the database's URL"),
    ],
)
def test_a_wrong_query_or_address_is_explained(tracker, visits, query, url, said):
    use(query, url)
    assert said in tracker.error("collect")


def test_negative_traffic_is_refused_but_a_refund_is_not(tracker, visits):
    use(f"SELECT day, page, -n AS visits {IN_RANGE}")
    assert "negative visits" in tracker.error("collect")
    use(f"SELECT day, page, -n AS revenue {IN_RANGE}")
    tracker("collect")
    assert stored("crm", "revenue") == {("/a", date(2026, 2, 20)): -3}


def test_no_statement_is_prepared_for_a_pooler_to_mix_up(tracker, postgres_url, monkeypatch):
    monkeypatch.setenv("TRACKER_DATABASE_URL", postgres_url)
    with Project.open().database.connection(writing=False) as connection:
        counts = [connection.scalar(text("SELECT count(*) FROM pg_prepared_statements")) for _ in range(9)]
    assert counts == [0] * 9
