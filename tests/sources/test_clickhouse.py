"""The shipped queries on ClickHouse's own engine and driver, which ``.ci/run --full`` installs."""

from contextlib import closing
from datetime import date
from pathlib import Path

import pytest

from tests.support.service import configure
from tests.support.stored import stored_queries
from tests.support.warehouse import CHANGED_ON, COLUMNS, ODD_PAGE, ODD_QUERY, bulk_export, write_export

pytest.importorskip("chdb", reason="needs clickhouse-connect[chdb]: use .ci/run --full")
clickhouse_connect = pytest.importorskip("clickhouse_connect")

TABLE = """
    CREATE TABLE gsc.searchdata_url_impression (
        data_date Date, url String, query Nullable(String), search_type LowCardinality(String),
        clicks UInt32, impressions UInt32, sum_position UInt64
    ) ENGINE = MergeTree PARTITION BY toYYYYMM(data_date) ORDER BY (url, data_date)
"""
METRICS = ("clicks",)
PAGES = 360


@pytest.fixture
def warehouse(folder):
    """Its URL, and its rows."""
    rows, path = bulk_export(days=130, pages=PAGES), folder / "clickhouse"
    with closing(clickhouse_connect.get_client(interface="chdb", path=str(path))) as client:
        client.command("CREATE DATABASE gsc")
        client.command(TABLE)
        dated = [(date.fromisoformat(day), *cells) for day, *cells in rows]
        client.insert("gsc.searchdata_url_impression", dated, column_names=COLUMNS)
        yield f"clickhousedb://?interface=chdb&path={path}", rows


def results(tracker, load):
    for metric in METRICS:
        tracker(f"add --change title --on {CHANGED_ON} --metric {metric} --page", ODD_PAGE)
    tracker(load)
    return [test["result"] for test in tracker.json("measure")]


def test_the_verdicts_equal_those_from_the_same_rows_imported(tracker, warehouse, clock, monkeypatch):
    url, rows = warehouse
    settings = {"url": url, "bulk_export": "gsc", "history_days": 140, "most_query_rows": 100_000}
    configure("gsc", {"kind": "sql", **settings})
    assert not tracker("collect").err
    fetched = results(tracker, "collect")
    held = stored_queries("gsc")[0]
    assert held[CHANGED_ON, ODD_PAGE, ODD_QUERY]
    assert len({page for _, page, _ in held}) < PAGES / 2
    assert max(day for day, _, _ in held) == date(2026, 2, 22)

    Path("imported").mkdir()
    monkeypatch.chdir("imported")
    configure("gsc", {"kind": "import", "engine": "google"})
    tracker("import --source gsc", write_export(rows))
    imported = results(tracker, "sources")
    assert held.items() <= stored_queries("gsc")[0].items()

    for ours, theirs in zip(fetched, imported, strict=True):
        assert ours["verdict"] == theirs["verdict"] == "improved"
        assert ours["controls"] == theirs["controls"]
        numbers = ("lift", "low", "high")
        assert [ours[name] for name in numbers] == pytest.approx([theirs[name] for name in numbers])
