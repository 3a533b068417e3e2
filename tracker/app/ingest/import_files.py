"""Load files of daily numbers: all of them, or nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

import numpy as np

from tracker.app.ingest.hidden_queries import usable_as_totals
from tracker.app.ingest.reconcile import Reconciled, is_a_part, reconcile
from tracker.app.ingest.strays import without_strays
from tracker.app.measure import revised_tests
from tracker.app.project import Project
from tracker.app.transactions import reading, writing
from tracker.errors import FileError, UsageError, did_you_mean
from tracker.hypotheses.source_info import IMPORT as IMPORT, source_info
from tracker.metrics import CLICKS, POSITION
from tracker.next_steps import Field, Step
from tracker.pages import SITE, host_of
from tracker.phrases import counted, join, phrase
from tracker.sources.files.completeness import days_lacking_impressions
from tracker.sources.files.joined import DailyTable, joined
from tracker.sources.files.models import (
    FileReport as FileReport,
    ReadOptions as ReadOptions,
    parse_columns as parse_columns,
)
from tracker.sources.files.reader import read_metrics
from tracker.sources.rows import Rows, position_weights
from tracker.store.daily import narrow_coverage, store_rows
from tracker.store.journal import entries
from tracker.store.months import pages_in
from tracker.store.query_rows import store_queries
from tracker.store.series import Series, all_series, ensure_source
from tracker.store.site import MAIN_HOST, adopt_site, other_site, site_for
from tracker.store.transaction import Transaction
from tracker.store.undo import Overwritten, keep_for_undo


@dataclass(frozen=True)
class Imported:
    """What one call read."""

    source: str
    engine: str | None
    pages: int
    page: str | None
    """The page, if there is only one."""
    first_day: date
    last_day: date
    totals: dict[str, float]
    position: float | None
    """The mean, weighted by impressions."""
    files: list[FileReport]
    warnings: list[str]
    queries: bool
    """Whether it has rows by query, which are kept."""
    changed: bool = False
    revised: Sequence[int] = ()
    """The tests that will be measured again."""


def import_files(
    project: Project,
    paths: Sequence[Path],
    options: ReadOptions,
    source: str = IMPORT,
    *,
    dry_run: bool = False,
) -> Imported:
    if not source.strip():
        raise UsageError(
            phrase("{field} is empty. Give a name such as bing, or leave it out.", field=Field("source")),
            field="source",
        )
    files = read_metrics(paths, options)
    reports, tables = [file.report for file in files], joined(files)
    with reading(project) as tx:  # A refusal must not even create the database.
        kept = without_strays(tx, source, [table.rows for table in tables])
        tables = [replace(table, rows=rows) for table, rows in zip(tables, kept, strict=True)]
        imported = _summary(tx, source, reports, tables)
        if dry_run:
            imported.warnings.extend(line for table in tables for line in _fit(tx, source, table).warnings)
            return imported
    with writing(project) as tx:
        row, overwritten = ensure_source(tx, source), Overwritten()
        before = {"engine": row.engine, "host": tx.fact(MAIN_HOST)}
        row.engine = _engine(tx, source, reports) or row.engine
        adopt_site(tx, (address for table in tables for address in table.rows.addresses))
        changes = [_store(tx, source, table, imported.warnings, overwritten) for table in tables]
        if any(changes):
            message = phrase(
                "{what} into {source}, {first_day} to {last_day}.",
                what=_what(imported),
                source=source,
                first_day=imported.first_day,
                last_day=imported.last_day,
            )
            names = [path.name for path in paths]
            tx.log("imported", message, files=names, totals=imported.totals, source=source, before=before)
            keep_for_undo(tx, entries(tx, latest=1)[0].id, overwritten)
    revised, warnings = revised_tests(project, source)
    return replace(imported, changed=any(changes), revised=revised, warnings=[*imported.warnings, *warnings])


def _what(imported: Imported) -> str:
    if imported.pages > 1:
        return counted("{n} page", "{n} pages", imported.pages)
    return imported.page or phrase("Site totals")


def _fit(tx: Transaction, source: str, table: DailyTable) -> Reconciled:
    """The page totals to store. There are no rows if true ones are stored, and the table has only sums."""
    totals, warnings = usable_as_totals(tx, source, table.rows) if table.lacks_hidden else (table.rows, [])
    if totals is None:
        nothing = table.rows.only(np.zeros(len(table.rows), bool))
        return Reconciled(nothing, is_a_part=is_a_part(tx, source, table.rows), warnings=tuple(warnings))
    reconciled = reconcile(tx, source, totals)
    if lacking := days_lacking_impressions(totals):
        warnings.append(
            phrase(
                "On {count:,} days the table has no row without clicks, so it may be cut short. Where a "
                "page has no row, its clicks count as zero and its impressions as unknown.",
                count=len(lacking),
            )
        )
    return replace(reconciled, warnings=(*warnings, *reconciled.warnings))


def _store(
    tx: Transaction, source: str, table: DailyTable, warnings: list[str], overwritten: Overwritten
) -> bool:
    reconciled = _fit(tx, source, table)
    warnings += reconciled.warnings
    for metric in table.rows.values if reconciled.stored_is_a_part else ():
        narrow_coverage(tx, Series(source, metric), overwritten=overwritten)
    settings = tx.config.sources.get(source)
    zero = settings is not None and settings.traits().empty_days_are_zero
    rows = _without_future_zeros(reconciled.rows, tx.today)
    changed = False
    for part in _by_completeness(rows) if len(rows) else ():
        changed |= store_rows(tx, source, part, empty_days_are_zero=zero, overwritten=overwritten)
    all_pages = table.rows.all_pages and not reconciled.is_a_part
    for queries in table.by_query(reconciled.rows.complete_days, all_pages=all_pages):
        changed |= store_queries(tx, source, queries, overwritten=overwritten.queries)
    return changed


def _by_completeness(rows: Rows) -> list[Rows]:
    """The clicks apart, if only they are zero where a row is absent."""
    if not (lacking := days_lacking_impressions(rows)):
        return [rows]
    others = dict(rows.values)
    clicks = replace(rows, values={CLICKS: others.pop(CLICKS)})
    return [clicks, replace(rows, values=others, complete_days=rows.complete_days - lacking)]


def _without_future_zeros(rows: Rows, today: date) -> Rows:
    """The empty days before a mistyped year are not days without orders."""
    with_rows = rows.days_with_rows
    last = max((day for day in with_rows if day <= today), default=date.min)
    return replace(
        rows, complete_days=frozenset(day for day in rows.complete_days if day <= last or day in with_rows)
    )


def _summary(tx: Transaction, source: str, reports: list[FileReport], read: list[DailyTable]) -> Imported:
    tables = [table.rows for table in read]
    once = _counted(read)
    addresses = [address for rows in tables for address in rows.addresses if address != SITE]
    site = site_for(tx, addresses)
    downloaded = [{f"//{report.host}": 1} for report in reports if report.host]
    for rows_by_address in (*(rows.rows_by_address() for rows in tables), *downloaded):
        if other := other_site(tx, rows_by_address, site):
            told = phrase(
                "These pages are on {other}, but this project's site is {host}, so nothing was stored. "
                "Keep each site in a folder of its own. If that host is this site's, add it to "
                "`live.hosts`.",
                other=other,
                host=site.host,
            )
            undo = phrase(
                "If {host} came from a wrong file, use `{step}`.",
                host=site.host,
                step=Step("import", undo=True),
            )
            raise FileError(join([told, None if tx.config.site else undo]))
    pages = set(map(site.key, addresses))
    engine = _engine(tx, source, reports)
    last_day = date.fromordinal(max(int(rows.day.max()) for rows in tables))
    warnings = [line for report in reports for line in report.warnings]
    warnings += [line for rows in tables for line in rows.warnings]
    warnings += _about_the_source(tx, source, engine, reports)
    if last_day > tx.today:
        warnings.append(
            phrase(
                "The data runs to {last_day}, which is in the future. Days after today are not used until "
                "they come. Check its dates.",
                last_day=last_day,
            )
        )
    if site.host and not site_for(tx).host and _are_all_new(tx, pages):
        warnings.append(
            phrase(
                "These pages are on {host}, and none of them was stored before. With this file, the stored "
                "pages count as that site's too. Check that it is the right one.",
                host=site.host,
            )
        )
    if pages and all(page.startswith("//") for page in pages):
        warnings.append(
            phrase(
                "These pages are on {other}, but this project's site is {host}. Keep each site in a folder "
                "of its own.",
                other=host_of(addresses[0]),
                host=site.host,
            )
        )
    return Imported(
        source=source,
        engine=engine,
        pages=len(pages),
        page=next(iter(pages)) if len(pages) == 1 else None,
        first_day=date.fromordinal(min(int(rows.day.min()) for rows in tables)),
        last_day=last_day,
        totals=_totals(once),
        position=_mean_position(once),
        files=reports,
        warnings=warnings,
        queries=any(table.queries for table in read),
    )


def _are_all_new(tx: Transaction, pages: set[str]) -> bool:
    """Where there are others. Every site has a home page."""
    stored = {page for series in all_series(tx) for page in pages_in(tx, series)} - {SITE, "/"}
    return bool(stored) and stored.isdisjoint(pages)


def _counted(tables: Sequence[DailyTable]) -> list[Rows]:
    """Totals by page and the rows by query of the same days are the same traffic."""
    days = [day.toordinal() for table in tables if not table.queries for day in table.rows.days_with_rows]
    return [
        table.rows.only(~np.isin(table.rows.day, days)) if table.queries and days else table.rows
        for table in tables
    ]


def _engine(tx: Transaction, source: str, reports: Sequence[FileReport]) -> str | None:
    """The one search engine that the files name, which must also be the source's."""
    # A chart alone looks like any engine's, so it does not overrule a source that the user named.
    trusted = [each for each in reports if source == IMPORT or each.is_download or each.engine != "google"]
    told = {report.engine: report.file for report in trusted if report.engine}
    info = source_info(tx).get(source)
    own = (info and info.engine) or next(iter(told), None)
    for engine in told.keys() - {own}:
        raise FileError(
            phrase(
                "{file} holds {engine}'s numbers, and the source {source!r} is for {own}'s. Import it on "
                "its own with {field}.",
                file=told[engine],
                engine=engine.title(),
                source=source,
                own=str(own).title(),
                field=Field("source", engine),
            ),
            field="source",
        )
    return own if told else None


