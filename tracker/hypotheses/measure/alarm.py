"""Interim looks at running tests. A win waits for the window to close; a clear loss raises an alarm."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta
from math import log

from tracker.days import Span
from tracker.hypotheses.design import Trial
from tracker.hypotheses.history import append_alarm, frames_of, latest_alarm, start_over
from tracker.hypotheses.load import frame_rows
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.measure.verdict import hold_for
from tracker.hypotheses.measure.zero_gate import surprising_zero
from tracker.hypotheses.models import (
    LEAST_INTERIM_DAYS,
    Alarm,
    AlarmState,
    DatedFrame,
    Hold,
    Hypothesis,
    StartedHypothesis,
    StoredAlarm,
    started,
)
from tracker.hypotheses.traffic import known_through
from tracker.hypotheses.wording import metric_name, percent
from tracker.metrics import POSITION
from tracker.phrases import phrase
from tracker.stats.effect import Effect
from tracker.store.tables.hypotheses import FrameRow

# A test is looked at every day, so the bar is far higher than a verdict's.
_LEAST_LOSS = -log(0.75)
_LEAST_Z = 3.0
_STILL_STANDS = 0.5  # Of that bar, when the days behind an alarm are revised.
_SILENT_DAYS = 2


def watched(hypotheses: Iterable[Hypothesis]) -> list[StartedHypothesis]:
    """Those that may raise an alarm: they have no result yet, and are no second look."""
    return [
        hypothesis
        for hypothesis in started(hypotheses)
        if not (hypothesis.dropped or hypothesis.follows or hypothesis.alarm)
        and len(hypothesis.results) < len(hypothesis.frames)
    ]


def interim(
    context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame
) -> tuple[DatedFrame, Trial] | None:
    """The test over the days on which the change has been live so far, settling days included."""
    tested = context.tested(hypothesis, frame)
    if tested is None:
        return None
    undone = [hypothesis.reverted_on - timedelta(1)] if hypothesis.reverted_on else []
    last = min(frame.window.last, max(known_through(tested).values()), *undone)
    so_far = replace(frame, window=Span(hypothesis.changed_on + timedelta(1), last))
    trial = context.trial(hypothesis, so_far) if len(so_far.window) >= LEAST_INTERIM_DAYS else None
    return (so_far, trial) if trial else None


def look(context: MeasureContext, hypothesis: StartedHypothesis) -> bool:
    """Returns whether an alarm was raised or held."""
    unmeasured = [(frame, row) for frame, row, latest in frames_of(context.tx, hypothesis) if latest is None]
    return any(_look(context, hypothesis, frame, row) for frame, row in unmeasured)


def withdraw_if_unfounded(context: MeasureContext, hypothesis: StartedHypothesis, alarm: Alarm) -> bool:
    """Look at the alarm's own days again. Later days that went better do not unsay them."""
    trial = context.trial(hypothesis, alarm.frame)
    if trial and _severity(trial.analyse().effect, alarm.frame.metric) >= _STILL_STANDS:
        return False
    for row in frame_rows(context.tx, hypothesis.id):
        if hypothesis.stopped_by_alarm:
            start_over(context.tx, row)  # Its window is whole again.
        elif latest_alarm(context.tx, row):
            append_alarm(context.tx, row, None)
    context.tx.log("alarm_withdrawn", "The revised data shows no clear loss.", hypothesis.id)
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
    frame, trial = so_far
    analysis = trial.analyse()
    effect = analysis.effect
    if effect.lift is None or effect.log_se is None or _severity(effect, frame.metric) < 1:
        return None
    message = phrase(
        "A clear loss so far: {metric} {lift} over {days}, against what was expected. This is no verdict "
        "yet, but look at the page, and revert the change if it is the cause.",
        metric=metric_name(frame.metric),
        lift=percent(effect.lift),
        days=frame.window,
    )
    alarm = Alarm(context.tx.today, effect.lift, message, effect.log_se, frame)
    hold = _zero_gate(context, hypothesis, frame, analysis.diagnostics.year_ago_page)
    return StoredAlarm(AlarmState.HELD if hold else AlarmState.RAISED, alarm, hold)


def _zero_gate(
    context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame, year_ago_move: float | None
) -> Hold | None:
    """The latest days are tried alone too: tracking that has only just broken drags the whole look down."""
    for days in (frame.window, Span.ending(frame.window.last, _SILENT_DAYS)):
        zero = surprising_zero(context, hypothesis, replace(frame, window=days), year_ago_move)
        if zero and zero.holds:
            gated = hold_for(context, hypothesis, frame, zero)
            return gated if isinstance(gated, Hold) else None
    return None


def _severity(effect: Effect, metric: str) -> float:
    """1 where a loss is just large and sure enough for an alarm."""
    if effect.log_lift is None or effect.log_se is None:
        return 0.0
    loss = effect.log_lift if metric == POSITION else -effect.log_lift
    return loss / max(_LEAST_LOSS, _LEAST_Z * effect.log_se)
