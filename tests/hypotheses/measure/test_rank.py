"""Rank as a test's metric and beside one, and what else a result says moved."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import pytest

from tests.support.measuring import CHANGED, FIRST, measured
from tests.support.search_site import SearchSite
from tests.support.site import FakeSite

pytestmark = pytest.mark.usefixtures("clock")


def rose(factor=0.8, **shape):
    return SearchSite(**shape).scale("position", 0, factor, FIRST)


def verdicts(result):
    return {metric: each and each["verdict"] for metric, each in result["metrics"].items()}


def rules(tracker):
    return {rule["metric"]: rule for rule in tracker.json("rules")}


def test_a_plain_test_of_a_quiet_page_is_answered_by_its_rank(tracker):
    tracker("import", rose(demand=4).write(hidden=3))
    outlook = tracker.json("plan --page /blog/p1")
    assert 0 < outlook["detectable_rank_lift"] < 0.15 < outlook["detectable_lift"]
    assert "Rank on the same queries" in tracker("add --page /blog/p1 --change h1").out

    result = measured(tracker)["result"]
    assert (result["frame"]["metric"], result["verdict"]) == ("clicks", "inconclusive")
    assert list(result["metrics"]) == ["clicks", "impressions", "ctr", "position", "rank"]
    clicks, rank = result["metrics"]["clicks"], result["metrics"]["rank"]
    assert clicks["lift"] == result["lift"]
    assert (rank["verdict"], rank["lift"]) == ("improved", pytest.approx(-0.2, abs=0.04))
    assert not result["metrics"]["ctr"]["same_queries"]  # Most of its clicks are hidden.
    assert tracker.json("export results")[0]["rank_lift"] == rank["lift"]
    raw = result["raw"]
    assert sum(result["causes"].values()) == pytest.approx(raw["after"]["total"] - raw["before"]["total"])

    said = (
        f"cannot tell yet; rank on the same queries improved from {rank['before']:.1f} to {rank['after']:.1f}"
    )
    assert said in tracker("show 2").out
    report = tracker("report --all --format md").out
    assert said in report
    assert "Keep the change: its rank improved" in report
    Path("config.toml").write_text('language = "ru"')
    assert "позиция по тем же запросам улучшилась с" in tracker("report --all --format md").out

    taught = rules(tracker)
    assert taught.keys() == {"clicks", "rank"}
    assert taught["rank"]["lift"] == pytest.approx(rank["lift"])
    assert [each["id"] for each in taught["clicks"]["beside"]] == [taught["rank"]["id"]]
    assert taught["rank"]["statement"] in tracker("rules show", taught["clicks"]["id"]).out


def test_each_metric_and_cause_follows_what_was_planted(tracker):
    site = rose(0.6, demand=300).scale("appeal", 1, 1.4, FIRST)
    # Only the mix of the third page's queries changes: its worst ones grow, one is lost and one is won.
    site.position[2, 3:] += 25
    site.scale("demand", 2, 0, date(2025, 11, 22), 5).scale("demand", 2, 4, FIRST, slice(3, 5))
    site.scale("demand", 2, 0, FIRST, 0).demand[2, 5, site.days.index(FIRST) :] = 900
    site.queries[9][0] = site.queries[2][0]
    site.scale("demand", 9, 2, FIRST, 0)
    site.queries[8][3] = site.queries[2][3]
    site.scale("demand", 8, 1.08, FIRST, 3)  # A drift, which takes nothing from anyone.
    tracker("import", site.write())
    for page in range(3):
        tracker(f"add --page /blog/p{page} --change title --on {CHANGED}")
    ranked, clicked, mixed = (each["result"] for each in tracker.json("measure"))

    assert (verdicts(ranked)["clicks"], verdicts(ranked)["rank"]) == ("improved", "improved")
    assert ranked["metrics"]["ctr"]["same_queries"]
    assert verdicts(ranked)["ctr"] == "inconclusive"  # It rose only as far as the better rank explains.
    assert max(ranked["causes"], key=ranked["causes"].get) == "rank"
    assert clicked["metrics"]["ctr"]["lift"] == pytest.approx(0.4, abs=0.08)
    assert max(clicked["causes"], key=clicked["causes"].get) == "ctr"

    assert verdicts(mixed)["position"] == "worsened"
    assert {verdicts(mixed)["rank"], verdicts(mixed)["ctr"]} <= {"no_effect", "inconclusive"}
    lost = mixed["by_query"][-1]
    assert (lost["query"], lost["after"], lost["position_after"]) == ("acme tea2", 0, None)
    assert mixed["causes"]["lost_queries"] == -lost["before"]
    [taker] = mixed["other_pages"]
    assert (taker["page"], taker["queries"]) == ("/blog/p9", ["acme tea2"])
    assert taker["after"] > 1.5 * taker["before"]
    assert "a description, not verdicts" in tracker("show 3").out


def test_rank_can_be_the_metric_of_a_group_a_move_or_the_site(tracker):
    site = rose(1.3).scale("position", 1, 1.3, FIRST).scale("position", 2, 0.7, FIRST)
    site.queries[3], site.position[3] = site.queries[2], site.position[2]
    site.scale("demand", 2, 0, FIRST).demand[3, :, : site.days.index(FIRST)] = 0
    tracker("import", site.write())
    tracker(f"add --page /blog/p3 --moved-from /blog/p2 --metric rank --on {CHANGED}")
    group = measured(tracker, "--page /blog/p0 --page /blog/p1 --metric rank")["result"]
    assert (group["verdict"], group["lift"]) == ("worsened", pytest.approx(0.3, abs=0.06))
    assert {row["page"]: round(row["change"], 1) for row in group["by_page"]} == {
        "/blog/p0": 0.3,
        "/blog/p1": 0.3,
    }
    assert "lower is better" in tracker("show 2").out
    assert tracker.json("verify 2")["reproduced"]
    assert tracker.json("measure 1")[0]["result"]["lift"] == pytest.approx(-0.3, abs=0.05)
    assert {rule["metric"] for rule in tracker.json("rules")} == {"rank"}
    assert abs(measured(tracker, "--site --metric rank")["result"]["lift"]) < 0.05
    assert tracker.json("calibrate --metric rank --trials 5")["trials"] == 5
    assert tracker.json("split /blog --metric rank")["test_per_day"] > 90


def test_a_test_can_count_only_some_queries(tracker):
    site = SearchSite(demand=1000).scale("demand", 0, 3, FIRST, 0)
    site.queries[2][1] = "Зелёный чай " * 50
    tracker("import", site.write())
    assert "brand_terms" in tracker.error("add --page /blog/p0 --change title --non-brand", status=2)
    assert "device" in tracker.error("add --page /a --change h1 --metric rank --device mobile", status=2)
    Path("config.toml").write_text('brand_terms = ["ACME"]')
    tracker(f"add --page /blog/p0 --change title --on {CHANGED} --non-brand")
    Path("config.toml").write_text('brand_terms = ["price"]')  # Too late to change what it counts.
    [generic] = tracker.json("measure")
    assert abs(generic["result"]["lift"]) < 0.1
    assert "acme tea0" not in {row["query"] for row in generic["result"]["by_query"]}
    brand = measured(tracker, "--page /blog/p0 --queries 'Acme *|no such'")
    assert (brand["repeats"], brand["result"]["lift"]) == (1, pytest.approx(2, abs=0.4))
    assert measured(tracker, "--page /blog/p1 --queries coffee")["result"]["verdict"] == "unmeasurable"
    for pattern, warnings in (("^buy.+", ["no_such_query"]), ("зеленый", [])):
        added = tracker.json(f"add --page /blog/p{2 + len(warnings)} --change h1 --queries {pattern}")
        assert [each["code"] for each in added["warnings"]] == warnings
        assert all("fits --queries." in each["message"] for each in added["warnings"])
    assert max(map(len, tracker("queries --page /blog/p2").out.splitlines())) < 120


def test_a_source_without_queries_has_no_rank(tracker):
    tracker("import", FakeSite(days=70, pages=12).write())
    assert "rows by date, page and query" in tracker.error(
        "add --page /a --change h1 --metric rank", status=2
    )
    result = measured(tracker)["result"]
    assert [metric for metric, verdict in verdicts(result).items() if verdict] == ["clicks"]
    assert (result["causes"], result["by_query"], list(rules(tracker))) == (None, [], ["clicks"])


def test_rank_follows_late_queries_revisions_and_corrections(tracker):
    site = rose()
    tracker("import", site.write_totals())
    first = measured(tracker)["result"]
    assert (verdicts(first)["position"], first["metrics"]["rank"]) == ("improved", None)

    # A backfill brings the test's own days first. The rough rank that they give is then sharpened.
    header, *rows = Path(rose(0.7).write()).read_text().splitlines(keepends=True)
    recent = [row for row in rows if row >= str(CHANGED - timedelta(16)) and ",," not in row]
    Path("first.csv").write_text("".join([header, *recent]))
    tracker("import first.csv")
    assert rules(tracker)["rank"]["lift"] == pytest.approx(-0.3, abs=0.04)
    tracker("import", site.write())
    assert (tracker.json("measure"), rules(tracker)["rank"]["lift"]) == ([], pytest.approx(-0.2, abs=0.04))
    described = tracker.json("show 1")
    assert [each["lift"] for each in (described["result"], *described["earlier_results"])] == 2 * [
        first["lift"]
    ]
    assert (verdicts(described["result"])["rank"], rules(tracker)["rank"]["evidence"]) == ("improved", [1])

    site.position[0] *= 1.001
    tracker("import", site.write())
    assert tracker.json("show 1")["result"] == described["result"]

    before = site.position.copy()
    site.scale("position", 0, 1.25, FIRST)
    site.appeal *= np.exp((site.position - before) / 5)  # The clicks stay as they were.
    tracker("import", site.write())
    assert rules(tracker)["rank"]["evidence"] == []
    [again] = tracker.json("measure")
    assert verdicts(again["result"])["rank"] != verdicts(again["earlier_results"][-1])["rank"] == "improved"

    second_look = measured(tracker, "--page /blog/p0 --metric rank")
    assert (second_look["repeats"], rules(tracker)["rank"]["evidence"]) == (1, [1])
    tracker("void 1 --why 'Never made'")
    rank = rules(tracker)["rank"]
    assert (rank["evidence"], [each["correction"] for each in rank["corrected"]]) == ([], ["voided"])