def _about_the_source(
    tx: Transaction, source: str, engine: str | None, reports: Sequence[FileReport]
) -> Iterator[str]:
    known = source_info(tx)
    info = known.get(source)
    if info is None and (hint := did_you_mean(source, known)):
        yield phrase("{source!r} is a new source.{hint}", source=source, hint=hint)
    if engine and info and info.has_data and not info.engine:
        yield (
            phrase(
                "The source {source!r} already holds numbers from an unnamed engine, and now counts as "
                "{engine}'s. Give each engine a {field} of its own.",
                source=source,
                engine=engine.title(),
                field=Field("source"),
            )
        )
    for report in (each for each in reports if each.narrowed_by):
        part = phrase(
            "{file} is filtered ({filters}), so it holds only part of the traffic.",
            file=report.file,
            filters=report.narrowed_by,
        )
        if source == IMPORT or (info and info.fetched):
            raise FileError(
                phrase(
                    "{part} Export it without that filter, or give it a {field} of its own.",
                    part=part,
                    field=Field("source"),
                ),
                field="source",
            )
        yield phrase(
            "{part} Import only files with the same filter into {source!r}.", part=part, source=source
        )


def _totals(tables: Sequence[Rows]) -> dict[str, float]:
    totals: dict[str, float] = {}
    for rows in tables:
        for metric, column in rows.values.items():
            if (known := ~np.isnan(column)).any():
                totals[metric] = totals.get(metric, 0) + float(column.sum(where=known))
    totals.pop(POSITION, None)
    return {metric: int(total) if total.is_integer() else round(total, 6) for metric, total in totals.items()}


def _mean_position(tables: Sequence[Rows]) -> float | None:
    total = weight = 0.0
    for values in (rows.values for rows in tables if POSITION in rows.values):
        weights = position_weights(values)
        total += float(np.sum(values[POSITION] * weights, where=weights > 0))
        weight += float(weights.sum())
    return round(total / weight, 2) if weight else None
