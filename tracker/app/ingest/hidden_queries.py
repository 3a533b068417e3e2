"""Sums of named queries run low. They may stand in for pages' totals, but never mix with true ones."""

from dataclasses import replace
from itertools import compress

import numpy as np

from tracker.hypotheses.source_info import source_info
from tracker.metrics import CLICKS, IMPRESSIONS
from tracker.phrases import phrase
from tracker.sources.files.completeness import daily_traffic
from tracker.sources.rows import Rows, fold
from tracker.stats.arrays import Ints
from tracker.store.months import months_of, read_month, values_of
from tracker.store.query_blocks import read_block
from tracker.store.query_rows import query_days
from tracker.store.series import Series, days_with_data, page_ids, series_id
from tracker.store.site import site_for
from tracker.store.transaction import Transaction

_RECENT_DAYS = 28
_ROUNDING = 1e-6


def usable_as_totals(tx: Transaction, source: str, sums: Rows) -> tuple[Rows | None, list[str]]:
    """The sums of the pages that have no true totals, and what to say about the others.

    Those pages get no sums on new days either: beside their totals, the sums would look like a fall.
    """
    info = source_info(tx).get(source)
    if info is None or not info.has_data:
        return sums, []
    metrics = [metric for metric in (CLICKS, IMPRESSIONS) if metric in sums.values]
    stored_days = {day for metric in metrics for day in days_with_data(tx, Series(source, metric))}
    new_days = sums.days_with_rows - stored_days
    keys, id_of = list(map(site_for(tx, sums.addresses).key, sums.addresses)), page_ids(tx)
    page = np.array([id_of.get(key, 0) for key in keys], np.int64)  # No stored page has the id 0.
    has_totals = np.isin(
        page, [each for metric in metrics for each in _with_totals(tx, source, metric, sums, page)]
    )
    traffic = daily_traffic(sums, keys)
    theirs = set(compress(keys, has_totals))
    is_most = info.fetched or sum(map(traffic.__getitem__, theirs)) > sum(traffic.values()) / 2
    if not (theirs or is_most):
        if new_days == sums.days_with_rows and stored_days - query_days(tx, source).keys():
            return sums, [
                phrase(
                    "Sums of named queries now stand as the totals of {count:,} days. If the days that "
                    "{source!r} held before include the hidden queries, import page totals for these too.",
                    count=len(new_days),
                    source=source,
                )
            ]
        return sums, []
    warnings: list[str] = []
    if new_days:
        whose = (
            phrase("The pages' totals")
            if is_most
            else phrase("{count:,} of the pages' totals", count=len(theirs))
        )
        warnings.append(
            phrase(
                "{totals} stay unknown on {count:,} days from {first} to {last}: this table lacks the "
                "hidden queries, which {source!r} counts. Its queries are kept. Import totals by page for "
                "those days.",
                totals=whose,
                count=len(new_days),
                first=min(new_days),
                last=max(new_days),
                source=source,
            )
        )
    if is_most:
        return None, warnings
    others = sums.only(~has_totals[sums.address])
    used, address = np.unique(others.address, return_inverse=True)
    addresses = [sums.addresses[index] for index in used]
    others = replace(others, addresses=addresses, address=address.astype(np.int32), all_pages=False)
    return others if len(others) else None, warnings


def _with_totals(tx: Transaction, source: str, metric: str, sums: Rows, page: Ints) -> set[int]:
    """The pages that on some day hold more than their named queries, be it the stored ones or the table's."""
    held = query_days(tx, source)
    months = months_of({*sums.days_with_rows, *list(held)[-_RECENT_DAYS:]})
    grids = fold(replace(sums, values={metric: sums.values[metric]}), page, months)
    stored_id, found = series_id(tx, Series(source, metric)), set[int]()
    for month, grid in zip(months, grids, strict=True):
        ids, totals = read_month(tx, stored_id, month)
        named = values_of(ids, grid.pages, grid.values[metric], np.full(len(month), np.nan))
        for offset, day in enumerate(month):
            if day in held:
                named[:, offset] = np.fmax(named[:, offset], read_block(tx, source, day).sums(metric, ids))
        found.update(ids[(totals > named + _ROUNDING).any(axis=1)].tolist())
    return found
