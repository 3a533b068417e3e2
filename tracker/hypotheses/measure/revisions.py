"""Results and alarms whose data, or whose neighbours' records, have since been revised."""

from collections import defaultdict
from collections.abc import Iterator, Set
from dataclasses import astuple, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from sqlmodel import select

from tracker.hypotheses.design import unpack
from tracker.hypotheses.history import StoredMeasurement, append, frames_of, measurements
from tracker.hypotheses.live.page_diff import CHANGED_AGAIN
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.measure.alarm import withdraw_if_unfounded
from tracker.hypotheses.measure.caveats import overlap_message
from tracker.hypotheses.measure.competitors import competitors
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.measure.describe import described
from tracker.hypotheses.measure.other_metrics import rank_of
from tracker.hypotheses.measure.readiness import Gap, trial_or_gap
from tracker.hypotheses.models import StartedHypothesis, started
from tracker.hypotheses.overlaps import disturbed_pages
from tracker.hypotheses.results import COMPETING_PAGE, Finding, Reading, Result
from tracker.hypotheses.traffic import before_after
from tracker.hypotheses.what_moved import CLEAR, in_a_sentence
from tracker.phrases import phrase
from tracker.stats.click_causes import Causes
from tracker.stats.panel import cut, days_of
from tracker.store.series import query_revision, revision
from tracker.store.tables.hypotheses import FrameRow, InputsRow
from tracker.store.transaction import Transaction

_SHARE_OF_ERROR = 0.5  # A lift that moves by less of its standard error tells the same story.
_LEAST_MOVE = 0.03  # In logs.
_OTHER_WIDTH = 1.5
_LEAST_CLICKS, _SHARE_OF_CAUSES = 2, 0.2


class _Look(NamedTuple):
    hypothesis: StartedHypothesis
    row: FrameRow
    latest: StoredMeasurement
    has_new_queries: bool


def mark_revised(context: MeasureContext) -> None:
    """A marked result is replaced at the next measuring, unless its data has been put back by then.

    One that stands gains what rows by query add to it, if they came after it.
    """
    tx, looks = context.tx, list(_with_new_data(context))
    context.expect(look.hypothesis for look in looks if look.has_new_queries)
    for hypothesis, row, latest, has_new_queries in looks:
        matters = _matters(context, hypothesis, latest) or (
            (has_new_queries or row.data_revised) and _rank_matters(context, hypothesis, latest.result)
        )
        if matters and not row.data_revised:
            tx.log(
                "data_revised", phrase("Its data was revised, so it will be measured again."), hypothesis.id
            )
        row.data_revised = matters
        if has_new_queries and latest.inputs_id and not matters:
            _describe_again(context, hypothesis, row, latest)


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


def _with_new_data(context: MeasureContext) -> Iterator[_Look]:
    """Each result whose days have changed since it was last looked at. Unfounded alarms go on the way."""
    tx = context.tx
    revision_through, queries_through = cache(partial(revision, tx)), cache(partial(query_revision, tx))
    seen = defaultdict(list)
    for number, seen_revision in tx.session.exec(select(FrameRow.hypothesis_id, FrameRow.seen_revision)):
        seen[number].append(seen_revision)
    for hypothesis in started(context.hypotheses):
        if hypothesis.voided_on or not (hypothesis.results or hypothesis.alarm):
            continue
        latest_revision = revision_through(hypothesis.remeasure_on)
        # Most are settled, and reading each one's rows would keep other writers waiting.
        if seen[hypothesis.id] == [
            latest_revision for each in hypothesis.results if not each.competing_pages
        ]:
            continue
        frames = [] if hypothesis.dropped else list(frames_of(tx, hypothesis))
        is_seen = frames and all(latest and row.seen_revision == latest_revision for _, row, latest in frames)
        if hypothesis.alarm and not is_seen and withdraw_if_unfounded(context, hypothesis, hypothesis.alarm):
            continue
        for _, row, latest in frames:
            if latest and latest.result.competing_pages:
                _clear_of_competition(context, hypothesis, row, latest)
                latest = next(measurements(tx, row))
            if latest is None or latest.hold or row.seen_revision == latest_revision:
                continue
            has_new_queries = queries_through(row.source, hypothesis.remeasure_on) > max(row.seen_revision, 0)
            if latest.result.is_final:  # Any other is judged again whenever its data changes.
                row.seen_revision = latest_revision
            yield _Look(hypothesis, row, latest, has_new_queries)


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
    return _differ(then.log_lift, then.log_se, now.log_lift, now.log_se)


def _rank_matters(context: MeasureContext, hypothesis: StartedHypothesis, result: Result) -> bool:
    """Only if it takes an answer back. A backfill sharpens a rank run after run, and revises nothing."""
    if (then := result.rank_beside) is None or then.verdict not in CLEAR:
        return False
    now = rank_of(context, hypothesis, result.frame)
    return now is None or (now.verdict != then.verdict and _ranks_differ(then, now))


def _ranks_differ(then: Reading | None, now: Reading | None) -> bool:
    if then is None or now is None:
        return then is not now
    return _differ(then.log_lift, then.log_se, now.log_lift, now.log_se)


def _differ(lift_then: float, se_then: float, lift_now: float, se_now: float) -> bool:
    narrower, wider = sorted((se_then, se_now))
    moved = abs(lift_now - lift_then) > max(_LEAST_MOVE, _SHARE_OF_ERROR * narrower)
    return moved or wider > _OTHER_WIDTH * narrower


def _describe_again(
    context: MeasureContext, hypothesis: StartedHypothesis, row: FrameRow, latest: StoredMeasurement
) -> None:
    """The verdict stays, and so does a rank that has hardly moved."""
    old = latest.result
    new = described(context, hypothesis, old)
    has_new_rank = _ranks_differ(old.metrics.rank, new.metrics.rank)
    if has_new_rank or _causes_differ(old.causes, new.causes):
        if not has_new_rank:
            new = replace(new, metrics=replace(new.metrics, rank=old.metrics.rank))
        append(context.tx, row, new, latest.inputs_id)
        said = in_a_sentence(new) or phrase("the verdict stands")
        context.tx.log(
            "described",
            phrase("From the rows by query: {said}.", said=said),
            hypothesis.id,
            source=row.source,
        )


def _causes_differ(old: Causes | None, new: Causes | None) -> bool:
    if old is None or new is None:
        return old is not new
    then, now = np.array(astuple(old)), np.array(astuple(new))
    return bool(np.abs(now - then).sum() > max(_LEAST_CLICKS, _SHARE_OF_CAUSES * np.abs(then).sum()))
