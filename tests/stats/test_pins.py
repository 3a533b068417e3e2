"""Stored results name their method, so one version must always give the same answers."""

import pytest

from tests.stats.pins import CASES, recorded

ADVICE = "If the change is meant, raise METHOD_VERSION and run `python -m tests.stats.pins`."


@pytest.mark.parametrize("name", CASES)
def test_the_method_gives_what_was_recorded_for_its_version(name):
    expected = {
        figure: pytest.approx(value, rel=1e-7, abs=1e-8) if isinstance(value, float) else value
        for figure, value in recorded()[name].items()
    }

    assert CASES[name]() == expected, ADVICE
