"""What ``tracker import`` stores, and what it leaves unknown."""

from datetime import date, timedelta
from pathlib import Path

import pytest

from tests.support.files import database_dump, save, stored

TOP = "date,page,clicks\n"


def daily(pages, first, days, name="table.csv"):
    """``pages`` gives each page's clicks on every day."""
    dates = [date.fromisoformat(first) + timedelta(offset) for offset in range(days)]
    return save(TOP + "".join(f"{day},{page},{n}\n" for day in dates for page, n in pages.items()), name)


def test_an_absent_row_is_zero_but_an_absent_day_or_an_empty_cell_is_unknown(tracker):
    save(f"{TOP}2026-03-01,/a,5\n2026-03-01,/b,\n2026-03-03,/b,2\n")
    imported = tracker.json("import table.csv")
    assert (imported["pages"], imported["first_day"], imported["last_day"]) == (2, "2026-03-01", "2026-03-03")
    assert imported["totals"] == {"clicks": 7}
    assert stored() == {("/a", "2026-03-01"): 5, ("/a", "2026-03-03"): 0, ("/b", "2026-03-03"): 2}


def test_the_config_can_make_an_absent_day_zero(tracker):
    save('[sources.crm]\nkind = "import"\nempty_days_are_zero = true\n', "config.toml")
    save("date,page,orders\n2026-03-01,/a,1\n2026-03-01,/a,1\n2026-03-03,/b,1\n")
    tracker("import table.csv --source crm")
    assert [stored("orders", "crm")["/a", f"2026-03-0{day}"] for day in (1, 2, 3)] == [2, 0, 0]


def test_spellings_of_a_page_are_joined_and_a_jump_link_adds_only_clicks(tracker):
    save(
        "date,page,clicks,impressions,position\n"
        "2026-03-01,https://www.example.com/%D1%87%D0%B0%D0%B9/,1,10,2\n"
        "2026-03-01,/чай?utm_source=x,2,30,6\n"
        "2026-03-01,https://example.com/чай#brewing,4,25,9\n"
        "2026-03-01,https://example.com/b#only,1,8,3\n"
    )
    assert tracker.json("import table.csv")["pages"] == 2
    cells = [[*stored(metric).values()] for metric in ("clicks", "impressions", "position")]
    assert cells == [[1, 7], [8, 40], [3, 5]]


def test_other_numbers_are_metrics_unless_they_do_not_add_up(tracker):
    save("id,date,page,clicks,Sign-ups,bounce rate,ctr,title\n1,2026-03-01,/a,5,2,0.4,0.1,Tea\n")
    imported = tracker.json("import table.csv")
    assert imported["totals"] == {"clicks": 5, "sign_ups": 2}
    assert "id, bounce rate" in imported["files"][0]["notes"][0]


def test_unknown_headers_are_named_by_option(tracker):
    save("Wann;Wo;Besuche;Kosten\n01.03.2026;/a;5;9\n")
    assert "--column date=HEADER" in tracker.error("import table.csv")
    assert "Did you mean 'Wann'" in tracker.error("import table.csv --column date=Wan")
    options = "--column date=Wann --column page=wo --column clicks=Besuche --column ignore=Kosten"
    assert tracker.json(f"import table.csv {options}")["totals"] == {"clicks": 5}


def test_a_dry_run_shows_the_reading_and_creates_nothing(tracker):
    save("Дата;URL;Device;Клики\n01.03.2026;/a;mobile;5\nИтого;;;5\n")
    shown = tracker("import table.csv --dry-run").out
    for part in ("from 'Клики'", "summed over  Device", "totals: row 3", "2026-03-01: 5 clicks", "dry run"):
        assert part in shown
    assert not Path("tracker.db").exists()


def test_one_bad_file_keeps_all_of_them_out(tracker):
    good, bad = daily({"/a": 1}, "2026-03-01", 2), save(f"{TOP}2026-03-05,/a,many\n", "bad.csv")
    assert "bad.csv, row 2" in tracker.error("import", good, bad)
    assert "missing.csv" in tracker.error("import", good, "missing.csv")
    assert not Path("tracker.db").exists()


@pytest.mark.parametrize(
    "options",
    ["--page /a --site", "--date-order ydm", "--decimal .", "--column x", "--encoding no", "--source ' '"],
)
def test_a_bad_option_is_bad_usage(tracker, options):
    assert tracker.json(f"import {options}", daily({"/a": 1}, "2026-03-01", 1), status=2)["error"]


