"""One change has one test that teaches. Any other record of it `repeats` that one.

Once a result of the change has been seen, only a test of the same design may take its place, so nothing can
be won by adding, cancelling, voiding or amending.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date

from sqlmodel import select

from tracker.hypotheses.load import hypothesis_row, list_hypotheses
from tracker.hypotheses.models import Hypothesis
from tracker.hypotheses.overlaps import same_change
from tracker.store.journal import entries
from tracker.store.json_columns import decode
from tracker.store.tables.hypotheses import HypothesisRow
from tracker.store.transaction import Transaction

AMENDED = "amended"


@dataclass(frozen=True)
class SeenResult:
    """A change whose result is known, and the test that was then the one to teach."""

    change: str
    changed_on: date | None
    touched_pages: frozenset[str]
    test: int
    design: str


def choose_test(tx: Transaction, change: str, day: date | None, newcomer: int | None = None) -> None:
    """Decide for the ``newcomer``, and again for the repeats among that day's records of that kind."""
    records = _records(tx, change, day)
    if len(records) == 1 and not records[0].repeats and not entries(tx, actions=[AMENDED], latest=1):
        return
    seen = [*_seen_now(tx, records), *_seen_before_amending(tx)]
    undecided = [record for record in records if record.repeats or record.id == newcomer]
    tests = [record for record in records if not record.dropped and record not in undecided]
    for record in sorted(undecided, key=lambda record: record.id == newcomer):
        earlier = [test.id for test in tests if same_change(test, record)]
        earlier += [
            result.test
            for result in seen
            if same_change(result, record) and result.test != record.id and result.design != _design(record)
        ]
        hypothesis_row(tx, record.id).repeats = next(iter(earlier), None)
        if not (earlier or record.dropped):
            tests.append(record)


def seen_result(tx: Transaction, hypothesis: Hypothesis) -> SeenResult | None:
    """What the journal keeps of an amended record, since the record itself will no longer tell."""
    return next(_seen_now(tx, [hypothesis]), None)


def is_result_known(tx: Transaction, hypothesis: Hypothesis) -> bool:
    """Through this record, or any other of the same change."""
    seen = [
        *_seen_now(tx, _records(tx, hypothesis.change, hypothesis.changed_on)),
        *_seen_before_amending(tx),
    ]
    return hypothesis.result_seen or any(same_change(result, hypothesis) for result in seen)


def _records(tx: Transaction, change: str, day: date | None) -> list[Hypothesis]:
    ids = select(HypothesisRow.id).filter_by(change=change, changed_on=day, follows=None)
    return list_hypotheses(tx, tx.session.exec(ids).all()) if day else []


def _seen_now(tx: Transaction, records: Sequence[Hypothesis]) -> Iterator[SeenResult]:
    for record in records:
        if record.result_seen:
            [test] = list_hypotheses(tx, [record.repeats]) if record.repeats else [record]
            yield SeenResult(record.change, record.changed_on, record.touched_pages, test.id, _design(test))


def _seen_before_amending(tx: Transaction) -> Iterator[SeenResult]:
    amendments = entries(tx, actions=[AMENDED])
    return (decode(SeenResult, entry.details["seen"]) for entry in amendments if entry.details["seen"])


def _design(test: Hypothesis) -> str:
    counts = [(frame.source, frame.metric, sorted(frame.filters.items())) for frame in test.frames]
    return repr((test.window_days, test.settle_days, counts, sorted(test.controls)))
