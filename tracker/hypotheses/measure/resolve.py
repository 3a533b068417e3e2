"""A person's decision on numbers that a gate doubts. Deciding the other way corrects it."""

from dataclasses import replace

from tracker.errors import StateError, UsageError
from tracker.hypotheses.history import StoredMeasurement, append, append_alarm, latest_alarm, measurements
from tracker.hypotheses.load import frame_rows, get_hypothesis
from tracker.hypotheses.measure.caveats import RESOLVED
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.measure.verdict import unmeasured
from tracker.hypotheses.models import USUAL_LAG_DAYS, StartedHypothesis
from tracker.hypotheses.results import AlarmState, Finding, Result, Verdict
from tracker.hypotheses.wording import outcome
from tracker.next_steps import Field
from tracker.phrases import Phrase, phrase
from tracker.store.tables.hypotheses import FrameRow
from tracker.store.transaction import Transaction


def resolve(tx: Transaction, hypothesis_id: int, *, accept: bool, why: str) -> None:
    """Accepting makes the numbers a result. Discarding makes it unmeasurable, until the data is repaired."""
    if not (why := why.strip()):
        raise UsageError(
            phrase("Say what you found with {field}. It is kept with the result.", field=Field("why")),
            field="why",
        )
    hypothesis = get_hypothesis(tx, hypothesis_id)
    decision, rows = Finding(RESOLVED, _said(tx.who, accept, why)), frame_rows(tx, hypothesis_id)
    outcomes = []
    if isinstance(hypothesis, StartedHypothesis) and not hypothesis.dropped:
        outcomes = [now for row in rows if (now := _decide(tx, row, decision, accept))]
        if not (outcomes or accept):
            outcomes = _give_up_waiting(tx, hypothesis, decision)
    if not outcomes:
        raise StateError(
            phrase(
                "Hypothesis {id} is {status}, and nothing about it awaits a decision.",
                id=hypothesis_id,
                status=hypothesis.status,
            )
        )
    for now in outcomes:
        tx.log(
            "resolved",
            phrase("{said}. {now}", said=_said(tx.who, accept, why.rstrip(".")), now=now),
            hypothesis_id,
            accept=accept,
        )


def _said(who: str, accept: bool, why: str) -> Phrase:
    if accept:
        return phrase("{who} accepted these numbers: {why}", who=who, why=why)
    return phrase("{who} discarded these numbers: {why}", who=who, why=why)


def _decide(tx: Transaction, row: FrameRow, decision: Finding, accept: bool) -> str | None:
    history = list(measurements(tx, row))
    if not history:
        return _decide_on_alarm(tx, row, decision, accept)
    latest = history[0]
    is_reversal = _is_decided(latest.result) and accept == (latest.result.verdict == Verdict.UNMEASURABLE)
    doubted = next(filter(_is_doubted, history), None) if is_reversal or _is_doubted(latest) else None
    if doubted is None:
        return None
    result = (_accepted if accept else _discarded)(replace(doubted.result, measured_on=tx.today), decision)
    append(tx, row, result, doubted.inputs_id if accept else None)
    return phrase("Now {outcome}", outcome=outcome(result))


def _decide_on_alarm(tx: Transaction, row: FrameRow, decision: Finding, accept: bool) -> str | None:
    stored = latest_alarm(tx, row)
    state = AlarmState.RAISED if accept else AlarmState.DISCARDED
    if stored is None or stored.hold is None or stored.state == state:
        return None
    alarm = replace(stored.alarm, day=tx.today, accepted=decision if accept else None)
    append_alarm(tx, row, replace(stored, state=state, alarm=alarm))
    return alarm.message if accept else phrase("There is no alarm, and the test runs on.")


def _give_up_waiting(tx: Transaction, hypothesis: StartedHypothesis, decision: Finding) -> list[str]:
    """A source that never delivers must not keep a test open that another source has measured."""
    if not hypothesis.results or (tx.today - hypothesis.remeasure_on).days <= USUAL_LAG_DAYS:
        return []
    outcomes: list[str] = []
    for frame, row in zip(hypothesis.frames, frame_rows(tx, hypothesis.id), strict=True):
        if not any(measurements(tx, row)):
            result = _discarded(unmeasured(MeasureContext(tx), hypothesis, frame), decision)
            append(tx, row, result)
            outcomes.append(phrase("Now {outcome}", outcome=outcome(result)))
    return outcomes


def _is_doubted(measurement: StoredMeasurement) -> bool:
    return bool(measurement.hold or measurement.result.unconfirmed)


def _is_decided(result: Result) -> bool:
    return any(caveat.code == RESOLVED for caveat in result.caveats)


def _accepted(result: Result, decision: Finding) -> Result:
    return replace(result, caveats=(*result.caveats, decision), unconfirmed=False)


def _discarded(result: Result, decision: Finding) -> Result:
    return Result(
        verdict=Verdict.UNMEASURABLE,
        reason=phrase("The data was judged to be wrong. Repair it, and the test will be measured again."),
        caveats=(decision,),
        raw=result.raw,
        frame=result.frame,
        measured_on=result.measured_on,
        method_version=result.method_version,
    )
