"""The stored looks at live pages, and Google's crawls of them."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import date

from sqlmodel import col, select

from tracker.sources.page_state import PageState
from tracker.store.coding import decode, encode
from tracker.store.series import ensure_pages
from tracker.store.tables.daily import PageRow
from tracker.store.tables.live import CrawlRow, SnapshotRow
from tracker.store.work import Work


@dataclass(frozen=True)
class Snapshot:
    page: str
    taken_on: date
    state: PageState


def snapshots_of(work: Work, pages: Collection[str]) -> dict[str, list[Snapshot]]:
    """Oldest first. A page that has none is left out."""
    query = select(PageRow.key, SnapshotRow).join(SnapshotRow).where(col(PageRow.key).in_(pages))
    found = defaultdict(list)
    for page, row in work.session.exec(query.order_by(col(SnapshotRow.id))):
        found[page].append(Snapshot(page, row.taken_on, decode(PageState, row.state)))
    return dict(found)


def store_snapshots(work: Work, states: Mapping[str, PageState]) -> None:
    known, ids = snapshots_of(work, states), ensure_pages(work, states)
    for page, state in states.items():
        if known.get(page, [])[-1:] != [Snapshot(page, work.today, state)]:
            work.session.add(SnapshotRow(page_id=ids[page], taken_on=work.today, state=encode(state)))


def crawls_of(work: Work, pages: Collection[str]) -> dict[str, list[CrawlRow]]:
    query = select(PageRow.key, CrawlRow).join(CrawlRow).where(col(PageRow.key).in_(pages))
    found = defaultdict(list)
    for page, row in work.session.exec(query.order_by(col(CrawlRow.id))):
        found[page].append(row)
    return dict(found)


def store_crawls(work: Work, crawled: Mapping[str, date | None]) -> None:
    ids = ensure_pages(work, crawled)
    for page, day in crawled.items():
        work.session.add(CrawlRow(page_id=ids[page], asked_on=work.today, crawled_on=day))
