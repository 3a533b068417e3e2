"""Whether the pages of several tests had a season, judged by the same weeks a year before."""

from collections.abc import Sequence

import numpy as np

from tracker.stats.year_ago import YearAgo

_LEAST_TESTS = 3  # Fewer cannot tell a season from a one-off any better than each result has.
_MAX_Z = 2.5  # One page's one-off is no season of them all.
# Each sign of a season starts to count at its first figure, and settles the matter at its second.
_SAME_WAY, _EACH_ITS_OWN_WAY = (1.3, 2.6), (2.5, 5.0)


def share_to_take_off(tests: Sequence[YearAgo]) -> float:
    """From 0, where last year was ordinary and would only add noise, to 1 for a clear season.

    Either the pages moved the same way a year ago, or those that rose or fell then did so again.
    """
    if len(tests) < _LEAST_TESTS:
        return 0.0
    lifts, errors, nets = np.array([(each.log_lift, each.log_se, each.net_log_lift) for each in tests]).T
    both_years = np.array([lifts, lifts + nets])
    then, now = ((both_years - np.median(both_years, axis=1, keepdims=True)) / errors).clip(-_MAX_Z, _MAX_Z)
    root = np.sqrt(len(tests))
    same_way = np.interp(abs((lifts / errors).clip(-_MAX_Z, _MAX_Z).sum()) / root, _SAME_WAY, (0, 1))
    own_way = np.interp(then @ now / root, _EACH_ITS_OWN_WAY, (0, 1))
    return float(max(same_way, own_way))
