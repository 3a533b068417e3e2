"""How an imported table fits what its source already holds. Nothing is written here."""

from dataclasses import dataclass, replace
from datetime import date

import numpy as np

from tracker.days import Span
from tracker.hypotheses.grids import cut, days_of
from tracker.hypotheses.offers import offers
from tracker.pages import SITE
from tracker.sources.files.subsets import daily_traffic, lacks_most, main_metric
from tracker.sources.folding import fold
from tracker.sources.rows import Rows
from tracker.stats.panel import Panel
from tracker.store.daily import load_panel, month_of
from tracker.store.series import Scope, Series, coverage
from tracker.store.site import site_for
from tracker.store.work import Work

_LONGER_THAN_A_SPIKE_DAYS = 7


@dataclass(frozen=True)
class Fit:
    rows: Rows
    """Covering only their own pages, if they are a part of the stored site."""
    stored_is_a_part: bool = False
    warnings: tuple[str, ...] = ()


def fit_to_stored(work: Work, source: str, rows: Rows) -> Fit:
    series = Series(source, main_metric(rows), SITE if SITE in rows.addresses else "")
    stored = load_panel(work, series)
    if stored is None:
        return Fit(rows)
    pages = list(map(site_for(work, rows.addresses).key, rows.addresses))
    days = Span(date.fromordinal(int(rows.day.min())), date.fromordinal(int(rows.day.max())))
    new, replaced = _count_news(stored, rows, pages, series.metric, days)
    warnings = []
    if replaced:
        warnings.append(
            f"This replaces {replaced:,} stored daily values of {series.metric} in {source!r} with other "
            "numbers. If the files come from different services, give each a --source of its own."
        )
    own_pages_only = replace(rows, all_pages=False)
    offer = offers(work)[source]
    if not rows.all_pages or not (new or replaced or rows.values.keys() - offer.metrics):
        # What was said before must not come to cover more by being said again.
        return Fit(own_pages_only, warnings=tuple(warnings))

    is_a_part = lacks_most(set(pages), len(days), _daily_means(stored))
    if is_a_part:
        warnings.append(
            "This table lacks pages that carry over half of the stored traffic, so it is taken for a part of "
            "the site. Where it adds days, those pages are unknown, not zero."
        )
    stored_is_a_part = (
        (len(days) >= _LONGER_THAN_A_SPIKE_DAYS or days.overlaps(days_of(stored)))
        and not offer.fetched
        and Scope.SITE in coverage(work, series).values()
        and lacks_most(set(stored.pages), len(days_of(stored)), daily_traffic(rows, pages))
    )
    if stored_is_a_part:
        warnings.append(
            "Pages that are new here carry over half of this table's traffic, so earlier imports are taken "
            "for a part of the site. On their days, the new pages are unknown, not zero."
        )
    return Fit(own_pages_only if is_a_part else rows, stored_is_a_part, tuple(warnings))


def _daily_means(stored: Panel) -> dict[str, float]:
    known = ~np.isnan(stored.values)
    means = stored.values.sum(axis=1, where=known) / np.maximum(known.sum(axis=1), 1)
    return dict(zip(stored.pages, means.tolist(), strict=True))


def _count_news(stored: Panel, rows: Rows, pages: list[str], metric: str, days: Span) -> tuple[int, int]:
    """How many page-days get their first traffic or value, and how many another one."""
    row_of = {page: row for row, page in enumerate(stored.pages)}
    numbers = np.array([row_of.setdefault(page, len(row_of)) for page in pages], np.int64)
    months = sorted({month_of(day) for day in days})
    grids = fold(replace(rows, values={metric: rows.values[metric]}), numbers, months)
    new = replaced = 0
    for month, grid in zip(months, grids, strict=True):
        after, is_stored = grid.values[metric], grid.pages < len(stored.pages)
        before = np.full(after.shape, np.nan)
        before[is_stored] = cut(stored, days=month).values[grid.pages[is_stored]]
        differs = ~np.isnan(after) & (after != before)
        had_traffic = np.nan_to_num(before) != 0
        new += int((differs & ~had_traffic).sum())
        replaced += int((differs & had_traffic).sum())
    return new, replaced
