"""Quick, seeded versions of tests/benchmarks/learning.py, on a simulated site."""

from datetime import date

import numpy as np
import pytest

from tests.benchmarks.learning import no_effect, seasons, sections, shares, true_lift
from tests.support.learning import Lab
from tracker import Panel


@pytest.fixture(scope="module")
def lab():
    """Twenty pages over sixteen months, whose levels wander from week to week."""
    rng = np.random.default_rng(0)
    wander = rng.normal(0, 0.04, (20, 70)).cumsum(axis=1) + rng.normal(0, 0.1, (20, 70))
    clicks = rng.poisson(rng.uniform(20, 200, (20, 1)) * np.exp(wander.repeat(7, axis=1)))
    panel = Panel([str(row) for row in range(20)], date(2024, 1, 1), clicks.astype(float))
    return Lab(panel, pages_a_window=6)


def test_with_no_effect_a_rule_is_seldom_confirmed(lab):
    assert shares(lab, no_effect, runs=10)["ever confirmed"] <= 0.1


def test_a_true_lift_is_confirmed_and_covered(lab):
    found = shares(lab, true_lift, runs=10)
    assert found["confirmed at the end"] >= 0.9
    assert found["covered"] >= 0.9


def test_an_effect_stays_in_its_section(lab):
    found = shares(lab, sections, runs=3)
    assert found == {"confirmed where planted": 1, "ever confirmed next door": 0, "applies next door": 0}


def test_an_effect_seen_in_one_season_says_so(lab):
    found = shares(lab, seasons, runs=5)
    assert found["tested in summer, says so"] == 1
    assert found["tested in summer, applies in January"] == 0
