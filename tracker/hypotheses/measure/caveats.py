"""Every caveat, gravest first: its code, its weight in a rule, when it applies and what it says.

A caveat could change the reading of a result. None depends on the result's sign.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from tracker.days import Span
from tracker.hypotheses.design import FEW_CONTROLS, Comparison, Trial
from tracker.hypotheses.frames import DatedFrame
from tracker.hypotheses.live.page_diff import CHANGED_AGAIN, NOT_SHIPPED, REVERTED
from tracker.hypotheses.live.status import late_recrawl
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.measure.events import unknown_country, working_days_off
from tracker.hypotheses.models import Hypothesis, StartedHypothesis
from tracker.hypotheses.overlaps import other_changes
from tracker.hypotheses.results import COMPETING_PAGE, NO_SECTION_CONTROLS, STOPPED_BY_ALARM, Finding
from tracker.hypotheses.traffic import before_after, count, with_data
from tracker.hypotheses.wording import metric_name, pages_named, percent
from tracker.metrics import CTR, IMPRESSIONS, POSITION, RANK
from tracker.pages import SITE, matches
from tracker.phrases import Phrase, counted, phrase
from tracker.sources.search_events import BREAKS, SearchEvent
from tracker.stats.effect import Analysis
from tracker.store.series import Coverage

# These come last, and record what became of a surprising zero, unconfirmed money or an earlier result.
CONFIRMED_ZERO = "confirmed_zero"  # A second source agrees.
SILENT_PAGES = "silent_pages"  # It hit too little of a group to matter.
RESOLVED = "resolved"  # A person decided.

_SEASONAL_MOVE = 1.3
_SITE_SHIFT = 1.2
_IMPRESSIONS_SHIFT = 1.25
_TREND, _TREND_Z = 1.1, 2.5
_THIN_PER_DAY = 3
_NAMED_SECTIONS = 3
_HOLIDAY_IMBALANCE = 0.045  # One day in three weeks.


@dataclass(frozen=True)
class Measurement:
    """All that a caveat may look at."""

    context: MeasureContext
    hypothesis: StartedHypothesis
    frame: DatedFrame
    trial: Trial
    analysis: Analysis
    live_findings: list[Finding]
    competition: Phrase | None

    @property
    def engine(self) -> str | None:
        info = self.context.info(self.frame)
        return info.engine if info else None

    def seen_live(self, code: str) -> Phrase | None:
        return next((finding.message for finding in self.live_findings if finding.code == code), None)

    def google_events(self, days: Span) -> list[SearchEvent]:
        events = self.context.search_events if self.engine in (None, "google") else []
        return [event for event in events if event.touches(days)]


Check = Callable[[Measurement], Phrase | None]


@dataclass(frozen=True)
class Caveat:
    check: Check
    weight: float
    """The share of its weight that a test keeps in a rule, unless its placebos tell.

    Thin traffic costs none, since the standard error holds it already. Nor does what goes with the result,
    such as a spike, because that would tilt the pool.
    """


CAVEATS: dict[str, Caveat] = {}


def caveats_for(test: Measurement) -> tuple[Finding, ...]:
    return tuple(Finding(code, said) for code, caveat in CAVEATS.items() if (said := caveat.check(test)))


def _caveat(code: str, weight: float = 1.0) -> Callable[[Check], Check]:
    return lambda check: CAVEATS.setdefault(code, Caveat(check, weight)).check


@_caveat(COMPETING_PAGE)
def _competing_page(test: Measurement) -> Phrase | None:
    return test.competition and phrase("{fact} So this test teaches no rule.", fact=test.competition)


@_caveat("seasonal", weight=0.9)
def _seasonal(test: Measurement) -> Phrase | None:
    page, controls = test.analysis.diagnostics.year_ago_page, test.analysis.diagnostics.year_ago_controls
    if page is None or not (_exceeds(page, _SEASONAL_MOVE) or _exceeds(controls, _SEASONAL_MOVE)):
        return None
    if controls is None:
        return phrase("Over the same weeks a year ago, the tested pages moved {page}.", page=percent(page))
    return phrase(
        "Over the same weeks a year ago, the tested pages moved {page} and their controls {controls}.",
        page=percent(page),
        controls=percent(controls),
    )


@_caveat("no_year_ago_data")
def _no_year_ago_data(test: Measurement) -> Phrase | None:
    if test.analysis.diagnostics.year_ago_page is not None or test.frame.metric == RANK:
        return None
    return phrase(
        "There is no data for the same weeks a year ago, so a yearly rise or fall cannot be ruled out."
    )


@_caveat(NOT_SHIPPED, weight=0.5)
def _not_shipped(test: Measurement) -> Phrase | None:
    return test.seen_live(NOT_SHIPPED)


@_caveat(REVERTED)
def _reverted(test: Measurement) -> Phrase | None:
    day, last = test.hypothesis.reverted_on, test.frame.window.last
    if day is None or day > last:
        return test.seen_live(REVERTED)
    return phrase("The change was reverted on {day}, before the window closed on {last}.", day=day, last=last)


@_caveat(STOPPED_BY_ALARM)
def _stopped_by_alarm(test: Measurement) -> Phrase | None:
    if not test.hypothesis.stopped_by_alarm:
        return None
    return phrase(
        "It was reverted after an alarm, so only the days before {day} count. A test that stops at a bad "
        "moment tends to overstate the loss.",
        day=test.hypothesis.reverted_on,
    )


@_caveat(CHANGED_AGAIN, weight=0.7)
def _overlapping_change(test: Measurement) -> Phrase | None:
    return overlap_message(test.hypothesis, test.context.hypotheses, test.frame) or test.seen_live(
        CHANGED_AGAIN
    )


def overlap_message(hypothesis: Hypothesis, hypotheses: list[Hypothesis], frame: DatedFrame) -> Phrase | None:
    if not (others := other_changes(hypothesis, hypotheses, frame.compared)):
        return None
    return phrase(
        "The same pages had other changes on the days compared: {changes}.",
        changes=[
            phrase("#{id} {change} ({day})", id=other.id, change=other.change, day=other.changed_on)
            for other in others[:5]
        ],
    )


@_caveat("not_recrawled", weight=0.5)
def _not_recrawled(test: Measurement) -> Phrase | None:
    return late_recrawl(test.context.tx, test.hypothesis) if test.engine == "google" else None


@_caveat("data_break", weight=0.5)
def _data_break(test: Measurement) -> Phrase | None:
    breaks = [event for event in test.google_events(test.frame.compared) if event.kind in BREAKS]
    if not breaks or test.frame.metric not in (IMPRESSIONS, CTR, POSITION, RANK):
        return None
    return phrase(
        "Search Console changed how it counts {metric} between the baseline and the window: {events}.",
        metric=metric_name(test.frame.metric),
        events=_dated((event.name, event.days) for event in breaks),
    )


@_caveat("impressions_shift")
def _impressions_shift(test: Measurement) -> Phrase | None:
    if test.frame.metric != POSITION:
        return None
    impressions = test.context.tested(test.hypothesis, replace(test.frame, metric=IMPRESSIONS))
    shift = before_after(impressions, test.hypothesis.changed_on, test.frame.window).change
    if shift is None or not _exceeds(shift, _IMPRESSIONS_SHIFT):
        return None
    return phrase(
        "Impressions moved {shift}, so the average position may reflect new queries, not rankings.",
        shift=percent(shift),
    )


@_caveat("section_shift", weight=0.9)
def _section_shift(test: Measurement) -> Phrase | None:
    if not (shifts := test.analysis.diagnostics.section_shifts):
        return None
    moves = [
        phrase("{section} moved {move}", section=shift.section, move=percent(shift.move))
        for shift in shifts[:_NAMED_SECTIONS]
    ]
    if shifts[0].others is None:
        return phrase(
            "All the controls are in one other section, and {moves}. The site may or may not have moved "
            "with it, so the interval allows for both.",
            moves=moves,
        )
    return phrase(
        "Sections moved apart over the same days: {moves}, and the rest of the site {others}.",
        moves=moves,
        others=percent(shifts[0].others),
    )


@_caveat(NO_SECTION_CONTROLS)
def _no_section_controls(test: Measurement) -> Phrase | None:
    if not (sections := test.analysis.diagnostics.sections_without_controls):
        return None
    message = phrase(
        "No control page is in the tested section ({sections}), so a move of the whole section would look "
        "like an effect. The interval allows for how far sections have moved apart.",
        sections=list(sections[:_NAMED_SECTIONS]),
    )
    if len(test.trial.pages) == 1:
        return message
    return phrase("{caveat} Next time, leave some of its pages untouched.", caveat=message)


@_caveat("site_wide_shift", weight=0.8)
def _site_wide_shift(test: Measurement) -> Phrase | None:
    shift = test.analysis.diagnostics.site_shift
    if shift is None or not _exceeds(shift, _SITE_SHIFT):
        return None
    return phrase(
        "Untouched pages moved {shift} over the same days, and the lift is measured net of that.",
        shift=percent(shift),
    )


@_caveat("site_event", weight=0.8)
def _site_event(test: Measurement) -> Phrase | None:
    events = _dated(
        (event.name, event.days)
        for event in test.context.tx.config.events
        if event.days.overlaps(test.frame.compared)
        and any(page == SITE or matches(page, event.pages) for page in test.hypothesis.touched_pages)
    )
    return phrase("Events of yours fell on the days compared: {events}.", events=events) if events else None


@_caveat("search_update", weight=0.8)
def _search_update(test: Measurement) -> Phrase | None:
    updates = [event for event in test.google_events(test.frame.compared) if event.kind not in BREAKS]
    during = _dated((each.name, each.days) for each in updates if each.touches(test.frame.since_change))
    before = _dated((each.name, each.days) for each in updates if not each.touches(test.frame.since_change))
    in_test = phrase(
        "Google was changing its results during the test: {events}; controls absorb only what that did "
        "to the whole site.",
        events=during,
    )
    in_baseline = phrase(
        "Google was changing its results during the baseline: {events}; the level before the change may not "
        "have settled.",
        events=before,
    )
    if during and before:
        return phrase("{first} {second}", first=in_test, second=in_baseline)
    return in_test if during else in_baseline if before else None


@_caveat("prior_trend", weight=0.8)
def _prior_trend(test: Measurement) -> Phrase | None:
    diagnostics = test.analysis.diagnostics
    trend = diagnostics.prior_trend
    if trend is None or not _exceeds(trend, _TREND) or abs(diagnostics.prior_trend_z or 0) < _TREND_Z:
        return None
    if diagnostics.site_shift is None:
        return phrase("The tested pages had already moved {trend} before the change.", trend=percent(trend))
    return phrase(
        "The tested pages had already moved {trend} against their controls before the change.",
        trend=percent(trend),
    )


@_caveat("spike")
def _spike(test: Measurement) -> Phrase | None:
    diagnostics = test.analysis.diagnostics
    if not (diagnostics.spike_day and diagnostics.spike_ratio):
        return None
    return phrase(
        "On {day}, traffic was {ratio:.0f} times its usual level, which sways totals more than the lift.",
        day=diagnostics.spike_day,
        ratio=diagnostics.spike_ratio,
    )


@_caveat("partial_data")
def _partial_data(test: Measurement) -> Phrase | None:
    """A service's day speaks for only some pages if it was sampled, thresholded or cut at a row limit."""
    frame, info = test.frame, test.context.info(test.frame)
    # Rank compares the rows that there are, so those under a cut cannot mislead it.
    can_be_cut = frame.metric != RANK and (frame.from_queries or (info and info.fetched))
    coverage = test.context.traffic.coverage(frame) if can_be_cut else {}
    if not (days := sum(coverage.get(day) == Coverage.PAGES for day in (*frame.baseline, *frame.window))):
        return None
    return phrase(
        "{source} sampled or withheld rows on {days} of the days compared.", source=frame.source, days=days
    )


