"""Questions to ask before a change is made. Nothing is stored."""

from dataclasses import replace

from tracker.app.transactions import reads
from tracker.errors import NotFoundError, StateError, did_you_mean
from tracker.hypotheses.frames import Frame
from tracker.hypotheses.measure.context import MeasureContext
from tracker.hypotheses.measure.readiness import no_data_advice
from tracker.hypotheses.power import Outlook, outlook
from tracker.hypotheses.request import HypothesisInput as HypothesisInput, NewHypothesis, validate
from tracker.metrics import CLICKS
from tracker.pages import SITE
from tracker.phrases import phrase
from tracker.stats.panel import Panel
from tracker.store.series import page_ids
from tracker.store.transaction import Transaction


@reads
def plan(tx: Transaction, request: HypothesisInput) -> Outlook:
    context, proposal = MeasureContext(tx), proposal_of(tx, request)
    frame = frame_of(context, proposal)
    if context.traffic.of(frame, proposal.pages) is None:
        raise StateError(no_data_advice(frame, context.info(frame)))
    known, page = page_ids(tx), proposal.pages[0]
    if SITE not in proposal.pages and known.keys().isdisjoint(proposal.pages):
        hint = did_you_mean(page, known, phrase("Check its address."))
        raise NotFoundError(phrase("There is no data for {page}.{hint}", page=page, hint=hint), field="page")
    return outlook(context.traffic, proposal, frame, proposal.changed_on or tx.today, context.hypotheses)


def proposal_of(tx: Transaction, request: HypothesisInput) -> NewHypothesis:
    """What a test can detect does not depend on the kind of change, so none need be given."""
    return validate(tx, replace(request, changes=request.changes or ["other"]))


def every_page(context: MeasureContext, proposal: NewHypothesis) -> tuple[Frame, Panel]:
    """The site, page by page, as the proposal counts it. With only totals, they are its one page."""
    frame = frame_of(context, proposal)
    panel = context.traffic.pages(frame, proposal.pages) or context.traffic.site_totals(frame)
    if panel is None:
        raise StateError(no_data_advice(frame, context.info(frame)))
    return frame, panel


def frame_of(context: MeasureContext, proposal: NewHypothesis) -> Frame:
    source = next(iter(proposal.sources), None)
    info = context.source_info.get(source or "")
    return Frame(source, proposal.metric or (info and info.default_metric) or CLICKS, proposal.filters)
