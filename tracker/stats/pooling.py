"""Random-effects meta-analysis: one lift from many noisy tests, which may share windows and pages."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import NormalDist

import numpy as np

from tracker.days import Span
from tracker.stats.arrays import Floats, Ints, Mask, mean, median
from tracker.stats.placebos import Placebos
from tracker.stats.pool_correlation import correlations
from tracker.stats.pool_season import share_to_take_off
from tracker.stats.year_ago import YearAgo

Z_95 = 1.96
PRIOR_SD = 0.10  # Before any test, a kind of change is believed to do about this much, either way.
MIN_TAU = 0.05  # The true lift of one kind of change differs by at least this much from test to test.
_PAGES_PART = 0.7  # Of that variance. The rest comes from how the change was made.
_MAX_Z = 3.0  # Errors have heavy tails, so one test counts as no further out than this.
_OUTLIER_Z, _OUTLIER_AMONG = 3.5, 8  # Among that many tests, the only one this far out had an accident.
_SLIGHT_SEASON = 0.01
_INTERACTION_Z = 2.3
_HALF_SQUARE_VARIANCE = 1.25  # Of max(z, 0)² for a standard normal z, whose mean is a half.

_TAUS = MIN_TAU * np.geomspace(1, 256, 49)  # Far enough for a page that lost all its traffic.


@dataclass(frozen=True)
class Estimate:
    """One test's result. ``weight``, at most 1, is the share of its precision that counts."""

    log_lift: float
    log_se: float
    window: Span
    pages: Sequence[str]
    weight: float = 1.0
    year_ago: YearAgo | None = None
    placebos: Placebos | None = None


@dataclass(frozen=True)
class Pooled:
    """A log lift and its standard error, from the data alone."""

    log_lift: float
    log_se: float

    @property
    def z(self) -> float:
        return self.log_lift / self.log_se

    @property
    def strength(self) -> float:
        """Standard deviations from zero once the prior has had its say, signed as the lift is."""
        return self.strength_given(PRIOR_SD)

    def strength_given(self, prior_sd: float) -> float:
        return self.z * prior_sd / float(np.hypot(prior_sd, self.log_se))

    @property
    def lifts(self) -> tuple[float, float, float]:
        """The lift and the ends of its 95% interval, as fractions."""
        lift, low, high = np.expm1(self.log_lift + Z_95 * self.log_se * np.array([0, -1, 1])).tolist()
        return lift, low, high


@dataclass(frozen=True)
class Season:
    """In logs: the tested pages' mean move a year before, and how far that has lowered the pooled lift."""

    year_ago: float
    taken_off: float


