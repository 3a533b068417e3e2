"""Help with a change that is being typed: pages, choices, and what ``add`` would say. Nothing is stored."""

from dataclasses import dataclass, replace
from heapq import nsmallest

from tracker.app.add import data_warnings, unknown_pages
from tracker.app.plan import frame_of
from tracker.app.transactions import reads
from tracker.hypotheses.lifecycle import find_repeat
from tracker.hypotheses.live.noticed import get_notice
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.models import Hypothesis
from tracker.hypotheses.overlaps import OTHER_KIND
from tracker.hypotheses.power import Outlook, outlook
from tracker.hypotheses.request import HypothesisInput, validate
from tracker.hypotheses.results import Finding
from tracker.hypotheses.source_info import source_info
from tracker.learning.checks.findings import CheckFinding, examine
from tracker.learning.lessons.models import ProposedChange
from tracker.metrics import SEARCH
from tracker.pages import SITE, words_sought
from tracker.phrases import Phrase
from tracker.store.series import page_ids
from tracker.store.transaction import Transaction

_OFFERED_PAGES = 10


@dataclass(frozen=True)
class Preview:
    pages: tuple[str, ...]
    repeat_of: int | None
    """The test that already records it."""
    findings: list[CheckFinding] | None
    """None until the kind of change is given."""
    blocked: bool
    """Only a plan can be: a change that was made is recorded whatever is known against it."""
    warnings: list[Finding]
    outlook: Outlook | None


@dataclass(frozen=True)
class Countable:
    sources: list[str]
    metrics: list[str]


@reads
def preview(tx: Transaction, request: HypothesisInput) -> Preview:
    has_kind = bool(request.changes or request.is_move)
    proposal = validate(tx, request if has_kind else replace(request, changes=[OTHER_KIND]))
    context, repeat = MeasureContext(tx), find_repeat(tx, proposal)
    frame, day = frame_of(context, proposal), proposal.changed_on or tx.today
    findings = examine(tx, ProposedChange.of(proposal, tx.today), itself=repeat) if has_kind else None
    has_data = context.tested(proposal, frame) is not None
    return Preview(
        pages=proposal.pages,
        repeat_of=repeat,
        findings=findings,
        blocked=request.planned and any(each.blocks for each in findings or ()),
        warnings=list(data_warnings(context, proposal, [frame])),
        outlook=outlook(context.traffic, proposal, frame, day, context.hypotheses) if has_data else None,
    )


@reads
def pages_without_data(tx: Transaction, test: Hypothesis) -> list[Phrase]:
    """While there is time to mend the record."""
    return unknown_pages(MeasureContext(tx), test, test.frame) if test.is_open else []


@reads
def noticed_change(tx: Transaction, number: int) -> HypothesisInput:
    notice = get_notice(tx, list_hypotheses(tx), number, "noticed")
    return notice.filled(HypothesisInput(pages=(), changes=()))


@reads
def countable(tx: Transaction) -> Countable:
    known = source_info(tx)
    metrics = dict.fromkeys(metric for source in known.values() for metric in source.metrics)
    return Countable(list(known), list(metrics or SEARCH))


@reads
def pages_like(tx: Transaction, typed: str) -> list[str]:
    """Those that hold every word, the shortest first."""
    words = words_sought(typed)
    found = (page for page in page_ids(tx) if page != SITE and all(word in page.lower() for word in words))
    return nsmallest(_OFFERED_PAGES, found, key=lambda page: (len(page), page))
