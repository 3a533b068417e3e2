"""An ordinary table, saved in the ways that people and spreadsheets save it."""

import gzip
import unicodedata
from datetime import date
from pathlib import Path

import pytest

from tests.support.files import save, save_workbook, save_zip
from tracker.app.wording import COMMAND_LINE
from tracker.errors import FileError
from tracker.next_steps import worded_by
from tracker.pages import Site
from tracker.sources.files import columns
from tracker.sources.files.models import ReadOptions
from tracker.sources.files.reader import read_metrics

HEADER = ["date", "page", "clicks", "impressions", "position"]
RIGHT = [
    (date(2026, 3, 1), "/блог/чай", 1204, 45210, 5.125),
    (date(2026, 3, 2), "/блог/чай", 12, 1300, 12.5),
    (date(2026, 3, 13), "/b", 0, 1234567, 2),
]


def table(day=str, number=str, separator=",", quote=""):
    rows = [HEADER, *([day(on), page, *map(number, values)] for on, page, *values in RIGHT)]
    return "".join(separator.join(f"{quote}{cell}{quote}" for cell in row) + "\n" for row in rows)


def marks(thousands, decimal):
    return lambda value: f"{value:,}".translate({ord(","): thousands, ord("."): decimal})


def reading(name, **options):
    with worded_by(COMMAND_LINE):
        [only] = read_metrics([Path(name)], ReadOptions(**options))
    return only


def records(name, **options):
    rows = reading(name, **options).rows
    pages = [Site().key(rows.addresses[code]) for code in rows.address]
    values = [rows.values[metric] for metric in HEADER[2:] if metric in rows.values]
    return list(zip(map(date.fromordinal, rows.day), pages, *values, strict=True))


