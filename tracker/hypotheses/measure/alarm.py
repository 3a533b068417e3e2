"""Interim looks at running tests. A win waits for the window to close; a clear loss raises an alarm."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import date, timedelta

from tracker.days import Span, spans_of
from tracker.hypotheses.frames import DatedFrame
from tracker.hypotheses.history import append_alarm, frames_of, latest_alarm, start_over
from tracker.hypotheses.load import frame_rows
from tracker.hypotheses.measure.competitors import competitors
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.measure.verdict import hold_for, with_rivals
from tracker.hypotheses.measure.zero_gate import Zero, surprising_zero
from tracker.hypotheses.models import LEAST_INTERIM_DAYS, Hypothesis, StartedHypothesis, started
from tracker.hypotheses.results import Alarm, AlarmState, Hold, StoredAlarm
from tracker.hypotheses.traffic import count, known_through
from tracker.hypotheses.wording import metric_name, percent
from tracker.metrics import CTR, LOWER_IS_BETTER, is_outcome
from tracker.phrases import phrase
from tracker.stats.effect import Analysis
from tracker.store.tables.hypotheses import FrameRow
from tracker.store.transaction import Transaction

# A test is looked at every day, so the bar is far higher than a verdict's. A loss, in logs, must pass
# _SURE_LOSS by some standard errors: fewer in the first week, when a warning is worth most.
_SURE_LOSS = 0.27
_EARLY_DAYS, _EARLY_Z, _LATER_Z = 7, 1.6, 2.5
# A smaller one will do where the traffic is so steady as to leave no doubt.
_LEAST_LOSS, _PLAIN_Z = 0.22, 4.5
_LEAST_LOST = 25  # Clicks or visits. Quiet pages often lose fewer by chance, and they cost little.
_STILL_STANDS = 0.5  # Of that bar, when the days behind an alarm are revised.
_SILENT_DAYS, _SILENT_SHARE = 2, 0.25


def watched(tx: Transaction, hypotheses: Iterable[Hypothesis]) -> list[StartedHypothesis]:
    """Those that may raise an alarm: they have no result yet, and are no second look."""
    return [
        hypothesis
        for hypothesis in started(hypotheses)
        if not (hypothesis.dropped or hypothesis.follows or hypothesis.alarm)
        and (tx.today - hypothesis.changed_on).days >= LEAST_INTERIM_DAYS
        and len(hypothesis.results) < len(hypothesis.frames)
    ]


def interim(
    context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame, through: date = date.max
) -> tuple[DatedFrame, Analysis] | None:
    """The test over the days on which the change has been live so far, settling days included."""
    tested = context.tested(hypothesis, frame)
    if tested is None:
        return None
    undone = [hypothesis.reverted_on - timedelta(1)] if hypothesis.reverted_on else []
    last = min(frame.window.last, through, max(known_through(tested).values()), *undone)
    so_far = replace(frame, window=Span(hypothesis.changed_on + timedelta(1), last))
    trial = context.trial(hypothesis, so_far) if len(so_far.window) else None
    return (so_far, trial.analyse()) if trial else None


def severity(analysis: Analysis, metric: str, days: int) -> float:
    """1 where a loss is just large and sure enough for an alarm."""
    effect = analysis.effect
    if effect.lift is None or effect.log_lift is None or effect.log_se is None:
        return 0.0
    loss = effect.log_lift if metric in LOWER_IS_BETTER else -effect.log_lift
    z = _EARLY_Z if days <= _EARLY_DAYS else _LATER_Z
    sureness = loss / min(_SURE_LOSS + z * effect.log_se, max(_LEAST_LOSS, _PLAIN_Z * effect.log_se))
    if metric in LOWER_IS_BETTER or metric == CTR or is_outcome(metric):
        return sureness
    return min(sureness, -effect.lift * (analysis.expected or 0) / _LEAST_LOST)


def look(context: MeasureContext, hypothesis: StartedHypothesis) -> bool:
    """Returns whether an alarm was raised or held."""
    unmeasured = [(frame, row) for frame, row, latest in frames_of(context.tx, hypothesis) if latest is None]
    return any(_look(context, hypothesis, frame, row) for frame, row in unmeasured)


def withdraw_if_unfounded(context: MeasureContext, hypothesis: StartedHypothesis, alarm: Alarm) -> bool:
    """Look at the alarm's own days again. Later days that went better do not unsay them."""
    frame, trial = alarm.frame, context.trial(hypothesis, alarm.frame)
    if trial and severity(trial.analyse(), frame.metric, len(frame.window)) >= _STILL_STANDS:
        return False
    for row in frame_rows(context.tx, hypothesis.id):
        if hypothesis.stopped_by_alarm:
            start_over(context.tx, row)  # Its window is whole again.
        elif latest_alarm(context.tx, row):
            append_alarm(context.tx, row, None)
    context.tx.log("alarm_withdrawn", phrase("The revised data shows no clear loss."), hypothesis.id)
    return True


def _look(context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame, row: FrameRow) -> bool:
    tx, before = context.tx, latest_alarm(context.tx, row)
    found = _clear_loss(context, hypothesis, frame)
    if found is None:
        if before and before.state == AlarmState.HELD:
            append_alarm(tx, row, None)
        return False
    if found.hold is None:
        tx.log("alarm", found.alarm.message, hypothesis.id, source=frame.source)
    elif before is None:
        tx.log("held", found.hold.message, hypothesis.id, source=frame.source, code=found.hold.code)
    else:
        return False
    append_alarm(tx, row, found)
    return True


def _clear_loss(
    context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame
) -> StoredAlarm | None:
    if (so_far := interim(context, hypothesis, frame)) is None:
        return None
    frame, analysis = so_far
    effect, days = analysis.effect, len(frame.window)
    if effect.lift is None or effect.log_se is None or days < LEAST_INTERIM_DAYS:
        return None
    if severity(analysis, frame.metric, days) < 1:
        return None
    message = phrase(
        "A clear loss: {metric} {lift} against what was expected over {days}. "
        "This is an alarm, and no verdict.",
        metric=metric_name(frame.metric),
        lift=percent(effect.lift),
        days=frame.window,
    )
    if rivals := competitors(context, hypothesis, frame, analysis):
        message = phrase("{first} {second}", first=message, second=rivals.message)
    alarm = Alarm(
        context.tx.today, effect.lift, message, effect.log_se, frame, rivals.reason if rivals else None
    )
    zero = _collapse(context, hypothesis, frame, analysis.diagnostics.year_ago_page)
    gated = hold_for(context, hypothesis, frame, with_rivals(zero, rivals)) if zero else None
    hold = gated if isinstance(gated, Hold) else None
    return StoredAlarm(AlarmState.HELD if hold else AlarmState.RAISED, alarm, hold)


def _collapse(
    context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame, year_ago_move: float | None
) -> Zero | None:
    """Days of nothing are tried alone too: a short break in tracking drags a whole early look down."""
    tested = context.tested(hypothesis, frame.volume)
    silences = spans_of(day for day in frame.window if count(tested, Span(day, day)).total == 0)
    shortest = max(_SILENT_DAYS, _SILENT_SHARE * len(frame.window))
    for days in (frame.window, *(silence for silence in silences if len(silence) >= shortest)):
        zero = surprising_zero(context, hypothesis, replace(frame, window=days), year_ago_move)
        if zero and zero.holds:
            return zero
    return None
