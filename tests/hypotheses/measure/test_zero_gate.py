from datetime import date
from math import nan
from pathlib import Path

import numpy as np
import pytest

from tests.support.measuring import CHANGED, FIRST, caveats, measured
from tests.support.site import FakeSite

pytestmark = pytest.mark.usefixtures("clock")


def collapsed(factor=nan, since=FIRST):
    return FakeSite().scale("/blog/p0", factor, since)


def evidence(tracker):
    return [each for rule in tracker.json("rules") for each in rule["evidence"]]


@pytest.mark.parametrize(("factor", "since"), [(nan, FIRST), (0.02, FIRST), (0, date(2026, 2, 12))])
def test_a_collapse_with_no_witness_is_held_and_teaches_nothing(tracker, factor, since):
    tracker("import", collapsed(factor, since).write())
    shown = measured(tracker)
    assert (shown["status"], shown["result"]) == ("held", None)
    assert "tracker resolve 1" in shown["holds"][0]["message"]
    assert evidence(tracker) == []


def test_explicit_zeros_for_the_whole_site_are_no_verdict(tracker):
    site = FakeSite()
    tracker("import", site.scale(site.pages, 0, FIRST).write())
    assert measured(tracker)["result"] is None


def test_a_witness_that_also_sees_nothing_makes_the_loss_real(tracker):
    tracker("import --source gsc", collapsed().write())
    assert measured(tracker)["status"] == "held"
    site = collapsed()
    tracker("import --source analytics", site.write(sessions=site.clicks))
    [shown] = tracker.json("measure")
    assert shown["result"]["verdict"] == "worsened"
    assert "analytics shows 0" in caveats(shown)["confirmed_zero"]


def test_a_witness_that_still_sees_visitors_keeps_it_held(tracker):
    tracker("import --source gsc", collapsed().write())
    site = FakeSite()
    tracker("import --source analytics", site.write(sessions=site.clicks))
    assert "check the tracking" in measured(tracker)["holds"][0]["message"]


@pytest.mark.parametrize(("source", "other"), [("gsc", "yandex"), ("import", "webmaster")])
def test_another_search_engine_is_no_witness(tracker, source, other):
    tracker("import --source", source, collapsed().write())
    tracker("import --source", other, collapsed().write())
    assert "No other source" in measured(tracker)["holds"][0]["message"]


def test_repaired_data_releases_a_hold(tracker):
    tracker("import", collapsed().write())
    measured(tracker)
    assert tracker.json("measure") == []
    tracker("import", FakeSite().write())
    assert tracker.json("measure")[0]["result"]["verdict"] == "inconclusive"


def test_a_person_can_accept_the_loss(tracker):
    Path("config.toml").write_text('people = ["ana"]')
    tracker("import", collapsed().write())
    measured(tracker)
    assert "people" in tracker.error("resolve 1 --accept --why noindex", status=2)
    shown = tracker.json("resolve 1 --accept --why 'It was noindexed' --by ana")
    assert shown["result"]["verdict"] == "worsened"
    assert caveats(shown)["resolved"] == "ana accepted these numbers: It was noindexed"
    assert evidence(tracker) == [1]


def test_discarded_numbers_stay_discarded_until_they_are_repaired(tracker):
    tracker("import", collapsed().write())
    measured(tracker)
    assert tracker.json("resolve 1 --discard --why 'Tag removed'")["result"]["verdict"] == "unmeasurable"
    tracker("import", collapsed().scale("/shop/p3", 2, FIRST).write())
    assert tracker.json("measure")[0]["result"]["verdict"] == "unmeasurable"
    tracker("import", FakeSite().write())
    assert tracker.json("measure")[0]["result"]["verdict"] == "inconclusive"


def test_an_ordinary_zero_on_a_quiet_page_is_not_held(tracker):
    site = FakeSite()
    site.clicks[0] = site.rng.poisson(0.15, len(site.days))
    tracker("import", site.scale("/blog/p0", 0, FIRST).write())
    assert measured(tracker)["status"] == "measured"


