"""Learn from the site's placebos how a page moves by itself, and how far off that forecast can be."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tracker.stats.arrays import Floats, Mask, filled
from tracker.stats.model import priors
from tracker.stats.model.features import Observations
from tracker.stats.model.regression import Ridge, relative_sizes, t_weights
from tracker.stats.model.sections import SectionEffects
from tracker.stats.model.series import DailySeries

_ROUNDS = 2  # Of iteratively reweighted least squares.
_SCALE_STEPS = 2  # Scales are not linear in their features, so they need more steps.
_OWN_PLACEBOS = 15  # With this many placebos of its own, a page's record counts as much as the regression.
_OVERLAP_DAYS = 14  # Placebos count as independent when they are a window and this many days apart.
_COLLAPSE_SD = 0.5  # As a share of the collapse: the traffic may come back or stay away.


@dataclass(frozen=True, eq=False)
class Forecast:
    """Dates × series, like the observations."""

    errors: Floats
    """What happened minus what was predicted. For the test itself, that holds the effect."""
    scales: Floats
    is_placebo: Mask
    placebo_weight: float
    """What a placebo counts for, given that its days overlap those of the next."""
    control_moves: Floats
    """In the test itself: what the site and its section did, for each series."""
    section_variances: Floats
    """Of the error in what each series' section did."""
    move_slopes: Floats
    scale_slopes: Floats

    @cached_property
    def placebo_z(self) -> Floats:
        """The standardised errors where nothing was changed."""
        return (self.errors / self.scales)[self.is_placebo]

    @cached_property
    def mean_size(self) -> float:
        """Of those errors. Never zero, even if every page is constant."""
        return float((relative_sizes(self.placebo_z).sum() + 1) / (len(self.placebo_z) + 1))

    @property
    def has_window(self) -> bool:
        return not np.isnan(self.errors[0]).all()


def forecast(series: DailySeries, observed: Observations) -> Forecast:
    known = ~np.isnan(observed.moves)
    is_control = np.arange(known.shape[1]) >= series.tested
    is_placebo = known & (~is_control | series.has_enough_controls)
    is_placebo[0, : series.tested] = False
    spacing = np.diff(-observed.dates[1:3]).max(initial=7)
    placebo_weight = float(min(1, spacing / (series.timing.window + _OVERLAP_DAYS)))
    counts = np.where(is_placebo, placebo_weight, 0.0)

    moves = filled(observed.moves)
    move, scale = Ridge(observed.move_features, priors.MOVE), Ridge(observed.scale_features, priors.SCALE)
    scales: Floats = series.timing.noise_factor * np.exp(scale.predict())
    features, residuals = move.features, moves - move.predict()
    errors = SectionEffects(residuals, known * is_control / scales**2, series.sections).net(residuals)
    for _ in range(_ROUNDS):
        weights = known * t_weights(errors / scales) / scales**2
        residuals = moves - np.tensordot(move.slopes, features, 1)
        sections = SectionEffects(residuals, weights * is_control, series.sections)
        net_moves, move.features = sections.net(moves), sections.net(features)
        move.step(net_moves - move.predict(), counts * weights)
        errors = net_moves - move.predict()
        for _ in range(_SCALE_STEPS):
            scale.step(relative_sizes(errors / scales) - 1, counts)
            scales = series.timing.noise_factor * np.exp(scale.predict())

    scales *= _own_scale_factors(errors / scales, counts)
    return Forecast(
        errors=np.where(known, errors, np.nan),
        scales=np.hypot(scales, _COLLAPSE_SD * observed.move_features["collapse"]),
        is_placebo=is_placebo,
        placebo_weight=placebo_weight,
        control_moves=(moves - net_moves)[0],
        section_variances=sections.variances,
        move_slopes=move.slopes,
        scale_slopes=scale.slopes,
    )


def _own_scale_factors(z: Floats, counts: Floats) -> Floats:
    """How much larger than its scales a series' errors were on the other placebo dates."""
    past = counts * (np.arange(len(z)) > 0)[:, None]
    excess = past * (relative_sizes(z) - 1)
    factors: Floats = 1 + (excess.sum(axis=0) - excess) / (past.sum(axis=0) - past + _OWN_PLACEBOS)
    return factors
