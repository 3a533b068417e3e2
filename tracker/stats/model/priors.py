"""The normal priors of the three regressions' slopes, by feature. A site's own placebos override them.

The means are rounded from fits to four public panels. ``tests.tools.refit_priors`` fits them to others.
"""

from typing import NamedTuple


class Prior(NamedTuple):
    mean: float
    sd: float = 0.1


# What predicts a series' move from the baseline to the window. Levels are logs, less the baseline's.
MOVE = {
    "last_3_days": Prior(0.13),
    "last_week": Prior(0.2),
    "collapse": Prior(0.2),
    "last_8_weeks": Prior(0.1),
    "last_16_weeks": Prior(0.03),
    "last_year": Prior(0.1),
    "median_week": Prior(0.15),
    "median_week_if_lower": Prior(-0.05),
    "recent_fall": Prior(0.05),
    "log_volatility": Prior(-0.01, 0.02),
    "baseline_spikiness": Prior(0.0, 0.3),
    "window_spikiness": Prior(0.3, 0.5),
}

# What predicts the log of the scale of that prediction's error.
SCALE = {
    "intercept": Prior(0.2, 0.35),
    "window_scatter": Prior(0.43),
    "rise_in_scatter": Prior(0.15),
    "window_spikiness": Prior(0.03),
    "short_volatility": Prior(0.2),
    "long_volatility": Prior(0.37),
    "distance_from_median_week": Prior(0.15),
    "side_of_median_week": Prior(0.0, 0.05),
    "distance_from_last_week": Prior(0.09),
    "distance_from_last_3_days": Prior(0.1),
}

# How much of the errors in the same weeks of earlier years comes again.
SEASON = {
    "last_year": Prior(0.15),
    "last_year_excess": Prior(0.05),
    "year_before": Prior(0.1, 0.05),
    "both_years": Prior(0.2),
}

# The log odds that the tested pages' errors in those weeks were a season of their own. A site has too few
# seasons to override these, so they are fixed where `tests.benchmarks.verdicts` scores best.
SEASON_LOG_ODDS = {
    "intercept": -0.6,
    "size": 0.3,
    "shape": 1.4,
    "misfit": -1.5,
    "close_match": 5.0,
    "change_in_scale": -1.8,
    "two_years": -2.9,
    "both_years": 2.0,
    "clear_in_both": 3.0,
    "gap_between_years": -0.9,
}
