"""Suggest the next tests from a project's traffic, hypotheses and rules."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import timedelta

from tracker.days import Span
from tracker.errors import UsageError, did_you_mean
from tracker.hypotheses.catalog import list_hypotheses
from tracker.hypotheses.grids import cut, days_of
from tracker.hypotheses.offers import Offer, default_sources, offers
from tracker.hypotheses.proposals import change_of, kinds_in
from tracker.hypotheses.records import Hypothesis, Status, Verdict
from tracker.learning.candidates import HISTORY_DAYS, find_candidates
from tracker.learning.evidence import section_of_pages
from tracker.learning.ledger import list_rules
from tracker.learning.lessons.catalog import active_lessons
from tracker.learning.lessons.scopes import Case
from tracker.learning.opportunities import RECENT_DAYS
from tracker.learning.rules import Rule
from tracker.learning.situation import KnownTest, Situation
from tracker.learning.suggestions import Suggestion, best_tests
from tracker.metrics import CLICKS, IMPRESSIONS, POSITION
from tracker.stats.panel import Panel
from tracker.store.daily import load_panel
from tracker.store.series import Series, days_with_data
from tracker.store.work import Work

DEFAULT_LIMIT = 5
# Cheap to make and to undo on any page. Other kinds are suggested once the site has tried them.
EXPLORED_KINDS = ("title", "description", "h1", "content", "internal-links", "schema")
NEVER_SUGGESTED = ("new-page", "url", "redirect", "other")


def suggest(
    work: Work, limit: int = DEFAULT_LIMIT, *, source: str | None = None, changes: Sequence[str] = ()
) -> list[Suggestion]:
    """The best first, and all can run at once. Empty while no page has traffic."""
    if limit < 1:
        raise UsageError(f"The limit must be at least 1, not {limit}.")
    kinds = [change_of([kind], work.config.kinds) for kind in kinds_in(changes)]
    offer = _offer(work, source)
    series = Series(offer.name, offer.traffic_metric) if offer and offer.traffic_metric else None
    if series is None or (traffic := _traffic(work, series)) is None:
        return []
    rules = list_rules(work)
    situation = Situation(
        today=work.today,
        data_ends=days_of(traffic).last,
        kinds=kinds or _kinds(work, rules),
        source=series.source,
        metric=series.metric,
        window_days=work.config.default_window,
        tests=[_known(work, each) for each in list_hypotheses(work) if each.status != Status.CANCELLED],
        forbidden=_blocked_by_lessons(work, series.metric),
    )
    position = _position(work, series.source, traffic) if series.metric == CLICKS else None
    candidates = find_candidates(traffic, work.today, situation.window_days, position, work.config.sections)
    return best_tests(candidates, rules, situation, limit, ("--source", source) if source else ())


def _offer(work: Work, source: str | None) -> Offer | None:
    known = offers(work)
    if source and source not in known:
        raise UsageError(f"There is no source {source!r}.{did_you_mean(source, known)}")
    return known.get(source or next(iter(default_sources(work)), ""))


def _traffic(work: Work, series: Series) -> Panel | None:
    days = days_with_data(work, series)
    return load_panel(work, series, since=max(days) - timedelta(HISTORY_DAYS)) if days else None


def _position(work: Work, source: str, clicks: Panel) -> Panel | None:
    """The last weeks' positions, weighted by their impressions."""
    days = Span.ending(days_of(clicks).last, RECENT_DAYS)
    position, shown = (
        load_panel(work, Series(source, each), since=days.first) for each in (POSITION, IMPRESSIONS)
    )
    if position is None or shown is None:
        return None
    return replace(cut(position, clicks.pages, days), weights=cut(shown, clicks.pages, days).values)


def _kinds(work: Work, rules: Sequence[Rule]) -> list[str]:
    tested = {rule.change for rule in rules}.difference(NEVER_SUGGESTED)
    wanted = tested.union(EXPLORED_KINDS, work.config.change_kinds)
    return [kind for kind in work.config.kinds if kind in wanted]


def _blocked_by_lessons(work: Work, metric: str) -> Callable[[str, str, str | None], bool]:
    scopes = [lesson.scope for lesson in active_lessons(work) if lesson.blocks]
    today, config = work.today, work.config

    def blocked(page: str, change: str, tag: str | None) -> bool:
        return any(
            scope.fits(Case((page,), change, today, tag, metric, config.default_window), config.sections)
            for scope in scopes
        )

    return blocked


def _known(work: Work, hypothesis: Hypothesis) -> KnownTest:
    verdicts = {result.verdict for result in hypothesis.results}
    return KnownTest(
        change=hypothesis.change,
        section=section_of_pages(hypothesis.pages, work.config.sections),
        pages=tuple(hypothesis.touched_pages),
        last_touched=hypothesis.reverted_on or hypothesis.changed_on,
        open=hypothesis.status != Status.MEASURED,
        failed=not verdicts.isdisjoint((Verdict.WORSENED, Verdict.NO_EFFECT)),
        won=Verdict.IMPROVED in verdicts and not hypothesis.reverted_on,
        controls=hypothesis.controls,
    )
