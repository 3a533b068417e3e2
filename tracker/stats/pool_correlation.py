"""How far the errors of tests go together, judged by the same pages' pretended tests."""

from collections.abc import Sequence

import numpy as np

from tracker.stats.arrays import Floats, filled
from tracker.stats.placebos import Placebos

UNKNOWN_CORRELATION = 0.15  # For a result that kept no placebos.
_PRIOR_CORRELATION = 0.03  # Beyond what the controls' own error explains.
_PRIOR_PRODUCTS = 150  # It counts as this many pairs of placebos.
_MOST_BY_DAYS, _MOST_BY_PAGES = 0.69, 0.3
_SAME_SITE = 0.006  # One site's tests all lean a little the same way, which its own placebos cannot show.


def correlations(placebos: Sequence[Placebos | None], shared_days: Floats, shared_pages: Floats) -> Floats:
    """Tests × tests. Tests that share days had placebos that shared as many, so those show what to expect."""
    errors = np.full((len(placebos), max((len(each.errors) for each in placebos if each), default=0)), np.nan)
    for row, each in zip(errors, placebos, strict=True):
        if each:
            row[: len(each.errors)] = np.array(each.errors, float)
    known, errors = (~np.isnan(errors)).astype(float), filled(errors)
    is_kept = np.array([each is not None for each in placebos])
    from_controls = np.array([each.from_controls if each else 0 for each in placebos])

    # Pages that are alike move together in ways that their controls do not.
    pairs = np.triu(shared_days, 1) * (shared_pages == 0)
    counts = known @ known.T
    beyond = errors @ errors.T - counts * shared_days * _both(from_controls)
    alike = _shrunk((pairs * beyond).sum(), (pairs**2 * counts).sum())
    # A page can be off the same way time after time. Next to each other, two placebos share days.
    again = _shrunk(*(np.triu(grid.T @ grid, 2).sum() for grid in (errors, known)))

    by_days, by_pages = (
        _both(np.where(is_kept, np.minimum(learned, most), UNKNOWN_CORRELATION))
        for learned, most in ((from_controls + alike, _MOST_BY_DAYS), (again, _MOST_BY_PAGES))
    )
    found: Floats = _both(_SAME_SITE * is_kept) + shared_days * by_days + shared_pages * by_pages
    np.fill_diagonal(found, 1)
    return found


def _shrunk(products: float, count: float) -> float:
    return max(0.0, (products + _PRIOR_PRODUCTS * _PRIOR_CORRELATION) / (count + _PRIOR_PRODUCTS))


def _both(shares: Floats) -> Floats:
    """The correlation of two errors that each have such a share of their variance in common."""
    both: Floats = np.sqrt(np.outer(shares, shares))
    return both