CLEAN = table()
TOP, BODY = CLEAN.split("\n", 1)
SAME = {
    "clean": CLEAN,
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "doubled Windows line ends": CLEAN.replace("\n", "\r\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "decomposed letters": unicodedata.normalize("NFD", CLEAN),
    "semicolons": table(separator=";"),
    "tabs": table(separator="\t"),
    "spaces after commas": table(separator=", "),
    "quotes": table(quote='"'),
    "decimal commas": table(number=marks("", ","), separator=";"),
    "thousands commas": table(number=marks(",", "."), quote='"'),
    "thousands points": table(number=marks(".", ","), separator=";"),
    "thousands spaces": table(number=marks("\xa0", ","), separator=";"),
    "thousands apostrophes": table(number=marks("’", "."), separator=";"),
    "exponents": table(number="{:.6E}".format),
    "whole numbers with a point": table(number=lambda value: str(float(value))),
    "day first": table(day="{:%d/%m/%Y}".format),
    "month first with a time": table(day="{0.month}/{0.day}/{0.year} 12:00:00 AM".format),
    "dates with points": table(day="{:%d.%m.%y}".format),
    "year first with slashes": table(day="{:%Y/%m/%d}".format),
    "short years with dashes": table(day="{:%d-%m-%y}".format),
    "weekdays": table(day="{:%a %d.%m.%Y}".format),
    "compact dates": table(day="{:%Y%m%d}".format),
    "timestamps": table(day="{}T00:00:00+03:00".format),
    "English month": table(day="Mar {0.day}, 2026".format, quote='"'),
    "Excel's short month": table(day="{0.day}-Mar-26".format),
    "Russian month": table(day="{0.day} марта 2026 г.".format),
    "Spanish weekday and month": table(day="mar, {0.day} de marzo de 2026".format, quote='"'),
    "German month": table(day="{0.day}. März 2026".format),
    "Japanese dates": table(day="2026年3月{0.day}日".format),
    "serial dates": table(day=lambda day: str((day - date(1899, 12, 30)).days)),
    "title rows": f"Traffic, March; final\n\nDate:,2026-04-01\n{CLEAN}",
    "separator line": f"sep=;\n{table(separator=';')}",
    "code fence": f"```csv\n{CLEAN}```\n",
    "empty rows": CLEAN.replace("\n", "\n,,,,\n  \n"),
    "units row": f"{TOP}\n,,count,count,-\n{BODY}",
    "totals last": f"{CLEAN}Total,,1216,1281077,2.1\n",
    "totals first": f"{TOP}\nИтого и средние,,1216,1281077,2.1\n{BODY}",
    "totals without a label": f"{CLEAN},,1216,1281077,2.1\n",
    "a day's subtotal": f"{CLEAN}2026-03-13,Total,0,1234567,2\n2026-03-13 Total,,0,1234567,2\n",
    "footer": f"{CLEAN}\nExported on 2026-04-01 by the team\n",
    "header repeated": f"{CLEAN}{TOP}\n",
    "pasted twice": CLEAN + CLEAN,
    "headers in capitals": f"{TOP.upper().replace(',', ' ,')}\n{BODY}",
    "Russian headers": f"Дата,Страница,Kлики,Показы,Позиция\n{BODY}",
    "a dashboard's headers": f"Date,Page,Total clicks,Total impressions,Average position\n{BODY}",
    "a pivot table's headers": f"Date,Page,SUM of Clicks,SUM of Impressions,AVERAGE of Position\n{BODY}",
    "an API's prefixes": f"ym:s:date,ym:s:startURL,clicks,impr,pos\n{BODY}",
    "pages' names beside their URLs": "Page,date,URL,clicks,impressions,position\n"
    + "".join(f"Tea,{line}\n" for line in BODY.splitlines()),
    "an app among the pages": f"{CLEAN}2026-03-13,android-app://com.example/a,1,1,1\n",
    "empty last column": CLEAN.replace("\n", ",\n"),
    "column of remarks": f"{TOP},Remarks\n" + BODY.replace("\n", ",checked\n"),
    "columns reversed": "".join(",".join(line.split(",")[::-1]) + "\n" for line in CLEAN.splitlines()),
}


@pytest.mark.parametrize("variant", SAME)
def test_a_variant_reads_as_the_clean_file(variant):
    assert records(save(SAME[variant])) == RIGHT


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1251"])
def test_the_encoding_is_found(encoding):
    assert records(save(CLEAN, encoding=encoding)) == RIGHT


def test_a_guessed_encoding_is_shown_and_can_be_overruled():
    name = save(CLEAN, encoding="koi8-r")
    assert "--encoding" in reading(name).report.warnings[0]
    assert records(name, encoding="koi8-r") == RIGHT


@pytest.mark.parametrize(("page", "encoding"), [("/größe", "cp1252"), ("/ação", "utf-8")])
def test_the_only_accent_may_come_after_a_megabyte(page, encoding):
    plain = "".join(f"2026-03-01,/{'x' * 1000}{number},1\n" for number in range(1100))
    name = save(f"date,page,clicks\n{plain}2026-03-01,{page},1\n", encoding=encoding)
    assert reading(name).rows.addresses[-1] == page


def test_a_wrong_encoding_is_named():
    with pytest.raises(FileError, match=r"not valid utf-8.*--encoding"):
        reading(save(CLEAN, encoding="cp1251"), encoding="utf-8")


def test_a_few_cyrillic_letters_may_be_misread_but_the_warning_shows_them():
    plain = "".join(f"2026-03-01,/{'x' * 1000}{number},1\n" for number in range(1100))
    name = save(f"date,page,clicks\n{plain}2026-03-01,/чай,1\n", encoding="cp1251")
    guessed = reading(name)
    assert f"2026-03-01,{guessed.rows.addresses[-1]},1" in guessed.report.warnings[0]
    assert reading(name, encoding="cp1251").rows.addresses[-1] == "/чай"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("page", ["/a?x=1&q=зелёный", "/上位/größe"])
def test_unicode_is_never_taken_for_another_encoding(page, encoding):
    mark = "" if encoding == "utf-8" else "\ufeff"
    text = f"{mark}date\tpage\tclicks\n2026-03-01\t/b\t0\n2026-03-01\t{page}\t0\n2026-03-02\t/b\t0\n"
    assert reading(save(text, encoding=encoding)).rows.addresses[-1] == page


def test_packing_is_told_by_content_not_by_name():
    assert records(save(gzip.compress(CLEAN.encode("utf-16")), "table.CSV")) == RIGHT
    assert records(save_zip({"a/t.csv": CLEAN, "__MACOSX/a/._t.csv": b"\0\5"}, "table.dat")) == RIGHT


def test_a_workbook_keeps_its_dates_and_decimals():
    book = save_workbook({"Notes": [["Read me"]], "Data": [["Traffic"], [], HEADER, *RIGHT]})
    assert records(book) == RIGHT
    revenue = save_workbook({"Data": [["date", "page", "revenue"], [date(2026, 3, 1), "/a", 1.234]]})
    assert reading(revenue).rows.values["revenue"].tolist() == [1.234]


def test_day_and_month_that_cannot_be_told_apart_need_the_option():
    name = save("date,page,clicks\n01/01/2026,/a,1\n03/04/2026,/a,2\n")
    with pytest.raises(FileError, match=r"row 3: '03/04/2026' is ambiguous.*--date-order"):
        reading(name)
    assert records(name, date_order="dmy")[1][0] == date(2026, 4, 3)
    assert records(name, date_order="mdy")[1][0] == date(2026, 3, 4)


def test_short_years_that_may_come_first_need_the_option():
    name = save("date,page,clicks\n26/03/01,/a,1\n26/03/02,/a,2\n")
    with pytest.raises(FileError, match=r"row 2: '26/03/01' is ambiguous.*--date-order ymd"):
        reading(name)
    assert records(name, date_order="ymd")[1][0] == date(2026, 3, 2)


def test_an_amount_that_reads_two_ways_needs_the_option():
    name = save("date,page,revenue\n2026-03-01,/a,7\n2026-03-02,/a,1.234\n")
    with pytest.raises(FileError, match=r"row 3: '1.234' is ambiguous.*--decimal"):
        reading(name)
    assert reading(name, decimal="point").rows.values["revenue"].tolist() == [7, 1.234]
    assert reading(name, decimal="comma").rows.values["revenue"].tolist() == [7, 1234]


def test_a_count_is_whole_unless_its_column_shows_decimals():
    whole = reading(save("date,page,clicks\n2026-03-01,/a,7\n2026-03-02,/a,1.000\n"))
    assert whole.rows.values["clicks"].tolist() == [7, 1000]
    assert "--decimal point" in whole.report.notes[0]
    assert records(save("date,page,clicks\n2026-03-01,/a,1.234\n2026-03-02,/a,0.500\n"))[0][2] == 1.234


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2026-02-30,/a,1", "cannot read the date '2026-02-30'"),
        ("Mar 1-7 2026,/a,1", "cannot read the date"),
        ("3 March,/a,1", "cannot read the date"),
        ("03 04 2026,/a,1", "cannot read the date"),
        ("soon,/a,1", "cannot read the date 'soon'"),
        (",/a,1", "the date is empty"),
        (",,1", "the date is empty"),
        ("2026-03-02,,1", "page is empty"),
        ("2026-03-02,Green tea guide,1", "not a path or URL"),
        ("2026-03-02,/a,about 3", "'about 3' under 'clicks' is not a number"),
        ("2026-03-02,/a,#DIV/0!", "not a number"),
        ("2026-03-02,/a,inf", "not a number"),
        ("2026-03-02,/a,1.2.3", "not a number"),
        ("2026-03-02,/a,-4", "negative"),
        ("2026-03-02,/a,1,204", "more cells"),
        ("2026-03-02,/a", "2 of the header's 3 cells"),
        ("2026-03-02\t/a\t1", "1 of the header's 3 cells"),
        ('2026-03-02,"/a,1', "quote"),
        ("date,page,impressions", "a table with other columns"),
        ("2026-03-02,(site),9", "totals are mixed with pages"),
    ],
)
def test_a_bad_row_is_named_with_its_cause(row, cause):
    name = save(f"Title\ndate,page,clicks\n2026-03-01,/a,1\n\n{row}\n2026-03-03,/a,1\n")
    with pytest.raises(FileError, match=rf"^table.csv, row 5: .*{cause}"):
        reading(name)


