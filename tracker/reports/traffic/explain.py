"""Set one period's traffic against as many days before it: by section, page, query and cause."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from itertools import compress
from math import isnan

import numpy as np

from tracker.days import BASELINE_DAYS, YEAR_DAYS, Span
from tracker.metrics import CLICKS
from tracker.reports.traffic.events import search_updates, site_events
from tracker.reports.traffic.history import History, choose_pages
from tracker.reports.traffic.models import Change, Daily, Explanation, PageChange, QueryChange, SectionChange
from tracker.reports.traffic.summary import summarise
from tracker.stats.arrays import Floats, Ints, Mask
from tracker.stats.causes import Causes, QueryChanges, query_changes
from tracker.stats.moves import unlike_the_rest
from tracker.stats.panel import Panel, cut
from tracker.store.query_rows import load_queries, query_texts
from tracker.store.series import data_version
from tracker.store.site import site_for

_CHART_DAYS = 56
_MOSTLY_KNOWN = 0.8
_OTHER_PAGES = "*"  # Sets a section's other pages apart from those that were asked about.


def explain_traffic(history: History, days: Span, page: str | None, most: int) -> Explanation | None:
    """None if those days have no data. ``most`` limits the pages and the queries that are listed."""
    # The home's is kept apart, so that other questions do not displace it.
    tx, name = history.tx, ("explanation", history.source.name, most, not page and len(days) == BASELINE_DAYS)
    version = data_version(tx), tx.sections, site_for(tx), history.metric, days, page
    if (figures := tx.keep(name, version, lambda: _figures(history, days, page, most))) is None:
        return None
    told, pages = figures
    compared = days if told.before is None else Span(told.earlier_days.first, days.last)
    events = [*search_updates(tx, history.source.engine, compared), *site_events(tx, compared, pages)]
    drawn = search_updates(tx, history.source.engine, told.daily.days)
    told = replace(
        told,
        events=tuple(sorted(events, key=lambda event: event.first)),
        daily=replace(
            told.daily, search_updates=tuple(each for each in drawn if each.kind == "search_update")
        ),
    )
    return replace(told, summary=tuple(summarise(told)))


def _figures(
    history: History, days: Span, page: str | None, most: int
) -> tuple[Explanation, set[str] | None] | None:
    """The part that only new data changes, and the pages that were asked about."""
    tx, earlier = history.tx, days.shifted(-len(days))
    drawn = Span.ending(days.last, max(_CHART_DAYS, 2 * len(days)))
    loaded = Span(drawn.first - timedelta(YEAR_DAYS), days.last)
    site, sections = history.pages(loaded)
    panel = cut(site, choose_pages(tx, site.pages, page)) if page else site
    chosen = [key in panel.row_of for key in site.pages]
    totals = None if page else history.totals(loaded, days)

    whole, by_page = _Compared.of(totals or panel, days), _Compared.of(panel, days)
    if not whole.known_after.any():
        return None
    change = whole.total()
    counted_days = (whole.counted if change else whole.known_after).any(axis=0)
    queries = _Queries.of(history, by_page, days, everywhere=not page)
    labels = [name if mine else _OTHER_PAGES + name for name, mine in zip(sections, chosen, strict=True)]
    unusual = unlike_the_rest(site, labels, days) if by_page.counted.any() else set()
    explanation = Explanation(
        site=site_for(tx).host,
        source=history.source.name,
        metric=history.metric,
        page=page,
        days=days,
        earlier_days=earlier,
        before=change.before if change else None,
        after=change.after if change else float(np.nansum(cut(whole.panel, days=days).values)),
        missing_days=int((~counted_days).sum()),
        partial_pages=by_page.partial_pages,
        year_ago=_Compared.of(whole.panel, days.shifted(-YEAR_DAYS)).total(least=len(days) / 2),
        causes=queries.changes.causes(change.gained) if queries and change else None,
        sections=tuple(_sections(by_page, list(compress(sections, chosen)), unusual, queries, days)),
        pages=tuple(_pages(by_page, queries, most)),
        queries=tuple(queries.largest(history, most)) if queries else (),
        events=(),
        daily=Daily(
            drawn.first, _daily(whole.panel, drawn), _daily(whole.panel, drawn.shifted(-YEAR_DAYS)), ()
        ),
        simulated=tx.config.simulated_today is not None,
    )
    return explanation, set(panel.pages) if page else None


@dataclass(frozen=True, eq=False)
class _Compared:
    """Each page's totals. A day counts only if the day at the same place in the other period is known too."""

    panel: Panel
    counted: Mask
    known_after: Mask
    before: Floats
    after: Floats
    partial_pages: int

    @classmethod
    def of(cls, panel: Panel, days: Span) -> "_Compared":
        before, after = (cut(panel, days=each).values for each in (days.shifted(-len(days)), days))
        counted = ~np.isnan(before + after)
        left_out = ~counted & counted.any(axis=0) & (np.fmax(before, after) > 0)
        totals = before.sum(1, where=counted), after.sum(1, where=counted)
        return cls(panel, counted, ~np.isnan(after), *totals, int(left_out.any(axis=1).sum()))

    def total(self, rows: Ints | slice = slice(None), least: float = 1) -> Change | None:
        """None with fewer than ``least`` days to compare."""
        if self.counted[rows].any(axis=0).sum() < least:
            return None
        return Change(before=float(self.before[rows].sum()), after=float(self.after[rows].sum()))


