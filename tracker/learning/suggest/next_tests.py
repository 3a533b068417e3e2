"""Suggest the next work from a project's traffic, hypotheses and rules."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from math import inf

from tracker.days import Span
from tracker.errors import UsageError, did_you_mean
from tracker.hypotheses.design import set_up
from tracker.hypotheses.frames import Frame
from tracker.hypotheses.live.noticed import unrecorded_pages
from tracker.hypotheses.live.snapshots import Snapshot, latest_snapshots
from tracker.hypotheses.live.trouble import trouble_of
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.models import Hypothesis, Status, kinds_of, open_alarms
from tracker.hypotheses.overlaps import OTHER_KIND
from tracker.hypotheses.request import HypothesisInput, change_of, kinds_in, validate
from tracker.hypotheses.results import Verdict
from tracker.hypotheses.source_info import SourceInfo, default_sources, source_info
from tracker.hypotheses.traffic import Traffic
from tracker.learning.checks.findings import failed_before
from tracker.learning.checks.off_limits import OffLimits
from tracker.learning.lessons.lifecycle import active_lessons
from tracker.learning.lessons.models import ProposedChange
from tracker.learning.recommendation import REVERT, recommendations
from tracker.learning.rules.evidence import section_of_pages
from tracker.learning.rules.history import list_rules
from tracker.learning.rules.models import Rule
from tracker.learning.suggest.candidates import Candidate, find_candidates, rank_candidates
from tracker.learning.suggest.constraints import LATELY_DAYS, Design, KnownTest, Situation
from tracker.learning.suggest.explain import Suggestion, best_tests
from tracker.learning.suggest.opportunities import RECENT_DAYS
from tracker.learning.suggest.page_facts import PageFacts
from tracker.learning.suggest.sizing import LARGE_LIFT, steadiest, usual_group
from tracker.metrics import CLICKS, IMPRESSIONS, POSITION, RANK
from tracker.phrases import Phrase, phrase
from tracker.stats.panel import Panel, cut, days_of
from tracker.store.daily import load_panel
from tracker.store.series import Series
from tracker.store.transaction import Transaction

DEFAULT_LIMIT = 5
# Cheap to make and to undo on any page. Other kinds are suggested once the site has tried them.
EXPLORED_KINDS = ("title", "description", "h1", "content", "internal-links", "schema")
NEVER_SUGGESTED = ("new-page", "url", "redirect", "other")
_NO_BEARING_ON_RANK = ("description", "schema")


def suggest(
    tx: Transaction,
    limit: int = DEFAULT_LIMIT,
    *,
    source: str | None = None,
    changes: Sequence[str] = (),
    worked_elsewhere: frozenset[str] = frozenset(),
) -> list[Suggestion]:
    """The best first, and all can run at once. Empty while no page has traffic.

    ``worked_elsewhere`` has the kinds of change that helped other sites. It bears only on the order.
    """
    if limit < 1:
        raise UsageError(phrase("The limit must be at least 1, not {limit}.", limit=limit), field="limit")
    kinds = [change_of([kind], tx.config.kinds) for kind in kinds_in(changes)]
    info = _source(tx, source)
    series = Series(info.name, info.traffic_metric) if info and info.traffic_metric else None
    stored = Traffic(tx)
    if series is None or (traffic := stored.pages(Frame(series.source, series.metric))) is None:
        return []
    rules, hypotheses, off_limits = list_rules(tx), list_hypotheses(tx), OffLimits.of(tx)
    live = latest_snapshots(tx, traffic.pages)
    facts, unfit = PageFacts(tx, series.source, hypotheses, live), _unfit(tx, hypotheses, live)
    situation = Situation(
        today=tx.today,
        data_ends=days_of(traffic).last,
        kinds=kinds or _kinds(tx, rules, worked_elsewhere),
        worked_elsewhere=worked_elsewhere,
        source=series.source,
        traffic_metric=series.metric,
        metric=series.metric,
        window_days=tx.config.default_window,
        detectable_lift=cache(partial(_detectable_lift, tx, stored, series.source, hypotheses)),
        tests=list(_known(tx, hypotheses, rules)),
        forbidden=_blocks(tx, hypotheses, series.metric, facts),
        frozen=lambda page, days: bool(off_limits.frozen(Span.starting(tx.today, days + 1), [page])),
    )

    def wanted(page: str) -> bool:
        return page not in unfit and not off_limits.excludes(page)

    position = _position(tx, series.source, traffic) if series.metric == CLICKS else None
    when = tx.today, situation.window_days
    candidates = find_candidates(
        traffic, *when, position, tx.sections, wanted=wanted, explained=_harmed(tx, hypotheses)
    )
    moving = [kind for kind in situation.kinds if kind not in _NO_BEARING_ON_RANK]
    # Reading every page's queries is dear, so it is done only where traffic cannot answer.
    if (
        moving
        and (finest := _finest(candidates, situation)) > LARGE_LIFT
        and (queries := facts.recent_queries())
        and (rank := stored.pages(Frame(series.source, RANK)))
    ):
        ranked = rank_candidates(traffic, rank, queries, *when, tx.sections, wanted)
        if _finest(ranked, by_rank := replace(situation, metric=RANK, kinds=moving)) < finest:
            candidates, situation = ranked, by_rank
    return facts.added_to(best_tests(candidates, rules, situation, limit, source), rules)


def freezes_ahead(tx: Transaction) -> list[Phrase]:
    """Why pages are missing from the list."""
    return [
        phrase("{freeze} No test is suggested there that would touch those days.", freeze=freeze.message)
        for freeze in OffLimits.of(tx).frozen(Span.starting(tx.today, tx.config.default_window + 1))
    ]


def _detectable_lift(
    tx: Transaction, stored: Traffic, source: str, hypotheses: Sequence[Hypothesis], design: Design
) -> float | None:
    """What ``plan`` and ``add`` will say. The ranking itself reads quicker, rougher errors."""
    request = HypothesisInput(
        pages=design.pages, controls=design.controls, window=design.window_days, changes=[OTHER_KIND]
    )
    trial = set_up(stored, validate(tx, request), Frame(source, design.metric), tx.today, hypotheses)
    return trial.detectable_lift() if trial else None


def _finest(candidates: Sequence[Candidate], situation: Situation) -> float:
    """The least lift that one test on this site can detect."""
    pages = steadiest(candidates, usual_group(candidates)).pages
    design = Design(pages, situation.metric, situation.window_days)
    return (situation.detectable_lift(design) if pages else None) or inf


def _source(tx: Transaction, source: str | None) -> SourceInfo | None:
    known = source_info(tx)
    if source and source not in known:
        raise UsageError(
            phrase("There is no source {source!r}.{hint}", source=source, hint=did_you_mean(source, known)),
            field="source",
        )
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


def _kinds(tx: Transaction, rules: Sequence[Rule], worked_elsewhere: frozenset[str]) -> list[str]:
    """A bundle is worth repeating only once it has worked."""
    wanted = {rule.change for rule in rules}.union(EXPLORED_KINDS, tx.config.change_kinds, worked_elsewhere)
    usable = [kind for kind in tx.config.kinds if kind not in NEVER_SUGGESTED]
    worked = [*(rule.change for rule in rules if rule.strong and not rule.harmful), *sorted(worked_elsewhere)]
    bundles = (change for change in worked if set(kinds_of(change)) <= set(usable))
    return list(dict.fromkeys([*(kind for kind in usable if kind in wanted), *bundles]))


def _unfit(tx: Transaction, hypotheses: Sequence[Hypothesis], live: Mapping[str, Snapshot]) -> set[str]:
    """Pages that have moved or left search, and those with a change that is still to be recorded."""
    moves = (test for test in hypotheses if not (test.voided_on or test.reverted_on))
    return {
        *(page for test in moves for page in test.redirects),
        *(page for page, snapshot in live.items() if trouble_of(snapshot.state)),
        *unrecorded_pages(tx, hypotheses, tx.today),
    }


def _harmed(tx: Transaction, hypotheses: Sequence[Hypothesis]) -> set[str]:
    """Pages whose fall a recorded change accounts for, whether or not it was then reverted."""
    lately = Span.ending(tx.today, LATELY_DAYS)
    return {
        page
        for test in hypotheses
        if test.changed_on and test.changed_on in lately and not test.voided_on
        if test.alarm or Verdict.WORSENED in _verdicts(test)
        for page in test.pages
    }


def _blocks(
    tx: Transaction, hypotheses: list[Hypothesis], metric: str, facts: PageFacts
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
        failed = page in on_page and failed_before(proposed, on_page[page], hypotheses)
        return by_lesson or failed or facts.shows(page, change, tag)

    return blocked


def _known(tx: Transaction, hypotheses: Sequence[Hypothesis], rules: Sequence[Rule]) -> Iterator[KnownTest]:
    advised = recommendations(hypotheses, rules, tx.today)
    losers = {test for (test, _), advice in advised.items() if advice.code == REVERT}
    losers.update(test.id for test, _ in open_alarms(hypotheses))
    # A test that could not tell by itself has won too, if its rule has.
    winners = {test for rule in rules if rule.strong and not rule.harmful for test in rule.evidence} - losers
    reverted = {test.first_record for test in hypotheses if test.reverted_on}
    for test in hypotheses:
        if not test.dropped or (test.changed_on and not test.voided_on):
            yield KnownTest(
                change=test.change,
                variants=tuple(filter(None, (test.tag, *test.traits))),
                section=section_of_pages(test.pages, tx.sections),
                pages=tuple(test.touched_pages),
                last_touched=test.reverted_on or test.changed_on,
                open=test.status not in (Status.MEASURED, Status.CANCELLED),
                won=test.id in winners or bool(test.kept_on) or Verdict.IMPROVED in _verdicts(test),
                lost=test.id in losers,
                reverted=test.first_record in reverted,
                controls=test.controls,
            )


def _verdicts(test: Hypothesis) -> set[Verdict]:
    return {each.verdict for result in test.results for each in result.teaching}
