"""How hypotheses, figures and results are put into words, the same way everywhere."""

from collections.abc import Sequence

from tracker.hypotheses.frames import Counts, Frame
from tracker.hypotheses.query_filters import MATCHING, NON_BRAND
from tracker.hypotheses.results import Result, Verdict
from tracker.metrics import CLICKS, CTR, IMPRESSIONS, LOWER_IS_BETTER, POSITION, RANK
from tracker.next_steps import BLANK, Step
from tracker.pages import SITE
from tracker.phrases import Numeral, Phrase, counted, phrase

_METRICS = {
    CLICKS: phrase("clicks"),
    IMPRESSIONS: phrase("impressions"),
    CTR: phrase("CTR"),
    POSITION: phrase("position"),
    RANK: phrase("rank"),
    "sessions": phrase("sessions"),
    "visits": phrase("visits"),
}
_VERDICTS = {
    Verdict.UNMEASURABLE: phrase("unmeasurable"),
    Verdict.NO_EFFECT: phrase("no effect"),
    Verdict.IMPROVED: phrase("improved"),
    Verdict.WORSENED: phrase("worsened"),
    Verdict.INCONCLUSIVE: phrase("inconclusive"),
}
ALARM_ADVICE = phrase("Look at the live page now, and revert the change if it is the cause.")


def metric_name(metric: str) -> str:
    return _METRICS.get(metric, metric)


def filter_name(name: str) -> str:
    """To stand before the filter's value."""
    return {MATCHING: "named queries like", NON_BRAND: "named queries without"}.get(name, name)


def verdict_name(verdict: Verdict) -> Phrase:
    return _VERDICTS[verdict]


def pages_named(pages: Sequence[str]) -> str:
    if len(pages) > 1:
        return counted("{page} and {n} more page", "{page} and {n} more pages", len(pages) - 1, page=pages[0])
    return phrase("the whole site") if pages[0] == SITE else pages[0]


def subject(pages: Sequence[str], change: str) -> Phrase:
    return phrase("{change} on {pages}", change=change, pages=pages_named(pages))


def percent(lift: float) -> Numeral:
    """Signed, with a decimal where whole percents would hide the sign."""
    return Numeral(f"{lift:+z.1%}" if abs(lift) < 0.0995 else f"{lift:+,.0%}")


def amount(value: float, metric: str) -> Numeral:
    if metric == CTR:
        return Numeral(f"{value:.2%}")
    whole = metric not in LOWER_IS_BETTER and (abs(value) >= 100 or value == round(value))
    return Numeral(f"{value:,.0f}" if whole else f"{value:.1f}")


def figure(counts: Counts, frame: Frame) -> str:
    """A span's total, or its average where the metric does not add up."""
    value = counts.total if frame.adds_up else counts.average
    return phrase("unknown") if value is None else amount(value, frame.metric)


def outcome(result: Result) -> Phrase:
    verdict = verdict_name(result.verdict)
    if result.lift is None or result.low is None or result.high is None:
        return phrase("{verdict}: {reason}", verdict=verdict, reason=result.reason)
    lifts = {"lift": percent(result.lift), "low": percent(result.low), "high": percent(result.high)}
    metric = metric_name(result.frame.metric)
    if result.frame.metric in LOWER_IS_BETTER:
        return phrase(
            "{verdict}: {metric} {lift} (95% interval {low} to {high}; lower is better)",
            verdict=verdict,
            metric=metric,
            **lifts,
        )
    return phrase(
        "{verdict}: {metric} {lift} (95% interval {low} to {high})", verdict=verdict, metric=metric, **lifts
    )


def some(items: Sequence[str], most: int = 3) -> Phrase:
    """The first few, and how many more there are."""
    if len(items) <= most:
        return phrase("{items}", items=items)
    return counted("{items} and {n} more", "{items} and {n} more", len(items) - most, items=items[:most])


def revert_or_keep(hypothesis_id: int) -> tuple[Step, Step]:
    return Step("revert", hypothesis_id), Step("keep", hypothesis_id, why=BLANK)