@_caveat("missing_days", weight=0.9)
def _missing_days(test: Measurement) -> Phrase | None:
    frame = test.frame
    tested = with_data(test.context.tested(test.hypothesis, frame), frame.baseline, frame.window)
    window, baseline = (len(days) - count(tested, days).known_days for days in (frame.window, frame.baseline))
    if not (window or baseline):
        return None
    return phrase(
        "Days without data were left out: {window} in the window and {baseline} in the baseline.",
        window=window,
        baseline=baseline,
    )


@_caveat("low_traffic")
def _low_traffic(test: Measurement) -> Phrase | None:
    volume, skipped = test.frame.volume, test.analysis.skipped_pages
    per_day = count(test.context.tested(test.hypothesis, volume), volume.baseline).average
    if per_day is not None and per_day < _THIN_PER_DAY:
        return phrase(
            "The baseline averaged {per_day:.1f} {metric} a day, so only a large effect can show.",
            per_day=per_day,
            metric=metric_name(volume.metric),
        )
    if not skipped:
        return None
    return phrase("The lift leaves out {pages}, for lack of data.", pages=pages_named(skipped))


@_caveat("few_controls")
def _few_controls(test: Measurement) -> Phrase | None:
    controls = len(test.analysis.controls)
    if SITE in test.trial.pages:
        return phrase(
            "A site-wide change has no control pages, so the site is compared only with its own past."
        )
    if test.trial.comparison == Comparison.REST_OF_SITE:
        return phrase(
            "The only control is the rest of the site, so the interval comes from the page's own past."
        )
    if not controls:
        return phrase("There are no control pages, so the page is compared only with its own past.")
    if test.analysis.calibration == "own_past":
        return counted(
            "There is only {n} control page, so the interval rests on the tested pages' own past.",
            "There are only {n} control pages, so the interval rests on the tested pages' own past.",
            controls,
        )
    if controls < FEW_CONTROLS:
        return phrase(
            "Only {count} control pages calibrate the interval, so it is less sure.", count=controls
        )
    return None


