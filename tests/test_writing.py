import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest

from tracker.writing import remove_drafts, replacing, write_text

FILE = Path("report.md")


def test_threads_that_write_one_file_at_once_leave_one_whole_text(folder):
    halfway = Barrier(4, timeout=30)

    def write(letter):
        with replacing(FILE) as file:
            file.write(letter * 20_000)
            halfway.wait()
            file.write(letter * 20_000)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, "abcd"))
    assert FILE.read_text() in {letter * 40_000 for letter in "abcd"}
    assert [each.name for each in folder.iterdir()] == [FILE.name]


def test_a_failure_leaves_the_old_file_and_no_draft(folder):
    FILE.write_text("old")
    with pytest.raises(UnicodeEncodeError):
        write_text(FILE, "new \ud800")
    assert [each.read_text() for each in folder.iterdir()] == ["old"]


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX permissions")
@pytest.mark.parametrize(("private", "mode"), [(False, 0o640), (True, 0o600)])
def test_a_link_and_the_permissions_outlast_the_writing(private, mode):
    FILE.touch()
    FILE.chmod(0o640)
    Path("link").symlink_to(FILE)
    write_text(Path("link"), "new", private=private)
    assert (FILE.read_text(), FILE.stat().st_mode & 0o777) == ("new", mode)


def test_only_the_files_own_drafts_are_removed(folder):
    unfinished = [replacing(FILE), replacing(Path("other.md"))]
    _, other = (each.__enter__() for each in unfinished)
    remove_drafts(FILE)
    assert list(folder.iterdir()) == [Path(other.name)]
