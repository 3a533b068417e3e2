"""The steps of a hypothesis that people take. Each one is journalled."""

from datetime import date
from typing import Any

from sqlmodel import col, select

from tracker.errors import StateError, UsageError
from tracker.hypotheses.load import frame_rows, get_hypothesis, hypothesis_row, redirects_of
from tracker.hypotheses.models import Hypothesis, Status
from tracker.hypotheses.repeats import choose_test, is_result_known
from tracker.hypotheses.request import NewHypothesis, past_day
from tracker.hypotheses.source_info import source_info
from tracker.hypotheses.wording import revert_or_keep, subject
from tracker.next_steps import BLANK, Field, Step
from tracker.phrases import Phrase, join, phrase
from tracker.store.tables.hypotheses import FrameRow, HypothesisRow
from tracker.store.transaction import Transaction


def find_repeat(tx: Transaction, new: NewHypothesis, *, even_if_cancelled: bool = False) -> int | None:
    """The record of the same test, whatever words came with it. Plans differ by their words too."""
    rows = select(HypothesisRow).filter_by(
        change=new.change, changed_on=new.changed_on, follows=None, voided_on=None
    )
    for row in tx.session.exec(rows.order_by(col(HypothesisRow.id))):
        is_same = row.fingerprint == new.fingerprint or (new.changed_on and _is_same_test(tx, row, new))
        if is_same and (even_if_cancelled or not row.cancelled_on):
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
    told = {"subject": subject(row.pages, row.change), "days": row.window_days}
    what = (
        phrase("{subject}, changed on {day}, window {days} days.", day=row.changed_on, **told)
        if row.changed_on
        else phrase("{subject}, planned, window {days} days.", **told)
    )
    tx.log("added" if row.changed_on else "planned", what, row.id)
    choose_test(tx, row.change, row.changed_on, newcomer=row.id)
    return row.id


def start(tx: Transaction, hypothesis_id: int, on: date | None = None) -> None:
    _require(get_hypothesis(tx, hypothesis_id), phrase("be started"), Status.PLANNED)
    row = hypothesis_row(tx, hypothesis_id)
    row.changed_on = past_day(tx, on)
    tx.log("started", phrase("Changed on {changed_on}.", changed_on=row.changed_on), row.id)
    choose_test(tx, row.change, row.changed_on, newcomer=row.id)


def cancel(tx: Transaction, hypothesis_id: int, why: str | None, log_lift_so_far: float | None) -> None:
    """Stop measuring a change that did happen. A measured test stays, or losers could be made to vanish."""
    hypothesis = get_hypothesis(tx, hypothesis_id)
    if hypothesis.results and hypothesis.status == Status.WAITING:
        raise StateError(
            phrase(
                "Hypothesis {id} has a result in {source}, so it cannot be cancelled. To stop waiting for "
                "the rest, use `{step}`.",
                id=hypothesis_id,
                source=hypothesis.results[0].frame.source,
                step=Step("resolve", hypothesis_id, discard=True, why=BLANK),
            )
        )
    _require(hypothesis, phrase("be cancelled"), Status.PLANNED, Status.RUNNING, Status.WAITING)
    if hypothesis.alarm:
        revert, kept = revert_or_keep(hypothesis_id)
        way = (
            phrase("It ends by itself.")
            if hypothesis.reverted_on
            else phrase("Use `{revert}`, or `{kept}`.", revert=revert, kept=kept)
        )
        raise StateError(
            phrase(
                "Hypothesis {id} has raised an alarm, so it cannot be cancelled. {way}",
                id=hypothesis_id,
                way=way,
            )
        )
    row = hypothesis_row(tx, hypothesis_id)
    row.cancelled_on, row.log_lift_when_stopped = tx.today, log_lift_so_far
    tx.log("cancelled", why or phrase("No reason given."), row.id)
    choose_test(tx, row.change, row.changed_on)


def keep(tx: Transaction, hypothesis_id: int, why: str) -> None:
    """Record the decision to keep a change, whatever was found, so that nobody is asked again."""
    hypothesis = get_hypothesis(tx, hypothesis_id)
    if not why.strip():
        raise UsageError(
            phrase("Say why it stays with {field}. The journal keeps it.", field=Field("why")), field="why"
        )
    if hypothesis.voided_on:
        raise StateError(phrase("Hypothesis {id} is void, so there is no change to keep.", id=hypothesis_id))
    if hypothesis.reverted_on:
        raise StateError(
            phrase(
                "Hypothesis {id} was reverted on {day}, so there is no change to keep.",
                id=hypothesis_id,
                day=hypothesis.reverted_on,
            )
        )
    if not (hypothesis.results or hypothesis.alarm):
        raise StateError(
            phrase(
                "Hypothesis {id} is {status}, with no result or alarm to decide on.",
                id=hypothesis_id,
                status=hypothesis.status,
            )
        )
    row = hypothesis_row(tx, hypothesis.follows or hypothesis_id)
    for kept in with_follow_ups(tx, row.id):
        kept.kept_on = kept.kept_on or tx.today
    tx.log("kept", why.strip(), row.id)


def note(tx: Transaction, hypothesis_id: int, text: str) -> None:
    if not text.strip():
        raise UsageError(phrase("The note is empty. Give its text."), field="text")
    tx.log("note", text.strip(), hypothesis_row(tx, hypothesis_id).id)


