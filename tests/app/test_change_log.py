"""``tracker add --from``."""

import sqlite3
from contextlib import closing
from datetime import date
from io import BytesIO, TextIOWrapper
from pathlib import Path

import pytest

from tests.support.files import database_dump, save, save_workbook

CLEAN = "date,page,change,why\n2026-02-03,/чай /b,title,короче\n2026-02-14,https://example.com/c,content,\n"
RIGHT = [("2026-02-03", {"/чай", "/b"}, "title", "короче"), ("2026-02-14", {"/c"}, "content", None)]
OWN_LOG = """pr,date,kind,urls,what
#18,2026-02-03,markup,/ ; /guide ; all guides,"a ""quoted"" note"
#19,2026-02-04,technical,www.example.com,redirects
#20,2026-02-05,rewrite,/en/* ; /b,titles
"""


def changes(hypotheses):
    return [(each["changed_on"], set(each["pages"]), each["change"], each["why"]) for each in hypotheses]


def test_a_log_gives_the_same_hypotheses_however_it_was_saved(tracker):
    assert changes(tracker.json("add --from", save(CLEAN))) == RIGHT
    russian = (
        "Журнал\r\n\r\nДата;URL;Тип;Причина\r\n"
        '03.02.2026;"/чай\n/b";Title;короче\r\n;;;\r\n14.02.2026;/c/;content\r\n'
    )
    rows = [
        ["Date", "Pages", "Kind", "Reason"],
        [date(2026, 2, 3), "/чай, /b", "title", "короче"],
        ["14 Feb 2026", "/c", "content"],
    ]
    variants = [
        save(russian, "ru.csv", "cp1251"),
        save(CLEAN.replace(",", "\t"), "unicode.txt", "utf-16"),
        save_workbook({"About": [["Our tests"]], "Log": rows}),
    ]
    for name in variants:
        assert changes(tracker.json("add --from", name)) == RIGHT
    assert len(tracker.json("list")) == 2


def test_targets_that_are_not_pages_are_refused_or_skipped_and_listed(tracker):
    message = tracker.error("add --from", save(OWN_LOG))
    assert all(part in message for part in ("row 2", "'all guides'", "--skip-non-pages"))
    ran = tracker("add --from table.csv --skip-non-pages")
    assert all(target in ran.err for target in ("all guides", "www.example.com", "/en/*"))
    assert changes(tracker.json("list")) == [
        ("2026-02-03", {"/", "/guide"}, "schema", 'a "quoted" note'),
        ("2026-02-05", {"/b"}, "title", "rewrite"),
    ]


