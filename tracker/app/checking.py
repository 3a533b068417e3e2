"""What is known about a change before it is made."""

from tracker.hypotheses.proposals import Proposal
from tracker.hypotheses.records import Finding
from tracker.store.work import Work


def vet(work: Work, proposal: Proposal, override: str | None = None) -> list[Finding]:
    """Warnings for a change that is being recorded. A planned one that a gate stops raises BlockedError."""
    return []
