import json
from dataclasses import replace
from datetime import date, timedelta
from math import expm1

import pytest
from pydantic import TypeAdapter

from tests.support.evidence import outcome, outcomes
from tracker.learning.rules.decisions import propose_widenings
from tracker.learning.rules.evidence import EVERYWHERE, MIXED, section_of_pages
from tracker.learning.rules.inference import infer_rules
from tracker.learning.rules.models import Decisions, Rule, rules_about
from tracker.pages import SITE
from tracker.phrases import phrase
from tracker.stats.placebos import Placebos
from tracker.stats.year_ago import YearAgo

TODAY = date(2026, 6, 1)
REVERTED = {"left_out": phrase("It was reverted inside its window."), "stopped_early": True}


def only_rule(evidence, today=TODAY):
    [rule] = infer_rules(evidence, today)
    return rule


def codes(rule):
    return [caveat.code for caveat in rule.caveats]


def test_inconclusive_tests_together_confirm_a_rule():
    rule = only_rule(outcomes([0.2, 0.1, 0.25, -0.02, 0.2, 0.15, 0.22, 0.18, 0.12, 0.2], se=0.15))
    assert all(test.low < 0 for test in rule.tests)
    assert rule.status == "confirmed"
    assert 0 < rule.low < rule.lift < rule.high
    assert (len(rule.supporting), rule.contradicting) == (9, (4,))
    assert sum(test.weight for test in rule.tests) == pytest.approx(1)
    assert rule.statement.startswith("Confirmed: title changes in /blog improve clicks, +16%")


def test_many_noisy_wins_do_not_outvote_one_precise_loss():
    assert only_rule([*outcomes([0.1] * 5, se=0.5), outcome(6, -0.1, se=0.02)]).lift < 0


@pytest.mark.parametrize(
    "evidence",
    [
        [outcome(1, 2.0, se=0.01)],
        [outcome(1, 0.5, se=0.01, pages=tuple(f"/blog/{n}" for n in range(50)))],
        outcomes([0.5] * 8, day=0),
        outcomes([0.5] * 8, pages=("/blog/lucky",)),
    ],
    ids=["one page", "one group", "one window", "one page again and again"],
)
def test_strong_evidence_without_replication_stays_tentative(evidence):
    rule = only_rule(evidence)
    assert rule.status == "tentative"
    assert "not_replicated" in codes(rule)


def test_one_lucky_page_among_flat_ones_confirms_nothing():
    assert only_rule([outcome(1, 1.0, se=0.03), *outcomes([0.0] * 5, first=2, se=0.2)]).status != "confirmed"


def test_two_group_tests_in_separate_windows_confirm():
    groups = [outcome(n, 0.2, se=0.03, pages=tuple(f"/blog/{n}-{i}" for i in range(9))) for n in (1, 2)]
    assert only_rule(groups).status == "confirmed"


def test_precise_flat_results_say_that_the_change_does_little():
    rule = only_rule(outcomes([0.0] * 12, se=0.02))
    assert rule.status == "observation"
    assert "little difference" in rule.statement


@pytest.mark.parametrize(
    ("metric", "lift", "harmful"),
    [("clicks", -0.3, True), ("position", -0.3, False), ("position", 0.3, True)],
)
def test_harm_follows_the_metric(metric, lift, harmful):
    rule = only_rule(outcomes([lift] * 5, metric=metric))
    assert (rule.status, rule.harmful, rule.forbids("/blog", 3)) == ("confirmed", harmful, harmful)


def test_outside_its_section_or_season_a_rule_is_only_a_reason_to_retest():
    rule = only_rule([outcome(n, -0.3, day=150 + 25 * (n % 3)) for n in range(1, 7)])
    assert (rule.status, rule.months) == ("confirmed", (6, 7, 8))
    assert [month for month in range(1, 13) if rule.forbids("/blog", month)] == [5, 6, 7, 8, 9]
    assert not rule.applies("/shop", 7)
    assert "retest" not in rule.advice("/blog", 7)
    assert "not learned in /shop, so it is only a reason to retest" in rule.advice("/shop", 7)
    assert "only in June–August, so in this season it is only a reason to retest" in rule.advice("/blog", 1)
    assert codes(rule) == ["seasonal"]


def test_a_rule_seen_all_year_has_no_caveat():
    assert only_rule(outcomes([0.2] * 12)).caveats == ()


def test_sections_sources_and_metrics_are_never_pooled():
    others = [{"section": "/shop"}, {"source": "yandex"}, {"metric": "ctr"}, {"change": "h1"}]
    evidence = [outcome(1, 0.2), *(outcome(n, 0.2, **other) for n, other in enumerate(others, 2))]
    assert [rule.evidence for rule in infer_rules(evidence, TODAY)] == [(1,), (2,), (3,), (4,), (5,)]


def test_a_tag_has_a_rule_beside_that_of_its_kind():
    rules = infer_rules([outcome(1, 0.2), outcome(2, 0.2, tag="year"), outcome(3, 0.2, tag="brand")], TODAY)
    about = rules_about(rules, "title", "year")
    assert [(rule.tag, rule.evidence) for rule in about] == [("year", (2,)), (None, (1, 2, 3))]


