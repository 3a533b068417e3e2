"""Tables that look whole and are not: cut at their top rows, repeated under labels, or with a stray year."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest

from tests.support.files import save, stored
from tracker.errors import FileError
from tracker.sources.files.models import ReadOptions
from tracker.sources.files.reader import read_metrics

DAYS = [date(2026, 3, 1) + timedelta(day) for day in range(12)]


def dump(queries):
    """Rows of day, page, query, clicks and impressions."""
    rng = np.random.default_rng(0)
    series = [(f"/p{page}", f"q{query}") for page in range(36 // queries) for query in range(queries)]
    return [[day, *each, rng.poisson(1.5), rng.integers(20, 90)] for day in DAYS for each in series]


def table(rows, header="date,page,query,clicks,impressions"):
    return save(header + "\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))


def read(name):
    [file] = read_metrics([Path(name)], ReadOptions())
    return file


def by_clicks(rows):
    return sorted(rows, key=lambda row: -row[3])


CUTS = {
    "the top rows": lambda rows: by_clicks(rows)[:217],
    "the same, sorted again": lambda rows: [row for row in rows if row[3] > 1],
    "cut amid a count, and sorted again": lambda rows: sorted(by_clicks(rows)[:217]),
    "the top of each day": lambda rows: [
        row for day in DAYS for row in by_clicks(each for each in rows if each[0] == day)[:13]
    ],
}


@pytest.mark.parametrize("cut", CUTS)
def test_a_cut_is_told_by_its_shape_and_nothing_rests_on_the_absent_rows(cut):
    by_query = read(table(CUTS[cut](dump(queries=6))))
    assert "cut short" in by_query.report.warnings[0]
    assert all(np.isnan(values).all() for values in by_query.rows.values.values())

    kept = [[day, page, *numbers] for day, page, _, *numbers in CUTS[cut](dump(queries=1))]
    by_page = read(table(kept, "date,page,clicks,impressions"))
    assert by_page.rows.values["clicks"].tolist() == [row[2] for row in kept]
    assert not by_page.rows.complete_days


@pytest.mark.parametrize("ties", [lambda row: row[0], lambda row: -row[4]], ids=["day", "impressions"])
def test_a_cut_among_the_rows_without_clicks_keeps_only_the_clicks(ties):
    rows = by_clicks(sorted(dump(queries=6), key=ties))
    file = read(table(rows[: sum(row[3] > 0 for row in rows) + 20]))
    assert file.rows.values["clicks"].sum() == sum(row[3] for row in rows)
    assert np.isnan(file.rows.values["impressions"]).all()


def test_a_page_without_its_clickless_rows_has_zero_clicks_and_unknown_impressions(tracker):
    rows = [[day, page, *numbers] for day, page, _, *numbers in dump(queries=1)]
    name = table([row for row in rows if row[2]], "date,page,clicks,impressions")
    assert "no row without clicks" in tracker("import", name).err
    assert 0 in stored("clicks").values()
    assert 0 not in stored("impressions").values()
    assert "top rows" not in tracker("doctor", status=None).out


def test_a_whole_table_in_any_order_is_not_taken_for_a_cut():
    rows = dump(queries=6)[5:]
    visits = [row[:4] for row in by_clicks(rows) if row[3]]
    assert not read(table(rows)).report.warnings
    assert not read(table(by_clicks(rows))).report.warnings
    assert not read(table(visits, "date,page,query,sessions")).report.warnings


def test_a_cut_dump_overwrites_no_stored_sum(tracker):
    tracker("import", table(dump(queries=6)))
    before = stored("impressions")
    assert "no usable numbers" in tracker("import", table(by_clicks(dump(queries=6))[:217])).out
    assert stored("impressions") == before


def test_rows_that_stand_under_several_labels_count_once_but_true_parts_add_up():
    rows = dump(queries=6)[:50]
    clicks, header = sum(row[3] for row in rows), "date,page,Search term,clicks,impressions,Topic"
    labelled = [[*row, topic] for index, row in enumerate(rows) for topic in "abc"[: 1 + index % 3]]
    file = read(table(labelled, header))
    assert file.rows.values["clicks"].sum() == clicks
    assert "not added up over Topic" in file.report.warnings[0]

    assert read(table([[*row, "a"] for row in rows], header)).rows.values["clicks"].sum() == clicks
    small = [[day, "/a", browser, 1] for day in DAYS for browser in ("Chrome", "Safari")]
    assert read(table(small, "date,page,browser,sessions")).rows.values["sessions"].sum() == 24
    labelled[1][3] += 1
    with pytest.raises(FileError, match=r"same numbers under other labels \(Topic\)"):
        read(table(labelled, header))


@pytest.mark.parametrize("stray", ["2006-03-05", "2025-03-05", "2062-03-05"])
def test_a_stray_year_is_left_out_of_a_file_and_refused_on_its_own(tracker, stray):
    rows, header = [[day, "/a", 5] for day in DAYS], "date,page,clicks"
    imported = tracker.json("import", table([*rows, [stray, "/a", 5]], header))
    assert (imported["first_day"], imported["last_day"]) == ("2026-03-01", "2026-03-12")
    assert f"/a on {stray}" in imported["warnings"][0]
    assert "Check their year" in tracker.error("import", table([[stray, "/a", 5]], header))
    assert len(stored()) == len(DAYS)


def test_rare_orders_and_a_later_day_are_no_strays(tracker):
    orders = [[day, "/a", 1] for day in ("2024-01-05", "2025-01-05", "2025-03-05", "2025-05-09")]
    assert not tracker.json("import --source crm", table(orders, "date,page,orders"))["warnings"]
    tracker("import", table([[day.replace(year=2025), "/a", 5] for day in DAYS], "date,page,clicks"))
    assert not tracker.json("import", table([[DAYS[0], "/a", 5]], "date,page,clicks"))["warnings"]