def extend(tx: Transaction, hypothesis_id: int, window_days: int) -> None:
    """Only before the window closes: extending after a look at the result is fishing for a win."""
    hypothesis = get_hypothesis(tx, hypothesis_id)
    if hypothesis.results or hypothesis.status in (Status.WAITING, Status.HELD):
        raise StateError(
            phrase(
                "The window of hypothesis {id} closed on {day}. Once it is measured, look again with "
                "`{step}`.",
                id=hypothesis_id,
                day=hypothesis.remeasure_on,
                step=Step("follow-up", hypothesis_id),
            )
        )
    _require(hypothesis, phrase("be extended"), Status.PLANNED, Status.RUNNING)
    require_open_design(tx, hypothesis)
    if window_days <= hypothesis.window_days:
        raise UsageError(
            phrase(
                "The window is already {days} days. Give its new, longer length.", days=hypothesis.window_days
            ),
            field="window",
        )
    hypothesis_row(tx, hypothesis_id).window_days = window_days
    for frame in frame_rows(tx, hypothesis_id):
        frame.detectable_lift = None
    tx.log(
        "extended",
        phrase("Window from {days} to {longer} days.", days=hypothesis.window_days, longer=window_days),
        hypothesis_id,
    )


def revert(tx: Transaction, hypothesis_id: int, on: date | None = None, why: str | None = None) -> None:
    row = hypothesis_row(tx, hypothesis_id)
    day = past_day(tx, on)
    if row.voided_on:
        raise StateError(phrase("Hypothesis {id} is void, so there is no change to revert.", id=row.id))
    if row.follows:
        raise StateError(
            phrase(
                "Hypothesis {id} is a follow-up. Record the revert on hypothesis {first}.",
                id=row.id,
                first=row.follows,
            )
        )
    if row.changed_on is None:
        raise StateError(
            phrase(
                "Hypothesis {id} never started. To drop the plan, use `{step}`.",
                id=row.id,
                step=Step("cancel"),
            )
        )
    if row.reverted_on:
        raise StateError(
            phrase(
                "Hypothesis {id} was already reverted on {day}. To correct that, use `{step}`.",
                id=row.id,
                day=row.reverted_on,
                step=Step("amend", row.id, reverted_on=day, reason=BLANK),
            )
        )
    if day < row.changed_on:
        raise UsageError(
            phrase(
                "The change was made on {changed_on}, so it cannot be reverted on {day}.",
                changed_on=row.changed_on,
                day=day,
            ),
            field="on",
        )
    for reverted in with_follow_ups(tx, row.id):
        reverted.reverted_on = day
    tx.log("reverted", join([phrase("Reverted on {day}.", day=day), why and why.rstrip()]), row.id)


def follow_up(tx: Transaction, hypothesis_id: int, window_days: int, settle_days: int) -> int:
    """Look at a measured change again, over another window."""
    first = hypothesis_row(tx, hypothesis_row(tx, hypothesis_id).follows or hypothesis_id)
    _require(get_hypothesis(tx, first.id), phrase("be followed up"), Status.MEASURED)
    again = {"follows": first.id, "window_days": window_days, "settle_days": settle_days}
    same = select(HypothesisRow.id).filter_by(**again, cancelled_on=None, voided_on=None)
    if (repeat := tx.session.exec(same).first()) is not None:
        return repeat
    fresh = {"fingerprint": "", "repeats": None, "author": tx.who, "added_on": tx.today}
    columns: dict[str, Any] = first.model_dump(exclude={"id"}) | again | fresh
    row = HypothesisRow(**columns)
    frames = frame_rows(tx, first.id)
    _insert(
        tx, row, [FrameRow(source=each.source, metric=each.metric, filters=each.filters) for each in frames]
    )
    window = get_hypothesis(tx, row.id).frame.window
    tx.log(
        "follow_up",
        phrase("A second look at hypothesis {id}, over {window}.", id=first.id, window=window),
        row.id,
    )
    return row.id


def with_follow_ups(tx: Transaction, hypothesis_id: int) -> list[HypothesisRow]:
    follow_ups = tx.session.exec(select(HypothesisRow).filter_by(follows=hypothesis_id))
    return [hypothesis_row(tx, hypothesis_id), *follow_ups]


def require_open_design(tx: Transaction, hypothesis: Hypothesis) -> None:
    """Choosing a window or a metric after a look at the result is fishing for a win."""
    if hypothesis.results or is_result_known(tx, hypothesis):
        raise StateError(
            phrase(
                "A result or an alarm of the change in hypothesis {id} has been seen, so its window and "
                "metric stay fixed. Once it is measured, look again with `{step}`.",
                id=hypothesis.id,
                step=Step("follow-up", hypothesis.id),
            )
        )


def _is_same_test(tx: Transaction, row: HypothesisRow, new: NewHypothesis) -> bool:
    """A window that was left to the config's default matches any, since that default may have changed."""
    design = set(row.pages), set(row.controls), redirects_of(row), row.settle_days
    if design != (set(new.pages), set(new.controls), new.redirects, new.settle_days):
        return False
    frames, known = frame_rows(tx, row.id), source_info(tx)
    default = known[frames[0].source].default_metric if frames[0].source in known else None
    return (
        (row.window_days == new.window_days or not new.window_given)
        and tuple(frame.source for frame in frames if frame.source) == new.sources
        and (frames[0].metric or default, frames[0].filters) == (new.metric or default, new.filters)
    )


def _insert(tx: Transaction, row: HypothesisRow, frames: list[FrameRow]) -> None:
    tx.session.add(row)
    tx.session.flush()
    for frame in frames:
        frame.hypothesis_id = row.id
        tx.session.add(frame)


def _require(hypothesis: Hypothesis, step: Phrase, *allowed: Status) -> None:
    if hypothesis.status not in allowed:
        *others, last = (phrase("{status}", status=status) for status in allowed)
        choices = phrase("{first} or {last}", first=others, last=last) if others else last
        raise StateError(
            phrase(
                "Hypothesis {id} is {status}; only one that is {choices} can {step}.",
                id=hypothesis.id,
                status=hypothesis.status,
                choices=choices,
                step=step,
            )
        )
