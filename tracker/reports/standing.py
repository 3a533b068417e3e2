"""What a report has besides results: decisions, alarms, and the tests that are not over."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.models import Hypothesis, StartedHypothesis, Status, open_alarms, started
from tracker.hypotheses.results import Alarm, Hold
from tracker.learning.recommendation import CONFIRM, REVERT
from tracker.learning.review import HARMFUL_CHANGE, UNCONFIRMED_MONEY
from tracker.learning.rules.models import Rule
from tracker.phrases import Phrase
from tracker.reports.models import Agenda, AlarmedTest, Decision, OpenTest, PlannedTest, Standing
from tracker.reports.outcomes import day_of, outcomes_of, plain_timeline, results_of, timeline_so_far

_ADVICE_BEHIND = {HARMFUL_CHANGE: REVERT, UNCONFIRMED_MONEY: CONFIRM}


def with_outcomes(
    context: MeasureContext, agenda: Agenda, hypotheses: list[Hypothesis], rules: Sequence[Rule], day: date
) -> Agenda:
    """A decision can outlast the report that had its result, so it carries that result along."""
    ids = {matter.ids[0] for matter in agenda.decisions if matter.kind in _ADVICE_BEHIND}
    chosen = results_of(test for test in hypotheses if test.id in ids)
    outcomes = reversed(outcomes_of(context, chosen, hypotheses, rules, day))
    behind = {(outcome.id, outcome.recommendation.code): outcome for outcome in outcomes}

    def filled(matter: Decision) -> Decision:
        if outcome := behind.get((matter.ids[0], _ADVICE_BEHIND.get(matter.kind, ""))):
            return replace(matter, pages=outcome.pages, outcome=outcome)
        return replace(matter, pages=tuple(dict.fromkeys(edit.page for edit in matter.edits)))

    return replace(agenda, decisions=tuple(map(filled, agenda.decisions)))


def standing_of(
    context: MeasureContext,
    agenda: Agenda,
    day: date,
    then: Sequence[Hypothesis],
    now: Sequence[Hypothesis],
) -> Standing:
    """The tests that were open on that day, as they were ``then``. What is settled ``now`` is no trouble."""
    since = {test.id: test for test in now}
    alarmed = {test.id for test, _ in open_alarms(now)}
    live = [test for test in started(then) if not test.dropped and test.changed_on <= day]
    overdue = [test for test in live if test.overdue and since[test.id].overdue]
    running = [
        _open_test(test, measured_on=_day_of_result(since[test.id]))
        for test in live
        if _is_open(test, day) and not (test.overdue and since[test.id].overdue)
    ]
    return Standing(
        **vars(agenda),
        alarms=tuple(
            _alarmed(context, test, alarm, day)
            for test, alarm in open_alarms(then)
            if test.id in alarmed and test.changed_on <= day
        ),
        held=tuple(
            _held(context, test, hold, day) for test in live for hold in test.holds if since[test.id].holds
        ),
        overdue=tuple(_open_test(test, test.waiting_for) for test in overdue),
        running=tuple(sorted(running, key=lambda test: test.remeasure_on)),
        planned=tuple(
            PlannedTest(test.id, test.pages, test.change, test.added_on)
            for test in then
            if test.status == since[test.id].status == Status.PLANNED and test.added_on <= day
        ),
    )


def _is_open(test: StartedHypothesis, day: date) -> bool:
    return test.status in (Status.RUNNING, Status.WAITING) or (_day_of_result(test) or day) > day


def _day_of_result(test: Hypothesis) -> date | None:
    return day_of(test, test.result) if test.result else None


def _open_test(
    test: StartedHypothesis, reason: Phrase | None = None, *, measured_on: date | None = None
) -> OpenTest:
    return OpenTest(
        id=test.id,
        pages=test.pages,
        change=test.change,
        status=test.status,
        added_on=test.added_on,
        remeasure_on=test.remeasure_on,
        detectable_lift=test.detectable_lift,
        reason=reason,
        measured_on=measured_on,
    )


def _held(context: MeasureContext, test: StartedHypothesis, hold: Hold, day: date) -> OpenTest:
    frame = next(frame for frame in test.frames if frame.source == hold.frame.source)
    return replace(_open_test(test, hold.message), timeline=plain_timeline(context, test, frame, day))


def _alarmed(context: MeasureContext, test: StartedHypothesis, alarm: Alarm, day: date) -> AlarmedTest:
    frame = next(frame for frame in test.frames if frame.source == alarm.frame.source)
    shown = replace(_open_test(test), timeline=timeline_so_far(context, test, frame, max(day, alarm.day)))
    return AlarmedTest(**vars(shown), alarm=alarm)