def test_a_rule_keeps_its_id_when_older_evidence_arrives():
    [first] = infer_rules([outcome(5, 0.2)], TODAY)
    rules = infer_rules([outcome(1, 0.1, change="h1"), outcome(5, 0.2)], TODAY, ids={first.scope: first.id})
    assert [(rule.id, rule.change) for rule in rules] == [(1, "title"), (2, "h1")]


def test_left_out_tests_are_listed_and_teach_nothing():
    held = outcome(4, -0.99, left_out=phrase("It is held."))
    taught = outcomes([0.2] * 3)
    rule = only_rule([*taught, held])
    assert replace(rule, left_out=()) == only_rule(taught)
    assert [(each.hypothesis_id, each.reason) for each in rule.left_out] == [(4, "It is held.")]


def test_a_caveat_costs_what_the_sites_pretended_tests_show_where_they_can():
    placebos = Placebos((), 0.02, 1.0, on_same_days=0.6, after_trend=1.0, with_season=0.3)

    def weight(*caveats):
        return outcome(1, 0.1, caveats=caveats, placebos=placebos).weight(date(2025, 6, 1))

    assert (weight(), weight("prior_trend"), weight("seasonal")) == (1, 1, 0.3)
    assert weight("search_update", "site_wide_shift") == 0.6
    assert weight("search_update", "not_recrawled") == 0.3


def test_a_rule_with_only_left_out_tests_has_no_lift_and_applies_nowhere():
    rule = only_rule([outcome(1, None, left_out=phrase("It is held."))])
    assert (rule.status, rule.lift, rule.evidence) == ("observation", None, ())
    assert not rule.applies("/blog", 1)


@pytest.mark.parametrize(("stopped", "warned"), [([-0.2, -0.15, -0.3], True), ([-0.1, 0.1, 0.02], False)])
def test_a_rule_warns_when_tests_stopped_early_lean_one_way(stopped, warned):
    rule = only_rule([*outcomes([0.2] * 5), *outcomes(stopped, first=6, **REVERTED)])
    assert ("stopped_early" in codes(rule)) == warned


@pytest.mark.parametrize("lift", [0.1, -0.1])
def test_a_caveat_costs_a_win_and_a_loss_the_same_weight(lift):
    rule = only_rule([outcome(1, 0.0), outcome(2, lift, caveats=("data_break", "spike"))], date(2025, 6, 1))
    assert [test.weight for test in rule.tests] == pytest.approx([2 / 3, 1 / 3])


def test_old_evidence_fades():
    evidence = outcomes([0.2] * 6)
    fresh, old = only_rule(evidence), only_rule(evidence, TODAY + timedelta(6 * 365))
    assert (fresh.status, old.status) == ("confirmed", "observation")
    assert "old_evidence" in codes(old)


def test_an_archive_is_judged_as_of_its_last_day_and_says_that_it_is_old():
    rule = only_rule(outcomes([0.2] * 6, idle_days=6 * 365), TODAY + timedelta(6 * 365))
    assert rule.status == "confirmed"
    assert "old_evidence" in codes(rule)


def test_a_season_that_separates_the_results_is_named():
    rule = only_rule(outcomes([0.4 if 5 <= month <= 8 else 0.0 for month in range(1, 13)]))
    assert (rule.status, rule.condition.by) == ("contested", "season")
    assert [side.evidence for side in rule.condition.sides] == [(5, 6, 7, 8), (1, 2, 3, 4, 9, 10, 11, 12)]
    assert "in May–August, but +0.0%" in rule.caveats[0].message
    assert "in September–April" in rule.caveats[0].message


def test_a_tag_that_separates_the_results_is_named_and_each_tag_keeps_its_rule():
    evidence = [outcome(n, 0.3, tag="year") if n % 2 else outcome(n, -0.3, tag="brand") for n in range(1, 11)]
    kind, year, brand = infer_rules(evidence, TODAY)
    assert (kind.status, kind.condition.by) == ("contested", "tag")
    assert [(each.status, each.harmful) for each in (year, brand)] == [
        ("confirmed", False),
        ("confirmed", True),
    ]


def test_disagreement_that_nothing_explains_is_contested_without_a_condition():
    rule = only_rule(outcomes([0.4, -0.3] * 4))
    assert (rule.status, rule.condition) == ("contested", None)
    assert not rule.forbids("/blog", 3)


def test_a_larger_effect_in_one_season_is_no_disagreement():
    assert only_rule(outcomes([0.7] * 6 + [0.2] * 6, se=0.03)).status == "confirmed"


def test_a_retired_rule_stops_acting_and_keeps_its_evidence():
    evidence = outcomes([-0.3] * 5)
    [rule] = infer_rules(evidence, TODAY, Decisions(retired=frozenset(evidence[0].scopes)))
    assert (rule.status, len(rule.evidence)) == ("retired", 5)
    assert not rule.forbids("/blog", 3)
    assert rules_about([rule], "title") == []