class Pool:
    """One or more tests of the same thing, and what they say together.

    What is left of a season in each test would add up. So as far as the same pages show one a year before,
    each result gives way to its difference from that year.
    """

    def __init__(self, estimates: Sequence[Estimate]) -> None:
        share = share_to_take_off([each.year_ago for each in estimates if each.year_ago])
        lifts, errors = np.array([(each.log_lift, each.log_se) for each in estimates]).T
        net_lifts, net_errors = np.array([_net_of_year_ago(each) for each in estimates]).T
        self._estimates, self._season_share = estimates, share
        self._lifts = lifts + share * (net_lifts - lifts)
        scatters = np.array([each.placebos.scatter if each.placebos else 1.0 for each in estimates])
        errors = scatters * np.sqrt((1 - share) * errors**2 + share * net_errors**2)
        self._errors = _widened_for_a_lone_outlier(self._lifts, errors)
        # Whether there is a season is one doubt for all the tests, so it does not average out.
        self._season_doubts = np.sqrt(share * (1 - share)) * (net_lifts - lifts)
        self._test_weights = np.array([each.weight for each in estimates])
        self._first = np.array([each.window.first.toordinal() for each in estimates])
        self._last = np.array([each.window.last.toordinal() for each in estimates])
        self._pages = [each.pages for each in estimates]
        self._shared_pages = _shared_pages(self._pages)
        shared_days = _shared_days(self._first, self._last)
        correlation = correlations([each.placebos for each in estimates], shared_days, self._shared_pages)
        self._noise: Floats = correlation * np.outer(self._errors, self._errors)

    @cached_property
    def overall(self) -> Pooled:
        lifts, errors = self._means(np.ones((1, len(self._lifts)), dtype=bool), self._tau)
        return Pooled(float(lifts[0]), float(errors[0]))

    @property
    def season(self) -> Season | None:
        """None if next to nothing was taken off."""
        if not self._season_share:
            return None
        as_measured = Pool([replace(each, year_ago=None) for each in self._estimates]).overall
        taken_off = as_measured.log_lift - self.overall.log_lift
        if self._season_share < 1 and abs(taken_off) < _SLIGHT_SEASON:
            return None
        moves = np.array([each.year_ago.log_lift if each.year_ago else np.nan for each in self._estimates])
        return Season(float(mean(moves, np.array(self.shares))), taken_off)

    @property
    def shares(self) -> list[float]:
        """Each test's part in the overall lift. They add up to 1."""
        weights = _weights(self._covariance(self._tau))
        shares: list[float] = (weights / weights.sum()).tolist()
        return shares

    @cached_property
    def replication(self) -> float:
        """How far from zero, on the overall lift's side, the rest stay without any one window or page."""
        days = np.unique(self._last)[:, None]
        without_a_window = (days < self._first) | (self._last < days)
        lone_pages = np.array([len(pages) == 1 for pages in self._pages])
        rests = np.vstack([without_a_window, self._shared_pages[lone_pages] == 0])
        if not rests.any(axis=1).all():
            return 0.0
        lifts, errors = self._means(rests, self._tau)
        return float(np.min(np.sign(self.overall.log_lift) * lifts / errors))

    @property
    def pulls_both_ways(self) -> bool:
        """Whether there are more clear rises, and also more clear falls, than chance gives.

        This is Gail and Simon's test for qualitative interaction, with a normal critical value.
        """
        z = self._lifts / np.sqrt(np.diag(self._covariance(MIN_TAU)))
        squares = np.minimum(np.abs(z), _MAX_Z) ** 2
        count = self._test_weights.sum()
        by_chance = count / 2 + _INTERACTION_Z * np.sqrt(_HALF_SQUARE_VARIANCE * max(count, 2))
        return bool(min(squares[z > 0].sum(), squares[z < 0].sum()) > by_chance)

    def gaps(self, insides: Mask) -> list[Pooled]:
        """For each row, which parts the tests in two: how far those inside lie above the rest."""
        covariance = self._gap_covariance
        inside, outside = (_normalised(side * _weights(covariance)) for side in (insides, ~insides))
        fitted = np.where(insides, (inside @ self._lifts)[:, None], (outside @ self._lifts)[:, None])
        misfit = ((self._lifts - fitted) ** 2 / np.diag(covariance)).sum(axis=1)
        excess = np.maximum(1, misfit / max(1, len(self._lifts) - 2))
        gap = inside - outside
        errors = np.sqrt(excess * ((gap @ covariance) * gap).sum(axis=1))
        return list(map(Pooled, (gap @ self._lifts).tolist(), errors.tolist()))

    def gap_within(self, inside: Mask, strata: Mask) -> Pooled | None:
        """The same gap, among tests that are alike in ``strata``. None if no such tests differ in it."""
        covariance = self._gap_covariance
        weights = _weights(covariance)
        apart: Floats = inside - np.where(
            strata, *(mean(inside.astype(float), weights * side) for side in (strata, ~strata))
        )
        if np.allclose(apart, 0):
            return None
        gap = weights * apart / (weights @ apart**2)
        return Pooled(float(gap @ self._lifts), float(np.sqrt(gap @ covariance @ gap)))

    @cached_property
    def _tau(self) -> float:
        """The least spread of the true lifts that explains their scatter, after Paule and Mandel."""
        weights = self._test_weights / (self._errors**2 + _TAUS[:, None] ** 2)
        misfit = weights * (self._lifts - (_normalised(weights) @ self._lifts)[:, None]) ** 2
        explained = np.minimum(misfit, _MAX_Z**2).sum(axis=1) <= len(self._lifts)
        return float(_TAUS[explained.argmax() if explained.any() else -1])

    @cached_property
    def _gap_covariance(self) -> Floats:
        """What differs from page to page averages out in a group."""
        pages = np.array(list(map(len, self._pages)))
        return self._covariance(MIN_TAU * np.sqrt(1 - _PAGES_PART + _PAGES_PART / pages))

    def _covariance(self, tau: Floats | float) -> Floats:
        inflation = self._test_weights**-0.5
        covariance: Floats = (self._noise + np.outer(tau, tau) * self._shared_pages) * np.outer(
            inflation, inflation
        )
        return covariance

    def _means(self, subsets: Mask, tau: float) -> tuple[Floats, Floats]:
        covariance = self._covariance(tau)
        weights = _normalised(subsets * _weights(covariance))
        variances = ((weights @ covariance) * weights).sum(axis=1) + (weights @ self._season_doubts) ** 2
        return weights @ self._lifts, np.sqrt(variances)


def critical_z(chance: float) -> float:
    """How many standard errors chance exceeds that often, either way."""
    return -NormalDist().inv_cdf(chance / 2)


def _net_of_year_ago(estimate: Estimate) -> tuple[float, float]:
    then = estimate.year_ago
    return (then.net_log_lift, then.net_log_se) if then else (estimate.log_lift, estimate.log_se)


def _widened_for_a_lone_outlier(lifts: Floats, errors: Floats) -> Floats:
    """One page that was in the news, or lost its index, must neither drag the rest nor blur them."""
    if len(lifts) < _OUTLIER_AMONG:
        return errors
    gaps = np.abs(lifts - median(lifts))
    is_outlier = gaps > _OUTLIER_Z * np.hypot(errors, MIN_TAU)
    return np.where(is_outlier, gaps / Z_95, errors) if is_outlier.sum() == 1 else errors


def _weights(covariance: Floats) -> Floats:
    """Precision, split among tests that repeat each other. Unlike least squares, never negative."""
    sd = np.sqrt(np.diag(covariance))
    weights: Floats = 1 / (sd * (covariance / sd).sum(axis=1))
    return weights


def _normalised(weights: Floats) -> Floats:
    shares: Floats = weights / weights.sum(axis=1, keepdims=True)
    return shares


def _shared_days(first: Ints, last: Ints) -> Floats:
    common = np.minimum.outer(last, last) - np.maximum.outer(first, first) + 1
    return _as_shares(np.maximum(common, 0).astype(float))


def _shared_pages(pages: Sequence[Sequence[str]]) -> Floats:
    tests_on = defaultdict(list)
    for test, its_pages in enumerate(pages):
        for page in its_pages:
            tests_on[page].append(test)
    common = np.zeros((len(pages), len(pages)))
    for tests in tests_on.values():
        if len(tests) > 1:
            common[np.ix_(tests, tests)] += 1
    np.fill_diagonal(common, [len(its_pages) for its_pages in pages])
    return _as_shares(common)


def _as_shares(common: Floats) -> Floats:
    """Counts of what each pair has in common, scaled so that a test shares 1 with itself."""
    size = np.sqrt(np.diag(common))
    shares: Floats = common / np.outer(size, size)
    return shares
