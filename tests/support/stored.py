"""What the project in the current folder holds."""

import numpy as np

from tracker.app.project import Project
from tracker.app.transactions import reading, writing
from tracker.days import Span
from tracker.store.daily import load_panel
from tracker.store.journal import entries
from tracker.store.query_rows import load_queries, query_days, query_texts
from tracker.store.series import Series, page_ids


def stored(source, metric, segment=""):
    """``{(page, day): value}`` for every value that is known."""
    with reading(Project.open()) as tx:
        panel = load_panel(tx, Series(source, metric, segment))
    if panel is None:
        return {}
    first = panel.start.toordinal()
    return {
        (panel.pages[row], panel.start.fromordinal(first + int(column))): float(panel.values[row, column])
        for row, column in np.argwhere(~np.isnan(panel.values))
    }


def stored_queries(source):
    """``{(day, page, query): clicks}``, and ``{(day, page): coverage}`` wherever that is not unknown."""
    with reading(Project.open()) as tx:
        if not (days := query_days(tx, source)):
            return {}, {}
        rows = load_queries(tx, source, Span(min(days), max(days)), page_ids(tx))
        texts, days = query_texts(tx, rows.query), list(rows.days)
    keys = zip(rows.day, rows.page, rows.query, strict=True)
    keys = [(days[day], rows.pages[page], texts[query]) for day, page, query in keys]
    known = {
        (days[day], rows.pages[page]): rows.coverage[page, day] for page, day in np.argwhere(rows.coverage)
    }
    return dict(zip(keys, rows.clicks.tolist(), strict=True)), known


def journalled(*actions):
    with reading(Project.open()) as tx:
        return [entry.action for entry in entries(tx, actions=actions)]


def as_first_released(source, **changes):
    """Leave only what version 0.1 remembered of a source's collection."""
    with writing(Project.open()) as tx:
        state = tx.fact(f"collected:{source}:")
        kept = {name: state[name] for name in ("definition", "first", "asked", "empty", "flags")}
        tx.remember(f"collected:{source}:", kept | changes)
