"""Repeat a stored measurement from its stored inputs, and by a second source."""

import math
from dataclasses import dataclass

from tracker.errors import StateError
from tracker.hypotheses.bench import Bench
from tracker.hypotheses.catalog import frame_rows, get_hypothesis, latest_measurement
from tracker.hypotheses.counts import before_after
from tracker.hypotheses.inputs import unpack
from tracker.hypotheses.records import Frame, Hypothesis, Result
from tracker.hypotheses.witnesses import Testimony, on_lift
from tracker.stats.effect import METHOD_VERSION, Effect
from tracker.store.coding import decode
from tracker.store.tables.hypotheses import InputsRow


@dataclass(frozen=True)
class Check:
    frame: Frame
    reproduced: bool
    stored: Effect
    recomputed: Effect
    stored_method: int
    current_method: int
    data_revised: bool
    """The source's numbers for these pages are no longer those that were measured."""
    witnesses: tuple[Testimony, ...]


@dataclass(frozen=True)
class Verification:
    id: int
    reproduced: bool
    checks: tuple[Check, ...]


def verify(bench: Bench, hypothesis_id: int) -> Verification:
    work = bench.work
    hypothesis = get_hypothesis(work, hypothesis_id)
    latest = filter(None, (latest_measurement(work, frame) for frame in frame_rows(work, hypothesis_id)))
    checks = tuple(
        _check(
            bench, hypothesis, decode(Result, each.result), work.session.get_one(InputsRow, each.inputs_id)
        )
        for each in latest
        if each.inputs_id and not each.hold
    )
    if not checks:
        raise StateError(f"Hypothesis {hypothesis_id} is {hypothesis.status}, with no estimate to verify.")
    return Verification(hypothesis_id, all(check.reproduced for check in checks), checks)


def _check(bench: Bench, hypothesis: Hypothesis, result: Result, inputs: InputsRow) -> Check:
    trial = unpack(inputs.packed)
    again = trial.analyse().effect
    stored = Effect(result.lift, result.low, result.high, result.log_lift, result.log_se, result.reason)
    now = before_after(bench.tested(hypothesis, result.frame), trial.changed_on, trial.window)
    return Check(
        frame=result.frame,
        reproduced=all(
            _same(getattr(stored, name), getattr(again, name)) for name in ("lift", "low", "high")
        ),
        stored=stored,
        recomputed=again,
        stored_method=result.method_version,
        current_method=METHOD_VERSION,
        data_revised=now != result.raw,
        witnesses=tuple(on_lift(bench, hypothesis, result)),
    )


def _same(one: float | None, other: float | None) -> bool:
    """To rounding, which differs between machines."""
    return one is other if one is None or other is None else math.isclose(one, other, abs_tol=1e-6)
