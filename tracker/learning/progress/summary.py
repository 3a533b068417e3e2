"""Five measures of the loop. What the journal does not hold is None, never zero."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from statistics import fmean, median

from tracker.days import Span
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.models import Hypothesis
from tracker.hypotheses.results import Verdict
from tracker.learning.checks.findings import KNOWN_ERRORS
from tracker.learning.checks.journal import Decision, list_decisions
from tracker.learning.lessons.models import LessonStep
from tracker.learning.progress.trend import MonthlyOutcomes, outcomes_over_time
from tracker.learning.rules.decisions import pending_proposals
from tracker.learning.rules.history import Action
from tracker.store.journal import Entry, entries
from tracker.store.transaction import Transaction


@dataclass(frozen=True)
class RepeatedErrors:
    """Changes that a past failure, a harmful rule or a lesson spoke against, and agents' repeats."""

    changes_made: int
    changes_stopped: int
    changes_not_examined: int
    """Those loaded from a change log. Whether they repeated an error is unknown."""
    attempts_made: int
    attempts_stopped: int


@dataclass(frozen=True)
class Applied:
    decisions: int
    with_rule_or_lesson: int
    rules: dict[int, int]
    """By id, the number of decisions that each was applied in."""
    lessons: dict[int, int]


@dataclass(frozen=True)
class Stops:
    """The rest of the total is still open, or its result was inconclusive."""

    total: int
    needless: int
    justified: int


@dataclass(frozen=True)
class FalseStops:
    holds: Stops
    overrides: Stops


@dataclass(frozen=True)
class Cost:
    passes: int
    median_seconds: float | None
    api_calls_per_pass: float | None
    decisions_asked: int
    decisions_asked_per_pass: float | None
    attempts: int
    attempts_with_cost: int
    model_cost_usd: float | None


@dataclass(frozen=True)
class LearningSummary:
    since: date | None
    repeated_errors: RepeatedErrors
    applied: Applied
    false_stops: FalseStops
    cost: Cost
    outcomes: MonthlyOutcomes


def summary(tx: Transaction, since: date | None = None) -> LearningSummary:
    days = Span(since or date.min, date.max)
    tests = {test.id: test for test in list_hypotheses(tx)}
    decisions = list_decisions(tx, days)
    journal = entries(tx, days=days)
    return LearningSummary(
        since=since,
        repeated_errors=_repeated_errors(decisions, journal, tests),
        applied=_applied(decisions),
        false_stops=FalseStops(_holds(journal, tests), _overrides(decisions, tests)),
        cost=_cost(journal, _asked(tx, journal, tests)),
        outcomes=outcomes_over_time(list(tests.values()), days),
    )


def _repeated_errors(
    decisions: Sequence[Decision], journal: Sequence[Entry], tests: Mapping[int, Hypothesis]
) -> RepeatedErrors:
    errors = [decision for decision in decisions if decision.blocks & KNOWN_ERRORS]
    stopped = [entry for entry in _of(journal, "attempt_blocked") if "repeat" in entry.details["codes"]]
    return RepeatedErrors(
        changes_made=sum(bool(error.hypothesis and tests[error.hypothesis].changed_on) for error in errors),
        changes_stopped=sum(not (error.hypothesis or error.overridden) for error in errors),
        changes_not_examined=len(
            _tests_in(journal, "added") - {decision.hypothesis for decision in decisions}
        ),
        attempts_made=sum(entry.details["repeat"] for entry in _of(journal, "attempt")),
        attempts_stopped=len(stopped),
    )


def _applied(decisions: Sequence[Decision]) -> Applied:
    return Applied(
        decisions=len(decisions),
        with_rule_or_lesson=sum(bool(decision.rules or decision.lessons) for decision in decisions),
        rules=dict(Counter(rule for decision in decisions for rule in decision.rules).most_common()),
        lessons=dict(Counter(lesson for decision in decisions for lesson in decision.lessons).most_common()),
    )


def _holds(journal: Sequence[Entry], tests: Mapping[int, Hypothesis]) -> Stops:
    """A hold was needless if the zero proved real, and justified if the data was discarded or repaired."""
    held = [tests[number] for number in _tests_in(journal, "held")]
    ended = [test for test in held if not (test.holds or test.dropped)]
    accepted = {entry.hypothesis for entry in _of(journal, "resolved") if entry.details["accept"]}
    needless = sum(
        test.id in accepted
        or any(caveat.code == "confirmed_zero" for result in test.results for caveat in result.caveats)
        for test in ended
    )
    return Stops(len(held), needless, len(ended) - needless)


def _overrides(decisions: Sequence[Decision], tests: Mapping[int, Hypothesis]) -> Stops:
    overridden = [decision for decision in decisions if decision.overridden]
    results = (tests[decision.hypothesis].result for decision in overridden if decision.hypothesis)
    verdicts = Counter(result.verdict for result in results if result)
    failed = verdicts[Verdict.WORSENED] + verdicts[Verdict.NO_EFFECT]
    return Stops(len(overridden), verdicts[Verdict.IMPROVED], failed)


def _asked(tx: Transaction, journal: Sequence[Entry], tests: Mapping[int, Hypothesis]) -> int:
    """Holds, unconfirmed money, lessons and widenings that were put to a person, answered or not."""
    money = {test.id for test in tests.values() if any(result.unconfirmed for result in test.results)}
    measurements = _tests_in(journal, "held", "resolved") | (money & _tests_in(journal, "measured"))
    lessons = sum(entry.details["asks"] for entry in _of(journal, LessonStep.PROPOSED))
    # One answer is journalled for each of the rules that it concerns.
    widenings = {
        entry.at for entry in _of(journal, Action.WIDENED.journalled_as, Action.REJECTED.journalled_as)
    }
    return int(len(measurements) + lessons + len(widenings) + len(pending_proposals(tx)))


def _cost(journal: Sequence[Entry], asked: int) -> Cost:
    passes = [entry.details for entry in _of(journal, "run")]
    attempts = _of(journal, "attempt")
    costs = [entry.details["cost"] for entry in attempts if "cost" in entry.details]
    return Cost(
        passes=len(passes),
        median_seconds=median(run["seconds"] for run in passes) if passes else None,
        api_calls_per_pass=fmean(run["api_calls"] for run in passes) if passes else None,
        decisions_asked=asked,
        decisions_asked_per_pass=asked / len(passes) if passes else None,
        attempts=len(attempts),
        attempts_with_cost=len(costs),
        model_cost_usd=sum(costs) if costs else None,
    )


def _of(journal: Sequence[Entry], *actions: str) -> list[Entry]:
    return [entry for entry in journal if entry.action in actions]


def _tests_in(journal: Sequence[Entry], *actions: str) -> set[int]:
    return {entry.hypothesis for entry in _of(journal, *actions) if entry.hypothesis}
