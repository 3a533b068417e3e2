"""Read hypotheses from the database, as records."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import fields
from datetime import date, timedelta
from typing import Any, TypeVar

from sqlmodel import col, select

from tracker.days import Span
from tracker.errors import NotFoundError
from tracker.hypotheses.frames import Counts, DatedFrame, Frame, baseline_before, window_after
from tracker.hypotheses.models import (
    LEAST_INTERIM_DAYS,
    USUAL_LAG_DAYS,
    Hypothesis,
    Progress,
    StartedHypothesis,
    Status,
    Trait,
)
from tracker.hypotheses.results import Alarm, AlarmState, Hold, Result, StoredAlarm
from tracker.metrics import CLICKS
from tracker.next_steps import Step
from tracker.phrases import Phrase, phrase
from tracker.store.json_columns import decode, decode_optional
from tracker.store.memory import Watched
from tracker.store.tables.hypotheses import AlarmRow, FrameRow, HypothesisRow, MeasurementRow
from tracker.store.tables.journal import FactRow
from tracker.store.transaction import Transaction

TRAITS_FACT = "traits"
_KEPT = "hypotheses"
_MAX_ID = 2**31 - 1
_DROPPED = (Status.CANCELLED, Status.VOID)
_AS_STORED = {field.name for field in fields(Hypothesis)} & HypothesisRow.model_fields.keys() - {
    "pages",
    "controls",
    "redirects",
}
_History = TypeVar("_History", MeasurementRow, AlarmRow)
# All that a record is made of, each row led by its hypothesis's id. A measurement's time stands for it.
_BY_HYPOTHESIS = (
    Watched(select(HypothesisRow).order_by(col(HypothesisRow.id))),
    Watched(select(col(FrameRow.hypothesis_id).label("hypothesis"), FrameRow)),
    Watched(
        select(FrameRow.hypothesis_id, MeasurementRow.id, MeasurementRow.recorded_at).join(MeasurementRow)
    ),
    Watched(select(FrameRow.hypothesis_id, AlarmRow).join(AlarmRow)),
)
_TRAITS = Watched(select(FactRow).where(FactRow.name == TRAITS_FACT))


def hypothesis_row(tx: Transaction, hypothesis_id: int) -> HypothesisRow:
    row = tx.session.get(HypothesisRow, hypothesis_id) if 0 < hypothesis_id <= _MAX_ID else None
    if row is None:
        raise NotFoundError(
            phrase(
                "There is no hypothesis {id}. `{step}` shows the ids.", id=hypothesis_id, step=Step("list")
            ),
            field="id",
        )
    return row


def frame_rows(tx: Transaction, hypothesis_id: int) -> Sequence[FrameRow]:
    frames = select(FrameRow).filter_by(hypothesis_id=hypothesis_id)
    return tx.session.exec(frames.order_by(col(FrameRow.id))).all()


def redirects_of(row: HypothesisRow) -> dict[str, str]:
    """Version 0.1 stored only the old address of a single page."""
    return row.redirects or ({row.moved_from: row.pages[0]} if row.moved_from else {})


def has_hypotheses(tx: Transaction) -> bool:
    return tx.session.exec(select(HypothesisRow.id).limit(1)).first() is not None


def get_hypothesis(tx: Transaction, hypothesis_id: int) -> Hypothesis:
    return list_hypotheses(tx, [hypothesis_row(tx, hypothesis_id).id])[0]


def list_hypotheses(
    tx: Transaction, ids: Collection[int] | None = None, *, as_of: date | None = None
) -> list[Hypothesis]:
    """Oldest first. With ``as_of``, those that existed that day, with the status and results they had."""
    return tx.once(_load_all) if ids is None and as_of is None else _load(tx, ids, as_of)


def list_in_passing(tx: Transaction) -> list[Hypothesis]:
    """All of them, for a command that needs nothing else and so would gain nothing by keeping them."""
    return list_hypotheses(tx) if tx.last_kept(_KEPT)[0] else _load(tx)


def _load_all(tx: Transaction) -> list[Hypothesis]:
    """Only those are read again whose rows have changed since this process last read them."""
    tables, traits = [tx.contents(rows) for rows in _BY_HYPOTHESIS], _traits(tx)

    def load_changed() -> list[Hypothesis]:
        versions: defaultdict[int, list[Any]] = defaultdict(list)
        for table in tables:
            for row in json.loads(table):
                versions[row[0]].append(row)
        for number, its_traits in traits.items():
            versions[number].append(its_traits)

        def load(ids: list[int]) -> dict[int, Hypothesis]:
            return {test.id: test for test in _load(tx, None if len(ids) == len(versions) else ids)}

        return list(tx.keep_each("each hypothesis", versions, load).values())

    return list(tx.keep(_KEPT, (tables, traits), load_changed))


def _traits(tx: Transaction) -> dict[int, list[str]]:
    def read() -> dict[int, list[str]]:
        return {
            int(key): each["traits"] for key, each in (tx.fact(TRAITS_FACT) or {}).items() if each["traits"]
        }

    return tx.keep("traits", tx.contents(_TRAITS), read)


def _load(tx: Transaction, ids: Collection[int] | None = None, as_of: date | None = None) -> list[Hypothesis]:
    rows = select(HypothesisRow).order_by(col(HypothesisRow.id))
    frames = select(FrameRow).order_by(col(FrameRow.id))
    if ids is not None:
        rows = rows.where(col(HypothesisRow.id).in_(ids))
        frames = frames.where(col(FrameRow.hypothesis_id).in_(ids))
    if as_of is not None:
        rows = rows.where(HypothesisRow.added_on <= as_of)
    measurements, alarms = _by_frame(tx, MeasurementRow, ids, as_of), _by_frame(tx, AlarmRow, ids, as_of)
    frames_of = defaultdict(list)
    for frame in tx.session.exec(frames):
        frames_of[frame.hypothesis_id].append(_StoredFrame(frame, measurements[frame.id], alarms[frame.id]))
    traits = _traits(tx)
    return [
        _record(row, frames_of[row.id], traits.get(row.id, ()), as_of or tx.today)
        for row in tx.session.exec(rows)
    ]


class _StoredFrame:
    def __init__(self, row: FrameRow, measurements: list[MeasurementRow], alarms: list[AlarmRow]) -> None:
        self.row = row
        self.is_measured = bool(measurements) and measurements[-1].result is not None
        results = [decode(Result, each.result) for each in measurements if each.result and not each.hold]
        self.hold = decode_optional(Hold, measurements[-1].hold) if self.is_measured else None
        self.result = results[-1] if self.is_measured and not self.hold else None
        # A result that was only confirmed, or given another caveat, has not been superseded.
        self.earlier = [
            old
            for old, new in zip(results, [*results[1:], self.result], strict=False)
            if not _same_numbers(old, new)
        ]
        interim = decode_optional(StoredAlarm, alarms[-1].alarm) if alarms else None
        self.alarm = interim.alarm if interim and interim.state == AlarmState.RAISED else None
        if interim and interim.state == AlarmState.HELD and not self.is_measured:
            self.hold = interim.hold


def _same_numbers(old: Result, new: Result | None) -> bool:
    """Rank may be added to a result, when the rows by query arrive after it."""
    if new is None or (old.lift, old.raw, old.method_version) != (new.lift, new.raw, new.method_version):
        return False
    return old.metrics.rank in (None, new.metrics.rank)


def _by_frame(
    tx: Transaction, table: type[_History], ids: Collection[int] | None, as_of: date | None
) -> defaultdict[int, list[_History]]:
    query = select(table).where(col(table.recorded_on) <= (as_of or date.max)).order_by(col(table.id))
    if ids is not None:
        query = query.join(FrameRow).where(col(FrameRow.hypothesis_id).in_(ids))
    rows = defaultdict(list)
    for row in tx.session.exec(query):
        rows[row.frame_id].append(row)
    return rows


def _frame(row: HypothesisRow, frame: FrameRow, alarm: Alarm | None) -> Frame:
    counted = frame.source, frame.metric or CLICKS, frame.filters
    if row.changed_on is None:
        return Frame(*counted)
    window = window_after(row.changed_on, row.window_days, row.settle_days)
    if alarm and row.reverted_on and row.reverted_on <= window.last:
        # Or the rules would hear only from the changes that survived.
        live = Span(row.changed_on + timedelta(1), row.reverted_on - timedelta(1))
        window = live if len(live) >= LEAST_INTERIM_DAYS else window
    return DatedFrame(*counted, baseline=baseline_before(row.changed_on), window=window)


def _record(row: HypothesisRow, frames: list[_StoredFrame], traits: Sequence[str], day: date) -> Hypothesis:
    first, *others = frames
    alarm = next((stored.alarm for stored in frames if stored.alarm), None)
    frame = _frame(row, first.row, alarm)
    status = _status(row, frame, first, day)
    days_left = (frame.window.last - day).days if frame.window else 0
    record: type[Hypothesis] = StartedHypothesis if row.changed_on else Hypothesis
    return record(
        **{name: getattr(row, name) for name in _AS_STORED},
        pages=tuple(row.pages),
        traits=tuple(map(Trait, traits)),
        controls=tuple(row.controls),
        redirects=redirects_of(row),
        status=status,
        remeasure_on=frame.window.last if frame.window else None,
        frame=frame,
        other_frames=tuple(_frame(row, other.row, alarm) for other in others),
        baseline=decode_optional(Counts, first.row.baseline),
        detectable_lift=first.row.detectable_lift,
        progress=Progress(max(0, row.window_days - days_left), days_left)
        if status == Status.RUNNING
        else None,
        waiting_for=decode_optional(Phrase, first.row.waiting_for) if status == Status.WAITING else None,
        overdue=status == Status.WAITING and -days_left > USUAL_LAG_DAYS,
        holds=tuple(stored.hold for stored in frames if stored.hold and status not in _DROPPED),
        result=first.result,
        other_results=tuple(other.result for other in others if other.result),
        earlier_results=tuple(result for stored in frames for result in stored.earlier),
        data_revised=any(stored.row.data_revised for stored in frames),
        alarm=alarm,
    )


def _status(row: HypothesisRow, frame: Frame, stored: _StoredFrame, day: date) -> Status:
    """Derived rather than stored, so it is right on any day, whether or not a job has run."""
    if row.voided_on and row.voided_on <= day:
        return Status.VOID
    if row.cancelled_on and row.cancelled_on <= day:
        return Status.CANCELLED
    if stored.is_measured:
        return Status.HELD if stored.hold else Status.MEASURED
    if frame.window is None or row.changed_on is None or row.changed_on > day:
        return Status.PLANNED
    return Status.RUNNING if day <= frame.window.last else Status.WAITING
