"""Record changes. No source is called, so a source that is down never stops it."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from tracker.app.check import admit
from tracker.app.live_pages import look_at_new
from tracker.app.project import Project, Role
from tracker.app.retries import Sent
from tracker.app.transactions import reading, write_and_read
from tracker.hypotheses import lifecycle
from tracker.hypotheses.design import Design, unfit_controls
from tracker.hypotheses.frames import Frame
from tracker.hypotheses.live.noticed import get_notice, settle
from tracker.hypotheses.load import get_hypothesis, list_hypotheses
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.measure.events import unknown_country
from tracker.hypotheses.measure.readiness import no_data_advice
from tracker.hypotheses.models import Hypothesis
from tracker.hypotheses.power import Outlook, outlook
from tracker.hypotheses.query_filters import MATCHING
from tracker.hypotheses.redirects import Pair
from tracker.hypotheses.request import HypothesisInput as HypothesisInput, kind_spelled, validate
from tracker.hypotheses.results import Finding
from tracker.hypotheses.wording import pages_named
from tracker.learning.checks.findings import CheckFinding
from tracker.metrics import IMPRESSIONS
from tracker.next_steps import BLANK, Field, Step
from tracker.pages import SITE
from tracker.phrases import Phrase, counted, phrase
from tracker.sources.files.page_lists import listed_pages as listed_pages
from tracker.stats.panel import Panel
from tracker.store.site import adopt_site
from tracker.store.transaction import Transaction

_NAMED_PAGES = 5


@dataclass(frozen=True, kw_only=True, eq=False)
class AddedHypothesis(Hypothesis):
    """With what whoever records it should hear."""

    warnings: tuple[Finding, ...]
    notes: tuple[CheckFinding, ...]
    """What past tests, rules and lessons say, where it is no warning."""
    outlook: Outlook | None


class Added(NamedTuple):
    hypothesis: AddedHypothesis
    is_new: bool


class _Admitted(NamedTuple):
    id: int
    findings: list[CheckFinding]
    is_new: bool


def redirects_in(given: Mapping[str, str] | str | Path | None, encoding: str | None = None) -> list[Pair]:
    """Old and new addresses, from a map or from its file."""
    if isinstance(given, str | Path):
        from tracker.sources.files.redirect_map import read_redirects

        return read_redirects(Path(given), encoding)
    return list((given or {}).items())


def add(
    project: Project,
    request: HypothesisInput,
    override: str | None = None,
    noticed: int | None = None,
    sent: Sent | None = None,
) -> Added:
    """``noticed`` is a change that the live page showed, which fills in what the request leaves out."""
    if override is not None:
        project.require_approver()

    def record(tx: Transaction) -> _Admitted:
        if sent and (earlier := sent.recorded_as(tx)):
            return _Admitted(earlier, [], is_new=False)
        adopt_site(tx, request.addresses)
        notice = None if noticed is None else get_notice(tx, list_hypotheses(tx), noticed, "noticed")
        proposal = validate(tx, notice.filled(request) if notice else request)
        if repeat := lifecycle.find_repeat(tx, proposal):
            admitted = _Admitted(repeat, [], is_new=False)
        else:
            found = admit(tx, proposal, request.author, override, may_override=project.may(Role.APPROVER))
            admitted = _Admitted(*found, is_new=True)
        if notice and set(proposal.pages).issuperset(notice.pages):
            settle(tx, notice, phrase("This records the noticed change {id}.", id=notice.id), admitted.id)
        if sent:
            sent.remember(tx, admitted.id)
        return admitted

    admitted, traffic = write_and_read(project, record, lambda context, done: (done, context.traffic))
    with reading(project) as tx:  # This takes longest, and other writers need not wait for it.
        hypothesis, is_new = _added(request, MeasureContext(tx, traffic.carried_to(tx)), admitted)
    # After the change is safely stored, since the site may be slow or down.
    if seen := look_at_new(project, hypothesis.id):
        current, warnings = seen
        hypothesis = replace(hypothesis, **vars(current), warnings=(*hypothesis.warnings, *warnings))
    return Added(hypothesis, is_new)


def _added(request: HypothesisInput, context: MeasureContext, admitted: _Admitted) -> Added:
    hypothesis = get_hypothesis(context.tx, admitted.id)
    warnings = (
        *(finding for finding in admitted.findings if finding.warns),
        *_repeat_warnings(request, hypothesis, admitted.is_new),
        *data_warnings(context, hypothesis, hypothesis.frames),
        *_choice_of_source(context, request, hypothesis),
        *_changed_controls(context, hypothesis),
        *unknown_country(context.tx.config.country),
    )
    notes = tuple(finding for finding in admitted.findings if not finding.warns)
    power = _outlook(context, hypothesis, admitted.is_new)
    added = AddedHypothesis(**vars(hypothesis), warnings=warnings, notes=notes, outlook=power)
    return Added(added, admitted.is_new)


def _repeat_warnings(request: HypothesisInput, hypothesis: Hypothesis, is_new: bool) -> Iterator[Finding]:
    if hypothesis.repeats:
        message = phrase(
            "Test {id} already measures this change, so this one is only a second look, and no evidence.",
            id=hypothesis.repeats,
        )
        yield Finding("second_look", message)
    typed = {
        "tag": kind_spelled(request.tag or ""),
        "why": request.why,
        "before": request.before,
        "after": request.after,
    }
    other = {name: text for name, text in typed.items() if text and text.strip() != getattr(hypothesis, name)}
    if other and not is_new:
        step = Step("amend", hypothesis.id, **other, reason=BLANK)
        yield Finding(
            "already_recorded",
            phrase("It was recorded with other words. To replace them, use `{step}`.", step=step),
        )


def data_warnings(context: MeasureContext, hypothesis: Design, frames: Iterable[Frame]) -> Iterator[Finding]:
    for frame in frames:
        if frame.from_queries:
            if context.tested(hypothesis, frame) is None:
                yield Finding("no_data", no_data_advice(frame, context.info(frame)))
                continue
            if MATCHING in frame.filters and not context.traffic.queries.rows(
                frame, hypothesis.pages, hypothesis.redirects
            ):
                message = phrase(
                    "No stored query of these pages fits {field}. It takes words, `*` and `|`, and is no "
                    "regular expression.",
                    field=Field("queries"),
                )
                yield Finding("no_such_query", message)
            frame = Frame(frame.source, IMPRESSIONS)  # Which pages exist is far cheaper to tell from totals.
        is_site = SITE in hypothesis.pages
        panel = context.traffic.site(frame) if is_site else context.traffic.pages(frame)
        if panel is None:
            yield Finding("no_data", _missing(context, frame))
            continue
        # A page that has just moved has no traffic yet under its new address.
        moved = set(hypothesis.redirects.values())
        named = [*(page for page in hypothesis.pages if page not in moved), *hypothesis.redirects]
        asked = context.traffic.of(frame, list(dict.fromkeys((*named, *hypothesis.controls)))) or panel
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


def unknown_pages(context: MeasureContext, hypothesis: Design, frame: Frame) -> list[Phrase]:
    """A mistyped page would be waited for in vain."""
    return [
        each.message for each in data_warnings(context, hypothesis, [frame]) if each.code == "unknown_page"
    ]


def _missing(context: MeasureContext, frame: Frame) -> Phrase:
    if context.traffic.pages(frame):
        return phrase(
            "{source} holds only some pages. Load the site's totals with `{step}`.",
            source=frame.source,
            step=Step("import", "FILE", site=True),
        )
    if context.traffic.site_totals(frame):
        return phrase(
            "{source} holds only the site's totals. Load the page's own days with `{step}`.",
            source=frame.source,
            step=Step("import"),
        )
    return no_data_advice(frame, context.info(frame))


def _with_traffic(panel: Panel) -> set[str]:
    return set(compress(panel.pages, (panel.values > 0).any(axis=1).flat))


def _choice_of_source(
    context: MeasureContext, request: HypothesisInput, hypothesis: Hypothesis
) -> Iterator[Finding]:
    if len(context.source_info) > 1 and not (request.sources or context.tx.config.default_sources):
        message = phrase(
            "Of the sources {sources}, this test counts {source}. Choose with {field} or `default_sources`.",
            field=Field("source"),
            sources=list(context.source_info),
            source=hypothesis.frame.source,
        )
        yield Finding("several_sources", message)


def _changed_controls(context: MeasureContext, hypothesis: Hypothesis) -> Iterator[Finding]:
    day = hypothesis.changed_on or context.tx.today
    disturbed = unfit_controls(context.tx, context.hypotheses, day, hypothesis.remeasure_on or day)
    if pages := [page for page in hypothesis.controls if page in disturbed]:
        message = phrase(
            "Left out of the controls, for a change of their own near this one: {pages}.",
            pages=pages_named(pages),
        )
        yield Finding("changed_control", message)


def _outlook(context: MeasureContext, hypothesis: Hypothesis, is_new: bool) -> Outlook | None:
    if not (hypothesis.is_open and context.tested(hypothesis, hypothesis.frame)):
        return None
    day = hypothesis.changed_on or context.tx.today
    fresh_lift = hypothesis.detectable_lift if is_new else None
    return outlook(context.traffic, hypothesis, hypothesis.frame, day, context.hypotheses, fresh_lift)
