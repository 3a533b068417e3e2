"""The stored looks at live pages, and Google's crawls of them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta

from sqlalchemy import ColumnElement
from sqlmodel import col, func, select

from tracker.sources.page_state import PageState
from tracker.store.json_columns import decode, encode
from tracker.store.series import ensure_pages
from tracker.store.tables.daily import PageRow
from tracker.store.tables.live import CrawlRow, SnapshotRow
from tracker.store.transaction import Transaction

NO_ANSWER = 0
"""The status of a page that could be fetched before, and now cannot."""

_LAST_UNCHANGED = "live_last_unchanged"
_KEPT_EVERY = timedelta(28)


@dataclass(frozen=True)
class Snapshot:
    page: str
    taken_on: date
    state: PageState


def snapshots_of(tx: Transaction, pages: Collection[str]) -> dict[str, list[Snapshot]]:
    """Oldest first. A page that has none is left out."""
    found = defaultdict(list)
    for snapshot in _snapshots(tx, col(PageRow.key).in_(pages)):
        found[snapshot.page].append(snapshot)
    return dict(found)


def latest_snapshots(tx: Transaction, pages: Collection[str]) -> dict[str, Snapshot]:
    last = select(func.max(SnapshotRow.id)).join(PageRow).where(col(PageRow.key).in_(pages))
    ids = tx.session.exec(last.group_by(col(SnapshotRow.page_id))).all()
    return {snapshot.page: snapshot for snapshot in _snapshots(tx, col(SnapshotRow.id).in_(ids))}


def store_snapshots(
    tx: Transaction, states: Mapping[str, PageState], untested: Collection[str] = ()
) -> dict[str, list[Snapshot]]:
    """Returns all the snapshots of the pages that look different.

    Hundreds of ``untested`` pages are seen every day, so of their unchanged looks only the first, the last
    and one a month are kept.
    """
    latest, ids = latest_snapshots(tx, states), ensure_pages(tx, states)
    unstored: dict[str, str] = dict(tx.fact(_LAST_UNCHANGED) or {})
    changed = []

    def keep(page: str, day: date, state: PageState) -> None:
        tx.session.add(SnapshotRow(page_id=ids[page], taken_on=day, state=encode(state)))

    for page, state in states.items():
        last, looked = latest.get(page), unstored.pop(page, None)
        if last is None:
            if state.status != NO_ANSWER:
                keep(page, tx.today, state)
        elif replace(last.state, text_hash=state.text_hash) != state:
            if looked:
                keep(page, date.fromisoformat(looked), last.state)
            keep(page, tx.today, state)
            changed.append(page)
        elif last.taken_on != tx.today:
            if page in untested and tx.today - last.taken_on < _KEPT_EVERY:
                unstored[page] = str(tx.today)
            else:
                keep(page, tx.today, state)
    tx.remember(_LAST_UNCHANGED, unstored)
    return snapshots_of(tx, changed)


def _snapshots(tx: Transaction, wanted: ColumnElement[bool]) -> Iterator[Snapshot]:
    query = select(PageRow.key, SnapshotRow).join(SnapshotRow).where(wanted)
    for page, row in tx.session.exec(query.order_by(col(SnapshotRow.id))):
        yield Snapshot(page, row.taken_on, decode(PageState, row.state))


def crawls_of(tx: Transaction, pages: Collection[str]) -> dict[str, list[CrawlRow]]:
    query = select(PageRow.key, CrawlRow).join(CrawlRow).where(col(PageRow.key).in_(pages))
    found = defaultdict(list)
    for page, row in tx.session.exec(query.order_by(col(CrawlRow.id))):
        found[page].append(row)
    return dict(found)


def store_crawls(tx: Transaction, crawled: Mapping[str, date | None]) -> None:
    ids = ensure_pages(tx, crawled)
    for page, day in crawled.items():
        tx.session.add(CrawlRow(page_id=ids[page], asked_on=tx.today, crawled_on=day))
