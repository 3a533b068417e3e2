"""Daily numbers in and out, a month of all pages at a time."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date

import numpy as np

from tracker.days import ALL_DAYS, Span
from tracker.pages import SITE
from tracker.sources.rows import Rows, fold
from tracker.stats.arrays import Floats, Ints, Mask
from tracker.stats.panel import Panel
from tracker.store.months import (
    absent_page,
    days_where,
    delete_rows,
    held_pages,
    months_of,
    no_traffic,
    read_block,
    read_month,
    values_of,
)
from tracker.store.series import (
    Coverage,
    Series,
    coverage,
    days_with_data,
    ensure_pages,
    ensure_series,
    page_ids,
    series_id,
)
from tracker.store.site import adopt_site
from tracker.store.transaction import Transaction
from tracker.store.undo import Overwritten, overwrite

_BYTES_A_PAGE = 200  # Of its name and its id.


@dataclass(frozen=True, eq=False)
class _Delivery:
    """What a source or a file says about one month of one metric."""

    month: Span
    pages: Ints
    """The pages that have rows in the month."""
    values: Floats
    """Pages × days of the month. NaN where the row is absent or its value blank."""
    has_row: Mask
    days: Mapping[date, Coverage]
    """The days that it speaks of."""
    complete: Mask
    """Per day, whether an absent row means no traffic."""
    speaks_for: Ints | None
    """The pages whose stored values an absent row replaces. None is all of them."""


class StoredSeries:
    """A series up to today, as compact as it is stored. Only the pages that are asked for are spread out."""

    def __init__(self, tx: Transaction, series: Series, since: date = date.min) -> None:
        scopes, stored_id = days_with_data(tx, series), series_id(tx, series)
        months = months_of(day for day in scopes if day >= since)
        self._months = [
            (month, absent_page(series, month, scopes), *read_block(tx, stored_id, month)) for month in months
        ]
        held = {each for _, _, ids, _ in self._months for each in ids.tolist()}
        self._id_of = {key: each for key, each in page_ids(tx).items() if each in held} if months else {}
        self.pages = sorted(self._id_of)
        self.days = (
            Span(max(min(scopes), since, months[0].first), max(scopes))
            if months
            else Span(date.max, date.min)
        )

    def __bool__(self) -> bool:
        return bool(self._months)

    @property
    def nbytes(self) -> int:
        blocks = (ids.nbytes + block.masks.nbytes + block.values.nbytes for *_, ids, block in self._months)
        return sum(blocks) + _BYTES_A_PAGE * len(self.pages)

    def panel(self, pages: Sequence[str], days: Span | None = None) -> Panel:
        """By default on all its days. Any other is unknown."""
        wanted, days = np.array([self._id_of.get(page, -1) for page in pages], np.int64), days or self.days
        # Laid out by day, because choosing controls reads a few weeks of every page.
        values = np.full((len(days), len(pages)), np.nan).T
        for month, absent, ids, block in self._months:
            shared = Span(
                max(each.first for each in (month, days, self.days)),
                min(each.last for each in (month, days, self.days)),
            )
            if len(shared):
                target, source = (_columns(shared, span) for span in (days, month))
                rows = np.flatnonzero(np.isin(wanted, ids))
                values[:, target] = absent[source]
                values[rows, target] = block.grid(np.searchsorted(ids, wanted[rows]))[:, source]
        return Panel(pages, days.first, values)

    def totals(self, pages: Sequence[str]) -> Floats:
        """Each page's sum over its known days."""
        sums = np.zeros(max(self._id_of.values(), default=0) + 1)
        for _, _, held, block in self._months:
            sums[held] += block.sums()
        return sums[[self._id_of.get(page, 0) for page in pages]]  # No page has the id 0.

    def means(self) -> Floats:
        """Each page's mean over its known days, or zero."""
        sums, days = np.zeros((2, len(self.pages)))
        for month, *_ in self._months:
            values = self.panel(self.pages, month).values
            sums += np.nansum(values, axis=1)
            days += (~np.isnan(values)).sum(axis=1)
        return sums / np.maximum(days, 1)


def _columns(days: Span, within: Span) -> slice:
    return slice((days.first - within.first).days, (days.last - within.first).days + 1)


def load_panel(
    tx: Transaction, series: Series, also: Iterable[str] = (), since: date = date.min
) -> Panel | None:
    """The days up to today of every stored page, and of the pages in ``also``. None if there are none."""
    stored = StoredSeries(tx, series, since)
    return stored.panel(sorted({*stored.pages, *also})) if stored else None


