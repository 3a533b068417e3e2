"""Suggest the next tests from a project's traffic, hypotheses and rules."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

from tracker.days import Span
from tracker.errors import UsageError, did_you_mean
from tracker.hypotheses.design import set_up
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.models import Frame, Hypothesis, Status, Verdict
from tracker.hypotheses.overlaps import OTHER_KIND
from tracker.hypotheses.request import HypothesisInput, change_of, kinds_in, validate
from tracker.hypotheses.source_info import SourceInfo, default_sources, source_info
from tracker.hypotheses.traffic import Traffic
from tracker.learning.checks.findings import failed_before
from tracker.learning.lessons.lifecycle import active_lessons
from tracker.learning.lessons.models import ProposedChange
from tracker.learning.rules.evidence import section_of_pages
from tracker.learning.rules.history import list_rules
from tracker.learning.rules.models import Rule
from tracker.learning.suggest.candidates import find_candidates
from tracker.learning.suggest.constraints import KnownTest, Situation
from tracker.learning.suggest.explain import Suggestion, best_tests
from tracker.learning.suggest.opportunities import RECENT_DAYS
from tracker.metrics import CLICKS, IMPRESSIONS, POSITION
from tracker.stats.panel import Panel, cut, days_of
from tracker.store.daily import load_panel
from tracker.store.series import Series
from tracker.store.transaction import Transaction

DEFAULT_LIMIT = 5
# Cheap to make and to undo on any page. Other kinds are suggested once the site has tried them.
EXPLORED_KINDS = ("title", "description", "h1", "content", "internal-links", "schema")
NEVER_SUGGESTED = ("new-page", "url", "redirect", "other")


def suggest(
    tx: Transaction, limit: int = DEFAULT_LIMIT, *, source: str | None = None, changes: Sequence[str] = ()
) -> list[Suggestion]:
    """The best first, and all can run at once. Empty while no page has traffic."""
    if limit < 1:
        raise UsageError(f"The limit must be at least 1, not {limit}.", field="limit")
    kinds = [change_of([kind], tx.config.kinds) for kind in kinds_in(changes)]
    info = _source(tx, source)
    series = Series(info.name, info.traffic_metric) if info and info.traffic_metric else None
    stored = Traffic(tx)
    if series is None or (traffic := stored.pages(frame := Frame(series.source, series.metric))) is None:
        return []
    rules, hypotheses = list_rules(tx), list_hypotheses(tx)

    def detectable_lift(pages: Sequence[str]) -> float | None:
        """What ``plan`` and ``add`` will say. The ranking itself reads quicker, rougher errors."""
        design = validate(tx, HypothesisInput(pages=pages, changes=[OTHER_KIND]))
        trial = set_up(stored, design, frame, tx.today, hypotheses)
        return trial.detectable_lift() if trial else None

    situation = Situation(
        today=tx.today,
        data_ends=days_of(traffic).last,
        kinds=kinds or _kinds(tx, rules),
        source=series.source,
        metric=series.metric,
        window_days=tx.config.default_window,
        tests=[
            _known(tx, test)
            for test in hypotheses
            if not test.dropped or (test.changed_on and not test.voided_on)
        ],
        forbidden=_blocks(tx, hypotheses, series.metric),
        detectable_lift=detectable_lift,
    )
    position = _position(tx, series.source, traffic) if series.metric == CLICKS else None
    candidates = find_candidates(traffic, tx.today, situation.window_days, position, tx.sections)
    return best_tests(candidates, rules, situation, limit, source)


def _source(tx: Transaction, source: str | None) -> SourceInfo | None:
    known = source_info(tx)
    if source and source not in known:
        raise UsageError(f"There is no source {source!r}.{did_you_mean(source, known)}", field="source")
    return known.get(source or next(iter(default_sources(tx)), ""))


def _position(tx: Transaction, source: str, clicks: Panel) -> Panel | None:
    """The last weeks' positions, weighted by their impressions."""
    days = Span.ending(days_of(clicks).last, RECENT_DAYS)
    position, shown = (
        load_panel(tx, Series(source, metric), since=days.first) for metric in (POSITION, IMPRESSIONS)
    )
    if position is None or shown is None:
        return None
    return replace(cut(position, clicks.pages, days), weights=cut(shown, clicks.pages, days).values)


def _kinds(tx: Transaction, rules: Sequence[Rule]) -> list[str]:
    tested = {rule.change for rule in rules}.difference(NEVER_SUGGESTED)
    wanted = tested.union(EXPLORED_KINDS, tx.config.change_kinds)
    return [kind for kind in tx.config.kinds if kind in wanted]


def _blocks(
    tx: Transaction, hypotheses: list[Hypothesis], metric: str
) -> Callable[[str, str, str | None], bool]:
    scopes = [lesson.scope for lesson in active_lessons(tx) if lesson.blocks]
    today, config = tx.today, tx.config
    on_page = defaultdict(list)
    for test in hypotheses:
        for page in test.touched_pages:
            on_page[page].append(test)

    @cache
    def blocked(page: str, change: str, tag: str | None) -> bool:
        proposed = ProposedChange((page,), change, today, tag, metric, config.default_window)
        by_lesson = any(scope.fits(proposed, tx.sections) for scope in scopes)
        return by_lesson or (page in on_page and failed_before(proposed, on_page[page], hypotheses))

    return blocked


def _known(tx: Transaction, hypothesis: Hypothesis) -> KnownTest:
    verdicts = {result.verdict for result in hypothesis.results}
    return KnownTest(
        change=hypothesis.change,
        section=section_of_pages(hypothesis.pages, tx.sections),
        pages=tuple(hypothesis.touched_pages),
        last_touched=hypothesis.reverted_on or hypothesis.changed_on,
        open=hypothesis.status not in (Status.MEASURED, Status.CANCELLED),
        won=Verdict.IMPROVED in verdicts and not hypothesis.reverted_on,
        controls=hypothesis.controls,
    )
