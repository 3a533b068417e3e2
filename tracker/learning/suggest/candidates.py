"""The pages that could be tested next: their size, their noise, their promise and their season."""

import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import islice
from math import ceil

import numpy as np

from tracker.days import YEAR_DAYS
from tracker.learning.rules.evidence import USUAL_ERROR
from tracker.learning.suggest.opportunities import (
    RECENT_DAYS,
    Opportunity,
    daily_means,
    decay_opportunities,
    rank_opportunities,
    search_opportunities,
    within_reach,
)
from tracker.pages import section_of
from tracker.stats.arrays import Floats, filled, mean, sums
from tracker.stats.panel import Panel, cut, days_of
from tracker.stats.power import log_se_by_page
from tracker.stats.query_rows import QueryRows

MOST_CANDIDATES = 2000
LEAST_DAILY = 0.2
# The home page, which is like no other; pages that nobody writes for search; and files that have no HTML.
_NOT_CONTENT = re.compile(
    r"/|(/\w\w([-_]\w\w)?)?/(log-?(in|out)|sign[-_]?(in|out|up)|register|(my-)?account|cart|basket|checkout"
    r"|wp-(admin|login)|privacy(-policy)?|terms(-of-(use|service))?)(\.\w+|/.*)?"
    r"|.*\.(?i:pdf|xml|txt|docx?|xlsx?|zip|jpe?g|png|gif|svg|webp)"
)


@dataclass(frozen=True)
class Candidate:
    """``size`` is its ``daily`` traffic, or where tests count rank, its daily impressions near the top.

    ``year_ago`` is the daily level before and during the coming window's weeks in an earlier year.
    """

    page: str
    section: str
    daily: float
    size: float
    log_se: float
    opportunity: Opportunity | None = None
    year_ago: tuple[float, float] | None = None

    def prior_lift(self, change: str) -> float:
        """The log lift that its opportunity promises for this change. A second choice gets half."""
        if not self.opportunity or change not in self.opportunity.kinds:
            return 0.0
        return self.opportunity.prior_lift / (1 + self.opportunity.kinds.index(change))


def find_candidates(
    traffic: Panel,
    today: date,
    window_days: int,
    position: Panel | None = None,
    sections: Mapping[str, str] | None = None,
    *,
    wanted: Callable[[str], bool] = lambda page: True,
    explained: Container[str] = (),
) -> list[Candidate]:
    """The pages with traffic, busiest first. ``traffic`` ends on the last day that has data.

    The fall of an ``explained`` page is no opportunity.
    """
    sizes = _largest(traffic.pages, _recent_means(traffic.values), wanted)
    if not sizes:
        return []
    active = cut(traffic, list(sizes))
    found = [(page, decay) for page, decay in decay_opportunities(active) if page not in explained]
    if position:
        found += search_opportunities(traffic, position, sizes)
    return _candidates(active, active, sizes, found, today, window_days, sections)


def rank_candidates(
    traffic: Panel,
    rank: Panel,
    queries: QueryRows,
    today: date,
    window_days: int,
    sections: Mapping[str, str] | None,
    wanted: Callable[[str], bool],
) -> list[Candidate]:
    """For tests of rank: the pages that rank on most days, those with the most to gain first."""
    ranked = np.isfinite(cut(rank, queries.pages).values[:, -RECENT_DAYS:]).mean(axis=1) > 1 / 2
    daily = sums(queries.page, within_reach(queries), len(queries.pages)) / RECENT_DAYS
    if not (sizes := _largest(queries.pages, ranked * daily, wanted)):
        return []
    active, judged = cut(traffic, list(sizes)), cut(rank, list(sizes))
    return _candidates(active, judged, sizes, rank_opportunities(queries), today, window_days, sections)


def _largest(pages: Sequence[str], sizes: Floats, wanted: Callable[[str], bool]) -> dict[str, float]:
    rows = (row for row in np.argsort(-sizes, kind="stable").tolist() if sizes[row] >= LEAST_DAILY)
    testable = (row for row in rows if _is_content(pages[row]) and wanted(pages[row]))
    return {pages[row]: float(sizes[row]) for row in islice(testable, MOST_CANDIDATES)}


def _candidates(
    traffic: Panel,
    judged: Panel,
    sizes: Mapping[str, float],
    opportunities: Iterable[tuple[str, Opportunity]],
    today: date,
    window_days: int,
    sections: Mapping[str, str] | None,
) -> list[Candidate]:
    errors = log_se_by_page(judged, days_of(judged).last + timedelta(1), window_days)
    assumed = np.sqrt(USUAL_ERROR**2 + 2 / (np.array(list(sizes.values())) * window_days))
    best = dict(sorted(opportunities, key=lambda pair: pair[1].prior_lift))
    return [
        Candidate(page, section_of(page, sections), level, sizes[page], error, best.get(page), year_ago)
        for page, level, error, year_ago in zip(
            traffic.pages,
            _recent_means(traffic.values).tolist(),
            np.where(np.isnan(errors), assumed, errors).tolist(),
            _year_ago(traffic, today, window_days),
            strict=True,
        )
    ]


def _recent_means(values: Floats) -> Floats:
    return filled(mean(values[:, -RECENT_DAYS:], axis=1))


def _is_content(page: str) -> bool:
    # A star in an address would be read as a pattern.
    return "*" not in page and not _NOT_CONTENT.fullmatch(page.partition("?")[0])


def _year_ago(traffic: Panel, today: date, window_days: int) -> Sequence[tuple[float, float] | None]:
    unseen = (today - traffic.start).days + window_days + 1 - traffic.values.shape[1]
    lag = max(1, ceil(unseen / YEAR_DAYS)) * YEAR_DAYS - unseen
    before: Floats = daily_means(traffic, RECENT_DAYS, lag + window_days + 1)
    during = daily_means(traffic, window_days, lag)
    pairs = zip(before.tolist(), during.tolist(), strict=True)
    return [pair if known else None for pair, known in zip(pairs, np.isfinite(before + during), strict=True)]
