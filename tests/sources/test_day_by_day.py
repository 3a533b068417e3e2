"""The whole loop against Search Console, one scheduled run a day."""

from datetime import date, timedelta

import pytest

from tests.support.search_console import FakeSearchConsole
from tests.support.site import FakeSite


@pytest.mark.slow
def test_a_change_gets_its_verdict_through_the_lag_and_an_outage(tracker, clock):
    site = FakeSite(last=date(2026, 4, 30), days=220).scale("/blog/p0", 1.6, date(2026, 3, 3))
    outage = [date(2026, 3, 25), date(2026, 3, 26), date(2026, 3, 27)]
    statuses = {}
    with FakeSearchConsole(site, lag=3) as google:
        google.configure(history_days=150)
        added = tracker.json("add --page https://example.com/blog/p0/ --change title --window 21d")
        assert (added["baseline"], added["remeasure_on"]) == (None, "2026-03-23")

        for day in (date(2026, 3, 2) + timedelta(offset) for offset in range(28)):
            clock.move_to(f"{day} 12:30")
            google.down = day in outage
            ran = tracker("run", status=int(google.down))
            assert ("Search Console answered 503" in ran.err) == google.down
            statuses.setdefault(tracker.json("show 1")["status"], day)

    # The window's last day was published on the 26th, in the middle of the outage.
    assert statuses == {
        "running": date(2026, 3, 2),
        "waiting": date(2026, 3, 24),
        "measured": date(2026, 3, 28),
    }
    shown = tracker.json("show 1")
    assert shown["baseline"]["known_days"] == 28
    assert shown["result"]["raw"]["after"]["known_days"] == 21
    assert shown["result"]["verdict"] == "improved"
    assert shown["result"]["low"] < 0.6 < shown["result"]["high"]