def test_a_test_speaks_for_a_section_only_if_nearly_all_its_pages_are_there():
    assert section_of_pages([*(f"/blog/{n}" for n in range(9)), "/shop/x"]) == "/blog"
    assert section_of_pages(["/blog/x", "/shop/x"]) == MIXED
    assert section_of_pages([SITE]) == SITE


@pytest.mark.parametrize("fields", [{"section": MIXED}, {"section": SITE, "pages": (SITE,)}])
def test_mixed_and_site_wide_tests_speak_for_no_section(fields):
    rule = only_rule(outcomes([-0.3] * 8, **fields))
    assert not any(rule.applies(section, 3) for section in ("/blog", "/", MIXED))


def test_a_bundle_teaches_nothing_about_its_parts():
    rules = infer_rules(outcomes([0.3] * 5, change="h1+title"), TODAY)
    assert [rule.change for rule in rules] == ["h1+title"]
    assert "bundle" in codes(rules[0])


def two_sections(shop_lift):
    return [*outcomes([0.3] * 5), *outcomes([shop_lift] * 5, first=6, section="/shop")]


def test_agreeing_sections_only_propose_a_wider_rule():
    rules = infer_rules(two_sections(0.3), TODAY)
    [proposal] = propose_widenings(rules, Decisions())
    assert (proposal.rule_ids, proposal.scope.section) == ((1, 2), EVERYWHERE)
    assert not any(rule.applies("/docs", 5) for rule in rules)

    accepted = Decisions(widened=frozenset([proposal.scope]))
    rules = infer_rules(two_sections(0.3), TODAY, accepted)
    assert [len(rule.evidence) for rule in rules if rule.applies("/docs", 5)] == [10]
    assert propose_widenings(rules, accepted) == []


@pytest.mark.parametrize("shop_lift", [0.0, -0.3])
def test_no_widening_is_proposed_unless_another_section_agrees(shop_lift):
    assert propose_widenings(infer_rules(two_sections(shop_lift), TODAY), Decisions()) == []


def test_a_rejected_widening_returns_only_when_a_further_section_agrees():
    evidence = two_sections(0.3)
    rejected = Decisions(rejected=frozenset(test.scopes[0] for test in evidence))
    assert propose_widenings(infer_rules(evidence, TODAY), rejected) == []
    evidence += outcomes([0.3] * 3, first=11, section="/docs")
    assert len(propose_widenings(infer_rules(evidence, TODAY), rejected)) == 1


def test_a_widened_rule_is_contested_by_a_section_that_disagrees():
    evidence = two_sections(-0.3)
    rules = infer_rules(evidence, TODAY, Decisions(widened=frozenset([evidence[0].scopes[0].widened])))
    [wide] = [rule for rule in rules if rule.section == EVERYWHERE]
    assert (wide.status, wide.condition.by) == ("contested", "section")


def test_a_rule_survives_storage_with_its_phrases():
    rule = only_rule(outcomes([0.4] * 4 + [0.0] * 8))
    adapter = TypeAdapter(Rule)
    stored = adapter.validate_python(json.loads(adapter.dump_json(rule)))
    assert stored == rule
    assert stored.condition.message.template == rule.condition.message.template


def in_season(seasons, truth=0.0):
    """Tests whose results hold half of their pages' seasons, which were the same a year before."""
    return [
        outcome(number, expm1(truth + season / 2), year_ago=YearAgo(season, 0.08, truth, 0.11))
        for number, season in enumerate(seasons, 1)
    ]


@pytest.mark.parametrize("seasons", [[0.5] * 8, [-0.5] * 8, [0.7] * 4 + [-0.7] * 4])
@pytest.mark.parametrize(("truth", "status"), [(0, "observation"), (0.25, "confirmed")])
def test_a_season_never_becomes_a_rule_and_hides_none(seasons, truth, status):
    rule = only_rule(in_season(seasons, truth))

    assert (rule.status, rule.log_lift) == (status, pytest.approx(truth))
    assert rule.season == pytest.approx(expm1(sum(seasons) / 16), abs=0.02)
    assert "net of the pages' own season" in rule.statement


@pytest.mark.parametrize("moves", [[0.03, -0.05, 0.02, 0.04], [2.0, 0, 0, 0, 0], [0.5, 0.5]])
def test_an_ordinary_year_a_one_off_or_too_few_tests_take_nothing_off(moves):
    tests = [
        outcome(number, 0.1, year_ago=YearAgo(move, 0.08, 0.1 - move, 0.11))
        for number, move in enumerate(moves, 1)
    ]

    assert only_rule(tests) == only_rule([replace(test, year_ago=None) for test in tests])


def test_a_result_with_no_year_ago_figure_pools_as_it_is_and_the_rule_says_so():
    rule = only_rule([*in_season([0.5] * 5), outcome(6, 0.0)])

    assert (rule.evidence, rule.lift) == ((1, 2, 3, 4, 5, 6), pytest.approx(0))
    assert {"season_taken_off", "no_year_ago_data"} <= set(codes(rule))
