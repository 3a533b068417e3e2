"""A few days that lie far from all others have a mistyped year. Stored, they would stretch every table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import pairwise

import numpy as np

from tracker.days import Span
from tracker.errors import FileError
from tracker.next_steps import Field
from tracker.phrases import phrase
from tracker.sources.rows import Rows
from tracker.store.series import all_series, days_with_data
from tracker.store.transaction import Transaction

_GAP_DAYS = 180
STRAY_DAYS = 3
_FAR_DAYS = 5 * 365  # So far off, even a month of days is a stray.
_LONG_AGO_DAYS = 15 * 365


def without_strays(tx: Transaction, source: str, tables: Sequence[Rows]) -> list[Rows]:
    """Refuses a table that holds nothing else."""
    own = frozenset().union(*(rows.days_with_rows for rows in tables))
    stored = {day for each in all_series(tx) if each.source == source for day in days_with_data(tx, each)}
    strays = own.intersection(_strays(own, stored, tx.today))
    return [_without(rows, strays) if strays & rows.days_with_rows else rows for rows in tables]


def runs_of(days: Sequence[date]) -> list[Sequence[date]]:
    """Sorted days, split at each long gap."""
    gaps = [at for at, (one, other) in enumerate(pairwise(days), 1) if (other - one).days > _GAP_DAYS]
    return [days[start:end] for start, end in pairwise([0, *gaps, len(days)])]


def _strays(own: frozenset[date], stored: set[date], today: date) -> Iterator[date]:
    runs = runs_of(sorted(own | stored))
    main = max(runs, key=lambda run: (len(run), -abs(today - run[-1])))
    is_daily = 2 * len(main) > (main[-1] - main[0]).days  # Orders may well come months apart.
    for run in runs:
        gap = max(run[0] - main[-1], main[0] - run[-1]).days
        is_few = len(run) <= STRAY_DAYS
        is_resumed = main[-1] < run[0] <= today and own.isdisjoint(main)
        is_far = (is_few and is_daily and len(main) > 2 * len(run)) or (gap > _FAR_DAYS and len(run) <= 31)
        if (gap > 0 and is_far and not is_resumed) or (is_few and (today - run[-1]).days > _LONG_AGO_DAYS):
            yield from run


def _without(rows: Rows, strays: frozenset[date]) -> Rows:
    is_stray = np.isin(rows.day, [day.toordinal() for day in strays])
    example = rows.place(int(is_stray.argmax()))
    if is_stray.all():
        raise FileError(
            phrase(
                "The rows given, such as {example}, lie far from all other days. Check their year. If it is "
                "right, import the days between as well, or give them a {field} of their own.",
                example=example,
                field=Field("source"),
            )
        )
    kept = rows.only(~is_stray)
    span = Span(min(kept.days_with_rows), max(kept.days_with_rows))
    warning = phrase(
        "Left out {count:,} of the rows, such as {example}, for lying far from all other days. If their "
        "year is mistyped, mend it and import the file again.",
        count=int(is_stray.sum()),
        example=example,
    )
    whole = frozenset(day for day in rows.complete_days if day in span)
    return replace(kept, complete_days=whole, warnings=(*rows.warnings, warning))
