"""Store what a source or a file delivered."""

from collections.abc import Iterable
from datetime import date

import numpy as np

from tracker.pages import SITE
from tracker.sources.rows import Rows, fold
from tracker.store.daily import Delivery, merge_month, month_of
from tracker.store.series import Coverage, Series, ensure_pages
from tracker.store.site import adopt_site
from tracker.store.transaction import Transaction


def store_rows(
    tx: Transaction,
    source: str,
    rows: Rows,
    *,
    segment: str = "",
    fetched: Iterable[date] = (),
    empty_days_are_zero: bool = False,
) -> bool:
    """Returns whether anything changed.

    ``fetched`` names the days that a service was asked for. Its answer replaces all that was stored for
    them, while a file never erases a page that it does not name.
    """
    site = adopt_site(tx, rows.addresses)
    keys = [site.key(address) for address in rows.addresses]
    if keys == [SITE]:
        segment = SITE  # Apart from the pages, or their coverage would make its missing days zeros.
    id_of = ensure_pages(tx, keys)
    page_of_address = np.array([id_of[key] for key in keys], np.int64)

    with_rows = rows.days_with_rows
    complete = rows.complete_days if empty_days_are_zero else rows.complete_days & with_rows
    scopes = dict.fromkeys(fetched, Coverage.EMPTY)
    speaks_for = None if scopes and rows.all_pages else np.unique(page_of_address)
    scopes |= dict.fromkeys(with_rows, Coverage.PAGES)
    scopes |= dict.fromkeys(complete, Coverage.SITE if rows.all_pages else Coverage.PAGES)

    months = sorted({month_of(day) for day in scopes})
    changed = False
    for month, grid in zip(months, fold(rows, page_of_address, months), strict=True):
        days = {day: scopes[day] for day in month if day in scopes}
        is_complete = np.array([day in complete for day in month])
        for metric, values in grid.values.items():
            delivery = Delivery(month, grid.pages, values, grid.has_row, days, is_complete, speaks_for)
            changed |= merge_month(tx, Series(source, metric, segment), delivery)
    return changed
