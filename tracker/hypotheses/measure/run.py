"""Measure what is due, and append what was found or what a person decided. No result is computed twice."""

from collections.abc import Iterable
from dataclasses import replace

from tracker.errors import StateError, UsageError
from tracker.hypotheses.design import pack
from tracker.hypotheses.load import frame_rows, get_hypothesis, latest_measurement, latest_measurements
from tracker.hypotheses.measure.caveats import RESOLVED
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.measure.readiness import Gap
from tracker.hypotheses.measure.verdict import Judgement, judge, lacks_confirmation
from tracker.hypotheses.models import (
    DatedFrame,
    Finding,
    Hold,
    Hypothesis,
    Result,
    StartedHypothesis,
    Status,
    Verdict,
    started,
)
from tracker.hypotheses.wording import outcome
from tracker.next_steps import Field
from tracker.phrases import phrase
from tracker.store.json_columns import decode, decode_optional, encode
from tracker.store.series import revision
from tracker.store.tables.hypotheses import FrameRow, InputsRow, MeasurementRow
from tracker.store.transaction import Transaction


def due(tx: Transaction, hypotheses: Iterable[Hypothesis]) -> list[StartedHypothesis]:
    """Those with a closed window that has no result yet, or an unsettled one whose data has since changed."""
    return [
        hypothesis
        for hypothesis in started(hypotheses)
        if hypothesis.status != Status.CANCELLED
        and hypothesis.remeasure_on <= tx.today
        and not _settled(hypothesis)
        and (hypothesis.status in (Status.RUNNING, Status.WAITING) or _frames_due(tx, hypothesis))
    ]


def measure(context: MeasureContext, hypothesis: StartedHypothesis) -> bool:
    """Returns whether a result or a hold was added."""
    added = [_measure_frame(context, hypothesis, *each) for each in _frames_due(context.tx, hypothesis)]
    return any(added)


def append(
    tx: Transaction, frame_id: int, inputs_id: int | None, result: Result, hold: Hold | None = None
) -> None:
    tx.session.add(
        MeasurementRow(
            frame_id=frame_id,
            inputs_id=inputs_id,
            recorded_at=tx.now,
            recorded_on=tx.today,
            result=encode(result),
            hold=encode(hold),
        )
    )


def _is_final(result: Result) -> bool:
    return result.verdict != Verdict.UNMEASURABLE and not result.unconfirmed


def _settled(hypothesis: StartedHypothesis) -> bool:
    return sum(map(_is_final, hypothesis.results)) == len(hypothesis.frames)


def _frames_due(
    tx: Transaction, hypothesis: StartedHypothesis
) -> list[tuple[DatedFrame, FrameRow, MeasurementRow | None]]:
    found = []
    for frame, row in zip(hypothesis.frames, frame_rows(tx, hypothesis.id), strict=True):
        latest = latest_measurement(tx, row)
        unsettled = latest and (latest.hold or not _is_final(decode(Result, latest.result)))
        if latest is None or (unsettled and revision(tx, hypothesis.remeasure_on) > row.seen_revision):
            found.append((frame, row, latest))
    return found


def _measure_frame(
    context: MeasureContext,
    hypothesis: StartedHypothesis,
    frame: DatedFrame,
    row: FrameRow,
    latest: MeasurementRow | None,
) -> bool:
    tx = context.tx
    row.seen_revision = context.revision
    if latest and not latest.hold and (stored := decode(Result, latest.result)).unconfirmed:
        if lacks_confirmation(context, hypothesis, stored):
            return False
        append(tx, row.id, latest.inputs_id, replace(stored, unconfirmed=False))
        tx.log("confirmed", f"A second source agrees on {frame.metric}.", hypothesis.id)
        return True
    found = judge(context, hypothesis, frame)
    if isinstance(found, Gap):
        if row.waiting_for is None:
            tx.log("waiting", found.message, hypothesis.id, source=frame.source)
        row.waiting_for = encode(found.message)
        return False
    if latest and not _is_news(found, latest):
        return False
    append(tx, row.id, _store_inputs(tx, found), found.result, found.hold)
    if found.hold:
        tx.log("held", found.hold.message, hypothesis.id, source=frame.source, code=found.hold.code)
    else:
        tx.log("measured", outcome(found.result), hypothesis.id, source=frame.source)
    return True


def _is_news(found: Judgement, latest: MeasurementRow) -> bool:
    stored, hold = decode(Result, latest.result), decode_optional(Hold, latest.hold)
    if any(caveat.code == RESOLVED for caveat in stored.caveats):
        return found.hold is None and found.result.raw.after != stored.raw.after
    if hold and found.hold:
        return (hold.code, hold.raw, hold.disputed_by) != (
            found.hold.code,
            found.hold.raw,
            found.hold.disputed_by,
        )
    return bool(hold or found.hold) or (found.result.verdict, found.result.raw) != (
        stored.verdict,
        stored.raw,
    )


def _store_inputs(tx: Transaction, found: Judgement) -> int | None:
    if found.inputs is None:
        return None
    row = InputsRow(packed=pack(found.inputs), curve=encode(found.curve))
    tx.session.add(row)
    tx.session.flush()
    return row.id


def resolve(tx: Transaction, hypothesis_id: int, *, accept: bool, why: str) -> None:
    """Accepting makes the numbers a result. Discarding makes it unmeasurable, until the data is repaired."""
    if not why.strip():
        raise UsageError(f"Say what you found with {Field('why')}. It is kept with the result.", field="why")
    status = get_hypothesis(tx, hypothesis_id).status
    pending = [
        each
        for each in latest_measurements(tx, hypothesis_id)
        if each.hold or decode(Result, each.result).unconfirmed
    ]
    if not pending:
        raise StateError(f"Hypothesis {hypothesis_id} is {status}, and nothing about it awaits a decision.")
    for measurement in pending:
        result = (_accepted if accept else _discarded)(tx, decode(Result, measurement.result), why.strip())
        append(tx, measurement.frame_id, measurement.inputs_id if accept else None, result)
        decision = result.caveats[-1].message.rstrip(".")
        tx.log("resolved", f"{decision}. Now {outcome(result)}", hypothesis_id, accept=accept)


def _accepted(tx: Transaction, result: Result, why: str) -> Result:
    note = Finding(RESOLVED, phrase("{who} accepted these numbers: {why}", who=tx.who, why=why))
    return replace(result, caveats=(*result.caveats, note), unconfirmed=False, measured_on=tx.today)


def _discarded(tx: Transaction, result: Result, why: str) -> Result:
    return Result(
        verdict=Verdict.UNMEASURABLE,
        reason=phrase("The data was judged to be wrong. Repair it, and the test will be measured again."),
        caveats=(Finding(RESOLVED, phrase("{who} discarded these numbers: {why}", who=tx.who, why=why)),),
        raw=result.raw,
        frame=result.frame,
        measured_on=tx.today,
        method_version=result.method_version,
    )
