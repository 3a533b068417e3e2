"""Tell a program's retry from a new call, even once the day has turned or its plan has started."""

from dataclasses import dataclass
from datetime import date, timedelta

from tracker.app.accounts.keys import digest, real_time
from tracker.errors import StateError
from tracker.hypotheses.load import get_hypothesis
from tracker.store.journal import entries
from tracker.store.transaction import Transaction

_WITHOUT_A_KEY = timedelta(hours=1)


@dataclass(frozen=True)
class Sent:
    """A call that may come again. It is remembered in the transaction that acts on it."""

    body: str
    key: str | None = None
    """The caller's name for the call, which holds for good. With none, it is known by its body for a time."""

    def recorded_as(self, tx: Transaction) -> int | None:
        if not (earlier := tx.fact(self._fact(tx))):
            return None
        if earlier["body"] != digest(self.body):
            raise StateError(
                f"That idempotency key recorded hypothesis {earlier['id']}, from another body. "
                "Give each change a key of its own."
            )
        hypothesis = get_hypothesis(tx, earlier["id"])
        is_recent = real_time() - earlier["at"] < _WITHOUT_A_KEY.total_seconds()
        return hypothesis.id if self.key or (is_recent and not hypothesis.dropped) else None

    def remember(self, tx: Transaction, hypothesis_id: int) -> None:
        tx.remember(self._fact(tx), {"id": hypothesis_id, "body": digest(self.body), "at": real_time()})

    def _fact(self, tx: Transaction) -> str:
        return f"sent:{digest(repr((tx.who, self.key or self.body)))}"


def was_started(tx: Transaction, hypothesis_id: int, on: date | None) -> bool:
    """Whether this was a plan, and starting it ``on`` that day, or on any, would only say so again."""
    hypothesis = get_hypothesis(tx, hypothesis_id)
    stands = not hypothesis.dropped and on in (None, hypothesis.changed_on)
    return stands and bool(entries(tx, hypothesis=hypothesis_id, actions=["started"]))
