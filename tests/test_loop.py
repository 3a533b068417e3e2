from datetime import date

from tests.support.site import FakeSite


def test_a_change_gets_its_verdict_once_the_data_arrives(tracker, clock):
    site = FakeSite(last=date(2026, 3, 30)).scale("/blog/p0", 1.5, date(2026, 3, 3))
    tracker("import", site.write(through=date(2026, 3, 1)))
    added = tracker.json("add --page /blog/p0 --change title --window 21d")
    assert (added["status"], added["remeasure_on"], added["result"]) == ("running", "2026-03-23", None)

    clock.move_to("2026-03-25")
    tracker("run")
    assert tracker.json("show 1")["status"] == "waiting"

    tracker("import", site.write(through=date(2026, 3, 23)))
    assert "improved" in tracker("run").out
    result = tracker.json("show 1")["result"]
    assert result["low"] < 0.5 < result["high"]
