"""Questions to ask before a change is made. Nothing is stored."""

from tracker.app.project import Project
from tracker.errors import NotFoundError, StateError, did_you_mean
from tracker.hypotheses.bench import Bench
from tracker.hypotheses.planning import Outlook, outlook
from tracker.hypotheses.proposals import Proposal, Request, propose
from tracker.hypotheses.readiness import no_data_advice
from tracker.hypotheses.records import Frame
from tracker.metrics import CLICKS
from tracker.pages import SITE
from tracker.stats.panel import Panel
from tracker.store.series import page_ids


def plan(project: Project, request: Request) -> Outlook:
    with project.reading() as work:
        bench, proposal = Bench(work), propose(work, request)
        frame = frame_with_data(bench, proposal)
        known = page_ids(work)
        if SITE not in proposal.pages and known.keys().isdisjoint(proposal.pages):
            page = proposal.pages[0]
            raise NotFoundError(
                f"There is no data for {page}.{did_you_mean(page, known) or ' Check its address.'}"
            )
        return outlook(bench.traffic, proposal, frame, proposal.changed_on or work.today, bench.everything)


def frame_with_data(bench: Bench, proposal: Proposal) -> Frame:
    frame = _frame(bench, proposal)
    if bench.traffic.of(frame, proposal.pages) is None:
        raise StateError(no_data_advice(frame, bench.offer(frame)))
    return frame


def every_page(bench: Bench, proposal: Proposal) -> tuple[Frame, Panel]:
    """The whole site, page by page, as the proposal counts it. With only totals, they are its one page."""
    frame = _frame(bench, proposal)
    panel = bench.traffic.pages(frame) or bench.traffic.site_totals(frame)
    if panel is None:
        raise StateError(no_data_advice(frame, bench.offer(frame)))
    return frame, panel


def _frame(bench: Bench, proposal: Proposal) -> Frame:
    source = next(iter(proposal.sources), None)
    offer = bench.offers.get(source or "")
    return Frame(source, proposal.metric or (offer and offer.default_metric) or CLICKS, proposal.filters)