def test_a_table_that_names_its_pages_takes_neither_page_nor_site(tracker):
    daily({"/a": 1, "/b": 1}, "2026-03-01", 1)
    assert "Leave out --page" in tracker.error("import table.csv --page /a")
    assert "Leave out --site" in tracker.error("import table.csv --site")


def test_a_later_import_replaces_numbers_and_says_so_but_spares_other_pages(tracker):
    tracker("import", daily({"/a": 5, "/b": 9, "/c": 1}, "2026-03-01", 1))
    assert "replaces 1 stored" in tracker("import", daily({"/a": 6, "/b": 9}, "2026-03-01", 1)).err
    assert [*stored().values()] == [6, 9, 1]


def test_of_two_overlapping_files_the_later_wins_and_days_count_once(tracker):
    old, new = (
        daily({"/a": 1, "/b": 1}, "2026-03-01", 2, "old.csv"),
        daily({"/a": 3, "/b": 1}, "2026-03-02", 2),
    )
    imported = tracker.json("import", old, new)
    assert imported["totals"] == {"clicks": 10}
    assert "The later file wins" in imported["warnings"][0]
    assert stored()["/a", "2026-03-02"] == 3


def test_overlapping_dumps_that_say_when_they_were_fetched_are_not_added_up(tracker):
    dumps = [
        save(f"date,page,clicks,fetched\n2026-03-01,/a,3,{day}\n", f"{day}.csv") for day in ("Mon", "Tue")
    ]
    assert tracker.json("import", *dumps)["totals"] == {"clicks": 3}


def test_repeated_rows_that_differ_are_added_up_with_a_warning(tracker):
    ran = tracker("import", save(f"{TOP}2026-03-01,/a,3\n2026-03-01,/a,4\n"))
    assert "such as /a on 2026-03-01" in ran.err
    assert stored() == {("/a", "2026-03-01"): 7}


@pytest.mark.sqlite
def test_a_part_of_the_stored_site_gives_the_other_pages_no_zeros(tracker):
    whole = daily({"/a": 5, "/b": 5, "/big": 50}, "2026-03-01", 5, "whole.csv")
    part = daily({"/a": 5, "/b": 5}, "2026-01-01", 100, "part.csv")
    tracker("import", whole)
    assert "a part of the site" in tracker("import", part).err
    assert len([day for page, day in stored() if page == "/big"]) == 5
    before = database_dump()
    for name in (part, whole):
        tracker("import", name)
    assert database_dump() == before


def test_the_whole_site_after_a_part_takes_back_the_zeros_that_the_part_implied(tracker):
    tracker("import", save(f"{TOP}2026-01-31,/a,5\n2026-01-31,/b,5\n2026-02-01,/a,5\n"))
    assert "earlier imports" in tracker("import", daily({"/a": 5, "/b": 5, "/big": 50}, "2026-03-01", 7)).err
    assert ("/big", "2026-02-01") not in stored()
    assert stored()["/b", "2026-02-01"] == 0


def test_two_sections_over_different_days_give_each_other_no_zeros(tracker):
    blog = daily({"/blog/a": 5, "/blog/b": 5}, "2026-03-01", 10, "blog.csv")
    tracker("import", blog, daily({"/shop/a": 5, "/shop/b": 5}, "2026-03-06", 10))
    assert 0 not in stored().values()


def test_a_quiet_day_of_a_small_site_is_still_the_whole_site(tracker):
    tracker("import", daily({"/a": 1, "/b": 1, "/c": 3}, "2026-03-01", 5))
    assert not tracker("import", daily({"/a": 1, "/b": 1}, "2026-03-06", 1)).err
    assert stored()["/c", "2026-03-06"] == 0


def test_a_dump_cut_at_a_row_limit_is_flagged_and_its_last_day_is_not_zero_filled(tracker):
    lines = Path(daily({f"/p{n}": 1 for n in range(300)}, "2026-03-01", 4)).read_text().splitlines(True)
    del lines[1]
    assert "exactly 1,000 rows" in tracker("import", save("".join(lines[:1001]))).err
    assert stored()["/p0", "2026-03-01"] == 0
    assert ("/p299", "2026-03-04") not in stored()


