"""Whether the site, a section or a page moved unusually, judged by the same comparison in its past weeks.

A section has two moves. Its typical page's shows what touched most pages, whatever spikes meanwhile. Its
total's shows what touched a few, and being easily swayed must pass a higher bar. Moves are log ratios over
the days that are known on both sides, in arrays with a column for the present and one for each past week.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields
from math import log

import numpy as np

from tracker.days import YEAR_DAYS, Span
from tracker.stats.arrays import Floats, Ints, Mask, divided, filled, mean, median, span
from tracker.stats.panel import Panel, days_of

_WEEK = 7
_PAST_WEEKS = YEAR_DAYS // _WEEK
_LAGS = np.array([7, 14, 21, 28])  # A week is set against each of these, and the middle comparison counts.
_LOOK_BACK_WEEKS = 4
HISTORY_DAYS = YEAR_DAYS + _WEEK * (_LOOK_BACK_WEEKS + len(_LAGS))

# Quieter pages, and those past the busiest, count as one page in each section.
_LEAST_DAILY, _MOST_PAGES = 1.0, 2000
_OUTLIER = 1.5  # Standard deviations from its section's middle, at which a page's move is clipped.
# A short past is filled out with this many weeks of the spread that such a move usually has.
_PRIOR_WEEKS, _PAGE_SPREAD, _SECTION_SPREAD = 3, 0.2, 0.1
_SPREAD_QUANTILE, _ITS_Z = 0.8, 1.28
_OWN_PART = 1 / 3  # Of its distance from the rest. A section that stood still did not move.
_FEWEST_PEERS = 3
# Of the site's clicks, to be worth an alert.
_SECTION_SHARE, _PAGE_SHARE = 0.02, 0.05
# A fall ends under this share of the low weeks before it. The end of a spike does not.
_NEW_LOW, _LOW_WEEKS = 0.75, 12
_STILL_DOWN = 0.75


@dataclass(frozen=True)
class _Bar:
    """What a move must pass: so many times its spread in the past, and so large a fall or its inverse."""

    z: float
    ratio: float
    seasonal: bool = False
    """Whether the same move a year ago excuses it."""


# For the typical page, and for the total.
_UNLIKE = _Bar(2.8, 0.8), _Bar(6, 0.7)
_FALL = _Bar(3, 0.72, seasonal=True), _Bar(4, 0.65, seasonal=True)
_SITE_FALL = _Bar(2.5, 0.72, seasonal=True)  # A site is one chance of a false alert, and its sections many.
_PAGE_FALL = _Bar(4, 0.6, seasonal=True)


@dataclass(frozen=True)
class Drop:
    """Of the whole site if it names no section."""

    section: str | None
    page: str | None
    days: Span
    """The first week in which it shows."""
    before: float
    """A day's traffic in the weeks before that one, and in the latest week."""
    after: float
    mostly_in: str | None
    """The section that has over half of the loss."""


def unlike_the_rest(panel: Panel, sections: Sequence[str], after: Span) -> set[str]:
    """The sections that rose or fell, from as many days before, as the rest of the site did not."""
    site = _Site.of(panel, sections)
    end = (after.last - panel.start).days + 1
    ends = np.append(end, end - len(after) - _WEEK * np.arange(_PAST_WEEKS))
    moves = _Moves.of(site, ends, len(after), np.array([len(after)]))
    return {site.sections[number] for number in np.flatnonzero(moves.outliers(_UNLIKE))}


def unusual_drops(panel: Panel, sections: Sequence[str]) -> list[Drop]:
    """The falls of the panel's last four weeks that have lasted to its end, oldest first."""
    site = _Site.of(panel, sections)
    ends = panel.values.shape[1] - _WEEK * np.arange(_LOOK_BACK_WEEKS + _PAST_WEEKS)
    moves = _Moves.of(site, ends, _WEEK, _LAGS)
    found: dict[tuple[str | None, str | None], Drop] = {}
    for back in reversed(range(_LOOK_BACK_WEEKS)):
        week = Span.ending(days_of(panel).last, _WEEK).shifted(-_WEEK * back)
        for section, page, rows in _falls(site, moves.weeks_ago(back)):
            sums = _sums(site.values[rows], ends[:1], _WEEK, _LAGS + _WEEK * back)[..., 0] / _WEEK
            before, after = median(np.where(np.isnan(sums).all(axis=2), np.nan, np.nansum(sums, axis=2)), 1)
            if after < before * (_STILL_DOWN if back else 1):
                losses = np.bincount(site.section[rows], filled(median(sums[0] - sums[1])))
                worst = site.sections[losses.argmax()] if losses.max() > losses.sum() / 2 else None
                found.setdefault(
                    (section, page), Drop(section, page, week, float(before), float(after), worst)
                )
    return list(found.values())