@dataclass(frozen=True, eq=False)
class _Queries:
    changes: QueryChanges
    pages: Sequence[str]
    row: Ints
    """For each of the changes, its page's row in the comparison."""

    @classmethod
    def of(cls, history: History, compared: _Compared, days: Span, *, everywhere: bool) -> "_Queries | None":
        if history.metric != CLICKS:
            return None
        panel, earlier = compared.panel, days.shifted(-len(days))
        both = Span(earlier.first, days.last)
        rows = load_queries(history.tx, history.source.name, both, None if everywhere else panel.pages)
        if rows is None:
            return None
        # A page without totals gets the last row, which counts no day.
        row = np.array([panel.row_of.get(page, -1) for page in rows.pages], np.int64)
        changes = query_changes(rows, earlier, days, np.pad(compared.counted, ((0, 1), (0, 0)))[row])
        return cls(changes, rows.pages, row[changes.page]) if changes else None

    def causes(self, change: Change, rows: Ints) -> Causes:
        return self.changes.causes(change.gained, np.isin(self.row, rows))

    def largest(self, history: History, most: int) -> Iterator[QueryChange]:
        changes = self.changes
        entries = _largest(changes.clicks[1] - changes.clicks[0], most)
        texts = query_texts(history.tx, changes.query[entries])
        for entry in entries:
            (before, after), places = changes.clicks[:, entry].tolist(), changes.position[:, entry].tolist()
            yield QueryChange(
                page=self.pages[changes.page[entry]],
                query=texts[changes.query[entry]],
                before=before,
                after=after,
                position_before=None if isnan(places[0]) else places[0],
                position_after=None if isnan(places[1]) else places[1],
            )


def _sections(
    compared: _Compared, sections: Sequence[str], unusual: set[str], queries: _Queries | None, days: Span
) -> list[SectionChange]:
    year_ago = _Compared.of(compared.panel, days.shifted(-YEAR_DAYS))
    members: dict[str, list[int]] = {}
    for row, section in enumerate(sections):
        members.setdefault(section, []).append(row)
    found = [
        SectionChange(
            **vars(change),
            section=section,
            unusual=section in unusual,
            year_ago=year_ago.total(rows, least=len(days) / 2),
            causes=queries.causes(change, rows) if queries else None,
        )
        for section, rows in zip(members, map(np.array, members.values()), strict=True)
        if (change := compared.total(rows)) and (change.before or change.after)
    ]
    return sorted(found, key=lambda change: -abs(change.gained))


def _pages(compared: _Compared, queries: _Queries | None, most: int) -> Iterator[PageChange]:
    for row in _largest(compared.after - compared.before, most):
        change = Change(before=float(compared.before[row]), after=float(compared.after[row]))
        causes = queries.causes(change, np.array([row])) if queries else None
        yield PageChange(**vars(change), page=compared.panel.pages[row], causes=causes)


def _largest(gains: Floats, most: int) -> Ints:
    return np.argsort(-np.abs(gains), kind="stable")[: min(most, int(np.count_nonzero(gains)))]


def _daily(panel: Panel, days: Span) -> tuple[float | None, ...]:
    """A day is a gap if the pages that are unknown on it have much of the traffic."""
    values = cut(panel, days=days).values
    known, sizes = ~np.isnan(values), np.nansum(values, axis=1)
    is_shown = known.any(axis=0) & (sizes @ known >= _MOSTLY_KNOWN * sizes.sum())
    return tuple(
        float(day) if shown else None for day, shown in zip(np.nansum(values, axis=0), is_shown, strict=True)
    )
