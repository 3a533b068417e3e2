"""A person's decision on a held measurement, or on money that no second source confirms."""

from dataclasses import replace

from tracker.errors import StateError, UsageError
from tracker.hypotheses.catalog import frame_rows, get_hypothesis, latest_measurement
from tracker.hypotheses.measuring import RESOLVED, append
from tracker.hypotheses.records import Finding, Result, Verdict
from tracker.hypotheses.wording import outcome
from tracker.phrases import phrase
from tracker.store.coding import decode
from tracker.store.work import Work


def resolve(work: Work, hypothesis_id: int, *, accept: bool, why: str) -> None:
    """Accepting makes the numbers a result. Discarding makes it unmeasurable, until the data is repaired."""
    if not why.strip():
        raise UsageError("Say what you found with --why. It is kept with the result.")
    status = get_hypothesis(work, hypothesis_id).status
    latest = filter(None, (latest_measurement(work, frame) for frame in frame_rows(work, hypothesis_id)))
    pending = [each for each in latest if each.hold or decode(Result, each.result).unconfirmed]
    if not pending:
        raise StateError(f"Hypothesis {hypothesis_id} is {status}, and nothing about it awaits a decision.")
    for measurement in pending:
        result = (_accepted if accept else _discarded)(work, decode(Result, measurement.result), why.strip())
        append(work, measurement.frame_id, measurement.inputs_id if accept else None, result)
        decision = result.caveats[-1].message.rstrip(".")
        work.log("resolved", f"{decision}. Now {outcome(result)}", hypothesis_id, accept=accept)


def _accepted(work: Work, result: Result, why: str) -> Result:
    note = Finding(RESOLVED, phrase("{who} accepted these numbers: {why}", who=work.who, why=why))
    return replace(result, caveats=(*result.caveats, note), unconfirmed=False, measured_on=work.today)


def _discarded(work: Work, result: Result, why: str) -> Result:
    return Result(
        verdict=Verdict.UNMEASURABLE,
        reason=phrase("The data was judged to be wrong. Repair it, and the test will be measured again."),
        caveats=(Finding(RESOLVED, phrase("{who} discarded these numbers: {why}", who=work.who, why=why)),),
        raw=result.raw,
        frame=result.frame,
        measured_on=work.today,
        method_version=result.method_version,
    )
