"""The pages and days whose rows by query a test is measured from."""

from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import date, timedelta
from zlib import crc32

import numpy as np

from tracker.days import Span
from tracker.stats.arrays import Floats

_HISTORY_DAYS = 168  # At least. It starts with a quarter, so that many tests can share what is loaded.
_OWN_SECTION_CONTROLS, _OTHER_CONTROLS = 36, 20
_CONTROLS_PER_PAGE, _MOST_CONTROLS = 2, 1000
_BUSY_WEEK = 35  # Impressions.


def history_start(baseline: Span, window: Span | None) -> date:
    start = baseline.last - timedelta(max(_HISTORY_DAYS, len(window or ())))
    return date(start.year, start.month - (start.month - 1) % 3, 1)


def choosing_week(baseline: Span, first_held: date) -> Span:
    """Controls are chosen by these days, which end before the change and are the same for many tests."""
    sunday = baseline.last - timedelta(baseline.last.isoweekday() % 7)
    return Span.ending(sunday if sunday >= first_held else baseline.last, 7)


def by_fitness(pages: Sequence[str], week_impressions: Floats) -> list[str]:
    """The pages that were shown: the busy ones in an arbitrary but fixed order, then the rest by size."""
    shown = np.minimum(week_impressions, _BUSY_WEEK)
    order = np.lexsort((np.array([crc32(page.encode()) for page in pages]), -shown))
    return [pages[index] for index in order if shown[index]]


def likely_controls(
    candidates: Iterable[str],
    tested: Sequence[str],
    unfit: Collection[str],
    section_of: Callable[[str], str],
    times: int = 1,
) -> list[str]:
    """The first of the tested pages' sections, and some others. ``times`` takes more than a test uses."""
    sections, own, others = set(map(section_of, tested)), list[str](), list[str]()
    for page in candidates:
        if page not in unfit:
            (own if section_of(page) in sections else others).append(page)
    own = own[: times * min(max(_OWN_SECTION_CONTROLS, _CONTROLS_PER_PAGE * len(tested)), _MOST_CONTROLS)]
    return own + others[: times * _OTHER_CONTROLS + max(times * _OWN_SECTION_CONTROLS - len(own), 0)]
