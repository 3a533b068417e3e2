import gzip
from pathlib import Path

import pytest

from tests.support.files import save, save_workbook, save_zip
from tracker.sources.files import unpack

TABLE = "date,page,clicks\n" + "2026-03-01,/a,1\n" * 1000


def test_a_file_over_the_limit_is_refused_unread(tracker, monkeypatch):
    monkeypatch.setattr(unpack, "MAX_FILE_BYTES", 10_000)
    assert "table.csv holds more than the limit" in tracker.error("import", save(TABLE))


def test_the_limits_hold_for_what_a_small_archive_unpacks_to(tracker, monkeypatch):
    monkeypatch.setattr(unpack, "MAX_FILE_BYTES", 10_000)
    monkeypatch.setattr(unpack, "MAX_WORKBOOK_BYTES", 10_000)
    packed = save(gzip.compress(TABLE.encode()), "t.gz"), save_zip({"t.csv": TABLE}), save_workbook({"A": []})
    for name in packed:
        assert Path(name).stat().st_size < 10_000
        assert "more than the limit" in tracker.error("import", name)


def test_too_many_files_are_refused(tracker, monkeypatch):
    monkeypatch.setattr(unpack, "MAX_FILES", 2)
    files = {f"many/{number}.csv": TABLE for number in range(3)}
    for name, content in files.items():
        save(content, name)
    assert "limit of 2 files" in tracker.error("import many")
    assert "limit of 2 files" in tracker.error("import", save_zip(files))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (TABLE + "x" * 3_000_000, "line longer than the limit"),
        (
            f"{TABLE}2026-03-01,/{'x' * 200_000},1\n",
            "row 1002: a quote is out of place, or a cell is too long",
        ),
        (f"{TABLE}2026-03-01,/{'x' * 9000},1\n", "row 1002: The page"),
        (gzip.compress(TABLE.encode())[:-20], "damaged or cut short"),
        (b"PK\x03\x04 and no more", "damaged or cut short"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "not text"),
        (b"", "it is empty"),
        ("date,page,clicks\n", "no rows"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_a_file_that_is_no_table_gets_one_line_and_leaves_no_database(tracker, content, cause):
    assert cause in tracker.error("import", save(content))
    assert not Path("tracker.db").exists()
