"""Files with a query column: their rows are kept, and pages' totals stay true."""

import pytest

from tests.support.files import save
from tracker.sources.files import by_query, columns

HEADER = "date,page,query,clicks,impressions,position\n"
NAMED = "2026-03-01,/a,tea,1,10,2\n2026-03-01,/a,cups,2,30,6\n2026-03-01,/b,tea,0,5,9\n"
HIDDEN = "2026-03-01,/a,,7,60,5\n"
TOTALS = "date,page,clicks,impressions,position\n2026-03-01,/a,10,100,5\n2026-03-01,/b,3,20,9\n"
KEPT = [("01", "/a", "cups", 2, 30, 6), ("01", "/a", "tea", 1, 10, 2), ("01", "/b", "tea", 0, 5, 9)]


def queries(tracker):
    return [(row["date"][-2:], *list(row.values())[1:-1]) for row in tracker.json("export queries")]


def clicks(tracker):
    return {(row["date"][-2:], row["page"]): row["clicks"] for row in tracker.json("export daily")}


def test_the_bulk_export_is_added_up_by_query_and_its_hidden_rows_count_only_in_totals(tracker):
    name = save(
        "data_date,url,query,is_anonymized_query,country,search_type,device,impressions,clicks,sum_position\n"
        "2026-03-01,https://a.test/a,tea,false,usa,WEB,MOBILE,10,1,10\n"
        "2026-03-01,https://a.test/a,tea,false,usa,WEB,MOBILE,10,1,10\n"
        "2026-03-01,https://a.test/a,tea,false,fra,WEB,DESKTOP,20,1,100\n"
        "2026-03-01,https://a.test/a#cups,tea,false,usa,WEB,MOBILE,10,1,0\n"
        "2026-03-01,https://a.test/a,cups,false,usa,IMAGE,MOBILE,99,9,0\n"
        "2026-03-01,https://a.test/a,null,false,usa,WEB,MOBILE,1,0,0\n"
        "2026-03-01,https://a.test/a,null,true,usa,WEB,MOBILE,5,2,0\n"
        "2026-03-01,https://a.test/a,NULL,,usa,WEB,MOBILE,5,2,0\n"
        "2026-03-01,https://a.test/b,,true,usa,WEB,MOBILE,5,2,0\n"
    )
    assert tracker.json("import", name)["queries"]
    assert queries(tracker) == [("01", "/a", "null", 0, 1, 1), ("01", "/a", "tea", 4, 40, 4)]
    assert clicks(tracker) == {("01", "/a"): 8, ("01", "/b"): 2}
    assert not tracker.json("import", name)["changed"]


def test_yandex_escapes_quotes_and_a_query_stays_text_in_a_spreadsheet(tracker):
    rows = '2026-03-01,/a,"чай \\"улун\\", 5\\"",213,1,10,2\n2026-03-01,/a,=1+1,2,1,10,4\n'
    tracker.json("import", save(f"date,URL,query,region,clicks,impressions,position\n{rows}"))
    assert [row[2] for row in queries(tracker)] == ["=1+1", 'чай "улун", 5"']
    exported = tracker("export queries").out
    assert ",'=1+1," in exported
    assert not tracker.json("import", save(exported))["changed"]


@pytest.mark.parametrize("order", ["totals named", "named totals", "named+totals", "named totals named"])
def test_sums_of_named_queries_never_replace_true_totals(tracker, order):
    save(TOTALS, "totals.csv"), save(HEADER + NAMED, "named.csv")
    for names in order.split():
        tracker.json("import", *(f"{name}.csv" for name in names.split("+")))
    assert (queries(tracker), clicks(tracker)) == (KEPT, {("01", "/a"): 10, ("01", "/b"): 3})

    later = tracker.json("import", save(HEADER + NAMED.replace("03-01", "03-02")))
    assert "totals stay unknown on 1 day" in later["warnings"][0]
    assert (len(queries(tracker)), len(clicks(tracker))) == (6, 2)


def test_sums_stand_in_for_totals_and_follow_a_corrected_file(tracker):
    tracker.json("import", save(HEADER + NAMED))
    tracker.json("import", save(HEADER + NAMED.replace("2026-03-01,/a,cups,2,30,6\n", "")))
    assert (queries(tracker), clicks(tracker)["01", "/a"]) == (KEPT[1:], 1)
    tracker.json("import", save(HEADER + NAMED + HIDDEN))
    tracker.json("import", save(HEADER + NAMED))
    assert (queries(tracker), clicks(tracker)["01", "/a"]) == (KEPT, 10)


def test_a_day_at_a_row_limit_is_only_the_top_rows(tracker):
    rows = "".join(f"2026-03-02,/{number % 7},query {number},0,1,9\n" for number in range(1000))
    tracker.json("import", save(HEADER + NAMED + rows))
    held = tracker.json("sources")[0]["queries"]
    assert (held["days"], held["rows"], held["partial_days"]) == (2, 1003, 1)


def test_slices_and_overlapping_files_give_what_one_clean_file_does(tracker, monkeypatch):
    rows = [
        f"{day}.03.2026,/{page},q{n},{n},20,{n}.5\n"
        for page in "ab"
        for day in range(9, 15)
        for n in range(1, 9)
    ]
    clean = tracker.json("import", save(HEADER + "".join(rows)))
    expected = queries(tracker), clicks(tracker)
    tracker.json("import --undo")
    monkeypatch.setattr(columns, "_BLOCK_BYTES", 200)
    monkeypatch.setattr(columns, "_SLICE_CELLS", 60)
    monkeypatch.setattr(by_query, "_ROWS_AT_ONCE", 20)
    save(HEADER + "".join(rows * 2).replace(",q1,1,", ",q1,99,") + ",,,9,9,\n", "old.csv")
    save(HEADER + "".join(rows[::8]), "new.csv")
    imported = tracker.json("import old.csv new.csv")
    assert (queries(tracker), clicks(tracker), imported["totals"]) == (*expected, clean["totals"])
    assert ["96 of its rows" in imported["warnings"][0], "in 12 rows" in imported["warnings"][1]] == [
        True
    ] * 2
    assert "row 50" in tracker.error("import", save(HEADER + "".join([*rows[:48], ",,,9,9,\n", *rows[48:]])))


def test_queries_are_taken_back_dropped_and_restored(tracker):
    tracker.json("import", save(HEADER + NAMED + HIDDEN))
    tracker.json("import", save(HEADER + (NAMED + HIDDEN).replace("tea", "green tea")))
    tracker.json("import --undo")
    assert queries(tracker) == KEPT
    backup = tracker.json("drop --source import --page /a")["backup"]
    assert queries(tracker) == KEPT[2:]
    tracker.json("import --undo")
    assert queries(tracker) == KEPT[2:]
    tracker.json("drop --source import")
    assert queries(tracker) == []
    tracker.json("restore --force", backup)
    assert queries(tracker) == KEPT
