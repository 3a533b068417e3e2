from pathlib import Path

import pytest

from tests.support.files import save, save_workbook
from tracker.errors import FileError
from tracker.sources.files.targets import listed_pages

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
