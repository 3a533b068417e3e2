"""What could change the reading of a result. No caveat depends on the result's sign."""

from collections.abc import Iterator
from dataclasses import replace

from tracker.hypotheses.design import FEW_CONTROLS, Comparison, Trial
from tracker.hypotheses.live.status import late_recrawl
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.measure.events import holidays_in, search_caveats, site_events
from tracker.hypotheses.models import Finding, Frame, Hypothesis
from tracker.hypotheses.overlaps import other_changes
from tracker.hypotheses.traffic import before_after, count, with_data
from tracker.hypotheses.wording import metric_name, pages_named, percent
from tracker.metrics import IMPRESSIONS, POSITION
from tracker.pages import SITE
from tracker.phrases import counted, phrase
from tracker.stats.diagnostics import Diagnostics
from tracker.stats.effect import Analysis
from tracker.store.series import Coverage

_GRAVEST_FIRST = (
    "seasonal",
    "no_year_ago_data",
    "not_shipped",
    "reverted",
    "overlapping_change",
    "not_recrawled",
    "data_break",
    "impressions_shift",
    "site_wide_shift",
    "site_event",
    "search_update",
    "prior_trend",
    "spike",
    "partial_data",
    "missing_days",
    "low_traffic",
    "few_controls",
    "holiday",
    "updates_not_tracked",
)
_SEASONAL_MOVE = 1.3
_SITE_SHIFT = 1.2
_IMPRESSIONS_SHIFT = 1.25
_TREND, _TREND_Z = 1.1, 2.5
_THIN_PER_DAY = 3


def caveats_for(
    context: MeasureContext,
    hypothesis: Hypothesis,
    frame: Frame,
    trial: Trial,
    analysis: Analysis,
    seen_live: list[Finding],
) -> tuple[Finding, ...]:
    info = context.info(frame)
    found = [
        *_season(analysis.diagnostics),
        *_own_changes(context, hypothesis, frame),
        *seen_live,
        *(late_recrawl(context.tx, hypothesis) if info and info.engine == "google" else ()),
        *search_caveats(context.search_events, frame, info.engine if info else None),
        *site_events(context.tx, hypothesis, frame),
        *holidays_in(context.tx.config.country, frame),
        *_movements(analysis.diagnostics),
        *_impressions_shift(context, hypothesis, frame),
        *_thin_data(context, hypothesis, frame, analysis),
        *(_partial_data(context, frame) if info and info.fetched else ()),
        *_comparison(trial, analysis),
    ]
    first_of_each = {caveat.code: caveat for caveat in reversed(found)}
    return tuple(first_of_each[code] for code in _GRAVEST_FIRST if code in first_of_each)


def _exceeds(move: float | None, factor: float) -> bool:
    """Up or down alike: halving is as large a move as doubling."""
    return move is not None and not 1 / factor < 1 + move < factor


def _season(diagnostics: Diagnostics) -> Iterator[Finding]:
    page, controls = diagnostics.year_ago_page, diagnostics.year_ago_controls
    if page is None:
        message = phrase(
            "There is no data for the same weeks a year ago, so a yearly rise or fall cannot be ruled out."
        )
        yield Finding("no_year_ago_data", message)
    elif controls is None:
        if _exceeds(page, _SEASONAL_MOVE):
            message = phrase(
                "Over the same weeks a year ago, the tested pages moved {page}.", page=percent(page)
            )
            yield Finding("seasonal", message)
    elif _exceeds(page, _SEASONAL_MOVE) or _exceeds(controls, _SEASONAL_MOVE):
        message = phrase(
            "Over the same weeks a year ago, the tested pages moved {page} and their controls {controls}.",
            page=percent(page),
            controls=percent(controls),
        )
        yield Finding("seasonal", message)


def _own_changes(context: MeasureContext, hypothesis: Hypothesis, frame: Frame) -> Iterator[Finding]:
    assert frame.window
    if hypothesis.reverted_on and hypothesis.reverted_on <= frame.window.last:
        message = phrase(
            "The change was reverted on {day}, before the window closed on {last}.",
            day=hypothesis.reverted_on,
            last=frame.window.last,
        )
        yield Finding("reverted", message)
    if others := other_changes(hypothesis, context.hypotheses, frame.compared):
        message = phrase(
            "The same pages had other changes on the days compared: {changes}.",
            changes=[
                phrase("#{id} {change} ({day})", id=other.id, change=other.change, day=other.changed_on)
                for other in others[:5]
            ],
        )
        yield Finding("overlapping_change", message)