def store_rows(
    tx: Transaction,
    source: str,
    rows: Rows,
    *,
    segment: str = "",
    fetched: Iterable[date] = (),
    empty_days_are_zero: bool = False,
    overwritten: Overwritten | None = None,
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

    months = months_of(scopes)
    changed = False
    for month, grid in zip(months, fold(rows, page_of_address, months), strict=True):
        days = {day: scopes[day] for day in month if day in scopes}
        is_complete = np.array([day in complete for day in month])
        for metric, values in grid.values.items():
            delivery = _Delivery(month, grid.pages, values, grid.has_row, days, is_complete, speaks_for)
            changed |= _merge_month(tx, Series(source, metric, segment), delivery, overwritten)
    return changed


def _merge_month(
    tx: Transaction, series: Series, delivery: _Delivery, overwritten: Overwritten | None
) -> bool:
    """Lay a delivery over what is stored, day by day. Returns whether anything changed."""
    stored_id = ensure_series(tx, series)
    month, scopes = delivery.month, coverage(tx, series, delivery.month)
    old_ids, old_values = read_month(tx, stored_id, month)
    ids = np.union1d(old_ids, delivery.pages)
    if delivery.speaks_for is not None and Coverage.PAGES in delivery.days.values():
        ids = np.union1d(ids, delivery.speaks_for)  # Coverage cannot vouch for their zeros, so store them.
    before = values_of(ids, old_ids, old_values, absent_page(series, month, scopes))
    after = _merged(before, ids, delivery, no_traffic(series))

    differs = (before != after) & ~(np.isnan(before) & np.isnan(after))
    is_first = ~np.isin(delivery.pages, old_ids)  # Even with no traffic, it lengthens the list of pages.
    is_news = differs.any(axis=1) | np.isin(ids, delivery.pages[is_first])
    changed_days = differs.any(axis=0) | delivery.has_row[is_first].any(axis=0)
    widened = {
        day: min(scope, scopes.get(day, scope), key=list(Coverage).index)
        for day, scope in delivery.days.items()
    }
    revised = {
        day: scope for day, scope in widened.items() if scope != scopes.get(day) or changed_days[day.day - 1]
    }
    overwrite(tx, series, month, ids[is_news], after[is_news], revised, overwritten)
    return bool(revised)


def narrow_coverage(
    tx: Transaction, series: Series, days: Span | set[date] = ALL_DAYS, overwritten: Overwritten | None = None
) -> None:
    """Record that the stored days do not speak for the whole site, only for the pages that are held."""
    stored_id, scopes = ensure_series(tx, series), coverage(tx, series)
    whole_site = [day for day, scope in scopes.items() if scope == Coverage.SITE and day in days]
    held = held_pages(tx, series)
    for month in months_of(whole_site):
        # Coverage will no longer vouch for the zeros of a page without rows that month.
        quiet = np.setdiff1d(held, read_block(tx, stored_id, month)[0])
        zeros = np.tile(absent_page(series, month, scopes), (len(quiet), 1))
        narrowed = {day: Coverage.PAGES for day in whole_site if day in month}
        overwrite(tx, series, month, quiet, zeros, narrowed, overwritten)


def forget_days(tx: Transaction, series: Series, days: Span | set[date]) -> set[date]:
    """Make them unknown for every page. Returns those that were held."""
    stored_id, scopes = ensure_series(tx, series), coverage(tx, series)
    gone = {day for day in scopes if day in days}
    for month in months_of(gone):
        ids, values = read_month(tx, stored_id, month)
        forgotten = {day: Coverage.DROPPED for day in month if day in gone}
        values = np.where([day in gone for day in month], np.nan, values)
        left = absent_page(series, month, scopes | forgotten)
        is_needless = np.isnan(values).all(axis=1) & np.isnan(left).all()
        overwrite(tx, series, month, ids[~is_needless], values[~is_needless], forgotten)
        delete_rows(tx, stored_id, month, ids[is_needless])
    return {day for day in gone if scopes[day] != Coverage.EMPTY}


def forget_pages(tx: Transaction, series: Series, pages: Ints, days: Span) -> set[date]:
    """Make those pages unknown on those days. Returns the days on which any was known."""
    stored_id, scopes = ensure_series(tx, series), days_with_data(tx, series, through=date.max)
    chosen, changed, emptied = {day for day in scopes if day in days}, set[date](), set[date]()
    for month in months_of(chosen):
        ids, values = read_month(tx, stored_id, month)
        theirs = values_of(pages, ids, values, absent_page(series, month, scopes))
        is_chosen = np.array([day in chosen for day in month])
        revised = days_where(month, is_chosen & ~np.isnan(theirs))
        if revised:
            blanked = np.where(is_chosen, np.nan, theirs)
            overwrite(tx, series, month, pages, blanked, {day: scopes[day] for day in revised})
        changed |= revised
        emptied |= revised - days_where(month, ~np.isnan(values[~np.isin(ids, pages)]))
    if changed and len(chosen) < len(scopes):  # Or the site's sum would fall by these pages on these days.
        narrow_coverage(tx, series, chosen)
    forget_days(tx, series, {day for day in emptied if scopes[day] == Coverage.PAGES})
    return changed


def _merged(before: Floats, ids: Ints, delivery: _Delivery, nothing: float) -> Floats:
    rows = np.searchsorted(ids, delivery.pages)
    absent = np.ones(before.shape, bool)
    absent[rows] = ~delivery.has_row
    spoken_for = np.isin(ids, ids if delivery.speaks_for is None else delivery.speaks_for)
    whole_site = np.array([delivery.days.get(day) == Coverage.SITE for day in delivery.month])
    emptied = (spoken_for[:, None] & delivery.complete) | (np.isnan(before) & whole_site)
    after = np.where(absent & emptied, nothing, before)
    after[rows] = np.where(np.isnan(delivery.values), after[rows], delivery.values)
    return after