@dataclass(frozen=True, eq=False)
class _Site:
    """A row for each busy page, and then one for the quiet pages of each section."""

    values: Floats
    pages: list[str]
    section: Ints
    sections: list[str]

    @classmethod
    def of(cls, panel: Panel, sections: Sequence[str]) -> "_Site":
        daily = filled(mean(panel.values, axis=1))
        busy = np.argsort(-daily, kind="stable")[: min(_MOST_PAGES, int((daily >= _LEAST_DAILY).sum()))]
        quiet = np.setdiff1d(np.arange(len(daily)), busy)
        names, section = np.unique(sections, return_inverse=True)
        pooled, pool = np.unique(section[quiet], return_inverse=True)
        pools = np.array([np.bincount(pool, day[quiet], len(pooled)) for day in panel.values.T], float).T
        pages = [panel.pages[row] for row in busy]
        return cls(
            np.vstack([panel.values[busy], pools]), pages, np.append(section[busy], pooled), names.tolist()
        )


@dataclass(frozen=True, eq=False)
class _Moves:
    page: Floats
    page_usual: Floats
    page_now: Floats
    typical: Floats
    """Like all that follows, a row for each section."""
    weight: Floats
    usual: Floats
    now: Floats

    @classmethod
    def of(cls, site: _Site, ends: Ints, length: int, lags: Ints) -> "_Moves":
        before, after = _sums(site.values, ends, length, lags)
        page, usual, now = median(_log_ratio(before, after)), filled(median(before)), filled(median(after))
        spread = _spread(page - median(page), _PAGE_SPREAD)[:, None]
        weight = np.where(np.isnan(page), 0, 1 / (spread**2 + _luck(usual, now) ** 2))
        typical = np.full((len(site.sections), len(ends)), np.nan)
        totals = np.zeros((3, *typical.shape))
        for rows in np.split(np.argsort(site.section), np.bincount(site.section).cumsum()[:-1]):
            if (sums := [values[rows].sum(axis=0) for values in (weight, usual, now)])[0].any():
                number = site.section[rows[0]]
                typical[number], totals[:, number] = _typical(page[rows], weight[rows]), sums
        return cls(page, usual, now, typical, *totals)

    def weeks_ago(self, weeks: int) -> "_Moves":
        return _Moves(*(getattr(self, each.name)[:, weeks:][:, : _PAST_WEEKS + 1] for each in fields(self)))

    def outliers(self, bars: tuple[_Bar, _Bar]) -> Mask:
        """One by one, furthest first: beside a section that collapsed, every other would seem to rise."""
        found = np.zeros(len(self.typical), bool)
        total, luck = _log_ratio(self.usual, self.now), _luck(self.usual, self.now)[:, 0]
        while True:
            weight = self.weight * ~found[:, None]
            rest = divided(_others(filled(self.typical) * weight), _others(weight))
            past_bar = np.zeros(len(found))
            for own, bar in zip((self.typical, total), bars, strict=True):
                sign = np.sign(own[:, :1] - rest[:, :1])
                apart = sign * (own - rest)
                moved = (sign * own > _OWN_PART * apart)[:, 0] & (sign * total > 0)[:, 0]
                passed = moved & ~found & _passes(apart, luck, bar, _SECTION_SPREAD)
                past_bar = np.maximum(past_bar, np.where(passed, np.abs(own[:, 0]), 0))
            if not past_bar.any():
                return found
            found[past_bar.argmax()] = True


def _falls(site: _Site, moves: _Moves) -> Iterator[tuple[str | None, str | None, Ints]]:
    """The section, the page and the rows of each. A fall is named once, where it is widest."""
    clicks = moves.usual[:, 0].sum()
    fell = moves.outliers(_FALL) & (moves.now < moves.usual)[:, 0]
    broad = moves.typical[:, 0] < log(_FALL[0].ratio)
    fell &= (moves.usual[:, 0] >= _SECTION_SHARE * clicks) & (broad | _at_new_low(moves.now))
    fallen_pages = _fallen_pages(site, moves) & ~(fell & broad)[site.section]
    for row in np.flatnonzero(fallen_pages):
        yield site.sections[site.section[row]], site.pages[row], np.array([row])
    for number in np.setdiff1d(np.flatnonzero(fell), site.section[fallen_pages]):
        yield site.sections[number], None, np.flatnonzero(site.section == number)

    typical = mean(moves.typical[~fell], moves.weight[~fell])[None]
    rest = ~fell[site.section] & ~fallen_pages
    usual, now = (each[rest].sum(axis=0, keepdims=True) for each in (moves.page_usual, moves.page_now))
    total, luck = _log_ratio(usual, now), _luck(usual, now)[:, 0]
    if (_passes(-typical, luck, _SITE_FALL, _SECTION_SPREAD) & (total[:, 0] < log(_STILL_DOWN))) or (
        _passes(-total, luck, _FALL[1], _SECTION_SPREAD) & _at_new_low(now)
    ):
        yield None, None, np.arange(len(rest))


