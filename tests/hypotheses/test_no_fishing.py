"""Whatever people add, correct and take back, in whatever order, the rules hear of every change just once."""

import random
from collections import defaultdict
from datetime import date, timedelta
from itertools import combinations, product

import pytest

from tests.support.site import FakeSite

pytestmark = pytest.mark.usefixtures("clock")

PAGES = ("/blog/p0", "/blog/p1", "/shop/p0")
DAYS = ("2026-02-01", "2026-02-10", "2026-02-27")
KINDS = ("title", "h1")
CORRECTED = ("void", "amend", "overlap", "unmeasurable", "yet to be measured")
STEPS = 36


def pytest_generate_tests(metafunc):
    metafunc.parametrize("seed", range(metafunc.config.getoption("sequences")))


class Team:
    """People who type any command at any time, and what has been seen of the project so far."""

    def __init__(self, tracker, clock, seed):
        self.tracker, self.clock, self.rng = tracker, clock, random.Random(seed)
        self.today, self.tests = date(2026, 3, 2), {}
        self.taught = defaultdict(set)  # By rule, the tests that have ever been its evidence.
        self.fixed = {}  # By kind, day and page, the window that was to teach when a result was first seen.

    def load(self, factor=0.5):
        site = FakeSite(last=date(2026, 6, 1), days=190, pages=14)
        site.scale("/blog/p0", factor, date(2026, 2, 2)).scale("/blog/p1", 1.6, date(2026, 2, 11))
        self.tracker("import", site.write(through=self.today - timedelta(1)))

    def wait(self, days):
        self.today += timedelta(days)
        self.clock.move_to(f"{self.today} 12:00")
        self.load()

    def act(self):
        pick = self.rng.choice
        pages = " ".join(f"--page {page}" for page in self.rng.sample(PAGES, pick((1, 1, 1, 2))))
        number, window = pick([*self.tests] or [1]), pick(("7d", "21d", "40d"))
        slip = pick(
            (
                *(pages, f"--on {pick(DAYS)}", f"--change {pick(KINDS)}", f"--window {window}", "--tag a"),
                *("--restore", "--restore", "--not-reverted", f"--reverted-on {self.today}"),
            )
        )
        line = pick(
            (
                *[f"add {pages} --change {pick(KINDS)} --on {pick(DAYS)} --window {window}"] * 5,
                *[f"amend {number} {slip} --reason Slip"] * 4,
                *["measure"] * 5,
                *(f"{action} {number} --why Decided" for action in ("void", "cancel", "keep")),
                f"revert {number} --on {pick((*DAYS, self.today))}",
                f"resolve {number} --{pick(('accept', 'discard'))} --why Looked",
                f"extend {number} --window 50d",
                f"follow-up {number} --at 28d",
                f"drop --source import {pick(('', pages, f'--since {pick(DAYS)}', f'--until {pick(DAYS)}'))}",
                *("import --undo", "remeasure", "wait", "revise", "revise"),
            )
        )
        print(line)  # For whoever has to read a failure.
        if line == "wait":
            self.wait(6)
        elif line == "revise":
            self.load(pick((0, 1, 0.51, 2)))
        else:
            assert self.tracker(line, status=None).status in (0, 1, 2)

    def check_rules(self):
        self.tests = {test["id"]: test for test in self.tracker.json("list")}
        rules = self.tracker.json("rules")
        teaching = [self.tests[number] for rule in rules if not rule["tag"] for number in rule["evidence"]]
        for one, other in combinations(teaching, 2):
            assert set(acts(one)).isdisjoint(acts(other)), "a change counts twice"
        for test in teaching:
            assert test["status"] == "measured"
            assert {self.fixed.get(act, test["window_days"]) for act in acts(test)} == {test["window_days"]}
        for test in filter(is_seen, self.tests.values()):
            teacher = self.tests[test["repeats"] or test["id"]]
            for act in acts(test):
                self.fixed.setdefault(act, teacher["window_days"])
        assert {number for number, tests in self.taught.items() if tests} <= {rule["id"] for rule in rules}
        for rule in rules:
            reasons = {each["hypothesis_id"]: each["reason"] for each in rule["left_out"]}
            corrected = {each["hypothesis_id"] for each in rule["corrected"]}
            for number in self.taught[rule["id"]] - set(rule["evidence"]):
                assert number in reasons, "a result vanished"
                assert number in corrected or not reasons[number].startswith(CORRECTED)
            assert bool(corrected) == any(
                each["code"] == "corrected_after_result" for each in rule["caveats"]
            )
            self.taught[rule["id"]].update(rule["evidence"])
        return {test["id"] for test in teaching}

    def check_agreement(self):
        teaching, review, report = (
            self.check_rules(),
            self.tracker.json("review"),
            self.tracker.json("report --all"),
        )
        apart = {"held": report["held"], "alarm": report["alarms"]}
        queued = [matter for matter in review if matter["kind"] not in apart]
        for matter, decision in zip(queued, report["decisions"], strict=True):
            assert matter == {name: decision[name] for name in matter}  # A report adds the outcome.
        for kind, tests in apart.items():
            awaiting = [matter["ids"][0] for matter in review if matter["kind"] == kind]
            assert awaiting == [test["id"] for test in tests]
        assert {outcome["id"] for outcome in report["outcomes"] if not outcome["left_out"]} == teaching
        return review


def acts(test):
    return [] if test["follows"] else list(product([test["change"]], [test["changed_on"]], test["pages"]))


def is_seen(test):
    return any(result and result["lift"] is not None for result in (test["result"], *test["earlier_results"]))


def test_nobody_can_fish(tracker, clock, seed):
    team = Team(tracker, clock, seed)
    team.load()
    for step in range(1, STEPS + 1):
        team.act()
        team.check_rules() if step % 12 else team.check_agreement()

    team.wait((date(2026, 6, 1) - team.today).days)
    tracker("measure")
    # Nothing is stuck: every step that is offered can be taken, and settles its matter.
    for _ in range(STEPS):
        if review := tracker.json("review"):
            answer = team.rng.choice([review[0]["command"], review[0]["alternative"]])
            tracker(answer.removeprefix("tracker "))
            tracker("measure")
        else:
            break
    assert team.check_agreement() == []
    assert {test["status"] for test in team.tests.values()} <= {"measured", "cancelled", "void"}
