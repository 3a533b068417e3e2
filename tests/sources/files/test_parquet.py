"""Parquet files and shards, as BigQuery and data frames write them."""

from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pytest

from tests.support.files import save, save_parquet, save_zip, stored

DAYS = [date(2026, 3, 1), date(2026, 3, 2)]
MIDNIGHTS = [datetime(2026, 3, day, tzinfo=UTC) for day in (1, 2)]
URL = "https://example.com/a"
BULK_HEADER = [
    *("data_date", "site_url", "url", "query", "is_anonymized_query", "country", "search_type", "device"),
    *("impressions", "clicks", "sum_position"),
]


def bulk_row(url=URL, query=None, search_type="WEB"):
    return [DAYS[0], "sc-domain:example.com", url, query, not query, "usa", search_type, "MOBILE", 10, 1, 40]


def bulk_columns(rows):
    return {name: [row[index] for row in rows] for index, name in enumerate(BULK_HEADER)}


@pytest.mark.parametrize(
    "days",
    [
        pa.array(DAYS),
        pa.array(MIDNIGHTS, pa.timestamp("ns")),
        pa.array(MIDNIGHTS, pa.timestamp("us", "UTC")),
        pa.array([datetime(2026, 2, 28, 21, tzinfo=UTC), MIDNIGHTS[1]], pa.timestamp("ms", "Europe/Moscow")),
        pa.array([20260301, 20260302]),
        pa.array(["2026-03-01", "2026-03-02"]).dictionary_encode(),
    ],
    ids=lambda days: str(days.type),
)
def test_a_day_may_be_of_any_type(tracker, days):
    tracker("import", save_parquet({"date": days, "page": ["/a", "/a"], "clicks": [3, 4]}))
    assert stored() == {("/a", "2026-03-01"): 3, ("/a", "2026-03-02"): 4}


@pytest.mark.parametrize(
    "kind", [pa.decimal128(9, 3), pa.decimal128(38, 9), pa.float32(), pa.float64()], ids=str
)
def test_a_typed_amount_is_never_ambiguous(tracker, kind):
    amounts = pa.array([Decimal("1.125"), Decimal(0)]).cast(kind)
    pages = pa.array(["/a", "/a"]).dictionary_encode()
    tracker("import", save_parquet({"date": DAYS, "page": pages, "revenue": amounts}))
    assert [*stored("revenue").values()] == [1.125, 0]


def test_a_null_is_unknown_and_a_nested_column_is_no_metric(tracker):
    columns = {"date": DAYS, "page": ["/a", "/a"], "clicks": [None, 4], "labels": [[1, 2], None]}
    imported = tracker.json("import", save_parquet(columns))
    assert imported["totals"] == {"clicks": 4}
    assert "empty in 1 of 2 rows" in imported["warnings"][0]
    assert stored() == {("/a", "2026-03-02"): 4}


@pytest.mark.parametrize(
    ("pattern", "given"),
    [
        ("part-{}.parquet", "folder"),
        ("part-{}.parquet", "zip"),
        ("{:012}", "folder"),
        ("x-{:012}.parquet", "files"),
    ],
)
def test_the_shards_of_a_bulk_export_add_up_even_where_their_rows_are_equal(tracker, pattern, given):
    shards = [[bulk_row(), bulk_row(query="tea")], [], [bulk_row()], [bulk_row(None, search_type="DISCOVER")]]
    names = [save_parquet(bulk_columns(rows), f"out/{pattern.format(n)}") for n, rows in enumerate(shards)]
    packed = save_zip({name: Path(name).read_bytes() for name in names})

    imported = tracker.json("import", *{"folder": ["out"], "zip": [packed], "files": names}[given])

    assert (imported["engine"], imported["warnings"]) == ("google", [])
    cells = [stored(metric)["/a", "2026-03-01"] for metric in ("clicks", "impressions", "position")]
    assert cells == [3, 30, 5]


def test_numbered_shards_of_text_add_up_too(tracker):
    for number, query in enumerate(["tea", "cups"]):
        save(f"date,page,query,site_url,clicks\n2026-03-01,/a,{query},x,2\n", f"out/x-{number:012}.csv")
    assert tracker.json("import out")["totals"] == {"clicks": 4}


def test_a_bad_value_is_named_by_its_shard_and_row(tracker):
    for number, clicks in enumerate([[1, 2], [3, -4]]):
        save_parquet({"date": DAYS, "page": [f"/{number}"] * 2, "clicks": clicks}, f"out/{number}.parquet")
    assert "row 2 of 1.parquet: '-4' under 'clicks' is negative" in tracker.error("import out")


@pytest.mark.parametrize("lost", [slice(-30, None), slice(4, 40)], ids=["end", "start"])
def test_a_damaged_shard_is_named_and_nothing_is_stored(tracker, lost):
    for name in ("out/0.parquet", "out/1.parquet"):
        save_parquet(bulk_columns([bulk_row()]), name)
    content = bytearray(Path(name).read_bytes())
    content[lost] = bytes(len(content[lost]))
    save(bytes(content), name)
    assert "1.parquet is damaged or cut short" in tracker.error("import out")
    assert not Path("tracker.db").exists()
