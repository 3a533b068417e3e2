"""A frame's measurements and alarms. Both are only appended to, and the latest counts."""

from collections.abc import Iterator
from dataclasses import dataclass

from sqlmodel import col, select

from tracker.hypotheses.frames import DatedFrame
from tracker.hypotheses.load import frame_rows
from tracker.hypotheses.models import StartedHypothesis
from tracker.hypotheses.results import Hold, Result, StoredAlarm
from tracker.store.json_columns import decode, decode_optional, encode
from tracker.store.tables.hypotheses import AlarmRow, FrameRow, MeasurementRow
from tracker.store.transaction import Transaction


@dataclass(frozen=True)
class StoredMeasurement:
    """With a ``hold``, the result is not yet one."""

    result: Result
    hold: Hold | None
    inputs_id: int | None


def frames_of(
    tx: Transaction, hypothesis: StartedHypothesis
) -> Iterator[tuple[DatedFrame, FrameRow, StoredMeasurement | None]]:
    """Each frame with its row and its latest measurement."""
    for frame, row in zip(hypothesis.frames, frame_rows(tx, hypothesis.id), strict=True):
        yield frame, row, next(measurements(tx, row), None)


def measurements(tx: Transaction, frame: FrameRow) -> Iterator[StoredMeasurement]:
    """The latest first, back to the last time that the frame's result was withdrawn."""
    rows = select(MeasurementRow).filter_by(frame_id=frame.id).order_by(col(MeasurementRow.id).desc())
    for row in tx.session.exec(rows).all():
        if row.result is None:
            return
        yield StoredMeasurement(decode(Result, row.result), decode_optional(Hold, row.hold), row.inputs_id)


def append(
    tx: Transaction,
    frame: FrameRow,
    result: Result | None,
    inputs_id: int | None = None,
    hold: Hold | None = None,
) -> None:
    """No result withdraws the last one, so that the frame is measured again."""
    tx.session.add(
        MeasurementRow(
            frame_id=frame.id,
            inputs_id=inputs_id,
            result=encode(result),
            hold=encode(hold),
            recorded_at=tx.now,
            recorded_on=tx.today,
        )
    )


def latest_alarm(tx: Transaction, frame: FrameRow) -> StoredAlarm | None:
    alarms = select(AlarmRow.alarm).filter_by(frame_id=frame.id).order_by(col(AlarmRow.id).desc())
    return decode_optional(StoredAlarm, tx.session.exec(alarms.limit(1)).first())


def append_alarm(tx: Transaction, frame: FrameRow, alarm: StoredAlarm | None) -> None:
    tx.session.add(AlarmRow(frame_id=frame.id, recorded_on=tx.today, alarm=encode(alarm)))


def start_over(tx: Transaction, frame: FrameRow, *, keep_alarm: bool = False) -> None:
    """Withdraw what was found for a frame that now counts other pages or days."""
    if next(measurements(tx, frame), None):
        append(tx, frame, None)
    if not keep_alarm and latest_alarm(tx, frame):
        append_alarm(tx, frame, None)
    frame.baseline = frame.detectable_lift = frame.waiting_for = None
    frame.data_revised, frame.seen_revision = False, -1
