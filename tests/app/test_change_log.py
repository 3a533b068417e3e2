"""``tracker add --from``."""

from datetime import date
from pathlib import Path

import pytest

from tests.support.files import save, save_workbook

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
        ("2026-02-03", {"/", "/guide"}, "markup", 'a "quoted" note'),
        ("2026-02-05", {"/b"}, "rewrite", "titles"),
    ]


def test_options_settle_the_date_order_and_the_headers(tracker):
    save("When,Where,change\n03/02/2026,/a,title\n")
    assert "--column date=HEADER" in tracker.error("add --from table.csv")
    mapped = "add --from table.csv --column date=When --column page=Where"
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
    assert changes(tracker.json("add --from", log)) == [
        ("2026-02-03", {"/pricing"}, "meta-description", None)
    ]


def test_a_window_that_a_spreadsheet_saved_as_a_decimal_is_read(tracker):
    log = "date,page,change,window\n2026-02-03,/a,title,28.0\n"
    assert tracker.json("add --from", save(log))[0]["window_days"] == 28
    assert "window" in tracker.error("add --from", save(log.replace("28.0", "28.5")))
