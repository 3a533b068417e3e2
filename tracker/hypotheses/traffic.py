"""The stored numbers as a frame counts them, loaded once for many hypotheses."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

import numpy as np

from tracker.hypotheses.grids import added_up, cut, days_of, known, ratio
from tracker.hypotheses.records import Frame
from tracker.metrics import CLICKS, CTR, IMPRESSIONS, POSITION
from tracker.pages import SITE
from tracker.stats.panel import Panel
from tracker.store.daily import load_panel
from tracker.store.series import Scope, Series, coverage, segment_of
from tracker.store.work import Work


class Traffic:
    """A cache for one transaction."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self._panels: dict[Series, Panel | None] = {}
        self._scopes: dict[Series, dict[date, Scope]] = {}

    def pages(self, frame: Frame, including: Sequence[str] = ()) -> Panel | None:
        """Every page that the source has seen, and those asked for. None if it has no such data."""
        return self._panel(_series(frame), including)

    def site(self, frame: Frame) -> Panel | None:
        """The whole site as one row: the source's own totals, else the sum of its pages."""
        by_page = self._sum_of_pages(frame)
        totals = self.site_totals(frame)
        if by_page is None or totals is None:
            return by_page or totals
        # The two are never spliced, because sources count a site and its pages differently.
        days = frame.compared if frame.window else None
        return max(totals, by_page, key=lambda panel: int(known(cut(panel, days=days)).sum()))

    def site_totals(self, frame: Frame) -> Panel | None:
        return None if frame.filters else self._panel(replace(_series(frame), segment=SITE), ())

    def of(self, frame: Frame, pages: Sequence[str], moved_from: str | None = None) -> Panel | None:
        """The tested pages alone. A moved page is counted under both its addresses."""
        if SITE in pages:
            return self.site(frame)
        addresses = [*pages, moved_from] if moved_from else pages
        panel = self.pages(frame, addresses)
        if panel is None:
            return None
        tested = cut(panel, addresses)
        return added_up(tested, pages[0], partial=True) if moved_from else tested

    def coverage(self, frame: Frame) -> dict[date, Scope]:
        series = _series(replace(frame, metric=IMPRESSIONS) if frame.metric == CTR else frame)
        if series not in self._scopes:
            self._scopes[series] = coverage(self._work, series)
        return self._scopes[series]

    def _sum_of_pages(self, frame: Frame) -> Panel | None:
        panel, scopes = self.pages(frame), self.coverage(frame)
        if panel is None or Scope.SITE not in scopes.values():
            return None
        total = added_up(panel, SITE, partial=True)
        blank = np.array([0 if scopes.get(day) == Scope.SITE else np.nan for day in days_of(panel)])
        return Panel(
            [SITE],
            total.start,
            total.values + blank,
            None if total.weights is None else total.weights + blank,
        )

    def _panel(self, series: Series, including: Sequence[str]) -> Panel | None:
        if series not in self._panels:
            self._panels[series] = self._load(series, including)
        elif (panel := self._panels[series]) and not panel.row_of.keys() >= set(including):
            self._panels[series] = self._load(series, [*panel.pages, *including])
        return self._panels[series]

    def _load(self, series: Series, including: Sequence[str]) -> Panel | None:
        if series.metric not in (CTR, POSITION):
            return load_panel(self._work, series, including)
        panel = (
            self._panel(replace(series, metric=CLICKS), including)
            if series.metric == CTR
            else load_panel(self._work, series, including)
        )
        impressions = self._panel(replace(series, metric=IMPRESSIONS), panel.pages) if panel else None
        if panel is None or (impressions is None and series.metric == CTR):
            return None
        if impressions is None:
            return replace(panel, weights=np.where(np.isnan(panel.values), np.nan, 1.0))
        weights = cut(impressions, panel.pages, days_of(panel)).values
        values = ratio(panel.values, weights) if series.metric == CTR else panel.values
        return replace(
            panel, values=values, weights=np.where(np.isnan(values) & (weights > 0), np.nan, weights)
        )


def _series(frame: Frame) -> Series:
    return Series(frame.source or "", frame.metric, segment_of(frame.filters))
