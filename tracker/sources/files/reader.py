"""Daily numbers from the files, folders and downloads that were given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path

from tracker.errors import FileError
from tracker.sources.files import headers, webmaster
from tracker.sources.files.headers import PAGE, spelled
from tracker.sources.files.layout import Layout, NoDailyDataError, layout_of
from tracker.sources.files.naming import check_given
from tracker.sources.files.options import ReadOptions
from tracker.sources.files.overlaps import without_repeats
from tracker.sources.files.reading import Reading
from tracker.sources.files.row_limits import flag_cut
from tracker.sources.files.scanning import scan
from tracker.sources.files.search_console import Download, download_of, lists_filters
from tracker.sources.files.services import PLAUSIBLE, SEARCH_CONSOLE, TABLE, WEBMASTER
from tracker.sources.files.subjects import attributed
from tracker.sources.files.tables import Table, find_table
from tracker.sources.files.unpacking import unpack


@dataclass(frozen=True)
class _Export:
    name: str
    tables: list[Table]


def read_metrics(paths: Sequence[Path], options: ReadOptions) -> list[Reading]:
    """A reading for each table of daily numbers."""
    exports = _exports(paths, options)
    check_given([table for export in exports for table in export.tables], options.columns)
    return [reading for export in exports for reading in _read(export, options)]


def _exports(paths: Sequence[Path], options: ReadOptions) -> list[_Export]:
    known = headers.KNOWN.union(map(spelled, options.columns))
    found = [
        _Export(bundle.name, [find_table(sheet, known) for sheet in bundle.sheets])
        for path in dict.fromkeys(paths)
        for bundle in unpack(path, options.encoding)
    ]
    # `download/*.csv` names the files of one download one by one.
    loose = {each.name: Path(each.name).parent for each in found if each.tables[0].name == each.name}
    downloads = {loose[each.name] for each in found if each.name in loose and lists_filters(each.tables[0])}
    exports: dict[str, _Export] = {}
    for each in found:
        name = str(loose[each.name]) if loose.get(each.name) in downloads else each.name
        exports.setdefault(name, _Export(name, [])).tables.extend(each.tables)
    return list(exports.values())


def _read(export: _Export, options: ReadOptions) -> Iterator[Reading]:
    download = download_of(export.name, export.tables)
    layouts, passed_over = _daily_tables(export, options)
    if download and (layouts[1:] or sum(map(lists_filters, export.tables)) > 1):
        raise FileError(
            f"{export.name} mixes a Search Console download with other data, so its filters cannot be "
            "matched to a table. Keep each download in its own zip or folder."
        )
    for layout in layouts:
        reading = scan(layout, options)
        if download:
            reading = _downloaded(reading, options, download)
        elif layout is layouts[0] and layout.service is not PLAUSIBLE:
            reading = reading.warning(*passed_over)
        yield without_repeats(flag_cut(attributed(reading, options, download)))


def _daily_tables(export: _Export, options: ReadOptions) -> tuple[list[Layout], list[str]]:
    """The tables to read, and a line about each of the others."""
    layouts, refusals = [], []
    for table in export.tables:
        try:
            layouts.append(_layout(table, options))
        except NoDailyDataError as refusal:
            refusals.append((table, refusal))
    if not layouts:
        # A chart says more about what went wrong than the lists beside it.
        raise min(refusals, key=lambda pair: _distance_from_daily(*pair))[1]
    best = max(_fit(layout, options) for layout in layouts)
    passed_over = [
        f"Passed over {table.name}: {refusal.reason}." for table, refusal in refusals if table.width
    ]
    passed_over += [
        f"Passed over {layout.table.name}, which is not laid out like the table that was read."
        for layout in layouts
        if _fit(layout, options) < best
    ]
    return [layout for layout in layouts if _fit(layout, options) == best], passed_over


def _layout(table: Table, options: ReadOptions) -> Layout:
    if webmaster.is_query_monitoring(table):
        return replace(layout_of(webmaster.by_day(table, options.columns), options), service=WEBMASTER)
    return layout_of(table, options)


def _distance_from_daily(table: Table, refusal: NoDailyDataError) -> tuple[bool, ...]:
    return (
        not table.width,
        "no date column" in refusal.reason,
        lists_filters(table),
        refusal.advice == TABLE.advice,
    )


def _fit(layout: Layout, options: ReadOptions) -> tuple[bool, bool]:
    """An export may hold the same days by page, by browser and in total. Only one of them is wanted."""
    wants_pages = not options.site and options.page is None
    if layout.has_pages:
        return wants_pages, layout.table.words[layout.columns[PAGE]] == "entrypage"
    return not wants_pages, not layout.splits


def _downloaded(chart: Reading, options: ReadOptions, download: Download) -> Reading:
    reading, days = chart, set(chart.rows.day.tolist())
    if len(days) == 1 and download.pages_table and not (download.page_filter or options.site or options.page):
        # The download of a single day is the one case in which its list of pages is daily data.
        reading = scan(layout_of(download.pages_table, options, date.fromordinal(*days)), options)
    account = replace(
        reading.account,
        kind=SEARCH_CONSOLE.name,
        engine=SEARCH_CONSOLE.engine,
        narrowed_by=download.other_filters,
        is_download=True,
    )
    return replace(reading, account=account)
