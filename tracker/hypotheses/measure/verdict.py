"""From a closed window to a result, a hold, or a reason to wait. Nothing is stored here."""

from dataclasses import dataclass, replace

from tracker.hypotheses.design import Trial
from tracker.hypotheses.frames import DatedFrame
from tracker.hypotheses.live.status import live_findings
from tracker.hypotheses.measure import cross_check
from tracker.hypotheses.measure.caveats import CONFIRMED_ZERO, SILENT_PAGES, Measurement, caveats_for
from tracker.hypotheses.measure.competitors import Competitors, competitors
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.measure.describe import described
from tracker.hypotheses.measure.readiness import Gap, trial_or_gap
from tracker.hypotheses.measure.zero_gate import Zero, surprising_zero
from tracker.hypotheses.models import StartedHypothesis
from tracker.hypotheses.results import Finding, Hold, Result, Verdict
from tracker.hypotheses.traffic import before_after
from tracker.hypotheses.wording import metric_name, pages_named
from tracker.metrics import CTR, POSITION, TRAFFIC
from tracker.next_steps import BLANK, Step
from tracker.phrases import phrase
from tracker.stats.curve import Curve
from tracker.stats.effect import METHOD_VERSION, Analysis


@dataclass(frozen=True)
class Judgement:
    result: Result
    hold: Hold | None = None
    inputs: Trial | None = None
    curve: Curve | None = None


def judge(context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame) -> Judgement | Gap:
    trial = trial_or_gap(context, hypothesis, frame)
    if isinstance(trial, Gap):
        if not trial.lasting:
            return trial
        return Judgement(replace(unmeasured(context, hypothesis, frame), reason=trial.message))
    analysis = trial.analyse()
    if rivals := competitors(context, hypothesis, frame, analysis):
        trial = replace(trial, unfit=trial.unfit.union(rivals.pages))
        analysis = trial.analyse()
    result = _with_effect(unmeasured(context, hypothesis, frame), analysis)
    if _never_seen(context, hypothesis, frame):
        reason = phrase(
            "{source} has no {metric} for {pages} on any day. If that is a typo, correct it with `{step}`.",
            step=Step("amend", hypothesis.id, page="PAGE", reason=BLANK),
            metric=metric_name(frame.metric),
            source=frame.source,
            pages=pages_named(hypothesis.pages),
        )
        result = replace(result, reason=reason)
    elif result.verdict != Verdict.UNMEASURABLE:
        seen_live = live_findings(context.tx, hypothesis, trial.window.last)
        moved = rivals.message if rivals else None
        spoiled_by = seen_live[0].message if seen_live else rivals.reason if rivals else None
        result = replace(
            result,
            caveats=caveats_for(Measurement(context, hypothesis, frame, trial, analysis, seen_live, moved)),
            competing_pages=tuple(rivals.pages) if rivals else (),
            spoiled_by=spoiled_by,
            unconfirmed=lacks_confirmation(context, hypothesis, result),
        )
    result = described(context, hypothesis, result)
    judgement = Judgement(result, inputs=replace(trial, panel=analysis.inputs), curve=analysis.curve)
    zero = surprising_zero(context, hypothesis, frame, analysis.diagnostics.year_ago_page)
    return _gated(context, hypothesis, judgement, with_rivals(zero, rivals)) if zero else judgement


def lacks_confirmation(context: MeasureContext, hypothesis: StartedHypothesis, result: Result) -> bool:
    info = context.info(result.frame)
    is_money = info is not None and result.frame.metric in info.money
    return is_money and not cross_check.all_agree(cross_check.on_lift(context, hypothesis, result))


def _never_seen(context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame) -> bool:
    """Not once in the whole history, which most often means a mistyped address."""
    tested = context.tested(hypothesis, frame)
    return frame.metric in TRAFFIC and not frame.filters and not (tested and (tested.values > 0).any())


def unmeasured(context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame) -> Result:
    position = context.tested(hypothesis, replace(frame, metric=POSITION)) if frame.metric == CTR else None
    return Result(
        verdict=Verdict.UNMEASURABLE,
        raw=before_after(context.tested(hypothesis, frame), hypothesis.changed_on, frame.window),
        raw_position=before_after(position, hypothesis.changed_on, frame.window) if position else None,
        frame=frame,
        measured_on=context.tx.today,
        method_version=METHOD_VERSION,
    )


def _with_effect(result: Result, analysis: Analysis) -> Result:
    effect, actual, expected = analysis.effect, result.raw.after.total, analysis.expected
    return replace(
        result,
        verdict=Verdict.of(effect.low, effect.high, result.frame.metric),
        expected=expected,
        gained=None if actual is None or expected is None else actual - expected,
        control_pages=len(analysis.controls),
        controls=analysis.controls,
        year_ago=analysis.year_ago,
        placebos=analysis.placebos,
        **vars(effect),
    )


def _gated(
    context: MeasureContext, hypothesis: StartedHypothesis, judgement: Judgement, zero: Zero
) -> Judgement:
    result, accepted = judgement.result, hypothesis.alarm and hypothesis.alarm.accepted
    found = (
        accepted or hold_for(context, hypothesis, result.frame, zero)
        if zero.holds
        else Finding(SILENT_PAGES, zero.message)
    )
    if isinstance(found, Hold):
        return replace(judgement, hold=found)
    return replace(judgement, result=replace(result, caveats=(*result.caveats, found)))


def with_rivals(zero: Zero, rivals: Competitors | None) -> Zero:
    """A page that fell silent as another rose has most likely been given a new address."""
    if rivals is None:
        return zero
    return replace(zero, message=phrase("{first} {second}", first=zero.message, second=rivals.message))


def hold_for(
    context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame, zero: Zero
) -> Hold | Finding:
    """A caveat in place of the hold, if second sources confirm the zero."""
    checks = cross_check.on_zero(context, hypothesis, zero)
    said = [check.message for check in checks]
    if cross_check.all_agree(checks):
        return Finding(CONFIRMED_ZERO, phrase("The collapse is real: {witnesses}.", witnesses=said))
    if checks:
        doubt = phrase("But {witnesses}, so check the tracking.", witnesses=said)
    else:
        doubt = phrase(
            "No other source can confirm it, so check that the page loads, is indexed, has not moved "
            "and is still tracked."
        )
    message = phrase(
        "{zero} {doubt} Repaired data releases the hold, or decide with `{step}`.",
        zero=zero.message,
        doubt=doubt,
        step=Step("resolve", hypothesis.id),
    )
    raw = before_after(context.tested(hypothesis, frame), hypothesis.changed_on, frame.window)
    return Hold(zero.code, message, context.tx.today, frame, raw, tuple(check.source for check in checks))
