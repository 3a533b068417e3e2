"""How often this site's untouched pages would be called winners or losers. Nothing is stored."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date
from math import sqrt
from statistics import fmean

from tracker.app.plan import every_page, proposal_of
from tracker.app.project import Project
from tracker.app.transactions import reading
from tracker.days import BASELINE_DAYS, Span
from tracker.errors import StateError
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.models import Hypothesis
from tracker.hypotheses.overlaps import UNSETTLED_DAYS
from tracker.hypotheses.request import HypothesisInput
from tracker.next_steps import Field
from tracker.pages import SITE
from tracker.phrases import phrase
from tracker.stats.aa_test import placebos
from tracker.stats.margins import margin_of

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


def calibrate(
    project: Project, trials: int, seed: int, *, window: str | None, source: str | None, metric: str | None
) -> Calibration:
    request = HypothesisInput(
        pages=[SITE], changes=(), window=window, sources=[source] if source else (), metric=metric
    )
    with reading(project) as tx:
        context, proposal = MeasureContext(tx), proposal_of(tx, request)
        frame, panel = every_page(context, proposal)
        disturbed = _disturbed_days(context.hypotheses)
    if site_wide := disturbed.pop(SITE, []):
        disturbed = {page: [*disturbed.get(page, []), *site_wide] for page in panel.pages}
    tests = list(placebos(panel, proposal.window_days, trials, seed, disturbed, margin_of(frame.metric)))
    if not tests:
        raise StateError(
            phrase(
                "No page has {days} days of traffic away from recorded changes. Import earlier days, or "
                "give a shorter {field}.",
                days=BASELINE_DAYS + proposal.window_days + 1,
                field=Field("window"),
            )
        )
    days = sorted(test.changed_on for test in tests)
    # Tests of one page in the same weeks tell much the same story, so they count once.
    distinct = len({(test.page, test.changed_on.toordinal() // proposal.window_days) for test in tests})
    return Calibration(
        source=frame.source,
        metric=frame.metric,
        window_days=proposal.window_days,
        trials=len(tests),
        pages=len({test.page for test in tests}),
        first_day=days[0],
        last_day=days[-1],
        false_verdict_rate=fmean(test.is_false_verdict for test in tests),
        before_after_false_verdict_rate=fmean(test.before_after_is_false for test in tests),
        most_by_chance=_AIM + 2 * sqrt(_AIM * (1 - _AIM) / distinct),
    )


def _disturbed_days(hypotheses: Iterable[Hypothesis]) -> dict[str, list[Span]]:
    spans = defaultdict(list)
    for hypothesis in hypotheses:
        for day in filter(None, (hypothesis.changed_on, hypothesis.reverted_on)):
            for page in hypothesis.touched_pages:
                spans[page].append(Span.starting(day, UNSETTLED_DAYS))
    return dict(spans)
