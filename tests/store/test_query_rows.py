"""The query store: what a delivery replaces, and what its silence means."""

from datetime import date

import numpy as np
import pytest

from tracker.app.project import Project
from tracker.app.transactions import writing
from tracker.days import Span
from tracker.sources.query_table import QueryTable
from tracker.store.query_rows import load_queries, queries_where, query_days, query_texts, store_queries
from tracker.store.query_texts import ensure_queries
from tracker.store.series import revision

DAYS = Span.starting(date(2026, 1, 1), 3)
FIRST, SECOND, THIRD = DAYS


@pytest.fixture
def tx():
    with writing(Project.open()) as tx:
        yield tx


def store(tx, rows, complete=DAYS, pages=None, fetched=()):
    names = ("clicks", "impressions", "position")
    records = [(day, page, query, dict(zip(names, rest, strict=True))) for day, page, query, *rest in rows]
    return store_queries(tx, "gsc", QueryTable.of(records, complete, pages), fetched=fetched)


def stored(tx, **filters):
    rows = load_queries(tx, "gsc", DAYS, **filters)
    texts = query_texts(tx, rows.query)
    columns = zip(rows.day, rows.page, rows.query, rows.clicks, rows.impressions, rows.position, strict=True)
    return sorted((day, rows.pages[page], texts[query], *rest) for day, page, query, *rest in columns)


def coverage(tx, *pages):
    return load_queries(tx, "gsc", DAYS, pages).coverage.tolist()


def test_rows_are_joined_and_come_back_exactly(tx):
    rows = [
        (FIRST, "https://a.test/b", "shoes", 1, 10, 2.0),
        (FIRST, "https://a.test/b", "shoes", 2, 30, 6.4),
        (FIRST, "https://a.test/b#sizes", "shoes", 1, 40, 5.0),
        (FIRST, "https://a.test/b", None, 9, 90, 3.0),
        (SECOND, "https://a.test/a", "=обувь\0", 0.5, 5e9, 8.1),
    ]
    assert load_queries(tx, "gsc", DAYS) is None
    assert store(tx, rows)
    assert stored(tx) == [(0, "/b", "shoes", 4, 40, 5.3), (1, "/a", "=обувь\0", 0.5, 5e9, 8.1)]
    assert stored(tx, pages=["/a", "/never"]) == stored(tx)[1:]
    assert stored(tx, queries=queries_where(tx, lambda text: "shoe" in text)) == stored(tx)[:1]
    assert [day.rows for day in query_days(tx, "gsc").values()] == [1, 1]
    before = revision(tx)
    assert not store(tx, rows)
    assert revision(tx) == before > revision(tx, FIRST) > 0


def test_silence_replaces_rows_only_where_it_means_no_impressions(tx):
    rows = [(day, page, "old", 1, 1, 1) for day in (FIRST, SECOND) for page in ("/a", "/b")]
    store(tx, rows, complete=[FIRST])
    assert coverage(tx, "/a", "/never") == [[2, 1, 0], [2, 1, 0]]

    store(tx, [(day, "/a", "new", 2, 2, 2) for day in DAYS], [FIRST, THIRD], ["/a", "/quiet"], DAYS)
    assert [row[:3] for row in stored(tx, pages=["/a"])] == [
        (0, "/a", "new"),
        (1, "/a", "new"),
        (1, "/a", "old"),
        (2, "/a", "new"),
    ]
    assert coverage(tx, "/a", "/b", "/quiet") == [[2, 1, 2], [2, 1, 0], [2, 1, 2]]

    store(tx, [(FIRST, "/a", "file", 1, 1, 1)])
    assert len(stored(tx, pages=["/b"])) == 2
    store(tx, [], fetched=[FIRST])
    assert {row[0] for row in stored(tx)} == {1, 2}


def test_a_text_keeps_its_id_across_the_stored_lists(tx):
    texts = [f"query {number}" for number in range(9000)]
    ensure_queries(tx, texts[:5000])
    ids = ensure_queries(tx, texts[::-1])
    assert np.array_equal(np.sort(ids), np.arange(9000))
    assert list(map(query_texts(tx, ids).get, ids)) == texts[::-1]