@pytest.mark.parametrize(("visits", "status"), [(1, "held"), (0.02, "measured")])
def test_no_conversions_on_a_new_page_are_held_if_its_visits_predict_some(tracker, visits, status):
    site = FakeSite().scale("/blog/p0", 0, date.min, CHANGED).scale("/blog/p0", visits, FIRST)
    orders = site.rng.poisson(site.clicks * 0.02)
    orders[0] = 0
    tracker("import", site.write(sessions=site.clicks, orders=orders))
    assert measured(tracker, "--page /blog/p0 --metric orders")["status"] == status


def test_a_page_that_never_converts_is_not_held_for_it(tracker):
    site = FakeSite()
    orders = site.rng.poisson(site.clicks * 0.02)
    orders[0] = 0
    tracker("import", site.write(sessions=site.clicks, orders=orders))
    assert measured(tracker, "--page /blog/p0 --metric orders")["status"] == "measured"


@pytest.fixture
def revenue(tracker):
    Path("config.toml").write_text('[sources.crm]\nkind = "import"\nmoney = ["revenue"]')
    site = FakeSite().scale("/blog/p0", 1.5, FIRST)
    tracker("import --source crm", site.write(revenue=site.clicks * 12.5))
    assert measured(tracker)["result"]["unconfirmed"]
    assert evidence(tracker) == []
    return site


def test_money_is_evidence_once_a_second_source_agrees(tracker, revenue):
    tracker("import --source analytics", FakeSite().write(revenue=FakeSite().clicks * 11))
    tracker("measure")
    assert evidence(tracker) == []
    tracker("import --source analytics", revenue.write(revenue=np.round(revenue.clicks * 11)))
    tracker("measure")
    assert evidence(tracker) == [1]


def test_money_is_evidence_once_a_person_accepts_it(tracker, revenue):
    tracker("resolve 1 --accept --why 'Matches the bank statement'")
    assert evidence(tracker) == [1]


def test_a_collapse_of_half_a_group_is_held_until_a_witness_sees_it_too(tracker):
    site = collapsed()
    tracker("import --source gsc", site.write())
    shown = measured(tracker, "--page /blog/p0 --page /blog/p1")
    assert "fell silent: /blog/p0." in shown["holds"][0]["message"]
    tracker("import --source analytics", site.write(sessions=site.clicks))
    assert "confirmed_zero" in caveats(tracker.json("measure")[0])


def test_one_silent_page_in_a_large_group_is_named_and_holds_nothing(tracker):
    tracker("import", collapsed().write())
    assert "/blog/p0" in caveats(measured(tracker, "--page '/blog/*'"))["silent_pages"]


@pytest.mark.parametrize(("afterwards", "status"), [(1, "measured"), (0.02, "held")])
def test_the_end_of_a_burst_of_news_is_no_collapse(tracker, afterwards, status):
    site = FakeSite().scale("/blog/p0", 30, date(2026, 1, 1), CHANGED).scale("/blog/p0", afterwards, FIRST)
    tracker("import", site.write())
    assert measured(tracker)["status"] == status


def test_a_witness_that_saw_any_sale_does_not_confirm_none(tracker):
    site = FakeSite()
    orders = site.rng.poisson(site.clicks * 0.05)
    orders[0, -28:] = 0
    tracker("import --source analytics", site.write(sessions=site.clicks, orders=orders))
    orders[0, -20] = 3
    tracker("import --source crm", site.write(orders=orders))
    assert "crm shows 3" in measured(tracker, "--page /blog/p0 --metric orders")["holds"][0]["message"]


def test_analytics_can_confirm_that_impressions_vanished(tracker):
    site = collapsed()
    tracker("import --source gsc", site.write(clicks=site.clicks, impressions=site.clicks * 20))
    tracker("import --source analytics", site.write(sessions=site.clicks))
    assert "confirmed_zero" in caveats(measured(tracker, "--page /blog/p0 --metric impressions"))
