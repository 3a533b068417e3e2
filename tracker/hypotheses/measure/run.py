"""Measure what is due, and append what was found. An earlier result stays in the history."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from tracker.hypotheses.design import pack
from tracker.hypotheses.frames import DatedFrame
from tracker.hypotheses.history import StoredMeasurement, append, frames_of
from tracker.hypotheses.load import hypothesis_row
from tracker.hypotheses.measure.caveats import RESOLVED
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.measure.readiness import Gap
from tracker.hypotheses.measure.verdict import Judgement, judge, lacks_confirmation
from tracker.hypotheses.models import Hypothesis, StartedHypothesis, Status, started
from tracker.hypotheses.results import REMEASURED, Finding, Result, Verdict
from tracker.hypotheses.wording import outcome
from tracker.phrases import phrase
from tracker.stats.effect import METHOD_VERSION
from tracker.store.json_columns import encode
from tracker.store.series import revision
from tracker.store.tables.hypotheses import FrameRow, InputsRow
from tracker.store.transaction import Transaction

_Frame = tuple[DatedFrame, FrameRow, StoredMeasurement | None]


def due(tx: Transaction, hypotheses: Iterable[Hypothesis]) -> list[StartedHypothesis]:
    """Those with a closed window that has no result yet, or whose data has changed under it."""
    return [
        hypothesis
        for hypothesis in started(hypotheses)
        if not hypothesis.dropped
        and hypothesis.remeasure_on <= tx.today
        and not _settled(hypothesis)
        and (hypothesis.status in (Status.RUNNING, Status.WAITING) or any(_frames_due(tx, hypothesis)))
    ]


def measure(context: MeasureContext, hypothesis: StartedHypothesis) -> bool:
    """Returns whether a result or a hold was added or withdrawn."""
    changed = [_measure_frame(context, hypothesis, *frame) for frame in _frames_due(context.tx, hypothesis)]
    return any(changed)


def outdated(hypotheses: Iterable[Hypothesis]) -> list[StartedHypothesis]:
    """Those with a result that an older method gave."""
    return [
        hypothesis
        for hypothesis in started(hypotheses)
        if not hypothesis.dropped
        and any(result.method_version < METHOD_VERSION for result in hypothesis.results)
    ]


def remeasure(context: MeasureContext, hypothesis: StartedHypothesis) -> None:
    for frame, row, latest in frames_of(context.tx, hypothesis):
        if latest and not latest.hold and latest.result.method_version < METHOD_VERSION:
            found = judge(context, hypothesis, frame)
            why = phrase("The method has changed since {day}", day=latest.result.measured_on)
            _supersede(context, hypothesis, row, found, latest, why)


def _settled(hypothesis: StartedHypothesis) -> bool:
    final = sum(result.is_final for result in hypothesis.results)
    return final == len(hypothesis.frames) and not hypothesis.data_revised


def _frames_due(tx: Transaction, hypothesis: StartedHypothesis) -> Iterator[_Frame]:
    for frame, row, latest in frames_of(tx, hypothesis):
        unsettled = latest and (latest.hold or not latest.result.is_final)
        if (
            latest is None
            or row.data_revised
            or (unsettled and revision(tx, frame.window.last) != row.seen_revision)
        ):
            yield frame, row, latest


def _measure_frame(
    context: MeasureContext,
    hypothesis: StartedHypothesis,
    frame: DatedFrame,
    row: FrameRow,
    latest: StoredMeasurement | None,
) -> bool:
    tx = context.tx
    row.seen_revision = revision(tx, frame.window.last)
    if latest and not latest.hold and latest.result.unconfirmed and not row.data_revised:
        if lacks_confirmation(context, hypothesis, latest.result):
            return False
        append(tx, row, replace(latest.result, unconfirmed=False), latest.inputs_id)
        tx.log("confirmed", phrase("A second source agrees on {metric}.", metric=frame.metric), hypothesis.id)
        return True
    found = judge(context, hypothesis, frame)
    if latest and row.data_revised:
        why = phrase("The data was revised after {day}", day=latest.result.measured_on)
        _supersede(context, hypothesis, row, found, latest, why)
        return True
    if latest and isinstance(found, Judgement) and not _is_news(found, latest):
        return False
    _store(tx, hypothesis, row, found, latest)
    return bool(latest) or isinstance(found, Judgement)


def _supersede(
    context: MeasureContext,
    hypothesis: StartedHypothesis,
    row: FrameRow,
    found: Judgement | Gap,
    latest: StoredMeasurement,
    why: str,
) -> None:
    old = latest.result
    note = phrase(
        "{why}, so this replaces the result of that day ({outcome}).", why=why, outcome=outcome(old)
    )
    context.tx.log(
        "superseded",
        phrase("{why}. It was {outcome}", why=why, outcome=outcome(old)),
        hypothesis.id,
        source=row.source,
    )
    if isinstance(found, Judgement):
        found = _as_decided(found, old)
        caveats = (*found.result.caveats, Finding(REMEASURED, note))
        found = replace(found, result=replace(found.result, caveats=caveats))
        if found.result.verdict == Verdict.WORSENED != old.verdict:
            hypothesis_row(context.tx, hypothesis.id).kept_on = None  # Nobody has decided to keep a loss.
    _store(context.tx, hypothesis, row, found, latest)


def _as_decided(found: Judgement, old: Result) -> Judgement:
    """A person's word on the numbers stands for as long as the numbers do."""
    new, decisions = found.result, [caveat for caveat in old.caveats if caveat.code == RESOLVED]
    if not decisions or new.raw != old.raw:
        return found
    if old.lift is None:
        return Judgement(replace(old, method_version=new.method_version, measured_on=new.measured_on))
    return replace(
        found, hold=None, result=replace(new, caveats=(*new.caveats, *decisions), unconfirmed=False)
    )


def _is_news(found: Judgement, latest: StoredMeasurement) -> bool:
    new, old = found.result, latest.result
    if any(caveat.code == RESOLVED for caveat in old.caveats):
        return found.hold is None and new.raw.after != old.raw.after
    if latest.hold and found.hold:
        return replace(found.hold, message=latest.hold.message, since=latest.hold.since) != latest.hold
    return bool(latest.hold or found.hold) or new.verdict != old.verdict or new.raw != old.raw


def _store(
    tx: Transaction,
    hypothesis: Hypothesis,
    row: FrameRow,
    found: Judgement | Gap,
    latest: StoredMeasurement | None,
) -> None:
    row.data_revised = False
    if isinstance(found, Gap):
        if latest:
            append(tx, row, None)  # Its data is gone.
        if latest or row.waiting_for is None:
            tx.log("waiting", found.message, hypothesis.id, source=row.source)
        row.waiting_for = encode(found.message)
        return
    append(tx, row, found.result, _store_inputs(tx, found), found.hold)
    if found.hold:
        tx.log("held", found.hold.message, hypothesis.id, source=row.source, code=found.hold.code)
    else:
        tx.log("measured", outcome(found.result), hypothesis.id, source=row.source)


def _store_inputs(tx: Transaction, found: Judgement) -> int | None:
    if found.inputs is None:
        return None
    row = InputsRow(packed=pack(found.inputs), curve=encode(found.curve))
    tx.session.add(row)
    tx.session.flush()
    return row.id
