"""Read hypotheses from the database, as records."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import date

from sqlmodel import col, select

from tracker.errors import NotFoundError
from tracker.hypotheses.models import (
    Counts,
    DatedFrame,
    Frame,
    Hold,
    Hypothesis,
    Progress,
    Result,
    StartedHypothesis,
    Status,
    baseline_before,
    window_after,
)
from tracker.metrics import CLICKS
from tracker.next_steps import Step
from tracker.phrases import Phrase
from tracker.store.json_columns import decode, decode_optional
from tracker.store.tables.hypotheses import FrameRow, HypothesisRow, MeasurementRow
from tracker.store.transaction import Transaction

USUAL_LAG_DAYS = 5  # Sources finish a day's data within this; a longer wait is overdue.
_MAX_ID = 2**31 - 1


def hypothesis_row(tx: Transaction, hypothesis_id: int) -> HypothesisRow:
    row = tx.session.get(HypothesisRow, hypothesis_id) if 0 < hypothesis_id <= _MAX_ID else None
    if row is None:
        raise NotFoundError(
            f"There is no hypothesis {hypothesis_id}. `{Step('list')}` shows the ids.", field="id"
        )
    return row


def frame_rows(tx: Transaction, hypothesis_id: int) -> Sequence[FrameRow]:
    frames = select(FrameRow).filter_by(hypothesis_id=hypothesis_id)
    return tx.session.exec(frames.order_by(col(FrameRow.id))).all()


def latest_measurement(tx: Transaction, frame: FrameRow) -> MeasurementRow | None:
    measurements = select(MeasurementRow).filter_by(frame_id=frame.id)
    return tx.session.exec(measurements.order_by(col(MeasurementRow.id).desc()).limit(1)).first()


def has_hypotheses(tx: Transaction) -> bool:
    return tx.session.exec(select(HypothesisRow.id).limit(1)).first() is not None


def latest_measurements(tx: Transaction, hypothesis_id: int) -> list[MeasurementRow]:
    """Of each frame that has one."""
    return [row for frame in frame_rows(tx, hypothesis_id) if (row := latest_measurement(tx, frame))]


def get_hypothesis(tx: Transaction, hypothesis_id: int) -> Hypothesis:
    return list_hypotheses(tx, [hypothesis_row(tx, hypothesis_id).id])[0]


def list_hypotheses(
    tx: Transaction, ids: Collection[int] | None = None, *, as_of: date | None = None
) -> list[Hypothesis]:
    """Oldest first. With ``as_of``, those that existed that day, with the status and results they had."""
    day = as_of or tx.today
    rows = select(HypothesisRow).order_by(col(HypothesisRow.id))
    frames = select(FrameRow).order_by(col(FrameRow.id))
    measurements = select(MeasurementRow).order_by(col(MeasurementRow.id))
    if ids is not None:
        rows = rows.where(col(HypothesisRow.id).in_(ids))
        frames = frames.where(col(FrameRow.hypothesis_id).in_(ids))
        measurements = measurements.join(FrameRow).where(col(FrameRow.hypothesis_id).in_(ids))
    if as_of is not None:
        rows = rows.where(HypothesisRow.added_on <= as_of)
        measurements = measurements.where(MeasurementRow.recorded_on <= as_of)
    frames_of = defaultdict(list)
    for frame in tx.session.exec(frames):
        frames_of[frame.hypothesis_id].append(frame)
    latest = {measurement.frame_id: measurement for measurement in tx.session.exec(measurements)}
    return [_record(row, frames_of[row.id], latest, day) for row in tx.session.exec(rows)]


def frame_of(row: HypothesisRow, frame: FrameRow) -> Frame:
    counted = frame.source, frame.metric or CLICKS, frame.filters
    if row.changed_on is None:
        return Frame(*counted)
    window = window_after(row.changed_on, row.window_days, row.settle_days)
    return DatedFrame(*counted, baseline=baseline_before(row.changed_on), window=window)


def _record(
    row: HypothesisRow, frames: list[FrameRow], latest: dict[int, MeasurementRow], day: date
) -> Hypothesis:
    first, *others = frames
    frame = frame_of(row, first)
    measured = [latest[each.id] for each in frames if each.id in latest]
    results = {each.frame_id: decode(Result, each.result) for each in measured if each.hold is None}
    status = _status(row, frame, latest.get(first.id), day)
    days_left = (frame.window.last - day).days if frame.window else 0
    record: type[Hypothesis] = StartedHypothesis if row.changed_on else Hypothesis
    return record(
        id=row.id,
        pages=tuple(row.pages),
        change=row.change,
        tag=row.tag,
        status=status,
        changed_on=row.changed_on,
        remeasure_on=frame.window.last if frame.window else None,
        window_days=row.window_days,
        settle_days=row.settle_days,
        frame=frame,
        other_frames=tuple(frame_of(row, other) for other in others),
        baseline=decode_optional(Counts, first.baseline),
        detectable_lift=first.detectable_lift,
        progress=Progress(max(0, row.window_days - days_left), days_left)
        if status == Status.RUNNING
        else None,
        waiting_for=decode_optional(Phrase, first.waiting_for) if status == Status.WAITING else None,
        overdue=status == Status.WAITING and -days_left > USUAL_LAG_DAYS,
        holds=tuple(decode(Hold, each.hold) for each in measured if each.hold is not None),
        result=results.get(first.id),
        other_results=tuple(results[other.id] for other in others if other.id in results),
        controls=tuple(row.controls),
        moved_from=row.moved_from,
        before=row.before,
        after=row.after,
        why=row.why,
        expected_lift=row.expected_lift,
        author=row.author,
        added_on=row.added_on,
        follows=row.follows,
        reverted_on=row.reverted_on,
        cancelled_on=row.cancelled_on,
    )


def _status(row: HypothesisRow, frame: Frame, measurement: MeasurementRow | None, day: date) -> Status:
    """Derived rather than stored, so it is right on any day, whether or not a job has run."""
    if row.cancelled_on and row.cancelled_on <= day:
        return Status.CANCELLED
    if measurement:
        return Status.MEASURED if measurement.hold is None else Status.HELD
    if frame.window is None or row.changed_on is None or row.changed_on > day:
        return Status.PLANNED
    return Status.RUNNING if day <= frame.window.last else Status.WAITING
