"""Reading the journal. ``Transaction.log`` appends to it, and the database refuses any edit."""

import json
from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, datetime
from functools import cache
from typing import Any

from sqlmodel import col, func, select

from tracker.days import Span
from tracker.phrases import Recalled
from tracker.store.memory import Watched
from tracker.store.tables.journal import PHRASE, JournalRow
from tracker.store.transaction import Transaction


@dataclass(frozen=True)
class Entry:
    id: int
    at: datetime
    day: date
    who: str
    action: str
    hypothesis: int | None
    message: str
    """A phrase, unless it is someone's own words or an older version wrote it."""
    details: dict[str, Any]


def version_of(tx: Transaction, actions: Collection[str]) -> str:
    """It changes with each new entry of those actions."""
    return tx.contents(_latest(*actions))


@cache
def _latest(*actions: str) -> Watched:
    latest = select(func.max(JournalRow.id)).where(col(JournalRow.action).in_(actions))
    return Watched(select(JournalRow).where(JournalRow.id == latest.scalar_subquery()))


def entry_ids(tx: Transaction, actions: Collection[str], *, first: bool = False) -> dict[int | None, int]:
    """Each hypothesis's last entry of those actions, or its first."""
    ids = select(col(JournalRow.hypothesis_id), (func.min if first else func.max)(JournalRow.id))
    ids = ids.where(col(JournalRow.action).in_(actions)).group_by(col(JournalRow.hypothesis_id))
    return dict(json.loads(tx.contents(Watched(ids))))


def entries(
    tx: Transaction,
    *,
    hypothesis: int | None = None,
    actions: Collection[str] = (),
    days: Span | None = None,
    after_id: int = 0,
    latest: int | None = None,
) -> list[Entry]:
    """The matching entries, oldest first."""
    query = select(JournalRow).where(JournalRow.id > after_id)
    if hypothesis is not None:
        query = query.where(JournalRow.hypothesis_id == hypothesis)
    if actions:
        query = query.where(col(JournalRow.action).in_(actions))
    if days is not None:
        query = query.where(col(JournalRow.day).between(days.first, days.last))
    rows = tx.session.exec(query.order_by(col(JournalRow.id).desc()).limit(latest)).all()
    return list(map(_entry, reversed(rows)))


def _entry(row: JournalRow) -> Entry:
    details = dict(row.details)
    stored = details.pop(PHRASE, None)
    message = Recalled(row.message, stored) if stored else row.message
    return Entry(row.id, row.at, row.day, row.who, row.action, row.hypothesis_id, message, details)
