"""The stored looks at live pages, and Google's crawls of them."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date

from sqlmodel import col, select

from tracker.sources.page_state import PageState
from tracker.store.json_columns import decode, encode
from tracker.store.series import ensure_pages
from tracker.store.tables.daily import PageRow
from tracker.store.tables.live import CrawlRow, SnapshotRow
from tracker.store.transaction import Transaction


@dataclass(frozen=True)
class Snapshot:
    page: str
    taken_on: date
    state: PageState


def snapshots_of(tx: Transaction, pages: Collection[str]) -> dict[str, list[Snapshot]]:
    """Oldest first. A page that has none is left out."""
    query = select(PageRow.key, SnapshotRow).join(SnapshotRow).where(col(PageRow.key).in_(pages))
    found = defaultdict(list)
    for page, row in tx.session.exec(query.order_by(col(SnapshotRow.id))):
        found[page].append(Snapshot(page, row.taken_on, decode(PageState, row.state)))
    return dict(found)


def store_snapshots(tx: Transaction, states: Mapping[str, PageState]) -> None:
    known, ids = snapshots_of(tx, states), ensure_pages(tx, states)
    for page, state in states.items():
        if known.get(page, [])[-1:] != [Snapshot(page, tx.today, state)]:
            tx.session.add(SnapshotRow(page_id=ids[page], taken_on=tx.today, state=encode(state)))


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
