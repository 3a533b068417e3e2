"""Single seeded runs of tests/benchmarks/learning.py, on a simulated site."""

from datetime import date

import numpy as np
import pytest

from tests.benchmarks.learning import CASES, kind
from tests.benchmarks.programmes import after_each
from tracker import Panel


@pytest.fixture(scope="module")
def panel():
    """Forty pages over sixteen months, whose levels wander from week to week."""
    rng = np.random.default_rng(0)
    wander = rng.normal(0, 0.04, (40, 70)).cumsum(axis=1) + rng.normal(0, 0.1, (40, 70))
    clicks = rng.poisson(rng.uniform(20, 200, (40, 1)) * np.exp(wander.repeat(7, axis=1)))
    return Panel([str(row) for row in range(40)], date(2024, 1, 1), clicks.astype(float))


def run(case, panel):
    evidence_of, figures_of = CASES[case]
    evidence = evidence_of(panel, np.random.default_rng(1))
    return evidence, figures_of(evidence)


def test_a_true_lift_is_confirmed_about_as_soon_as_independent_tests_would(panel):
    evidence, found = run("true_lift", panel)
    assert all(test.placebos for test in evidence)
    assert found["confirmed at the end"]
    assert found["the last interval holds the truth"]
    assert found["pooled error over that of independent tests"] < 1.15
    assert not found["a trait is ever told"]


def test_twelve_groups_name_the_season_in_which_a_change_helps(panel):
    evidence, _ = run("summer", panel)
    helps, _ = kind(after_each(evidence)[-1]).condition.sides
    assert sorted(helps.values) == [6, 7, 8]
