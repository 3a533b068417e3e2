"""Record changes. No source is called, so a source that is down never stops it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import compress

from tracker.app import watching
from tracker.app.checking import admit, deciding
from tracker.app.project import Project
from tracker.hypotheses import lifecycle
from tracker.hypotheses.baselines import fill_baselines
from tracker.hypotheses.bench import Bench
from tracker.hypotheses.calendar import unknown_country
from tracker.hypotheses.catalog import get_hypothesis
from tracker.hypotheses.grids import cut
from tracker.hypotheses.live import first_impressions, is_watched
from tracker.hypotheses.overlaps import disturbed_pages
from tracker.hypotheses.planning import Outlook, outlook
from tracker.hypotheses.proposals import Request, propose
from tracker.hypotheses.readiness import no_data_advice
from tracker.hypotheses.records import Finding, Frame, Hypothesis, Status
from tracker.hypotheses.wording import pages_named
from tracker.learning.checks.findings import Known
from tracker.learning.ledger import learn
from tracker.pages import SITE
from tracker.phrases import Phrase, counted, phrase
from tracker.stats.panel import Panel
from tracker.store.site import adopt_site

_NAMED_PAGES = 5


@dataclass(frozen=True)
class Added:
    hypothesis: Hypothesis
    is_new: bool
    warnings: tuple[Finding, ...]
    notes: tuple[Known, ...]
    """What past tests, rules and lessons say, where it is no warning."""
    outlook: Outlook | None


def add(project: Project, request: Request, override: str | None = None) -> Added:
    with project.reading() as work:
        propose(work, request)  # Bad input must not even create the database.
    with deciding(project) as work:
        adopt_site(work, request.addresses)
        proposal = propose(work, request)
        repeat = lifecycle.find_repeat(work, proposal)
        hypothesis_id, known = (repeat, []) if repeat else admit(work, proposal, request.author, override)
        bench = Bench(work)
        fill_baselines(work, bench.traffic, [hypothesis_id])
        learn(work)  # A change recorded late may overlap a test that was already evidence.
        hypothesis = get_hypothesis(work, hypothesis_id)
        notes = tuple(each for each in known if not each.warns)
        findings: list[Finding] = [each for each in known if each.warns]
        findings += [*data_warnings(bench, hypothesis), *_choice_of_source(bench, request, hypothesis)]
        findings += [*_changed_controls(bench, hypothesis), *unknown_country(work.config.country)]
        added = Added(hypothesis, not repeat, tuple(findings), notes, _outlook(bench, hypothesis))
    return _with_live_page(project, added)


def data_warnings(bench: Bench, hypothesis: Hypothesis) -> Iterator[Finding]:
    for frame in (hypothesis.frame, *hypothesis.other_frames):
        is_site = SITE in hypothesis.pages
        panel = bench.traffic.site(frame) if is_site else bench.traffic.pages(frame)
        if panel is None:
            yield Finding("no_data", _missing(bench, frame))
            continue
        named = [hypothesis.moved_from] if hypothesis.moved_from else hypothesis.pages
        asked = cut(panel, list(dict.fromkeys((*named, *hypothesis.controls))))
        known = _with_traffic(asked) | {SITE}
        unknown = [page for page in asked.pages if page not in known]
        seen = _with_traffic(panel) if unknown else set()
        for page in unknown[:_NAMED_PAGES]:
            message = phrase("{source} has no data for {page}.", source=frame.source, page=page)
            if nearest := get_close_matches(page, seen, n=3, cutoff=0.5):
                message = phrase("{fact} The nearest known pages: {pages}.", fact=message, pages=nearest)
            yield Finding("unknown_page", message)
        if (more := len(unknown) - _NAMED_PAGES) > 0:
            yield Finding(
                "unknown_page", counted("{n} more page has no data.", "{n} more pages have no data.", more)
            )


def _missing(bench: Bench, frame: Frame) -> Phrase:
    if bench.traffic.pages(frame):
        return phrase(
            "{source} holds only some pages. Load the site's totals with `tracker import FILE --site`.",
            source=frame.source,
        )
    if bench.traffic.site_totals(frame):
        return phrase(
            "{source} holds only the site's totals. Load the page's own days with `tracker import`.",
            source=frame.source,
        )
    return no_data_advice(frame, bench.offer(frame))


def _with_traffic(panel: Panel) -> set[str]:
    return set(compress(panel.pages, (panel.values > 0).any(axis=1).flat))


def _with_live_page(project: Project, added: Added) -> Added:
    """After the change is safely stored, since the site may be slow or down."""
    hypothesis = added.hypothesis
    if not watching.is_on(project.config) or not is_watched(hypothesis, project.today()):
        return added
    seen = watching.watch(project, [hypothesis], hypothesis.pages[: watching.PAGES_WHILE_WAITING])
    with project.reading() as work:
        hypothesis = get_hypothesis(work, hypothesis.id)
    told = seen.warnings or first_impressions(hypothesis, seen.snapshots)
    warnings = (Finding("live_page", phrase("{text}", text=each)) for each in told)
    return replace(added, hypothesis=hypothesis, warnings=(*added.warnings, *warnings))


def _choice_of_source(bench: Bench, request: Request, hypothesis: Hypothesis) -> Iterator[Finding]:
    if len(bench.offers) > 1 and not (request.sources or bench.work.config.default_sources):
        message = phrase(
            "Of the sources {sources}, this test counts {source}. Choose with --source or `default_sources`.",
            sources=list(bench.offers),
            source=hypothesis.frame.source,
        )
        yield Finding("several_sources", message)


def _changed_controls(bench: Bench, hypothesis: Hypothesis) -> Iterator[Finding]:
    day = hypothesis.changed_on or bench.work.today
    disturbed = disturbed_pages(bench.everything, day, hypothesis.remeasure_on or day)
    if pages := [page for page in hypothesis.controls if page in disturbed]:
        message = phrase(
            "Left out of the controls, for a change of their own near this one: {pages}.",
            pages=pages_named(pages),
        )
        yield Finding("changed_control", message)


def _outlook(bench: Bench, hypothesis: Hypothesis) -> Outlook | None:
    if hypothesis.status not in (Status.PLANNED, Status.RUNNING, Status.WAITING):
        return None
    if bench.tested(hypothesis, hypothesis.frame) is None:
        return None
    day = hypothesis.changed_on or bench.work.today
    return outlook(bench.traffic, hypothesis, hypothesis.frame, day, bench.everything)
