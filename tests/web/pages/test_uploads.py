"""From an empty project to a first verdict, and mistakes on the way."""

from pathlib import Path
from tempfile import gettempdir

from tests.support.reports import one_winner
from tests.support.web import finished, inside, upload

LOG = "date,page,change\n2026-02-01,/blog/p0,title\n2026-02-03,/blog/p1,h1\n"
STORE = "Confirm and store"


def days(clicks):
    return f"date,page,clicks\n2026-02-01,/a,{clicks}\n2026-02-02,/a,{clicks}\n"


def test_a_newcomer_is_led_to_a_first_verdict(tracker, empty):
    assert empty.texts("[aria-current=step] h3") == ["Bring in the site's daily traffic"]
    read = upload(empty, "Трафик.csv", Path(one_winner().write()).read_bytes())
    assert "24 pages, from 23 Oct 2025 through 1 Mar 2026" in read.text
    assert tracker.json("sources") == []

    home = finished(read.press(STORE)).follow("Go to the home")
    assert home.texts("[aria-current=step] h3") == ["Record a change to a page"]
    assert home.follow("Upload a change log").fields("Upload and preview")["kind"] == ["log"]
    verdict = home.follow("Record a change").press("Save", page="/blog/p0", change="title", on="2026-02-01")
    assert verdict.texts(".heading .badge") == ["improved"]
    assert not verdict.follow("Home").html.select(".first-steps")


def test_an_ambiguous_file_asks_beside_the_field_and_is_read_again(tracker, empty):
    unread = upload(empty, "a.csv", "date,page,clicks\n01/02/2026,/a,5\n", None)
    assert "a.csv" in unread.texts("#date_order-problem")[0]
    assert gettempdir() not in unread.response.text

    read = finished(unread.press("Read it again", date_order="dmy"))
    finished(read.press(STORE))
    assert tracker.json("sources")[0]["last_day"] == "2026-02-01"


def test_options_that_were_edited_before_confirming_are_shown_first(tracker, empty):
    again = finished(upload(empty, "b.csv", days(5)).press(STORE, source="bing"))
    assert "Source: bing" in again.text
    assert tracker.json("sources") == []
    finished(again.press(STORE))
    assert [source["name"] for source in tracker.json("sources")] == ["bing"]


def test_what_is_no_table_is_refused_by_name_whatever_that_name_is(empty, folder):
    for name, shown in (("../../outside.csv", "outside.csv"), ("C:\\Data\\x.xlsx", "x.xlsx"), ("..", "file")):
        refused = upload(empty, name, b"\x00\x01 not a table", None)
        assert refused.html.select_one("[role=alert]")
        assert shown in refused.text
        assert gettempdir() not in refused.response.text
    assert inside(empty, "data").press("Upload and preview", 422).texts("#file-problem") == [
        "Choose a file first."
    ]
    assert "no longer kept" in inside(empty, "data/uploads/unknown", 410).text
    assert [path.name for path in folder.iterdir()] == ["config.toml"]


def test_undo_takes_back_the_import_that_was_shown_and_no_other(tracker, empty):
    finished(upload(empty, "right.csv", days(5)).press(STORE))
    form = finished(upload(empty, "wrong.csv", days(6)).press(STORE)).follow("Undo the import")
    colleague = inside(empty, "data/undo")

    for _ in range(2):
        assert "Took back the import of wrong.csv" in form.press("Undo the import").text
    assert "meanwhile" in colleague.press("Undo the import", 422).text
    assert inside(empty, "data/daily.csv").response.text.splitlines()[1] == "2026-02-01,/a,5,import"

    inside(empty, "data/drop").press("Remove data", source="import", since="2026-02-02")
    assert tracker.json("sources")[0]["last_day"] == "2026-02-01"


def test_a_change_log_is_shown_row_by_row_stored_and_measured(tracker, empty):
    tracker("import", one_winner().write())
    read = upload(empty, "log.csv", f"{LOG}2026-02-04,ask Anna,title\n", kind="log")
    assert read.texts("#rows .badge") == ["refused", "new", "new"]
    assert STORE not in read.text

    stored = finished(finished(read.press("Read it again", skip_non_pages="yes")).press(STORE))
    assert "New tests: 2." in stored.text
    home = finished(stored.press("Measure what is due"))
    assert "New results, holds or alarms: 2." in home.text
    assert "#1 title on /blog/p0 improved" in home.text


def test_a_change_log_is_undone_and_can_then_be_loaded_again(tracker, empty):
    stored = finished(upload(empty, "log.csv", LOG, kind="log").press(STORE))
    assert "Voided 2 tests." in stored.press("Undo: void the new tests").text

    finished(upload(empty, "log.csv", LOG, kind="log").press(STORE))
    assert upload(empty, "log.csv", LOG, kind="log").texts("#rows .badge") == ["already recorded"] * 2
    assert [test["status"] for test in tracker.json("list")] == ["void", "void", "waiting", "waiting"]


def test_a_mistyped_page_is_told_in_the_preview_and_on_its_test_until_it_is_mended(tracker, empty):
    tracker("import", one_winner().write())
    read = upload(empty, "log.csv", "date,page,change\n2026-02-01,/blog/p0.htm,title\n", kind="log")
    assert "has no data for /blog/p0.htm" in read.text
    finished(read.press(STORE))

    test = inside(empty, "tests/1")
    assert "has no data for /blog/p0.htm" in test.text
    assert "it has not been measured yet" in test.text
    assert "has no data" not in test.follow("Amend").press("Save", page="/blog/p0", reason="Typo").text


def test_another_sites_file_is_doubted_and_the_way_back_is_offered(empty):
    def on(host, page):
        return days(1).replace("/a", f"https://{host}{page}")

    finished(upload(empty, "paths.csv", days(1)).press(STORE))
    assert "none of them was stored before" not in upload(empty, "ours.csv", on("ours.test", "/a")).text
    theirs = upload(empty, "theirs.csv", on("theirs.test", "/b"))
    assert "These pages are on theirs.test, and none of them was stored before." in theirs.text

    finished(theirs.press(STORE))
    refused = upload(empty, "ours.csv", on("ours.test", "/a"), None)
    refused.follow("“Undo the import”").press("Undo the import")
    assert STORE in upload(empty, "ours.csv", on("ours.test", "/a")).text