def test_a_ragged_row_late_in_a_large_file_loses_no_row_and_keeps_their_numbers(monkeypatch):
    monkeypatch.setattr(columns, "_BLOCK_BYTES", 200)
    rows = "".join(f"2026-03-01,/p{number},{number}\n" for number in range(100))
    read = reading(save(f"Title\n\ndate,page,clicks\n\n{rows}Checked\n2026-03-02,/a,100\n"))
    assert read.rows.values["clicks"].tolist() == list(range(101))
    assert read.report.notes == ["Left out as not data: row 105."]


def test_a_stray_quote_swallows_no_rows():
    name = save('date,page,query,clicks\n2026-03-01,/a,"tea,1\n2026-03-02,/a,"green tea",2\n')
    with pytest.raises(FileError, match="row 2: a quote is out of place"):
        reading(name)


def test_dates_in_both_orders_are_refused():
    with pytest.raises(FileError, match=r"row 3: '01/14/2026' .* other way round .* row 2"):
        reading(save("date,page,clicks\n13/01/2026,/a,1\n01/14/2026,/a,1\n"))


def test_monthly_sums_under_a_date_header_are_flagged():
    name = save("date,page,clicks\n" + "".join(f"2026-0{month}-01,/a,900\n" for month in range(1, 6)))
    assert "weeks or months apart" in reading(name).report.warnings[0]


@pytest.mark.parametrize(
    ("row", "doubt"),
    [("2026-02-28T21:00:00.000Z,/a,1", "a day too early"), ("2026-03-01,/a,1.2", "not whole")],
)
def test_what_a_script_or_spreadsheet_may_have_bent_is_flagged(row, doubt):
    assert doubt in reading(save(f"date,page,clicks\n{row}\n")).report.warnings[0]


def test_a_position_that_a_spreadsheet_turned_into_a_date_is_refused():
    with pytest.raises(FileError, match="row 2: '46086' under 'position' is too large"):
        reading(save("date,page,clicks,position\n2026-03-01,/a,7,46086\n"))
