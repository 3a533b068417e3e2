"""``tracker import --undo`` and ``tracker drop``."""

import random
from datetime import date, timedelta
from pathlib import Path

import pytest

from tests.support.search_console import FakeSearchConsole
from tests.support.site import FakeSite
from tests.support.small_project import small_site, stored_rows
from tests.support.stored import stored
from tracker.days import Span

pytestmark = pytest.mark.usefixtures("clock")

WEEK = Span.starting(date(2026, 2, 10), 7)


def held():
    rows = stored_rows()
    days = [
        (row["series_id"], row["day"], row["scope"]) for row in rows["coverage"] if row["scope"] != "dropped"
    ]
    return rows["daily"], days


def random_file(rng):
    """Whole sites, parts, single pages, corrections and blanks, over the turn of a month."""
    pages = rng.sample(range(6), rng.choice([1, 2, 6]))
    days = Span.starting(date(2026, 1, 20) + timedelta(rng.randrange(20)), rng.randint(1, 14))
    rows = [
        f"{day},/p{page},{rng.choice([0, 3, 40]) * 4**page},{rng.choice(['', 2.5, 7])}"
        for day in days
        for page in pages
        if rng.random() < 0.8 or day == days.first
    ]
    Path("file.csv").write_text("\n".join(["date,page,clicks,position", *rows]))
    return "file.csv"


def test_each_undo_puts_back_exactly_what_its_import_found(tracker):
    rng, before = random.Random(0), [([], [])]
    for _ in range(7):
        if tracker.json("import", random_file(rng))["changed"]:
            before.append(held())
    for expected in reversed(before[:-1]):
        tracker("import --undo")
        assert held() == expected
    assert tracker.json("sources") == []
    assert "no import to take back" in tracker.error("import --undo")


def test_a_verdict_from_a_wrong_file_goes_with_it(tracker):
    tracker("import", small_site().write())
    tracker("add --page /blog/p0 --change title --on 2026-02-01")
    tracker("import", small_site().scale("/blog/p0", 0.3, date(2026, 2, 2)).write("wrong.csv"))
    assert tracker.json("measure")[0]["result"]["verdict"] == "worsened"

    undone = tracker.json("import --undo --by ann --why 'Staging numbers'")

    assert undone["revised"] == [1]
    assert Path(undone["backup"]).is_file()
    [test] = tracker.json("measure")
    assert (test["result"]["verdict"], test["earlier_results"][0]["verdict"]) == ("improved", "worsened")
    [entry] = [each for each in tracker.json("journal") if each["action"] == "import_undone"]
    assert (entry["who"], entry["details"]["why"]) == ("ann", "Staging numbers")

    assert tracker.json("drop --source import --page /blog/p0 --since 2026-02-01")["revised"] == [1]
    tracker("measure")
    assert (tracker.json("show 1")["result"] or {}).get("lift") is None
    assert not [rule for rule in tracker.json("rules") if rule["evidence"]]


def test_undoing_a_first_import_frees_the_site_the_engine_and_the_tests(tracker):
    tracker("add --page /a --change title")
    Path("wrong.csv").write_text("date,page,sessions\n2026-02-20,https://other.org/a,9\n")
    Path("right.csv").write_text("date,page,clicks\n2026-02-20,https://example.com/a,2\n")
    tracker("import wrong.csv --source typo")
    tracker("import --undo")
    tracker("import right.csv")
    test = tracker.json("show 1")
    assert (test["frame"]["source"], test["frame"]["metric"], test["baseline"]["total"]) == (
        "import",
        "clicks",
        2,
    )


def test_what_is_dropped_is_unknown_and_the_rest_stays(tracker):
    site = FakeSite(days=40, pages=4).scale("/shop/p1", float("nan"), date(2026, 2, 1))
    tracker("import", site.write())
    expected = stored("import", "clicks")
    for options, is_gone in [
        (
            f"--page '/shop/*' --since {WEEK.first} --until {WEEK.last}",
            lambda page, day: "shop" in page and day in WEEK,
        ),
        ("--until 2026-02-03", lambda _, day: day <= date(2026, 2, 3)),
        ("--page https://example.com/blog/p0/", lambda page, _: page == "/blog/p0"),
        ("", lambda *_: True),
    ]:
        Path("config.toml").write_text('site = "example.com"')
        backup = tracker.json(f"drop --source import {options}")["backup"]
        expected = {key: value for key, value in expected.items() if not is_gone(*key)}
        assert stored("import", "clicks") == expected
    assert tracker.json("sources") == []
    tracker("restore --force", backup)
    assert tracker.json("sources")[0]["pages"] == 3


def test_a_page_that_is_dropped_for_some_days_is_no_fall_of_the_whole_site(tracker):
    tracker("import", FakeSite(days=40, pages=4).write())
    tracker(f"drop --source import --page /blog/p0 --since {WEEK.first} --until {WEEK.last}")
    assert tracker.json("add --site --change speed")["baseline"]["known_days"] == 21


def test_an_undo_never_brings_back_what_was_dropped_since(tracker):
    site = FakeSite(days=40, pages=2)
    tracker("import", site.write())
    expected = {key: value for key, value in stored("import", "clicks").items() if key[1] not in WEEK}
    tracker("import", site.scale(site.pages, 2, date.min).write())
    tracker(f"drop --source import --since {WEEK.first} --until {WEEK.last}")
    assert str(WEEK) in tracker("import --undo").err
    assert stored("import", "clicks") == expected


def test_dropped_days_of_a_service_stay_out_until_they_are_asked_for(tracker):
    with FakeSearchConsole(FakeSite(days=40, pages=2)) as google:
        google.configure(history_days=20)
        tracker("collect")
        whole = stored("google", "clicks")
        assert (
            "collect --source google --since 2026-02-25"
            in tracker("drop --source google --since 2026-02-25").err
        )
        assert tracker.json("collect")[0]["days"] == 0
        tracker("collect --since 2026-02-25")
        assert stored("google", "clicks") == whole
        tracker("drop --source google")
        tracker("collect")
        assert stored("google", "clicks") == whole


def test_a_mistake_is_named_and_changes_nothing(tracker, folder):
    assert "no stored source" in tracker.error("drop --source import")
    assert list(folder.iterdir()) == []
    tracker("import", FakeSite(days=10, pages=2).write())
    before = stored_rows()
    for line, status, said in [
        ("drop --source imprt", 1, "Did you mean 'import'"),
        ("drop --source import --page /blog/p9", 1, "Did you mean '/blog/p0'"),
        ("drop --source import --until 2025-01-01", 1, "none of those days"),
        ("drop --source import --since 2026-03-01 --until 2026-02-01", 2, "Swap them"),
        ("drop --source import --page ''", 2, "empty"),
        ("import --undo traffic.csv", 2, "only --why"),
        ("import", 2, "FILE"),
    ]:
        assert said in tracker.error(line, status=status)
    assert stored_rows() == before
    assert not Path("backups").exists()
