"""What a site's own numbers say is worth trying, before any test has been run."""

from collections.abc import Container, Iterator
from dataclasses import dataclass

import numpy as np

from tracker.days import YEAR_DAYS
from tracker.phrases import Phrase, phrase
from tracker.stats.arrays import Floats, filled, sums
from tracker.stats.panel import Panel
from tracker.stats.query_rows import QueryRows

RECENT_DAYS = 28
CLEAR_SHORTFALL = 3.0  # In standard deviations of a count.

CURVE_PAGES = 25
LEAST_CURVE_PAGES = 8
LEAST_IMPRESSIONS = 100
LOW_CTR = 0.7
NEAR_TOP = (3.5, 15.0)
DECAYED = 0.75
DECAY_LAGS = (84, 112, 140)

# Guesses that only order the first tests: evidence replaces them. Each is a log lift.
SHARE_OF_GAP = 0.1
LARGEST_PRIOR_LIFT = 0.2
NEAR_TOP_LIFT = 0.04


@dataclass(frozen=True)
class Opportunity:
    """A reason to expect the log lift ``prior_lift`` from one of ``kinds``, of which the first fits best."""

    code: str
    kinds: tuple[str, ...]
    prior_lift: float
    reason: Phrase


def daily_means(panel: Panel, days: int, lag: int = 0) -> Floats:
    """Each page's mean over ``days`` ending ``lag`` days before the panel does. NaN if most are unknown."""
    end = max(0, panel.values.shape[1] - lag)
    values = panel.values[:, max(0, end - days) : end]
    known = np.isfinite(values).sum(axis=1)
    return np.where(known > days / 2, np.nansum(values, axis=1) / np.maximum(known, 1), np.nan)


def search_opportunities(
    clicks: Panel, position: Panel, wanted: Container[str]
) -> Iterator[tuple[str, Opportunity]]:
    """The ``wanted`` pages that are seldom clicked for where they rank, or that rank just off the top.

    ``position`` carries impressions as its weights, and has the pages and the last day of ``clicks``.
    """
    if position.weights is None:
        return
    days = min(RECENT_DAYS, clicks.values.shape[1], position.values.shape[1])
    daily_clicks, ranks, views = (
        grid[:, -days:] for grid in (clicks.values, position.values, position.weights)
    )
    known = np.isfinite(daily_clicks + ranks + views)
    rows = np.flatnonzero(views.sum(axis=1, where=known) >= LEAST_IMPRESSIONS)
    clicked, shown, ranked = (
        grid.sum(axis=1, where=known)[rows] for grid in (daily_clicks, views, ranks * views)
    )
    places = ranked / shown
    for row, got, seen, place, usual in zip(
        rows.tolist(), clicked, shown, places, _usual_ctr(places, clicked / shown), strict=True
    ):
        page, due = clicks.pages[row], usual * seen
        if page not in wanted:
            continue
        # Further down, few people ever see the snippet.
        is_seen = place <= NEAR_TOP[1]
        if is_seen and got < LOW_CTR * due and due - got > CLEAR_SHORTFALL * np.sqrt(due):
            reason = phrase(
                "{page} has a CTR of {ctr:.1%} at position {position:.1f}, where this site usually gets"
                " {usual:.1%}.",
                page=page,
                ctr=got / seen,
                position=place,
                usual=usual,
            )
            yield page, Opportunity("low_ctr", ("title", "description"), _prior_lift(got, due), reason)
        elif NEAR_TOP[0] <= place <= NEAR_TOP[1]:
            reason = phrase(
                "{page} ranks just off the top, at {position:.1f}, on {impressions:,.0f} impressions.",
                page=page,
                position=place,
                impressions=seen,
            )
            yield page, Opportunity("near_top", ("internal-links", "content"), NEAR_TOP_LIFT, reason)


def within_reach(queries: QueryRows) -> Floats:
    """Each row's impressions. One far down counts for little: a better rank would still bring no clicks."""
    return filled(queries.impressions) * filled(
        np.minimum(1, NEAR_TOP[1] / np.maximum(queries.position, 1)) ** 2, 1
    )


