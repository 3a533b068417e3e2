"""What awaits a person, and whether the loop is learning."""

from tracker.app.transactions import decides, reads
from tracker.hypotheses.live.noticed import Notice, get_notice, settle
from tracker.hypotheses.load import list_hypotheses
from tracker.learning.progress.summary import summary
from tracker.learning.review import Awaiting as Awaiting, awaiting
from tracker.phrases import join, phrase
from tracker.store.transaction import Transaction

review = reads(awaiting)
learning_summary = reads(summary)


@reads
def noticed(tx: Transaction, number: int) -> Notice:
    return get_notice(tx, list_hypotheses(tx), number, "dismiss")


@decides
def dismiss(tx: Transaction, noticed: int, why: str | None = None) -> Notice:
    """A change on the live site is too slight to test, so its pages can be controls again."""
    notice = get_notice(tx, list_hypotheses(tx), noticed, "dismiss")
    settle(
        tx, notice, join([phrase("Dismissed the noticed change {id}.", id=notice.id), why and why.rstrip()])
    )
    return notice
