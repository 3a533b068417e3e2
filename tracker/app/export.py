"""Give the stored data back as plain rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from itertools import compress

import numpy as np

from tracker.app.transactions import reads
from tracker.days import Span
from tracker.errors import UsageError, did_you_mean
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.models import Hypothesis
from tracker.next_steps import Field, Step
from tracker.pages import SITE, matches
from tracker.phrases import phrase
from tracker.reports.export import Table, hypotheses_table, results_table
from tracker.sources.query_table import QUERY_METRICS
from tracker.stats.panel import Panel, cut, days_of, known
from tracker.store.daily import load_panel
from tracker.store.query_blocks import Block, read_block
from tracker.store.query_rows import query_days, query_texts
from tracker.store.series import Series, page_ids, stored_metrics
from tracker.store.site import site_for
from tracker.store.transaction import Transaction


@dataclass(frozen=True)
class ExportFilter:
    """``days`` are those of the change, or of the daily numbers."""

    source: str | None
    metric: str | None
    page: str | None
    site_totals: bool
    days: Span


@reads
def export(tx: Transaction, what: str, chosen: ExportFilter) -> Table:
    """``what`` is hypotheses, results, queries, or else the daily metrics."""
    if what == "hypotheses":
        return hypotheses_table(
            each
            for each in _hypotheses(tx, chosen)
            if any(_counts(chosen, frame.source, frame.metric) for frame in (each.frame, *each.other_frames))
        )
    if what == "results":
        return results_table(
            (each, result)
            for each in _hypotheses(tx, chosen)
            for result in each.results
            if _counts(chosen, result.frame.source, result.frame.metric)
        )
    return _query_table(tx, chosen) if what == "queries" else _daily_table(tx, chosen)


def _query_table(tx: Transaction, chosen: ExportFilter) -> Table:
    """A row for each source, day, page and named query."""
    sources = list(stored_metrics(tx))
    _require_known("source", chosen.source, sources)
    _require_known("metric", chosen.metric, QUERY_METRICS)
    if chosen.site_totals:
        raise UsageError(
            phrase("Queries are kept by page. Leave out {field}.", field=Field("site")), field="site"
        )
    pattern = chosen.page and site_for(tx).key(chosen.page)
    key_of = {each: key for key, each in page_ids(tx).items() if not pattern or matches(key, pattern)}
    pages, metrics = np.fromiter(key_of, np.int64), [chosen.metric] if chosen.metric else QUERY_METRICS
    blocks = {
        (source, day): read_block(tx, source, day)
        for source in sources
        if chosen.source in (None, source)
        for day in query_days(tx, source, chosen.days)
    }
    texts = query_texts(tx, {query for block in blocks.values() for query in block.rows(pages)[1].tolist()})

    def rows(source: str, day: date, block: Block) -> Iterator[tuple[object, ...]]:
        page, query, numbers = block.rows(pages)
        columns = [_plain(numbers[QUERY_METRICS.index(metric)].tolist()) for metric in metrics]
        named = zip(map(key_of.get, page.tolist()), map(texts.get, query.tolist()), *columns, strict=True)
        return ((str(day), *row, source) for row in sorted(named, key=lambda row: row[:2]))

    every_row = (row for place, block in blocks.items() for row in rows(*place, block))
    return Table(("date", "page", "query", *metrics, "source"), every_row)


def _daily_table(tx: Transaction, chosen: ExportFilter) -> Table:
    """A row for each source, page and day, with a column for each metric. Zero is zero; unknown is None."""
    stored = stored_metrics(tx)
    _require_known("source", chosen.source, list(stored))
    _require_known("metric", chosen.metric, sorted({metric for each in stored.values() for metric in each}))
    segment, pattern = SITE if chosen.site_totals else "", chosen.page and site_for(tx).key(chosen.page)
    panels = {
        source: {
            metric: panel
            for metric in metrics
            if _counts(chosen, source, metric)
            and (panel := load_panel(tx, Series(source, metric, segment), since=chosen.days.first))
        }
        for source, metrics in stored.items()
    }
    metrics = list(dict.fromkeys(metric for each in panels.values() for metric in each))
    rows = (
        row for source in panels for row in _daily_rows(source, panels[source], metrics, pattern, chosen.days)
    )
    return Table(("date", "page", *metrics, "source"), rows)


def _hypotheses(tx: Transaction, chosen: ExportFilter) -> list[Hypothesis]:
    pattern = SITE if chosen.site_totals else chosen.page and site_for(tx).key(chosen.page)
    return [
        each
        for each in list_hypotheses(tx)
        if (each.changed_on or each.added_on) in chosen.days
        and (not pattern or any(matches(page, pattern) for page in each.touched_pages))
    ]


def _counts(chosen: ExportFilter, source: str | None, metric: str) -> bool:
    return chosen.source in (None, source) and chosen.metric in (None, metric)


def _require_known(what: str, name: str | None, known: Sequence[str]) -> None:
    if name and name not in known:
        hint = did_you_mean(name, known, phrase("`{step}` shows what is stored.", step=Step("sources")))
        message = (
            phrase("There is no stored source {source!r}.{hint}", source=name, hint=hint)
            if what == "source"
            else phrase("There is no stored metric {metric!r}.{hint}", metric=name, hint=hint)
        )
        raise UsageError(message, field=what)


def _daily_rows(
    source: str, panels: dict[str, Panel], metrics: Sequence[str], pattern: str | None, wanted: Span
) -> Iterator[tuple[object, ...]]:
    if not panels:
        return
    held = [days_of(panel) for panel in panels.values()]
    days = Span(min(each.first for each in held), min(max(each.last for each in held), wanted.last))
    with_data = {
        page for each in panels.values() for page in compress(each.pages, known(each).any(axis=1).flat)
    }
    pages = sorted(page for page in with_data if not pattern or matches(page, pattern))
    if not pages or not len(days):
        return
    unknown = np.full((len(pages), len(days)), np.nan)
    grids = [cut(panels[metric], pages, days).values if metric in panels else unknown for metric in metrics]
    for column, day in enumerate(map(str, days)):
        values = [_plain(grid[:, column].tolist()) for grid in grids]
        if any(value is not None for metric in values for value in metric):
            yield from ((day, *row, source) for row in zip(pages, *values, strict=True))


def _plain(values: list[float]) -> list[float | None]:
    """Whole numbers lose their decimal point, and NaN, the only value unequal to itself, becomes None."""
    return [int(value) if value.is_integer() else value if value == value else None for value in values]