def test_a_day_cut_at_a_row_limit_is_flagged(tracker):
    full = Path(daily({f"/p{n}": 1 for n in range(1000)}, "2026-03-01", 1)).read_text()
    assert "on 1 of its days" in tracker("import", save(f"{full}2026-03-02,/rare,1\n")).err
    assert ("/rare", "2026-03-01") not in stored()
    assert stored()["/p0", "2026-03-02"] == 0


def test_an_export_can_be_imported_again(tracker):
    tracker("import", save("date,page,clicks,position\n2026-03-01,/a,1204,3.125\n2026-03-02,/b,1,2\n"))
    tracker("import --source copy", save(tracker("export daily").out, "export.csv"))
    for metric in ("clicks", "position"):
        assert stored(metric, "copy") == stored(metric)


def test_dates_in_the_future_are_pointed_out(tracker, clock):
    assert "in the future" in tracker("import", daily({"/a": 1}, "2026-03-09", 1)).err


def test_another_sites_file_is_refused_unless_its_host_is_named_as_ours(tracker, clock):
    tracker("import", daily({"https://example.com/a": 1}, "2026-03-01", 1))
    before = stored()
    theirs = daily({f"https://example.org/{n}": 1 for n in range(11)} | {"/a": 9}, "2026-03-01", 1)
    assert "this project's site is example.com" in tracker.error("import", theirs)
    assert stored() == before
    save('[live]\nhosts = ["example.org"]', "config.toml")
    tracker("import", theirs)


def test_a_mistyped_year_is_not_the_end_of_the_data_and_makes_no_zeros(tracker, clock):
    save('[sources.crm]\nkind = "import"\nempty_days_are_zero = true\n', "config.toml")
    tracker("import --source crm", save("date,page,orders\n2026-02-01,/a,1\n2026-11-13,/a,1\n"))
    clock.move_to("2026-04-01")
    assert stored("orders", "crm") == {("/a", "2026-02-01"): 1}
    assert tracker.json("sources")[0]["last_day"] == "2026-02-01"


def test_a_stray_subdomain_in_the_first_row_is_not_the_main_host(tracker):
    pages = dict.fromkeys(["https://help.example.com/a", "https://example.com/a", "https://example.com/b"], 1)
    tracker("import", daily(pages, "2026-03-01", 1))
    assert {page for page, _ in stored()} == {"//help.example.com/a", "/a", "/b"}


def test_a_list_of_corrections_changes_only_the_values_that_it_gives(tracker):
    tracker("import", daily({"/a": 7, "/b": 7}, "2026-02-28", 2))
    assert "corrections" in tracker("import", save(f"{TOP}2026-02-28,/a,9\n2026-03-01,/b,8\n")).err
    assert [*stored().values()] == [9, 7, 7, 8]


def test_a_row_that_a_fresh_export_has_lost_becomes_zero_with_a_warning(tracker):
    lines = Path(daily({"/a": 7, "/b": 7}, "2026-03-01", 2)).read_text().splitlines(True)
    tracker("import table.csv")
    assert "They become zero" in tracker("import", save("".join(lines[:-1]))).err
    assert [*stored().values()] == [7, 7, 7, 0]


def test_overlapping_files_count_a_page_once_however_each_spells_it(tracker):
    paths = daily({"/a": 7, "/b": 1}, "2026-03-01", 1, "paths.csv")
    urls = daily({"https://example.com/a/": 7, "https://example.com/b#faq": 2}, "2026-03-01", 1)
    tracker("import", paths, urls)
    assert [*stored().values()] == [7, 3]


def test_site_totals_are_not_called_a_part_of_the_site(tracker):
    tracker("import --site", save("date,clicks\n2026-03-01,50\n"))
    assert tracker.json("sources")[0]["partial_days"] == 0


@pytest.mark.parametrize("column", ["hour", "is_branded", "country_id"])
def test_equal_rows_split_by_a_numbered_column_are_added_up(tracker, column):
    tracker("import", save(f"date,page,{column},clicks\n2026-03-01,/a,0,3\n2026-03-01,/a,1,3\n"))
    assert stored() == {("/a", "2026-03-01"): 6}


def test_a_total_of_queries_is_left_out_but_a_search_for_the_word_is_not(tracker):
    rows = "".join(f"2026-03-01,/a,{cells}\n" for cells in ("tea,1", "total,2", "Total,3"))
    assert tracker.json("import", save(f"date,page,query,clicks\n{rows}"))["totals"] == {"clicks": 3}
