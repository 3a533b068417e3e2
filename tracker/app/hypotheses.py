"""Look hypotheses and the journal up. This loads no statistics, so that ``tracker list`` starts quickly."""

from tracker.app.transactions import reads
from tracker.errors import UsageError
from tracker.hypotheses.load import hypothesis_row, list_hypotheses
from tracker.hypotheses.models import Hypothesis, Status
from tracker.pages import matches
from tracker.phrases import phrase
from tracker.store.journal import Entry, entries
from tracker.store.site import site_for
from tracker.store.transaction import Transaction


@reads
def find_hypotheses(tx: Transaction, status: str | None = None, page: str | None = None) -> list[Hypothesis]:
    """``page`` may be a ``*`` pattern."""
    if status and status not in list(Status):
        raise UsageError(
            phrase("{status!r} is not a status. Use one of {choices}.", status=status, choices=Status),
            field="status",
        )
    pattern = page and site_for(tx).key(page)
    return [
        hypothesis
        for hypothesis in list_hypotheses(tx)
        if status in (None, hypothesis.status)
        and (not pattern or any(matches(touched, pattern) for touched in hypothesis.touched_pages))
    ]


@reads
def read_journal(tx: Transaction, hypothesis_id: int | None = None, limit: int | None = None) -> list[Entry]:
    if hypothesis_id is not None:
        hypothesis_row(tx, hypothesis_id)
    return entries(tx, hypothesis=hypothesis_id, latest=limit)
