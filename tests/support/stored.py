"""What the project in the current folder holds."""

import numpy as np

from tracker.app.project import Project
from tracker.app.transactions import reading, writing
from tracker.store.daily import load_panel
from tracker.store.journal import entries
from tracker.store.series import Series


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


def journalled(*actions):
    with reading(Project.open()) as tx:
        return [entry.action for entry in entries(tx, actions=actions)]


def as_first_released(source, **changes):
    """Leave only what version 0.1 remembered of a source's collection."""
    with writing(Project.open()) as tx:
        state = tx.fact(f"collected:{source}:")
        kept = {name: state[name] for name in ("definition", "first", "asked", "empty", "flags")}
        tx.remember(f"collected:{source}:", kept | changes)