def test_options_settle_the_date_order_and_the_headers(tracker):
    save("Quando,Dove,change\n03/02/2026,/a,title\n")
    assert "--column date=HEADER" in tracker.error("add --from table.csv")
    mapped = "add --from table.csv --column date=Quando --column page=Dove"
    assert "--date-order" in tracker.error(mapped)
    assert tracker.json(f"{mapped} --date-order mdy")[0]["changed_on"] == "2026-03-02"


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2026-02-30,/a,title", "cannot read the date"),
        (",/a,title", "the date is empty"),
        ("2026-02-03,,title", "not a page"),
        ("2026-02-03,/a,", "what was changed"),
        ("2026-02-03,/a,titel", "Did you mean 'title'"),
        ("2026-02-03,/a,title,short, plain", "more cells"),
        ("2099-02-03,/a,title", "in the future"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_recorded(tracker, row, cause):
    message = tracker.error("add --from", save(f"{CLEAN}{row}\n"))
    assert "row 4" in message
    assert cause in message
    assert not Path("tracker.db").exists()


def test_a_log_may_name_its_pages_beside_their_urls_and_spell_a_kind_out(tracker):
    log = save("Date,Page,URL,What changed\n2026-02-03,Pricing,/pricing,Meta description\n")
    assert changes(tracker.json("add --from", log)) == [("2026-02-03", {"/pricing"}, "description", None)]


def test_a_window_that_a_spreadsheet_saved_as_a_decimal_is_read(tracker):
    log = "date,page,change,window\n2026-02-03,/a,title,28.0\n"
    assert tracker.json("add --from", save(log))[0]["window_days"] == 28
    assert "window" in tracker.error("add --from", save(log.replace("28.0", "28.5")))


def test_a_dry_run_shows_every_row_and_its_sheet_loads_once_corrected(tracker):
    save(
        "date,page,change,status,Owner\n2026-02-03,/a (hero),=1+1 slider,live,Ann\n"
        "2026-02-04,all guides,title,,\n2026-02-05,/c,title,planned,\n2026-02-06,/d,h1,,\n"
    )
    rows = tracker.json("add --from table.csv --dry-run --out clean.csv")
    assert [(row["row"], row["outcome"]) for row in rows] == [
        (2, "new"),
        (3, "refused"),
        (4, "skipped"),
        (5, "new"),
    ]
    assert "'all guides' is not a page" in tracker("add --from table.csv --dry-run").out
    assert not Path("tracker.db").exists()
    sheet = Path("clean.csv").read_text()
    assert ",'=1+1 slider," in sheet

    first = [("2026-02-03", {"/a"}, "other", "=1+1 slider"), ("2026-02-06", {"/d"}, "h1", None)]
    assert changes(tracker.json("add --from clean.csv")) == first
    save(sheet.replace("all guides", "/b", 1).replace(",other,", ",layout,"), "clean.csv")
    corrected = tracker.json("add --from clean.csv")
    assert [(each["id"], each["change"]) for each in corrected] == [(1, "layout"), (2, "h1"), (3, "title")]
    assert "Recorded 0 new of 2 changes." in tracker("add --from table.csv --skip-non-pages").out
    assert "Owner: Ann" in tracker("show 1").out
    assert "the log itself" in tracker.error("add --from clean.csv --dry-run --out clean.csv", status=2)


def test_a_dry_run_tells_hosts_apart_as_the_load_does(tracker):
    save(
        "date,page,change\n"
        + "".join(f"2026-02-03,https://{url},h1\n" for url in ("a.com/x", "a.com/y", "b.com/x"))
    )
    shown = [row["pages"] for row in tracker.json("add --from table.csv --dry-run")]
    assert (
        shown
        == [each["pages"] for each in tracker.json("add --from table.csv")]
        == [["/x"], ["/y"], ["//b.com/x"]]
    )


def test_a_missing_kind_is_filled_in_but_traffic_is_not_taken_for_a_log(tracker, monkeypatch):
    assert "--change" in tracker.error("add --from", save("date,page,clicks\n2026-02-03,/a,7\n"))
    monkeypatch.setattr("sys.stdin", TextIOWrapper(BytesIO(b"- {date: 2026-02-03, page: /a}\n")))
    assert changes(tracker.json("add --from - --change h1")) == [("2026-02-03", {"/a"}, "h1", None)]


def test_prose_under_an_option_and_unused_columns_are_named_and_kept_as_a_note(tracker):
    log = save(
        "date,page,change,metric,window,old url,Ticket,result\n"
        "2026-02-03,/new,url,leads/calls,4-6 weeks,/old,T-7,rolled back\n"
    )
    ran = tracker("add --from", log)
    assert all(part in ran.err for part in ("'leads/calls'", "'4-6 weeks'", "Ticket", "tracker revert 1"))
    [test] = tracker.json("list")
    assert (test["moved_from"], test["window_days"], test["frame"]["metric"]) == ("/old", 21, "clicks")
    assert "Ticket: T-7" in tracker("show 1").out


SHEET = (
    "date,page,change,why\n2026-02-03,/a,Meta description,shortr\n2026-02-03,/b,title,\n"
    "2026-02-10,/c /d,h1,clearer\n"
)


def facts(tracker):
    return [(each["id"], *row) for each in tracker.json("list") for row in changes([each])]


def forget_the_sheet():
    """As release 894d67a left it."""
    with closing(sqlite3.connect("tracker.db")) as database, database:
        database.execute("DELETE FROM fact WHERE name = 'logged_rows'")


@pytest.mark.sqlite
@pytest.mark.parametrize("loaded_by_the_release", [False, True])
def test_loading_again_amends_the_edited_rows_and_adds_only_the_new(tracker, loaded_by_the_release):
    tracker("add --from", save(SHEET))
    if loaded_by_the_release:
        forget_the_sheet()
    save('default_window = "28d"\n', "config.toml")
    edited = SHEET.replace("shortr", "shorter").replace("/b,", "/bb,").replace("02-10", "01-10")
    ran = tracker("add --from", save(f"{edited}2026-02-20,/a,title,\n", "renamed.csv"))
    assert "Recorded 1 new of 4 changes, and amended 3." in ran.out
    assert sorted(facts(tracker)) == [
        (1, "2026-02-03", {"/a"}, "description", "shorter"),
        (2, "2026-02-03", {"/bb"}, "title", None),
        (3, "2026-01-10", {"/c", "/d"}, "h1", "clearer"),
        (4, "2026-02-20", {"/a"}, "title", None),
    ]
    before = database_dump()
    tracker("add --from renamed.csv")
    assert database_dump() == before


@pytest.mark.sqlite
@pytest.mark.parametrize("loaded_by_the_release", [False, True])
def test_an_unchanged_row_undoes_no_correction(tracker, loaded_by_the_release):
    tracker("add --from", save(SHEET))
    if loaded_by_the_release:
        forget_the_sheet()
    tracker("amend 1 --page /z --change schema --on 2026-01-01 --why other --reason slip")
    tracker("void 2 --why never")
    before = facts(tracker)
    assert "Recorded 0 new of 3 changes." in tracker("add --from table.csv").out
    assert facts(tracker) == before

    tracker("add --from", save(SHEET.replace("shortr", "shorter").replace("/b,", "/bb,")))
    assert (1, "2026-01-01", {"/z"}, "schema", "shorter") in facts(tracker)
    assert (4, "2026-02-03", {"/bb"}, "title", None) in facts(tracker)
    assert tracker.json("show 2")["status"] == "void"


@pytest.mark.sqlite
def test_a_label_that_the_release_stored_stays_until_its_row_is_edited(tracker):
    save('change_kinds = ["meta-description"]\n', "config.toml")
    tracker("add --page /a --change meta-description --on 2026-02-03 --why shortr")
    Path("config.toml").unlink()
    assert tracker.json("add --from", save(SHEET))[0]["change"] == "meta-description"
    tracker("add --from", save(SHEET.replace("Meta description", "description")))
    assert [row[3] for row in sorted(facts(tracker))] == ["description", "title", "h1"]


def test_a_row_that_the_release_recorded_twice_is_named_until_one_is_void(tracker):
    save('change_kinds = ["meta-description"]\n', "config.toml")
    for kind in ("meta-description", "description"):
        tracker(f"add --page /a --change {kind} --on 2026-02-03")
    Path("config.toml").unlink()
    assert (
        "tracker void 1" in tracker("add --from", save(SHEET.replace("Meta description", "description"))).err
    )
    tracker("void 1 --why twice")
    assert "tracker void" not in tracker("add --from table.csv").err


def test_a_like_change_in_another_log_or_a_later_one_is_no_edit(tracker):
    tracker("add --from", save(SHEET))
    tracker("add --from", save("date,page,change\n2026-02-03,/x,title\n2026-02-03,/b,schema\n", "other.csv"))
    ran = tracker("add --from", save("date,page,change\n2026-02-25,/b,title\n"))
    assert "No longer in this log, and left as recorded: #1, #2, #3." in ran.err
    assert len(facts(tracker)) == 6