def _movements(diagnostics: Diagnostics) -> Iterator[Finding]:
    if diagnostics.site_shift is not None and _exceeds(diagnostics.site_shift, _SITE_SHIFT):
        message = phrase(
            "Untouched pages moved {shift} over the same days, and the lift is measured net of that.",
            shift=percent(diagnostics.site_shift),
        )
        yield Finding("site_wide_shift", message)
    trend = diagnostics.prior_trend
    if trend is not None and _exceeds(trend, _TREND) and abs(diagnostics.prior_trend_z or 0) >= _TREND_Z:
        if diagnostics.site_shift is None:
            message = phrase(
                "The tested pages had already moved {trend} before the change.", trend=percent(trend)
            )
        else:
            message = phrase(
                "The tested pages had already moved {trend} against their controls before the change.",
                trend=percent(trend),
            )
        yield Finding("prior_trend", message)
    if diagnostics.spike_day and diagnostics.spike_ratio:
        message = phrase(
            "On {day}, traffic was {ratio:.0f} times its usual level, which sways totals more than the lift.",
            day=diagnostics.spike_day,
            ratio=diagnostics.spike_ratio,
        )
        yield Finding("spike", message)


def _impressions_shift(context: MeasureContext, hypothesis: Hypothesis, frame: Frame) -> Iterator[Finding]:
    if frame.metric != POSITION:
        return
    assert hypothesis.changed_on
    assert frame.window
    impressions = context.tested(hypothesis, replace(frame, metric=IMPRESSIONS))
    shift = before_after(impressions, hypothesis.changed_on, frame.window).change
    if shift is not None and _exceeds(shift, _IMPRESSIONS_SHIFT):
        message = phrase(
            "Impressions moved {shift}, so the average position may reflect new queries, not rankings.",
            shift=percent(shift),
        )
        yield Finding("impressions_shift", message)


def _thin_data(
    context: MeasureContext, hypothesis: Hypothesis, frame: Frame, analysis: Analysis
) -> Iterator[Finding]:
    assert frame.baseline
    assert frame.window
    tested = with_data(context.tested(hypothesis, frame), frame.baseline, frame.window)
    window, baseline = (len(days) - count(tested, days).known_days for days in (frame.window, frame.baseline))
    if window or baseline:
        message = phrase(
            "Days without data were left out: {window} in the window and {baseline} in the baseline.",
            window=window,
            baseline=baseline,
        )
        yield Finding("missing_days", message)
    per_day = count(context.tested(hypothesis, frame.volume), frame.baseline).average
    if per_day is not None and per_day < _THIN_PER_DAY:
        message = phrase(
            "The baseline averaged {per_day:.1f} {metric} a day, so only a large effect can show.",
            per_day=per_day,
            metric=metric_name(frame.volume.metric),
        )
        yield Finding("low_traffic", message)
    elif analysis.skipped_pages:
        message = phrase(
            "The lift leaves out {pages}, for lack of data.", pages=pages_named(analysis.skipped_pages)
        )
        yield Finding("low_traffic", message)


def _partial_data(context: MeasureContext, frame: Frame) -> Iterator[Finding]:
    """A service's day speaks for only some pages if it was sampled, thresholded or cut at a row limit."""
    assert frame.baseline
    assert frame.window
    scopes = context.traffic.coverage(frame)
    if days := sum(scopes.get(day) == Coverage.PAGES for day in (*frame.baseline, *frame.window)):
        message = phrase(
            "{source} sampled or withheld rows on {days} of the days compared.",
            source=frame.source,
            days=days,
        )
        yield Finding("partial_data", message)


def _comparison(trial: Trial, analysis: Analysis) -> Iterator[Finding]:
    if SITE in trial.pages:
        message = phrase(
            "A site-wide change has no control pages, so the site is compared only with its own past."
        )
    elif trial.comparison == Comparison.REST_OF_SITE:
        message = phrase(
            "The only control is the rest of the site, so the interval comes from the page's own past."
        )
    elif not analysis.controls:
        message = phrase("There are no control pages, so the page is compared only with its own past.")
    elif analysis.calibration == "own_past" or len(analysis.controls) < FEW_CONTROLS:
        message = counted(
            "There is only {n} control page, so the interval rests on the tested pages' own past.",
            "There are only {n} control pages, so the interval rests on the tested pages' own past.",
            len(analysis.controls),
        )
    else:
        return
    yield Finding("few_controls", message)
