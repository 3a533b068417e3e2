import shlex
from pathlib import Path

import pytest

from tests.support.site import FakeSite


@pytest.fixture
def site(tracker, clock):
    site = FakeSite(days=90, pages=40)
    tracker("import", site.write())
    return site


def test_a_section_is_split_into_balanced_halves(tracker, site):
    split = tracker.json("split /blog")

    assert sorted(split["test"] + split["control"]) == sorted(page for page in site.pages if "blog" in page)
    assert len(split["test"]) == len(split["control"])
    assert split["test_per_day"] == pytest.approx(split["control_per_day"], rel=0.03)
    assert 0 < split["detectable_lift"] < 0.2
    halves = [
        *(f"--page={page}" for page in split["test"]),
        *(f"--control={page}" for page in split["control"]),
    ]
    assert tracker.json("add --change title", *halves)["detectable_lift"] == split["detectable_lift"]


def test_the_seed_decides_the_draw(tracker, site):
    first, *same = (tracker.json("split", *way) for way in (["/blog"], ["--section", "blog/"], ["/blog/*"]))

    assert same == [first, first]
    assert tracker.json("split /blog --seed 1")["test"] != first["test"]


@pytest.mark.parametrize("out", ["", "--out 'my groups'"])
def test_the_printed_command_records_the_test(tracker, site, out):
    split = tracker.json(f"split /blog {out}")
    command = tracker(f"split /blog {out}").out.splitlines()[-1].replace("KIND", "title")

    added = tracker.json(shlex.join(shlex.split(command)[1:]))

    assert (added["pages"], added["controls"]) == (split["test"], split["control"])


def test_pages_in_open_tests_are_left_out(tracker, site):
    tracker("add --page /blog/p1 --control /blog/p2 --change title")

    split = tracker.json("split /blog")

    assert split["in_open_tests"] == ["/blog/p1", "/blog/p2"]
    assert len(split["test"] + split["control"]) == 18


def test_an_earlier_split_is_not_overwritten(tracker, site):
    tracker("split /blog --out groups")
    first = Path("groups/test.txt").read_text()

    assert "holds another split" in tracker.error("split /shop --out groups")
    assert Path("groups/test.txt").read_text() == first


def test_what_cannot_be_split_is_explained(tracker, site):
    assert "Name the pages" in tracker.error("split", status=2)
    assert "Did you mean '/blog'" in tracker.error("split /blgo", status=2)
    assert "needs 4 pages" in tracker.error("split --page /blog/p1 --page /blog/p2", status=2)
