"""The steps of a hypothesis that people take. Each one is journalled."""

from datetime import date
from typing import Any

from sqlmodel import select

from tracker.errors import StateError, UsageError
from tracker.hypotheses.load import frame_rows, get_hypothesis, hypothesis_row
from tracker.hypotheses.models import Hypothesis, Status
from tracker.hypotheses.request import NewHypothesis, past_day
from tracker.hypotheses.wording import subject
from tracker.next_steps import Step
from tracker.store.tables.hypotheses import FrameRow, HypothesisRow
from tracker.store.transaction import Transaction


def find_repeat(tx: Transaction, proposal: NewHypothesis, *, even_if_cancelled: bool = False) -> int | None:
    """The hypothesis that the very same call made. A plan that has since started is no longer the same."""
    for row in tx.session.exec(select(HypothesisRow).filter_by(fingerprint=proposal.fingerprint)):
        if row.changed_on == proposal.changed_on and (even_if_cancelled or not row.cancelled_on):
            return row.id
    return None


def record(tx: Transaction, proposal: NewHypothesis, author: str | None = None) -> int:
    columns = {name: value for name, value in vars(proposal).items() if name in HypothesisRow.model_fields}
    row = HypothesisRow(**columns, author=author or tx.who, added_on=tx.today)
    frames = [
        FrameRow(source=source, metric=proposal.metric, filters=proposal.filters)
        for source in proposal.sources or [None]
    ]
    _insert(tx, row, frames)
    when = f"changed on {row.changed_on}" if row.changed_on else "planned"
    what = f"{subject(row.pages, row.change)}, {when}, window {row.window_days} days."
    tx.log("added" if row.changed_on else "planned", what, row.id)
    return row.id


def start(tx: Transaction, hypothesis_id: int, on: date | None = None) -> None:
    _require(get_hypothesis(tx, hypothesis_id), "started", Status.PLANNED)
    row = hypothesis_row(tx, hypothesis_id)
    row.changed_on = past_day(tx, on)
    tx.log("started", f"Changed on {row.changed_on}.", row.id)


def cancel(tx: Transaction, hypothesis_id: int, why: str | None, log_lift_so_far: float | None) -> None:
    """A measured test stays, or losers could be made to vanish."""
    _require(get_hypothesis(tx, hypothesis_id), "cancelled", Status.PLANNED, Status.RUNNING, Status.WAITING)
    row = hypothesis_row(tx, hypothesis_id)
    row.cancelled_on, row.log_lift_when_stopped = tx.today, log_lift_so_far
    tx.log("cancelled", why or "No reason given.", row.id)


def note(tx: Transaction, hypothesis_id: int, text: str) -> None:
    if not text.strip():
        raise UsageError("The note is empty. Give its text after the id.", field="text")
    tx.log("note", text.strip(), hypothesis_row(tx, hypothesis_id).id)


def extend(tx: Transaction, hypothesis_id: int, window_days: int) -> None:
    """Only before the window closes: extending after a look at the result is fishing for a win."""
    hypothesis = get_hypothesis(tx, hypothesis_id)
    if hypothesis.results or hypothesis.status in (Status.WAITING, Status.HELD):
        raise StateError(
            f"The window of hypothesis {hypothesis_id} closed on {hypothesis.remeasure_on}. "
            f"Once it is measured, look again with `{Step('follow-up', hypothesis_id)}`."
        )
    _require(hypothesis, "extended", Status.PLANNED, Status.RUNNING)
    if window_days <= hypothesis.window_days:
        raise UsageError(
            f"The window is already {hypothesis.window_days} days. Give its new, longer length.",
            field="window",
        )
    hypothesis_row(tx, hypothesis_id).window_days = window_days
    for frame in frame_rows(tx, hypothesis_id):
        frame.detectable_lift = None
    tx.log("extended", f"Window from {hypothesis.window_days} to {window_days} days.", hypothesis_id)


def revert(tx: Transaction, hypothesis_id: int, on: date | None = None, why: str | None = None) -> None:
    row = hypothesis_row(tx, hypothesis_id)
    day = past_day(tx, on)
    if row.follows:
        raise StateError(
            f"Hypothesis {row.id} is a follow-up. Record the revert on hypothesis {row.follows}."
        )
    if row.changed_on is None:
        raise StateError(f"Hypothesis {row.id} never started. To drop the plan, use `{Step('cancel')}`.")
    if row.reverted_on:
        raise StateError(f"Hypothesis {row.id} was already reverted on {row.reverted_on}.")
    if day < row.changed_on:
        raise UsageError(
            f"The change was made on {row.changed_on}, so it cannot be reverted on {day}.", field="on"
        )
    for each in (row, *tx.session.exec(select(HypothesisRow).filter_by(follows=row.id))):
        each.reverted_on = day
    tx.log("reverted", f"Reverted on {day}. {why or ''}".strip(), row.id)


def follow_up(tx: Transaction, hypothesis_id: int, window_days: int, settle_days: int) -> int:
    """Look at a measured change again, over another window."""
    first = hypothesis_row(tx, hypothesis_row(tx, hypothesis_id).follows or hypothesis_id)
    _require(get_hypothesis(tx, first.id), "followed up", Status.MEASURED)
    again = {"follows": first.id, "window_days": window_days, "settle_days": settle_days}
    same = select(HypothesisRow.id).filter_by(**again, cancelled_on=None)
    if (repeat := tx.session.exec(same).first()) is not None:
        return repeat
    fresh = {"fingerprint": "", "author": tx.who, "added_on": tx.today}
    columns: dict[str, Any] = first.model_dump(exclude={"id"}) | again | fresh
    row = HypothesisRow(**columns)
    frames = frame_rows(tx, first.id)
    _insert(
        tx, row, [FrameRow(source=each.source, metric=each.metric, filters=each.filters) for each in frames]
    )
    window = get_hypothesis(tx, row.id).frame.window
    tx.log("follow_up", f"A second look at hypothesis {first.id}, over {window}.", row.id)
    return row.id


def _insert(tx: Transaction, row: HypothesisRow, frames: list[FrameRow]) -> None:
    tx.session.add(row)
    tx.session.flush()
    for frame in frames:
        frame.hypothesis_id = row.id
        tx.session.add(frame)


def _require(hypothesis: Hypothesis, done: str, *allowed: Status) -> None:
    if hypothesis.status not in allowed:
        choices = " or ".join(filter(None, [", ".join(allowed[:-1]), allowed[-1]]))
        raise StateError(
            f"Hypothesis {hypothesis.id} is {hypothesis.status}; only one that is {choices} can be {done}."
        )
