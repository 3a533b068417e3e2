"""The A/A test: ask for the effect of changes that were never made."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from math import sqrt

import numpy as np

from tracker.days import BASELINE_DAYS, Span
from tracker.stats.arrays import Floats, Mask
from tracker.stats.effect import estimate_effect
from tracker.stats.margins import widened
from tracker.stats.panel import Panel
from tracker.stats.pooling import Z_95

_BUSY = 0.8  # The share of a baseline's days on which a page worth testing has something to count.
_MIN_KNOWN = 0.8
_LATEST_DAYS = 730
_ATTEMPTS = 20


@dataclass(frozen=True)
class Placebo:
    page: str
    changed_on: date
    is_false_verdict: bool
    before_after_is_false: bool


def placebos(
    panel: Panel,
    window_days: int,
    count: int,
    seed: int,
    disturbed: Mapping[str, Sequence[Span]],
    margin: float = 1.0,
) -> Iterator[Placebo]:
    """Up to ``count`` different tests of one page. While ``disturbed``, a page is left out altogether."""
    last = panel.values.shape[1] - window_days - 1
    if last < BASELINE_DAYS:
        return
    days = np.random.default_rng(seed).integers(
        max(BASELINE_DAYS, last - _LATEST_DAYS), last + 1, _ATTEMPTS * count
    )
    rng, tried = np.random.default_rng([seed, 1]), set()
    for day in days.tolist():
        changed_on = panel.start + timedelta(day)
        compared = Span(changed_on - timedelta(BASELINE_DAYS), changed_on + timedelta(window_days))
        touched = {page for page, spans in disturbed.items() if any(map(compared.overlaps, spans))}
        is_untouched = np.array([page not in touched for page in panel.pages])
        rows = np.flatnonzero(is_untouched & _worth_testing(panel, day, window_days))
        if not rows.size or (row := int(rng.choice(rows)), day) in tried:
            continue
        page = panel.pages[row]
        untouched = panel.take(np.flatnonzero(is_untouched)) if touched else panel
        effect = widened(estimate_effect(untouched, [page], changed_on, window_days), margin)
        if effect.low is None or effect.high is None:
            continue
        before = panel.values[row, max(day - max(window_days, 7), 0) : day]
        after = panel.values[row, day + 1 : day + 1 + window_days]
        yield Placebo(page, changed_on, not effect.low <= 0 <= effect.high, means_differ(before, after))
        tried.add((row, day))
        if len(tried) == count:
            return


def means_differ(before: Floats, after: Floats) -> bool:
    """Student's t-test at the 5% level, as a spreadsheet would compare the days before and after."""
    before, after = before[~np.isnan(before)], after[~np.isnan(after)]
    freedom = len(before) + len(after) - 2
    if not before.size or not after.size or freedom < 1:
        return False
    variance = (len(before) * before.var() + len(after) * after.var()) / freedom
    critical = Z_95 + 2.4 / freedom + 3 / freedom**2  # The 97.5% point of t, to within 1% from 4 days up.
    return bool(
        abs(after.mean() - before.mean()) > critical * sqrt(variance * (1 / len(before) + 1 / len(after)))
    )


def _worth_testing(panel: Panel, day: int, window_days: int) -> Mask:
    """The busy pages, or on a site that has none, those with any traffic."""
    baseline = panel.values[:, day - BASELINE_DAYS : day]
    known = ~np.isnan(panel.volumes[:, day - BASELINE_DAYS : day + 1 + window_days])
    activity = (known.mean(axis=1) >= _MIN_KNOWN) * (baseline > 0).mean(axis=1)
    worth: Mask = activity >= _BUSY if activity.max() >= _BUSY else activity > 0
    return worth
