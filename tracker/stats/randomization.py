"""Random test and control groups that are alike in size and in recent course."""

import numpy as np

from tracker.stats.arrays import Floats, Mask, divided, filled

_DRAWS = 200


def balanced_halves(weeks: Floats, seed: int) -> Mask:
    """Which pages to test, given weeks × pages of their traffic. An odd one out is a control.

    Pages are paired by size and a coin decides each pair. Of many such draws, the one is kept whose halves
    were nearest week by week. A draw and its mirror image tie, so every page has an even chance.
    """
    weeks = filled(weeks)
    by_size = np.argsort(-weeks.sum(axis=0), kind="stable")
    pairs = by_size[: len(by_size) // 2 * 2].reshape(-1, 2)
    signs = np.random.default_rng(seed).choice([-1.0, 1.0], (_DRAWS, len(pairs)))
    # Totals are what people compare; shapes give a quiet page its say, as it has in the lift.
    totals, shapes = weeks / weeks.sum(), filled(divided(weeks, weeks.sum(axis=0))) / len(by_size)
    traits = np.vstack([totals, shapes])
    gaps = signs @ (traits[:, pairs[:, 0]] - traits[:, pairs[:, 1]]).T
    best = signs[(gaps**2).sum(axis=1).argmin()]
    is_tested = np.zeros(len(by_size), dtype=bool)
    is_tested[np.where(best > 0, pairs[:, 0], pairs[:, 1])] = True
    return is_tested