def _fallen_pages(site: _Site, moves: _Moves) -> Mask:
    """Large pages that fell as their section did not, or the site where the section has few pages."""
    has_peers = np.bincount(site.section)[site.section] >= _FEWEST_PEERS
    peers = np.where(has_peers[:, None], moves.typical[site.section], mean(moves.typical, moves.weight))
    usual = moves.page_usual[:, 0]
    fallen: Mask = (
        (np.arange(len(usual)) < len(site.pages))
        & (usual >= _PAGE_SHARE * usual.sum())
        & (moves.page[:, 0] < log(_PAGE_FALL.ratio))
        & _at_new_low(moves.page_now)
        & _passes(peers - moves.page, _luck(usual, moves.page_now[:, 0]), _PAGE_FALL, _PAGE_SPREAD)
    )
    return fallen


def _passes(moves: Floats, luck: Floats, bar: _Bar, prior: float) -> Mask:
    move, spread = moves[:, 0], np.maximum(_spread(moves, prior), luck)
    if bar.seasonal:
        move = move - np.where(moves[:, _PAST_WEEKS] > 2 * spread, moves[:, _PAST_WEEKS], 0)
    return move > np.maximum(bar.z * spread, -log(bar.ratio))


def _at_new_low(weekly: Floats) -> Mask:
    """Against the second lowest of the earlier weeks, since the fall may have begun in the last of them."""
    earlier = weekly[:, 1 : _LOW_WEEKS + 1]
    low: Mask = weekly[:, 0] < _NEW_LOW * np.sort(np.where(earlier > 0, earlier, np.inf))[:, 1]
    return low


def _spread(moves: Floats, prior: float) -> Floats:
    """Each row's standard deviation in the past, from a quantile, which a few real events do not sway."""
    sizes = np.sort(np.abs(moves[:, 1:]))
    weeks = (~np.isnan(sizes)).sum(axis=1)
    seen = filled(sizes[np.arange(len(sizes)), (_SPREAD_QUANTILE * weeks).astype(int)]) / _ITS_Z
    spread: Floats = np.sqrt((weeks * seen**2 + _PRIOR_WEEKS * prior**2) / (weeks + _PRIOR_WEEKS))
    return spread


def _typical(moves: Floats, weights: Floats) -> Floats:
    """For each column, the weighted mean of moves that are clipped around their weighted median."""
    order, columns = np.argsort(moves, axis=0), np.arange(moves.shape[1])
    so_far = np.take_along_axis(weights, order, 0).cumsum(axis=0)
    middle = moves[order[(so_far >= so_far[-1] / 2).argmax(axis=0), columns], columns]
    reach = _OUTLIER * np.sqrt(divided(np.ones(weights.shape), weights))
    return mean(np.clip(moves, middle - reach, middle + reach), weights)


def _sums(values: Floats, ends: Ints, length: int, lags: Ints) -> Floats:
    """Before and after × lags × rows × ends, for whole periods. Unknown unless half the days are known."""
    first, end = int(ends.min()) - length, int(ends.max())
    later, sums = span(values.T, first, end), []
    for lag in lags.tolist():
        earlier = span(values.T, first - lag, end - lag)
        both = ~np.isnan(earlier + later)
        running = np.pad(np.where(both, [earlier, later, both], 0), ((0, 0), (1, 0), (0, 0))).cumsum(axis=1)
        totals = running[:, ends - first] - running[:, ends - first - length]
        sums.append(totals[:2] * length / np.where(totals[2] >= length / 2, totals[2], np.nan))
    return np.transpose(sums, (1, 0, 3, 2))


def _others(values: Floats) -> Floats:
    """For each row, the sum of all the others."""
    others: Floats = (values.sum(axis=0) - values).round(9)
    return others


def _log_ratio(before: Floats, after: Floats) -> Floats:
    return np.where(before + after > 0, np.log1p(after) - np.log1p(before), np.nan)


def _luck(before: Floats, after: Floats) -> Floats:
    """The standard deviation that counting alone gives a log ratio."""
    luck: Floats = 2 / np.sqrt(before + after + 2)
    return luck
