from datetime import date

import pytest

from tests.support.evidence import outcome, outcomes
from tracker.learning.rules.inference import infer_rules
from tracker.learning.suggest.posterior import Pending, posterior_of


def belief(evidence, section="/blog", month=3, pending=()):
    return posterior_of("title", section, month, infer_rules(evidence, date(2026, 1, 1)), pending)


def test_a_result_counts_for_less_in_another_section_or_season():
    evidence = outcomes([0.2] * 4)
    here = belief(evidence)
    for elsewhere in (belief(evidence, section="/shop"), belief(evidence, month=9)):
        assert 0 < elsewhere.mean < here.mean
        assert elsewhere.sd > here.sd


def test_running_tests_leave_less_to_learn_and_do_not_move_the_expectation():
    evidence = outcomes([0.2] * 2)
    awaiting = belief(evidence, pending=[Pending("title", "/blog", 0.1)])
    assert awaiting.mean == belief(evidence).mean
    assert awaiting.sd_after_pending < awaiting.sd


def test_one_lucky_variant_does_not_displace_the_confirmed_rule_of_its_kind():
    found = belief([*outcomes([0.25] * 8, se=0.03), outcome(9, 0.3, se=0.03, tag="year")])
    assert (found.tag, [rule.status for rule in found.rules]) == (None, ["confirmed"])


def test_the_variant_that_works_is_chosen_and_both_rules_are_cited():
    found = belief(
        [outcome(n, 0.3, tag="year") if n % 2 else outcome(n, -0.3, tag="brand") for n in range(1, 11)]
    )
    assert (found.tag, [rule.tag for rule in found.rules]) == ("year", ["year", None])
    assert found.mean > 0.15


@pytest.mark.parametrize(("month", "helps"), [(6, True), (12, False)])
def test_a_rule_contested_by_season_speaks_through_the_side_of_the_month(month, helps):
    evidence = outcomes([0.4 if 5 <= each <= 8 else 0.0 for each in range(1, 13)])
    assert (belief(evidence, month=month).mean > 0.1) == helps
