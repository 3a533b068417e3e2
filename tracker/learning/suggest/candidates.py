"""The pages that could be tested next: their size, their noise, their promise and their season."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from math import ceil

import numpy as np

from tracker.days import YEAR_DAYS
from tracker.learning.rules.evidence import USUAL_ERROR
from tracker.learning.suggest.opportunities import (
    RECENT_DAYS,
    Opportunity,
    daily_means,
    decay_opportunities,
    search_opportunities,
)
from tracker.pages import section_of
from tracker.stats.arrays import Floats
from tracker.stats.panel import Panel
from tracker.stats.power import log_se_by_page

MOST_CANDIDATES = 2000
LEAST_DAILY = 0.2


@dataclass(frozen=True)
class Candidate:
    """``year_ago`` is the daily level before and during the coming window's weeks in an earlier year."""

    page: str
    section: str
    daily: float
    log_se: float
    opportunity: Opportunity | None = None
    year_ago: tuple[float, float] | None = None


def find_candidates(
    traffic: Panel,
    today: date,
    window_days: int,
    position: Panel | None = None,
    sections: Mapping[str, str] | None = None,
) -> list[Candidate]:
    """The pages with traffic, busiest first. ``traffic`` ends on the last day that has data."""
    days = traffic.values.shape[1]
    recent = traffic.values[:, -RECENT_DAYS:]
    daily = np.nansum(recent, axis=1) / np.maximum(1, np.isfinite(recent).sum(axis=1))
    busiest = [row for row in np.argsort(-daily, kind="stable") if daily[row] >= LEAST_DAILY]
    # A star in an address would be read as a pattern.
    rows = [row for row in busiest if "*" not in traffic.pages[row]][:MOST_CANDIDATES]
    if not rows:
        return []
    active = Panel([traffic.pages[row] for row in rows], traffic.start, traffic.values[rows])
    errors = log_se_by_page(active, traffic.start + timedelta(days), window_days)
    errors = np.where(np.isnan(errors), np.sqrt(USUAL_ERROR**2 + 2 / (daily[rows] * window_days)), errors)
    found = list(decay_opportunities(active))
    if position:
        found += search_opportunities(traffic, position, set(active.pages))
    best = dict(sorted(found, key=lambda pair: pair[1].prior_lift))
    return [
        Candidate(page, section_of(page, sections), level, error, best.get(page), year_ago)
        for page, level, error, year_ago in zip(
            active.pages,
            daily[rows].tolist(),
            errors.tolist(),
            _year_ago(active, today, window_days),
            strict=True,
        )
    ]


def _year_ago(traffic: Panel, today: date, window_days: int) -> Sequence[tuple[float, float] | None]:
    unseen = (today - traffic.start).days + window_days + 1 - traffic.values.shape[1]
    lag = max(1, ceil(unseen / YEAR_DAYS)) * YEAR_DAYS - unseen
    before: Floats = daily_means(traffic, RECENT_DAYS, lag + window_days + 1)
    during = daily_means(traffic, window_days, lag)
    pairs = zip(before.tolist(), during.tolist(), strict=True)
    return [pair if known else None for pair, known in zip(pairs, np.isfinite(before + during), strict=True)]
