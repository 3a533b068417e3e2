from dataclasses import replace
from datetime import date
from math import log1p

import pytest

from tests.support.site import FakeSite
from tracker.app.hypotheses import find_hypotheses
from tracker.app.project import Project
from tracker.hypotheses.frames import BeforeAfter, Counts, Frame
from tracker.hypotheses.results import Result, Verdict
from tracker.learning.recommendation import explain, recommend, retest_advice
from tracker.learning.rules.models import Rule, RuleStatus
from tracker.phrases import phrase

DAY = date(2026, 3, 2)
RULE = Rule(7, "title", None, "/blog", "import", "clicks", RuleStatus.CONFIRMED, phrase("clicks"))


def result(low, high, metric="clicks"):
    counts = Counts(DAY, DAY, 1, 1, 1)
    return Result(
        verdict=Verdict.of(low, high, metric),
        lift=(low + high) / 2,
        low=low,
        high=high,
        log_se=(log1p(high) - log1p(low)) / 3.92,
        raw=BeforeAfter(counts, counts, 0),
        frame=Frame("import", metric),
        measured_on=DAY,
        method_version=1,
    )


@pytest.mark.parametrize(
    ("low", "high", "metric", "advice"),
    [
        (0.05, 0.3, "clicks", "keep"),
        (-0.3, -0.05, "clicks", "revert"),
        (-0.02, 0.02, "clicks", "keep"),
        (-0.2, 0.2, "clicks", "retest"),
        (-0.03, 0.3, "clicks", "keep"),
        (-0.3, 0.03, "clicks", "revert"),
        (-0.07, 0.04, "clicks", "retest"),
        (-0.3, 0.03, "position", "keep"),
        (-0.03, 0.3, "position", "revert"),
    ],
)
def test_the_advice_follows_what_is_at_stake(low, high, metric, advice):
    assert recommend(result(low, high, metric), None, reverted=False).code == advice


def test_a_confirmed_rule_settles_an_inconclusive_test_but_does_not_overrule_a_clear_one():
    harmful = replace(RULE, harmful=True)
    assert recommend(result(-0.2, 0.2), RULE, reverted=False).code == "keep"
    assert recommend(result(-0.2, 0.2), harmful, reverted=False).code == "revert"
    assert recommend(result(0.1, 0.3), harmful, reverted=False).code == "keep"


def test_nobody_is_told_to_revert_twice_or_to_act_on_unconfirmed_money():
    loss = result(-0.3, -0.1)
    assert recommend(loss, None, reverted=True).code == "nothing"
    assert recommend(replace(loss, unconfirmed=True), None, reverted=False).code == "confirm"


def test_inconclusive_says_what_could_and_could_not_be_seen():
    said = explain(result(-0.2, 0.25))
    assert "could have seen a lift of about 38%" in said
    assert "from -20% to +25%" in said


def test_a_test_that_cannot_tell_gets_advice_that_its_design_can_follow(tracker, clock):
    tracker("import", FakeSite(pages=33, level=1).write())
    advice = {
        "--page /blog/p0": "Retest it as a group",
        "--site": "leave the rest as controls",
        "--page '/blog/*' --control '/shop/*'": "look again later with `follow-up 3`",
        "--page /new --moved-from /shop/p1": "Leave the redirects in place",
    }
    for design, expected in advice.items():
        added = tracker.json(f"add --change title --on 2026-02-01 {design}")
        retest = retest_advice(find_hypotheses(Project.open())[added["id"] - 1])
        assert expected in recommend(result(-0.2, 0.2), None, reverted=False, retest=retest).message
