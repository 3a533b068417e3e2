import csv
import io
from datetime import date
from pathlib import Path

import numpy as np
import pytest

from tests.support.reports import MARKUP, busy_week, markup_week
from tests.support.site import FakeSite

pytestmark = pytest.mark.usefixtures("clock")


def rows(text):
    return list(csv.DictReader(io.StringIO(text, newline="")))


def test_hypotheses_and_results_match_what_show_gives(tracker):
    busy_week(tracker)
    hypotheses = rows(tracker("export hypotheses").out)
    assert [each["status"] for each in hypotheses] == ["measured"] * 3 + ["held", "running"]
    assert hypotheses[3]["lift"] == ""
    shown = tracker.json("show 2")["result"]
    as_csv, as_json = rows(tracker("export results").out), tracker.json("export results")
    assert [each["id"] for each in as_json] == [1, 2, 3]
    assert float(as_csv[1]["lift"]) == as_json[1]["lift"] == shown["lift"] < 0
    assert as_json[1]["raw_after"] == shown["raw"]["after"]["total"]
    assert [each["id"] for each in tracker.json("export results --page '/blog/*'")] == [1, 3]


def test_a_cell_is_never_a_formula_and_json_keeps_the_text_whole(tracker):
    markup_week(tracker)
    [row] = rows(tracker("export").out)
    assert row["after"] == "'=1+1"
    [record] = tracker.json("export")
    assert (record["after"], record["why"]) == ("=1+1", MARKUP)


def test_daily_numbers_survive_a_round_trip_with_unknown_days_kept_unknown(tracker, monkeypatch):
    site = FakeSite(days=10, pages=3)
    site.scale(site.pages, np.nan, date(2026, 2, 25), date(2026, 2, 25))
    site.scale("/blog/p0", np.nan, date(2026, 2, 27), date(2026, 2, 27))
    tracker("import", site.write(clicks=site.clicks, impressions=site.clicks * 9, position=site.clicks / 8))
    tracker("export daily --out copy/daily.csv")
    exported = {(each["date"], each["page"]): each for each in tracker.json("export daily")}
    assert len(exported) == 9 * 3
    assert exported["2026-03-01", "/shop/p0"]["clicks"] == site.clicks[1, -1]
    quiet = exported["2026-02-27", "/blog/p0"]
    assert (quiet["clicks"], quiet["position"]) == (0, None)

    monkeypatch.chdir("copy")
    tracker("import daily.csv")
    assert tracker.json("export daily") == list(exported.values())


def test_daily_numbers_can_be_narrowed(tracker):
    site = FakeSite(days=10, pages=4)
    tracker("import", site.write(clicks=site.clicks, impressions=site.clicks * 9))
    tracker("import --source other", site.write())
    chosen = "--source other --metric clicks --page '/shop/*' --since 2026-02-27 --until 2026-02-27"
    assert tracker.json(f"export daily {chosen}") == [
        {"date": "2026-02-27", "page": page, "clicks": site.clicks[row, -3], "source": "other"}
        for row, page in ((1, "/shop/p0"), (3, "/shop/p1"))
    ]
    assert (
        tracker.json("export daily --since 2026-04-01")
        == tracker.json("export daily --until 2020-01-01")
        == []
    )
    assert "Did you mean 'clicks'" in tracker.error("export daily --metric click --out x.csv", status=2)
    assert not Path("x.csv").exists()


def test_an_empty_project_exports_no_rows_and_creates_nothing(tracker, folder):
    for what in ("hypotheses", "results", "daily"):
        assert tracker.json("export", what) == rows(tracker("export", what).out) == []
    assert not list(folder.iterdir())


def test_no_control_code_of_a_users_reaches_a_terminal(tracker):
    tracker("add --page /a --change title --why", "One\x1b[2J\x9b\u202e\rline\r\nTwo")
    assert '"One [2J line\nTwo"' in tracker("export hypotheses").out
