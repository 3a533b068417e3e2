"""How an imported table fits what its source already holds. Nothing is written here."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import compress

import numpy as np

from tracker.days import Span, month_of
from tracker.hypotheses.source_info import source_info
from tracker.next_steps import Field
from tracker.pages import SITE
from tracker.phrases import phrase
from tracker.sources.files.completeness import daily_traffic, lacks_most, main_metric
from tracker.sources.rows import Rows, fold
from tracker.store.daily import StoredSeries
from tracker.store.series import Coverage, Series, coverage
from tracker.store.site import site_for
from tracker.store.transaction import Transaction

_LONGER_THAN_A_SPIKE_DAYS = 7


@dataclass(frozen=True)
class Reconciled:
    rows: Rows
    """Covering only their own pages, if they are a part of the stored site."""
    stored_is_a_part: bool = False
    warnings: tuple[str, ...] = ()
    is_a_part: bool = False


@dataclass
class _Changes:
    """Counts of page-days."""

    given: int = 0
    new: int = 0
    """Those that get their first traffic or value."""
    replaced: int = 0
    dropped: int = 0
    """Those of the table's own pages and days that have stored traffic, but no row."""
    days_with_drops: set[date] = field(default_factory=set)

    @property
    def are_corrections(self) -> bool:
        """A fresh export loses a row here and there. A list of mended rows leaves out most."""
        return 2 * self.dropped >= self.given


def reconcile(tx: Transaction, source: str, rows: Rows) -> Reconciled:
    series = Series(source, main_metric(rows), SITE if SITE in rows.addresses else "")
    stored = StoredSeries(tx, series)
    if not stored:
        return Reconciled(rows)
    pages = list(map(site_for(tx, rows.addresses).key, rows.addresses))
    days = Span(date.fromordinal(int(rows.day.min())), date.fromordinal(int(rows.day.max())))
    changes = _count_changes(stored, rows, pages, series.metric, days)
    warnings = list(_about_changes(changes, series))
    if changes.are_corrections:
        rows = replace(rows, complete_days=rows.complete_days - changes.days_with_drops)
    is_part = lacks_most(set(pages), len(days), _daily_means(stored))
    own_pages_only = replace(rows, all_pages=False)
    info = source_info(tx)[source]
    if not rows.all_pages or not (changes.new or changes.replaced or rows.values.keys() - info.metrics):
        # What was said before must not come to cover more by being said again.
        return Reconciled(own_pages_only, warnings=tuple(warnings), is_a_part=is_part)

    if is_part:
        warnings.append(
            phrase(
                "This table lacks pages that carry over half of the stored traffic, so it is taken for a "
                "part of the site. Where it adds days, those pages are unknown, not zero."
            )
        )
    stored_is_a_part = (
        (len(days) >= _LONGER_THAN_A_SPIKE_DAYS or days.overlaps(stored.days))
        and not info.fetched
        and Coverage.SITE in coverage(tx, series).values()
        and lacks_most(set(stored.pages), len(stored.days), daily_traffic(rows, pages))
    )
    if stored_is_a_part:
        warnings.append(
            phrase(
                "Pages that are new here carry over half of this table's traffic, so earlier imports are "
                "taken for a part of the site. On their days, the new pages are unknown, not zero."
            )
        )
    return Reconciled(own_pages_only if is_part else rows, stored_is_a_part, tuple(warnings), is_part)


def is_a_part(tx: Transaction, source: str, rows: Rows) -> bool:
    """Whether the table lacks pages that carry most of the stored traffic."""
    stored = StoredSeries(tx, Series(source, main_metric(rows)))
    pages = set(map(site_for(tx, rows.addresses).key, rows.addresses))
    return lacks_most(pages, len(rows.days_with_rows), _daily_means(stored))


def _about_changes(changes: _Changes, series: Series) -> Iterator[str]:

    if changes.replaced:
        yield (
            phrase(
                "This replaces {count:,} stored daily values of {metric} in {source!r} with other numbers. "
                "If the files come from different services, give each a {field} of its own.",
                count=changes.replaced,
                metric=series.metric,
                source=series.source,
                field=Field("source"),
            )
        )
    if changes.dropped:
        fate = (
            phrase(
                "They are kept, since so many gaps make it a list of corrections. A row with 0 clears one."
            )
            if changes.are_corrections
            else phrase("They become zero.")
        )
        yield phrase(
            "Its pages and days have {count:,} stored daily values of {metric} in {source!r} that it has no "
            "row for. {fate}",
            count=changes.dropped,
            metric=series.metric,
            source=series.source,
            fate=fate,
        )


def _daily_means(stored: StoredSeries) -> dict[str, float]:
    return dict(zip(stored.pages, stored.means().tolist(), strict=True))


def _count_changes(stored: StoredSeries, rows: Rows, pages: list[str], metric: str, days: Span) -> _Changes:
    row_of = {page: row for row, page in enumerate(stored.pages)}
    numbers = np.array([row_of.setdefault(page, len(row_of)) for page in pages], np.int64)
    own = np.unique(numbers)
    is_stored = own < len(stored.pages)
    held = [stored.pages[row] for row in own[is_stored].tolist()]
    months = sorted({month_of(day) for day in days})
    grids = fold(replace(rows, values={metric: rows.values[metric]}), numbers, months)
    changes, complete = _Changes(), rows.complete_days & rows.days_with_rows
    for month, grid in zip(months, grids, strict=True):
        before, after = np.full((2, len(own), len(month)), np.nan)
        before[is_stored] = stored.panel(held, month).values
        has_row, with_rows = np.zeros(after.shape, bool), np.searchsorted(own, grid.pages)
        after[with_rows], has_row[with_rows] = grid.values[metric], grid.has_row
        differs = ~np.isnan(after) & (after != before)
        had_traffic = np.nan_to_num(before) != 0
        dropped = had_traffic & ~has_row & np.array([day in complete for day in month])
        changes.given += int(has_row.sum())
        changes.new += int((differs & ~had_traffic).sum())
        changes.replaced += int((differs & had_traffic).sum())
        changes.dropped += int(dropped.sum())
        changes.days_with_drops.update(compress(month, dropped.any(axis=0)))
    return changes
