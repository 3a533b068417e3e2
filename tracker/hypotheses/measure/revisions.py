"""Results and alarms whose data, or whose neighbours' records, have since been revised."""

from collections.abc import Set
from dataclasses import replace
from functools import cache, partial

import numpy as np

from tracker.hypotheses.design import unpack
from tracker.hypotheses.history import StoredMeasurement, append, frames_of
from tracker.hypotheses.live.page_diff import CHANGED_AGAIN
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.measure.alarm import withdraw_if_unfounded
from tracker.hypotheses.measure.caveats import overlap_message
from tracker.hypotheses.measure.competitors import competitors
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.measure.readiness import Gap, trial_or_gap
from tracker.hypotheses.models import COMPETING_PAGE, Finding, StartedHypothesis, started
from tracker.hypotheses.overlaps import disturbed_pages
from tracker.hypotheses.traffic import before_after
from tracker.stats.panel import cut, days_of
from tracker.store.series import revision
from tracker.store.tables.hypotheses import FrameRow, InputsRow
from tracker.store.transaction import Transaction

_SHARE_OF_ERROR = 0.5  # A lift that moves by less of its standard error tells the same story.
_LEAST_MOVE = 0.03  # In logs.
_OTHER_WIDTH = 1.5


def mark_revised(context: MeasureContext) -> None:
    """A marked result is replaced at the next measuring, unless its data has been put back by then."""
    tx, revision_through = context.tx, cache(partial(revision, context.tx))
    for hypothesis in started(context.hypotheses):
        if hypothesis.voided_on or not (hypothesis.results or hypothesis.alarm):
            continue
        latest_revision = revision_through(hypothesis.remeasure_on)
        frames = [] if hypothesis.dropped else list(frames_of(tx, hypothesis))
        is_seen = frames and all(latest and row.seen_revision == latest_revision for _, row, latest in frames)
        if hypothesis.alarm and not is_seen and withdraw_if_unfounded(context, hypothesis, hypothesis.alarm):
            continue
        for _, row, latest in frames:
            if latest and latest.result.competing_pages:
                _clear_of_competition(context, hypothesis, row, latest)
            if latest is None or latest.hold or row.seen_revision == latest_revision:
                continue
            if latest.result.is_final:  # Any other is judged again whenever its data changes.
                row.seen_revision = latest_revision
            matters = _matters(context, hypothesis, latest)
            if matters and not row.data_revised:
                tx.log("data_revised", "Its data was revised, so it will be measured again.", hypothesis.id)
            row.data_revised = matters


def restate_overlaps(tx: Transaction, pages: Set[str]) -> None:
    """Bring the caveats of the results on these pages level with a corrected record. The numbers stay."""
    hypotheses = list_hypotheses(tx)
    for hypothesis in started(hypotheses):
        if hypothesis.dropped or pages.isdisjoint(hypothesis.touched_pages):
            continue
        for _, row, latest in frames_of(tx, hypothesis):
            if latest is None or latest.result.lift is None:
                continue
            result = latest.result
            message = overlap_message(hypothesis, hypotheses, result.frame)
            # What the live page showed stands, whatever the records say.
            caveats = [
                said
                for said in result.caveats
                if said.code != CHANGED_AGAIN or said.message == result.spoiled_by
            ]
            caveats[:0] = [Finding(CHANGED_AGAIN, message)] if message else []
            if set(caveats) != set(result.caveats):
                append(tx, row, replace(result, caveats=tuple(caveats)), latest.inputs_id, latest.hold)


def _clear_of_competition(
    context: MeasureContext, hypothesis: StartedHypothesis, row: FrameRow, latest: StoredMeasurement
) -> None:
    """A page that seemed untouched may since have had a change recorded, which accounts for its move."""
    result = latest.result
    changed = disturbed_pages(context.hypotheses, hypothesis.changed_on, result.frame.window.last)
    trial = None if changed.isdisjoint(result.competing_pages) else context.trial(hypothesis, result.frame)
    if trial is None or competitors(context, hypothesis, result.frame, trial.analyse()):
        return
    caveats = tuple(said for said in result.caveats if said.code != COMPETING_PAGE)
    seen_live = result.spoiled_by if any(said.message == result.spoiled_by for said in caveats) else None
    cleared = replace(result, caveats=caveats, competing_pages=(), spoiled_by=seen_live)
    append(context.tx, row, cleared, latest.inputs_id, latest.hold)


def _matters(context: MeasureContext, hypothesis: StartedHypothesis, measured: StoredMeasurement) -> bool:
    result = measured.result
    if measured.inputs_id is None or result.lift is None:
        return False
    trial = trial_or_gap(context, hypothesis, result.frame)
    if isinstance(trial, Gap):
        return True
    stored = unpack(context.tx.session.get_one(InputsRow, measured.inputs_id).packed)
    current = cut(trial.panel, stored.panel.pages, days_of(stored.panel))
    if np.array_equal(current.values, stored.panel.values, equal_nan=True):
        return False
    raw = before_after(cut(trial.panel, trial.pages), hypothesis.changed_on, result.frame.window)
    if raw.before.differs_from(result.raw.before) or raw.after.differs_from(result.raw.after):
        return True
    # Both by today's method, or a change of method would renew the few results that were revised a little.
    then, now = stored.analyse().effect, trial.analyse().effect
    if then.log_lift is None or then.log_se is None or now.log_lift is None or now.log_se is None:
        return True
    narrower, wider = sorted((then.log_se, now.log_se))
    moved = abs(now.log_lift - then.log_lift) > max(_LEAST_MOVE, _SHARE_OF_ERROR * narrower)
    return moved or wider > _OTHER_WIDTH * narrower
