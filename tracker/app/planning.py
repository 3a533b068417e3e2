"""Questions to ask before a change is made. Nothing is stored."""

from tracker.app.project import Project
from tracker.errors import StateError
from tracker.hypotheses.bench import Bench
from tracker.hypotheses.planning import Outlook, outlook
from tracker.hypotheses.proposals import Proposal, Request, propose
from tracker.hypotheses.readiness import no_data_advice
from tracker.hypotheses.records import Frame
from tracker.metrics import CLICKS


def plan(project: Project, request: Request) -> Outlook:
    with project.reading() as work:
        bench, proposal = Bench(work), propose(work, request)
        frame = frame_with_data(bench, proposal)
        return outlook(bench.traffic, proposal, frame, proposal.changed_on or work.today, bench.everything)


def frame_with_data(bench: Bench, proposal: Proposal) -> Frame:
    source = next(iter(proposal.sources), None)
    offer = bench.offers.get(source or "")
    frame = Frame(source, proposal.metric or (offer and offer.default_metric) or CLICKS, proposal.filters)
    if bench.traffic.of(frame, proposal.pages) is None:
        raise StateError(no_data_advice(frame, offer))
    return frame