def rank_opportunities(queries: QueryRows) -> Iterator[tuple[str, Opportunity]]:
    """A page's average position mostly tells of its long tail, so these are read from its queries' totals."""
    is_near = (queries.position >= NEAR_TOP[0]) & (queries.position <= NEAR_TOP[1])
    near = sums(queries.page, filled(queries.impressions) * is_near, len(queries.pages))
    for page, seen in zip(queries.pages, near.tolist(), strict=True):
        if seen >= LEAST_IMPRESSIONS:
            reason = phrase(
                "{page} had {impressions:,.0f} impressions in four weeks on queries that rank just off the"
                " top.",
                page=page,
                impressions=seen,
            )
            yield page, Opportunity("near_top", ("internal-links", "content"), NEAR_TOP_LIFT, reason)


def decay_opportunities(traffic: Panel) -> Iterator[tuple[str, Opportunity]]:
    """Pages that have lost more over the last months than the site's own move and their season explain."""
    now, before = _now_and_before(traffic, 0)
    year_ago, before_that = _now_and_before(traffic, YEAR_DAYS)
    season = np.fmin(_beside_site(year_ago, before_that), 1)
    due = now / _beside_site(now, before) * season
    due = np.minimum(np.where(now > 0, due, 0), before)
    fallen = (now < DECAYED * due) & (
        (due - now) * RECENT_DAYS > CLEAR_SHORTFALL * np.sqrt(due * RECENT_DAYS)
    )
    for row in np.flatnonzero(fallen).tolist():
        figures = {"page": traffic.pages[row], "before": before[row], "now": now[row]}
        if np.isfinite(before_that[row]):
            reason = phrase(
                "{page} fell from {before:,.1f} to {now:,.1f} a day in four months, which neither the site's"
                " move nor last year's season explains.",
                **figures,
            )
        else:
            reason = phrase(
                "{page} fell from {before:,.1f} to {now:,.1f} a day in four months, more than the site did."
                " There is no year-ago data to rule out its season.",
                **figures,
            )
        yield traffic.pages[row], Opportunity("decay", ("content",), _prior_lift(now[row], due[row]), reason)


def _usual_ctr(places: Floats, ctrs: Floats) -> Floats:
    """The site's own curve: the median CTR of the pages that rank nearest to each page."""
    if len(places) < LEAST_CURVE_PAGES:
        return np.zeros(len(places))
    order = np.argsort(places)
    width = min(CURVE_PAGES, max(5, len(places) // 4))
    medians = np.median(np.lib.stride_tricks.sliding_window_view(ctrs[order], width), axis=1)
    centres = np.median(np.lib.stride_tricks.sliding_window_view(places[order], width), axis=1)
    # Below the last centre the true curve goes on falling, so a flat one would flag every page there.
    usual: Floats = np.interp(places, centres, medians) * np.minimum(1, centres[-1] / places) ** 2
    return usual


def _now_and_before(traffic: Panel, lag: int) -> tuple[Floats, Floats]:
    """The last four weeks, and the middle one of three earlier months, so that one spike is no past glory."""
    earlier = [daily_means(traffic, RECENT_DAYS, lag + more) for more in DECAY_LAGS]
    return daily_means(traffic, RECENT_DAYS, lag), np.median(earlier, axis=0)


def _beside_site(now: Floats, before: Floats) -> Floats:
    """Each page's move as a multiple of the median page's. NaN where either level is zero or unknown."""
    active = (now > 0) & (before > 0)
    moves = np.divide(now, before, out=np.full(len(now), np.nan), where=active)
    beside: Floats = moves / np.median(moves[active]) if active.any() else moves
    return beside


def _prior_lift(got: float, due: float) -> float:
    return min(LARGEST_PRIOR_LIFT, SHARE_OF_GAP * (due - got) / max(got, due / 100))
