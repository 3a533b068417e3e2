"""Look hypotheses and the journal up. This loads no statistics, so that ``tracker list`` starts quickly."""

from datetime import date

from tracker.app.transactions import reads
from tracker.days import span_between
from tracker.errors import UsageError
from tracker.hypotheses.load import get_hypothesis, hypothesis_row, list_hypotheses, list_in_passing
from tracker.hypotheses.models import Hypothesis, Status
from tracker.pages import SITE, matches, words_sought
from tracker.phrases import phrase
from tracker.store.journal import Entry as Entry, entries
from tracker.store.site import site_for
from tracker.store.transaction import Transaction

find_hypothesis = reads(get_hypothesis)


@reads
def find_hypotheses(
    tx: Transaction, status: str | None = None, page: str | None = None, *, site_wide: bool = False
) -> list[Hypothesis]:
    """``page`` may be a ``*`` pattern. With ``site_wide``, a change to the whole site is on every page."""
    if status and status not in list(Status):
        raise UsageError(
            phrase("{status!r} is not a status. Use one of {choices}.", status=status, choices=Status),
            field="status",
        )
    pattern = page and site_for(tx).key(page)

    def fits(touched: str) -> bool:
        return not pattern or matches(touched, pattern) or (site_wide and touched == SITE)

    return [
        hypothesis
        for hypothesis in list_in_passing(tx)
        if status in (None, hypothesis.status) and any(map(fits, hypothesis.touched_pages))
    ]


@reads
def search_hypotheses(
    tx: Transaction,
    *,
    text: str | None = None,
    change: str | None = None,
    state: str | None = None,
    since: date | None = None,
    until: date | None = None,
) -> list[Hypothesis]:
    """Newest first. ``state`` is a status, a verdict or "open". A plan is dated by its recording."""
    days, words = span_between(since, until), words_sought(text or "")

    def day_of(test: Hypothesis) -> date:
        return test.changed_on or test.added_on

    def states(test: Hypothesis) -> tuple[str | None, ...]:
        verdicts = () if test.dropped else (result.verdict for result in test.results)
        return None, test.status, *verdicts, "open" if test.is_open else None

    def has_words(test: Hypothesis) -> bool:
        said = (f"#{test.id}", *test.touched_pages, test.tag, test.before, test.after, test.why, test.author)
        whole = "\n".join(filter(None, said)).lower()
        return all(word in whole for word in words)

    found = (
        test
        for test in list_hypotheses(tx)
        if day_of(test) in days
        and change in (None, *test.kinds)
        and state in states(test)
        and (not words or has_words(test))
    )
    return sorted(found, key=lambda test: (day_of(test), test.id), reverse=True)


@reads
def read_journal(tx: Transaction, hypothesis_id: int | None = None, limit: int | None = None) -> list[Entry]:
    if hypothesis_id is not None:
        hypothesis_row(tx, hypothesis_id)
    return entries(tx, hypothesis=hypothesis_id, latest=limit)
