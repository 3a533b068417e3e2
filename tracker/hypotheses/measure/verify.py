"""Repeat a stored measurement from its stored inputs, and by a second source."""

import math
from dataclasses import dataclass

from tracker.errors import StateError
from tracker.hypotheses.design import unpack
from tracker.hypotheses.frames import Frame
from tracker.hypotheses.history import frames_of
from tracker.hypotheses.load import get_hypothesis
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.measure.cross_check import CrossCheck, on_lift
from tracker.hypotheses.models import StartedHypothesis, started
from tracker.hypotheses.results import Result
from tracker.hypotheses.traffic import before_after
from tracker.phrases import phrase
from tracker.stats.effect import METHOD_VERSION, Effect
from tracker.store.tables.hypotheses import InputsRow


@dataclass(frozen=True)
class Reproduction:
    frame: Frame
    reproduced: bool
    stored: Effect
    recomputed: Effect
    stored_method: int
    current_method: int
    data_revised: bool
    """The source's numbers for these pages are no longer those that were measured."""
    witnesses: tuple[CrossCheck, ...]


@dataclass(frozen=True)
class Verification:
    id: int
    reproduced: bool
    checks: tuple[Reproduction, ...]

    @property
    def failed(self) -> bool:
        """A newer method may differ from the stored result. The same method may not."""
        return any(
            not check.reproduced and check.stored_method == check.current_method for check in self.checks
        )


def verify(context: MeasureContext, hypothesis_id: int) -> Verification:
    tx = context.tx
    hypothesis = get_hypothesis(tx, hypothesis_id)
    checks = tuple(
        _reproduce(context, made, latest.result, tx.session.get_one(InputsRow, latest.inputs_id))
        for made in started([hypothesis])
        for _, _, latest in frames_of(tx, made)
        if latest and latest.inputs_id and not latest.hold
    )
    if not checks:
        raise StateError(
            phrase(
                "Hypothesis {id} is {status}, with no estimate to verify.",
                id=hypothesis_id,
                status=hypothesis.status,
            )
        )
    return Verification(hypothesis_id, all(check.reproduced for check in checks), checks)


def _reproduce(
    context: MeasureContext, hypothesis: StartedHypothesis, result: Result, inputs: InputsRow
) -> Reproduction:
    trial = unpack(inputs.packed)
    again = trial.analyse().effect
    stored = Effect(result.lift, result.low, result.high, result.log_lift, result.log_se, result.reason)
    now = before_after(context.tested(hypothesis, result.frame), trial.changed_on, trial.window)
    return Reproduction(
        frame=result.frame,
        reproduced=all(
            _same(getattr(stored, name), getattr(again, name)) for name in ("lift", "low", "high")
        ),
        stored=stored,
        recomputed=again,
        stored_method=result.method_version,
        current_method=METHOD_VERSION,
        data_revised=now != result.raw,
        witnesses=tuple(on_lift(context, hypothesis, result)),
    )


def _same(one: float | None, other: float | None) -> bool:
    """To rounding, which differs between machines."""
    return one is other if one is None or other is None else math.isclose(one, other, abs_tol=1e-6)
