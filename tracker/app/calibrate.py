"""How often this site's untouched pages would be called winners or losers. Nothing is stored."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from math import sqrt
from statistics import fmean

from tracker.app.plan import every_page
from tracker.app.project import Project
from tracker.app.transactions import reading
from tracker.days import BASELINE_DAYS, Span
from tracker.errors import StateError
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.models import Hypothesis
from tracker.hypotheses.overlaps import UNSETTLED_DAYS
from tracker.hypotheses.request import HypothesisInput, validate
from tracker.pages import SITE
from tracker.stats.aa_test import placebos

_AIM = 0.05


@dataclass(frozen=True)
class Calibration:
    source: str | None
    metric: str
    window_days: int
    trials: int
    pages: int
    first_day: date
    last_day: date
    false_verdict_rate: float
    before_after_false_verdict_rate: float
    most_by_chance: float
    """The highest rate that a calibrated method is likely to show in this many trials."""


def calibrate(project: Project, request: HypothesisInput, trials: int, seed: int) -> Calibration:
    with reading(project) as tx:
        context, proposal = MeasureContext(tx), validate(tx, request)
        frame, panel = every_page(context, proposal)
        disturbed = _disturbed_days(context.hypotheses)
    if site_wide := disturbed.pop(SITE, []):
        disturbed = {page: [*disturbed.get(page, []), *site_wide] for page in panel.pages}
    done = list(placebos(panel, proposal.window_days, trials, seed, disturbed))
    if not done:
        raise StateError(
            f"No page has {BASELINE_DAYS + proposal.window_days + 1} days of traffic away from recorded "
            "changes. Import earlier days, or give a shorter --window."
        )
    days = sorted(each.changed_on for each in done)
    # Tests of one page in the same weeks tell much the same story, so they count once.
    distinct = len({(each.page, each.changed_on.toordinal() // proposal.window_days) for each in done})
    return Calibration(
        source=frame.source,
        metric=frame.metric,
        window_days=proposal.window_days,
        trials=len(done),
        pages=len({each.page for each in done}),
        first_day=days[0],
        last_day=days[-1],
        false_verdict_rate=fmean(each.is_false_verdict for each in done),
        before_after_false_verdict_rate=fmean(each.before_after_is_false for each in done),
        most_by_chance=_AIM + 2 * sqrt(_AIM * (1 - _AIM) / distinct),
    )


def _disturbed_days(hypotheses: Iterable[Hypothesis]) -> dict[str, list[Span]]:
    spans = defaultdict(list)
    for each in hypotheses:
        for day in filter(None, (each.changed_on, each.reverted_on)):
            for page in each.touched_pages:
                spans[page].append(Span.starting(day, UNSETTLED_DAYS))
    return dict(spans)
