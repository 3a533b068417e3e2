"""From a closed window to a result, a hold, or a reason to wait. Nothing is stored here."""

from dataclasses import dataclass, replace

from tracker.hypotheses import witnesses
from tracker.hypotheses.bench import Bench
from tracker.hypotheses.caveats import caveats_for
from tracker.hypotheses.counts import before_after
from tracker.hypotheses.live import live_findings
from tracker.hypotheses.readiness import Gap, find_gap
from tracker.hypotheses.records import Finding, Frame, Hold, Hypothesis, Result, Verdict
from tracker.hypotheses.trials import Trial
from tracker.hypotheses.wording import metric_name, pages_named
from tracker.hypotheses.zeros import Zero, surprising_zero
from tracker.metrics import CTR, POSITION, TRAFFIC
from tracker.phrases import Phrase, phrase
from tracker.stats.analysis import Analysis, Curve
from tracker.stats.effect import METHOD_VERSION


@dataclass(frozen=True)
class Judgement:
    result: Result
    hold: Hold | None = None
    inputs: Trial | None = None
    curve: Curve | None = None


def judge(bench: Bench, hypothesis: Hypothesis, frame: Frame) -> Judgement | Gap:
    gap = find_gap(bench, hypothesis, frame)
    if gap and not gap.lasting:
        return gap
    result = _unmeasured(bench, hypothesis, frame)
    if gap:
        return Judgement(replace(result, reason=gap.message))
    trial = bench.trial(hypothesis, frame)
    assert trial
    analysis = trial.analyse()
    result = _with_effect(result, analysis)
    if _never_seen(bench, hypothesis, frame):
        reason = phrase(
            "{source} has no {metric} for {pages} on any day. If that is a typo, add the test again.",
            metric=metric_name(frame.metric),
            source=frame.source,
            pages=pages_named(hypothesis.pages),
        )
        result = replace(result, reason=reason)
    elif result.verdict != Verdict.UNMEASURABLE:
        seen_live = live_findings(bench.work, hypothesis, trial.window.last)
        result = replace(
            result,
            caveats=caveats_for(bench, hypothesis, frame, trial, analysis, seen_live),
            spoiled_by=seen_live[0].message if seen_live else None,
            unconfirmed=lacks_confirmation(bench, hypothesis, result),
        )
    judgement = Judgement(result, inputs=replace(trial, panel=analysis.inputs), curve=analysis.curve)
    zero = surprising_zero(bench, hypothesis, frame, analysis.signals.year_ago_page)
    return _gated(bench, hypothesis, judgement, zero) if zero else judgement


def lacks_confirmation(bench: Bench, hypothesis: Hypothesis, result: Result) -> bool:
    offer = bench.offer(result.frame)
    is_money = offer is not None and result.frame.metric in offer.money
    return is_money and not witnesses.all_agree(witnesses.on_lift(bench, hypothesis, result))


def _never_seen(bench: Bench, hypothesis: Hypothesis, frame: Frame) -> bool:
    """Not once in the whole history, which most often means a mistyped address."""
    tested = bench.tested(hypothesis, frame)
    return frame.metric in TRAFFIC and not frame.filters and not (tested and (tested.values > 0).any())


def _unmeasured(bench: Bench, hypothesis: Hypothesis, frame: Frame) -> Result:
    assert hypothesis.changed_on
    assert frame.window
    position = bench.tested(hypothesis, replace(frame, metric=POSITION)) if frame.metric == CTR else None
    return Result(
        verdict=Verdict.UNMEASURABLE,
        raw=before_after(bench.tested(hypothesis, frame), hypothesis.changed_on, frame.window),
        raw_position=before_after(position, hypothesis.changed_on, frame.window) if position else None,
        frame=frame,
        measured_on=bench.work.today,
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
        **vars(effect),
    )


def _gated(bench: Bench, hypothesis: Hypothesis, judgement: Judgement, zero: Zero) -> Judgement:
    result = judgement.result

    def noted(code: str, message: Phrase) -> Judgement:
        return replace(judgement, result=replace(result, caveats=(*result.caveats, Finding(code, message))))

    if not zero.holds:
        return noted("silent_pages", zero.message)
    heard = witnesses.on_zero(bench, hypothesis, zero)
    said = [testimony.message for testimony in heard]
    if witnesses.all_agree(heard):
        return noted("confirmed_zero", phrase("The collapse is real: {witnesses}.", witnesses=said))
    if heard:
        doubt = phrase("But {witnesses}, so check the tracking.", witnesses=said)
    else:
        doubt = phrase(
            "No other source can confirm it, so check that the page loads, is indexed, has not moved "
            "and is still tracked."
        )
    message = phrase(
        "{zero} {doubt} Repaired data releases the hold, or decide with `tracker resolve {id}`.",
        zero=zero.message,
        doubt=doubt,
        id=hypothesis.id,
    )
    return replace(judgement, hold=Hold(zero.code, message, bench.work.today, result.frame, result.raw))
