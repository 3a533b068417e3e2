"""The stored traffic of one source, page by page and for the whole site."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cached_property

import numpy as np

from tracker.days import Span
from tracker.errors import NotFoundError, did_you_mean
from tracker.hypotheses.source_info import SourceInfo, default_sources, source_info
from tracker.pages import SITE, matches
from tracker.phrases import phrase
from tracker.stats.panel import Panel, cut
from tracker.store.daily import load_panel
from tracker.store.series import Coverage, Series, days_with_data
from tracker.store.transaction import Transaction

_RECENT_DAYS = 28


@dataclass(frozen=True)
class History:
    """It keeps what it has loaded, since a report both explains the traffic and looks for falls."""

    tx: Transaction
    source: SourceInfo
    metric: str
    _loaded: dict[Span, tuple[Panel, list[str]]] = field(default_factory=dict)

    @cached_property
    def _by_page(self) -> dict[date, Coverage]:
        return days_with_data(self.tx, Series(self.source.name, self.metric))

    @cached_property
    def _totals(self) -> dict[date, Coverage]:
        return days_with_data(self.tx, Series(self.source.name, self.metric, SITE))

    def held(self, through: date = date.max, *, whole_site: bool = True) -> Span | None:
        """From the first day with data to the last. A newer file of a few pages does not end the site's."""
        days = [day for day in (*self._by_page, *(self._totals if whole_site else ())) if day <= through]
        if not days:
            return None
        recent = Span.ending(max(days), _RECENT_DAYS)
        whole = [day for day in recent if self._by_page.get(day) == Coverage.SITE] if whole_site else []
        return Span(min(days), max(whole, default=recent.last))

    def recent_end(self, through: date) -> date | None:
        """The last day with data, unless it is too old to be news."""
        held = self.held(through)
        return held.last if held and (through - held.last).days <= _RECENT_DAYS else None

    def pages(self, days: Span) -> tuple[Panel, list[str]]:
        """With the section of each. There are none if the source has only totals."""
        if days not in self._loaded:
            panel = self._load(Series(self.source.name, self.metric), days)
            panel = panel or Panel([], days.first, np.empty((0, len(days))))
            self._loaded[days] = panel, list(map(self.tx.section_of, panel.pages))
        return self._loaded[days]

    def totals(self, days: Span, wanted: Span) -> Panel | None:
        """The source's own totals, if they know far more of the ``wanted`` days than its pages add up to."""
        summed = sum(self._by_page.get(day) == Coverage.SITE for day in wanted)
        if sum(day in self._totals for day in wanted) <= 2 * summed:
            return None
        return self._load(Series(self.source.name, self.metric, SITE), days)

    def _load(self, series: Series, days: Span) -> Panel | None:
        panel = load_panel(self.tx, series, since=days.first)
        if panel is None or panel.start > days.last:
            return None
        length = (days.last - panel.start + timedelta(1)).days
        if length > panel.values.shape[1]:
            return cut(panel, days=Span(panel.start, days.last))
        return Panel(panel.pages, panel.start, panel.values[:, :length])


def histories(tx: Transaction) -> list[History]:
    """Each source that has traffic, the default ones first."""
    sources = source_info(tx)
    return [
        History(tx, source, source.traffic_metric)
        for name in dict.fromkeys((*default_sources(tx), *sources))
        if (source := sources.get(name)) and source.has_data and source.traffic_metric
    ]


def choose_pages(tx: Transaction, pages: Sequence[str], wanted: str) -> list[str]:
    """``wanted`` is a key or a pattern, or else a section."""
    if chosen := [page for page in pages if matches(page, wanted)]:
        return chosen
    sections = list(map(tx.section_of, pages))
    # The config's names of sections need no slash, but what is typed for a page has been given one.
    if chosen := [page for page, name in zip(pages, sections, strict=True) if wanted in (name, f"/{name}")]:
        return chosen
    hint = did_you_mean(wanted, {*pages, *sections}, phrase("Give a path, a * pattern or a section."))
    raise NotFoundError(
        phrase("No page with data on those days matches {wanted!r}.{hint}", wanted=wanted, hint=hint),
        field="page",
    )