@_caveat("holiday")
def _holiday(test: Measurement) -> Phrase | None:
    """Only when the window and the baseline have unlike shares of them."""
    frame, country = test.frame, test.context.tx.config.country
    if country is None or unknown_country(country):
        return None
    inside, before = (working_days_off(country, days) for days in (frame.window, frame.baseline))
    if abs(len(inside) / len(frame.window) - len(before) / len(frame.baseline)) < _HOLIDAY_IMBALANCE:
        return None
    return counted(
        "The window had {n} public holiday of {country} and the baseline had {before} ({days}).",
        "The window had {n} public holidays of {country} and the baseline had {before} ({days}).",
        len(inside),
        country=country,
        before=len(before),
        days=[*before, *inside],
    )


@_caveat("updates_not_tracked")
def _updates_not_tracked(test: Measurement) -> Phrase | None:
    if test.engine is None or test.engine == "google":
        return None
    return phrase(
        "Updates of {engine} are not tracked, so one may have fallen in this window.",
        engine=test.engine.title(),
    )


def _exceeds(move: float | None, factor: float) -> bool:
    """Up or down alike: halving is as large a move as doubling."""
    return move is not None and not 1 / factor < 1 + move < factor


def _dated(events: Iterable[tuple[str, Span]]) -> list[Phrase]:
    return [phrase("{name} ({days})", name=name, days=days) for name, days in events]
