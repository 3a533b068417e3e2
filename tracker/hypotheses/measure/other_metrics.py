"""Every search metric of a test, beside the one that gives its verdict."""

from dataclasses import replace

import numpy as np

from tracker.hypotheses.design import Trial
from tracker.hypotheses.frames import DatedFrame
from tracker.hypotheses.live.status import live_findings
from tracker.hypotheses.measure.caveats import Measurement, caveats_for
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.measure.readiness import Gap, trial_or_gap
from tracker.hypotheses.models import StartedHypothesis
from tracker.hypotheses.results import Metrics, Reading, Result, Verdict
from tracker.hypotheses.traffic import before_after, count
from tracker.metrics import CTR, RANK, SEARCH
from tracker.stats.effect import Analysis, Effect
from tracker.stats.margins import margin_of, widened
from tracker.stats.same_query_ctr import SLOPE_DOUBT, same_query_ctr

_NAMED_SHARE = 0.5  # Of the clicks. With fewer, CTR on the named queries would speak for too little.


def rank_of(context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame) -> Reading | None:
    measured = _measured(context, hypothesis, replace(frame, metric=RANK))
    return measured and _reading(context, hypothesis, replace(frame, metric=RANK), measured[1].effect)


def with_metrics(context: MeasureContext, hypothesis: StartedHypothesis, result: Result) -> Result:
    """A source that has only the test's own metric is asked for nothing more."""
    own, info = result.frame, context.info(result.frame)
    readings: dict[str, Reading | None] = {}
    for metric in reversed(SEARCH):  # Rank first, since CTR allows for its move.
        frame = replace(own, metric=metric)
        if metric == own.metric:
            effect = Effect(result.lift, result.low, result.high, result.log_lift, result.log_se)
            readings[metric] = _reading(context, hypothesis, frame, effect)
        elif not (info and metric in info.metrics):
            continue
        elif metric == CTR and (like := _same_query_ctr(context, hypothesis, frame, readings.get(RANK))):
            readings[metric] = like
        elif measured := _measured(context, hypothesis, frame):
            readings[metric] = reading = _reading(context, hypothesis, frame, measured[1].effect)
            if reading and metric == RANK:  # It teaches, so it needs all that would weigh on a verdict.
                seen_live = live_findings(context.tx, hypothesis, own.window.last)
                said = {caveat.code for caveat in result.caveats}
                caveats = caveats_for(Measurement(context, hypothesis, frame, *measured, seen_live, None))
                readings[metric] = replace(
                    reading,
                    caveats=tuple(each for each in caveats if each.code not in said),
                    placebos=measured[1].placebos,
                )
                result = replace(
                    result, spoiled_by=result.spoiled_by or next((each.message for each in seen_live), None)
                )
    return replace(result, metrics=Metrics(**readings))


def _measured(
    context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame
) -> tuple[Trial, Analysis] | None:
    trial = trial_or_gap(context, hypothesis, frame)
    return None if isinstance(trial, Gap) else (trial, trial.analyse())


def _reading(
    context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame, effect: Effect
) -> Reading | None:
    lift, low, high, log_lift, log_se = effect.lift, effect.low, effect.high, effect.log_lift, effect.log_se
    if lift is None or low is None or high is None or log_lift is None or log_se is None:
        return None
    raw = before_after(context.tested(hypothesis, frame), hypothesis.changed_on, frame.window)
    verdict = Verdict.of(low, high, frame.metric)
    return Reading(verdict, lift, low, high, log_lift, log_se, raw.before.average, raw.after.average)


def _same_query_ctr(
    context: MeasureContext, hypothesis: StartedHypothesis, frame: DatedFrame, rank: Reading | None
) -> Reading | None:
    queries = context.traffic.queries
    own = queries.rows(frame, hypothesis.pages, hypothesis.redirects) if rank else None
    if rank is None or own is None:
        return None
    clicks = count(context.tested(hypothesis, frame.volume), frame.baseline).total
    if not clicks or np.nansum(own.within(frame.baseline).clicks) < _NAMED_SHARE * clicks:
        return None
    if (trial := context.trial(hypothesis, replace(frame, metric=RANK))) is None:
        return None
    if (rows := queries.rows(frame, trial.panel.pages, hypothesis.redirects)) is None:
        return None
    panel = same_query_ctr(rows, hypothesis.changed_on)
    trial = replace(
        trial, margin=margin_of(CTR), panel=replace(trial.panel, values=panel.values, weights=panel.weights)
    )
    effect = widened(trial.analyse().effect, log_se=SLOPE_DOUBT * abs(rank.log_lift))
    reading = _reading(context, hypothesis, frame, effect)
    return reading and replace(reading, same_queries=True)
