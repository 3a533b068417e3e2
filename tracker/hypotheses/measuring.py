"""Measure what is due, and append what was found. A stored result is never computed again."""

from collections.abc import Iterable
from dataclasses import replace

from tracker.hypotheses.bench import Bench
from tracker.hypotheses.catalog import frame_rows, latest_measurement
from tracker.hypotheses.inputs import pack
from tracker.hypotheses.judging import Judgement, judge, lacks_confirmation
from tracker.hypotheses.readiness import Gap
from tracker.hypotheses.records import Frame, Hold, Hypothesis, Result, Status, Verdict
from tracker.hypotheses.wording import outcome
from tracker.store.coding import decode, decode_optional, encode
from tracker.store.series import revision
from tracker.store.tables.hypotheses import FrameRow, InputsRow, MeasurementRow
from tracker.store.work import Work

RESOLVED = "resolved"
"""The code of the caveat that records a person's decision."""


def due(work: Work, everything: Iterable[Hypothesis]) -> list[Hypothesis]:
    """Those with a closed window that has no result yet, or an unsettled one whose data has since changed."""
    return [
        hypothesis
        for hypothesis in everything
        if hypothesis.status != Status.CANCELLED
        and hypothesis.remeasure_on
        and hypothesis.remeasure_on <= work.today
        and not _settled(hypothesis)
        and (hypothesis.status in (Status.RUNNING, Status.WAITING) or _frames_due(work, hypothesis))
    ]


def measure(bench: Bench, hypothesis: Hypothesis) -> bool:
    """Returns whether a result or a hold was added."""
    added = [_measure_frame(bench, hypothesis, *each) for each in _frames_due(bench.work, hypothesis)]
    return any(added)


def append(
    work: Work, frame_id: int, inputs_id: int | None, result: Result, hold: Hold | None = None
) -> None:
    work.session.add(
        MeasurementRow(
            frame_id=frame_id,
            inputs_id=inputs_id,
            recorded_at=work.now,
            recorded_on=work.today,
            result=encode(result),
            hold=encode(hold),
        )
    )


def _is_final(result: Result) -> bool:
    return result.verdict != Verdict.UNMEASURABLE and not result.unconfirmed


def _settled(hypothesis: Hypothesis) -> bool:
    return sum(map(_is_final, hypothesis.results)) == 1 + len(hypothesis.other_frames)


def _frames_due(work: Work, hypothesis: Hypothesis) -> list[tuple[Frame, FrameRow, MeasurementRow | None]]:
    assert hypothesis.remeasure_on
    found = []
    frames = (hypothesis.frame, *hypothesis.other_frames)
    for frame, row in zip(frames, frame_rows(work, hypothesis.id), strict=True):
        latest = latest_measurement(work, row)
        unsettled = latest and (latest.hold or not _is_final(decode(Result, latest.result)))
        if latest is None or (unsettled and revision(work, hypothesis.remeasure_on) > row.seen_revision):
            found.append((frame, row, latest))
    return found


def _measure_frame(
    bench: Bench, hypothesis: Hypothesis, frame: Frame, row: FrameRow, latest: MeasurementRow | None
) -> bool:
    work = bench.work
    row.seen_revision = bench.revision
    if latest and not latest.hold and (stored := decode(Result, latest.result)).unconfirmed:
        if lacks_confirmation(bench, hypothesis, stored):
            return False
        append(work, row.id, latest.inputs_id, replace(stored, unconfirmed=False))
        work.log("confirmed", f"A second source agrees on {frame.metric}.", hypothesis.id)
        return True
    found = judge(bench, hypothesis, frame)
    if isinstance(found, Gap):
        if row.waiting_for is None:
            work.log("waiting", found.message, hypothesis.id, source=frame.source)
        row.waiting_for = encode(found.message)
        return False
    if latest and not _is_news(found, latest):
        return False
    append(work, row.id, _store_inputs(work, found), found.result, found.hold)
    if found.hold:
        work.log("held", found.hold.message, hypothesis.id, source=frame.source, code=found.hold.code)
    else:
        work.log("measured", outcome(found.result), hypothesis.id, source=frame.source)
    return True


def _is_news(found: Judgement, latest: MeasurementRow) -> bool:
    stored, hold = decode(Result, latest.result), decode_optional(Hold, latest.hold)
    if any(caveat.code == RESOLVED for caveat in stored.caveats):
        return found.hold is None and found.result.raw.after != stored.raw.after
    if hold and found.hold:
        return hold.message != found.hold.message
    return bool(hold or found.hold) or found.result.reason != stored.reason


def _store_inputs(work: Work, found: Judgement) -> int | None:
    if found.inputs is None:
        return None
    row = InputsRow(packed=pack(found.inputs), curve=encode(found.curve))
    work.session.add(row)
    work.session.flush()
    return row.id
