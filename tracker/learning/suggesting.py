"""Suggest the next tests from a project's traffic, hypotheses and rules."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta

from tracker.errors import UsageError, did_you_mean
from tracker.hypotheses.catalog import list_hypotheses
from tracker.hypotheses.grids import days_of
from tracker.hypotheses.offers import Offer, default_sources, offers
from tracker.hypotheses.proposals import change_of, kinds_in
from tracker.hypotheses.records import Frame, Hypothesis, Status, Verdict
from tracker.hypotheses.traffic import Traffic
from tracker.learning.candidates import find_candidates
from tracker.learning.evidence import section_of_pages
from tracker.learning.ledger import list_rules
from tracker.learning.ranking import OpenTest, Situation
from tracker.learning.rules import Rule
from tracker.learning.suggestions import Suggestion, best_tests
from tracker.metrics import CLICKS, POSITION
from tracker.store.work import Work

DEFAULT_LIMIT = 5
# Cheap to make and to undo on any page. Other kinds are suggested once the site has tried them.
EXPLORED_KINDS = ("title", "description", "h1", "content", "internal-links", "schema")
NEVER_SUGGESTED = ("new-page", "url", "redirect", "other")
LATELY = timedelta(180)


def suggest(
    work: Work, limit: int = DEFAULT_LIMIT, *, source: str | None = None, changes: Sequence[str] = ()
) -> list[Suggestion]:
    """The best first, and all can run at once. Empty while no page has traffic."""
    if limit < 1:
        raise UsageError(f"The limit must be at least 1, not {limit}.")
    kinds = [change_of([kind], work.config.kinds) for kind in kinds_in(changes)]
    offer = _offer(work, source)
    if offer is None or offer.default_metric is None:
        return []
    traffic, metric = Traffic(work), offer.default_metric
    panel = traffic.pages(Frame(offer.name, metric))
    if panel is None:
        return []
    position = traffic.pages(Frame(offer.name, POSITION), panel.pages) if metric == CLICKS else None
    candidates = find_candidates(
        panel, work.today, work.config.default_window, position, work.config.sections
    )
    rules = list_rules(work)
    situation = _situation(work, kinds or _kinds(work, rules), offer.name, metric, days_of(panel).last)
    named_source = () if default_sources(work)[0] == offer.name else ("--source", offer.name)
    return best_tests(candidates, rules, situation, limit, named_source)


def _offer(work: Work, source: str | None) -> Offer | None:
    known = offers(work)
    if source and source not in known:
        raise UsageError(f"There is no source {source!r}.{did_you_mean(source, known)}")
    return known.get(source or next(iter(default_sources(work)), ""))


def _kinds(work: Work, rules: Sequence[Rule]) -> list[str]:
    tested = {rule.change for rule in rules}.difference(NEVER_SUGGESTED)
    wanted = tested.union(EXPLORED_KINDS, work.config.change_kinds)
    return [kind for kind in work.config.kinds if kind in wanted]


def _situation(work: Work, kinds: Sequence[str], source: str, metric: str, data_ends: date) -> Situation:
    everything = [each for each in list_hypotheses(work) if each.status != Status.CANCELLED]
    unfinished = [each for each in everything if each.status != Status.MEASURED]
    barred, tried = defaultdict(set), defaultdict(set)
    for each in everything:
        for kind in each.change.split("+"):
            if _failed(each):
                barred[kind].update(each.touched_pages)
            elif each.changed_on and work.today - each.changed_on < LATELY:
                tried[kind].update(each.touched_pages)
    return Situation(
        today=work.today,
        data_ends=data_ends,
        kinds=kinds,
        source=source,
        metric=metric,
        window_days=work.config.default_window,
        open_tests=[
            OpenTest(each.change, section_of_pages(each.pages, work.config.sections), each.pages)
            for each in unfinished
        ],
        reserved={page for each in unfinished for page in (*each.controls, *each.touched_pages)},
        barred=barred,
        tried=tried,
    )


def _failed(hypothesis: Hypothesis) -> bool:
    return any(result.verdict in (Verdict.WORSENED, Verdict.NO_EFFECT) for result in hypothesis.results)
