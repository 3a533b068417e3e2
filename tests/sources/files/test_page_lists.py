import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.files import save, save_workbook
from tracker.errors import FileError
from tracker.sources.files.page_lists import listed_pages

PAGES = ["/блог/чай", "https://example.com/a,b", "/page"]
LINES = "\n".join(PAGES)


@pytest.mark.parametrize(
    "text",
    [
        LINES,
        f"Pages to test\n\n# spring\n{LINES}\n\n".replace("\n", "\r\n"),
        f"URL\n{LINES}\n",
        "".join(f'"{page}"\n' for page in PAGES),
        ", ".join(PAGES),
        "Clicks;Top pages\n" + "".join(f"3;{page}\n" for page in PAGES) + "9;Total\n",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1251"])
def test_a_list_is_read_however_it_was_saved(text, encoding):
    assert listed_pages(Path(save(text, encoding=encoding))) == PAGES


def test_a_workbook_gives_its_column_of_pages():
    book = save_workbook(
        {"Notes": [["Read me"]], "Pages": [["Address", "Status"], *([p, 200] for p in PAGES)]}
    )
    assert listed_pages(Path(book)) == PAGES


def test_words_among_the_pages_are_refused_by_row():
    with pytest.raises(FileError, match="row 2: 'all the guides' is not a page"):
        listed_pages(Path(save("/a\nall the guides\n")))


def test_add_takes_its_pages_from_a_list(tracker):
    added = tracker.json("add --change title --pages-file", save("url,clicks\n/a,3\n/b,4\n"))
    assert added["pages"] == ["/a", "/b"]


def test_lists_and_change_logs_are_read_without_the_columnar_library():
    save("/a\n/b\n", "pages.txt")
    save("date,page,change\n2026-03-01,/c,title\n", "log.csv")
    script = """
import sys
from tracker.cli import main
for line in ("--change title --pages-file pages.txt", "--from log.csv"):
    sys.argv = ["tracker", "add", *line.split()]
    try:
        main()
    except SystemExit as done:
        assert not done.code
assert "pyarrow" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
