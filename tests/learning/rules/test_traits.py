from datetime import date

import numpy as np

from tests.support.evidence import outcome
from tests.support.programme import WINTER, Programme
from tracker.hypotheses.models import Trait
from tracker.learning.rules.inference import infer_rules
from tracker.learning.rules.models import without_twins
from tracker.learning.rules.traits import losing_wording, winning_wording

TODAY = date(2026, 6, 1)
YEAR, LONGER, SHORTER, QUESTION = Trait.YEAR_ADDED, Trait.LONGER, Trait.SHORTER, Trait.QUESTION_ADDED


def taking_turns(*groups, count=18, **fields):
    """Each group is a lift and its traits."""
    turns = ((number, *groups[number % len(groups)]) for number in range(count))
    return [outcome(n + 1, lift, 0.05, 20 * n, traits=tuple(traits), **fields) for n, lift, *traits in turns]


def test_a_trait_that_does_as_well_as_the_rest_of_its_kind_is_not_told():
    [rule] = infer_rules(taking_turns((0.3, YEAR), (0.3, SHORTER), (0.3,)), TODAY)
    assert (rule.tag, rule.status) == (None, "confirmed")


def test_the_trait_that_makes_the_difference_is_told_and_not_those_that_only_go_with_it():
    evidence = taking_turns((0.4, YEAR, LONGER), (0.4, YEAR, LONGER), (0, LONGER), (0, SHORTER), count=32)
    kind, year = rules = infer_rules(evidence, TODAY)
    assert (year.tag, year.trait, year.status) == ("year-added", True, "confirmed")
    assert year.difference.low < 0.4 < year.difference.high
    assert "title changes in /blog that add a year improve clicks" in year.statement
    assert (kind.status, kind.condition.by) == ("contested", "trait")
    assert (winning_wording(rules, "title", "/blog"), winning_wording(rules, "title", "/shop")) == (
        [year],
        [],
    )


def test_what_was_tried_in_place_of_a_winner_is_not_blamed_for_doing_nothing():
    rules = infer_rules(taking_turns((0.4, YEAR), (0, SHORTER)), TODAY)
    assert [rule.tag for rule in rules] == [None, YEAR]


def test_traits_that_always_came_together_are_one_rule_that_says_so():
    _, year = infer_rules(taking_turns((0.4, YEAR, LONGER), (0,)), TODAY)
    assert (year.tag, year.difference.comes_with) == ("year-added", (LONGER,))
    assert "also lengthen the text" in year.caveats[-1].message


def test_for_rank_the_wording_that_lowers_it_wins():
    rules = infer_rules(taking_turns((-0.2, YEAR), (0.2, QUESTION), metric="rank"), TODAY)
    assert [rule.tag for rule in winning_wording(rules, "title", "/blog")] == [YEAR]
    assert [rule.tag for rule in losing_wording(rules, "title", "/blog")] == [QUESTION]


def test_a_trait_that_no_longer_differs_keeps_its_id_and_stops_acting():
    ids = {rule.scope: rule.id for rule in infer_rules(taking_turns((-0.3, YEAR), (0,)), TODAY)}
    kind, year = rules = infer_rules(taking_turns((-0.3, YEAR), (-0.3,)), TODAY, ids=ids)
    assert (year.id, year.status, year.harmful) == (2, "observation", False)
    assert "no longer differ" in year.statement
    assert without_twins(rules) == [kind]


def test_of_many_traits_that_make_no_difference_hardly_any_is_ever_told():
    rng, told = np.random.default_rng(1), 0
    for _ in range(40):
        evidence = [
            outcome(
                n, np.expm1(rng.normal(0.2, 0.15)), 0.15, traits=tuple(t for t in Trait if rng.random() < 0.3)
            )
            for n in range(1, 17)
        ]
        told += any(len(infer_rules(evidence[:count], TODAY)) > 1 for count in (8, 12, 16))
    assert told <= 2


def test_wording_that_harms_blocks_only_a_change_with_that_wording(tracker, clock):
    programme = Programme(tracker)
    for n in range(8):
        factor, after = ((0.6, "Is green tea good?"), (1, "Good green tea!"))[n % 2]
        programme.test(f"/blog/p{n}", factor, WINTER[n // 4], before="Green tea is good!", after=after)
    _, question = programme.run()
    assert (question["tag"], question["harmful"]) == ("question-added", True)
    assert question["difference"]["rest"] == [2, 4, 6, 8]
    tracker("check --page /blog/p9 --change title --before Tea --after Tea?", status=3)
    tracker("add --planned --page /blog/p9 --change title --before Tea --after Tea?", status=3)
    tracker("check --page /blog/p9 --change title --before Tea --after Teas")


def test_a_tags_rule_with_the_same_tests_as_its_kinds_is_listed_blocks_and_retires_as_one(tracker, clock):
    programme = Programme(tracker)
    for n in range(4):
        programme.test(f"/blog/p{n}", 0.6, WINTER[n // 2], tag="promo")
    [rule] = programme.run()
    assert "Only the variant promo" in rule["caveats"][-1]["message"]
    check = "check --page /blog/p9 --change title --tag promo"
    assert tracker(check, status=3).out.count("Confirmed") == 1
    tracker("rules retire 1")
    tracker(check)
    assert [each["status"] for each in tracker.json("rules")] == ["retired"]
