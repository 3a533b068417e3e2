"""Daily numbers from the files, folders and downloads that were given: which tables, and about what page."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from datetime import date
from pathlib import Path, PurePath

from tracker.errors import FileError
from tracker.next_steps import Field
from tracker.pages import SITE, Site, commonest_host
from tracker.phrases import phrase, private_path
from tracker.sources.files import headers
from tracker.sources.files.by_query import add_up
from tracker.sources.files.columns import ParquetTable
from tracker.sources.files.completeness import mark_cut
from tracker.sources.files.duplicates import drop_repeats
from tracker.sources.files.headers import PAGE, spelled
from tracker.sources.files.layout import Layout, layout_of
from tracker.sources.files.models import FileRows, ReadOptions
from tracker.sources.files.parse import parse
from tracker.sources.files.search_console import Download, by_shape, download_of, lists_filters
from tracker.sources.files.services import PLAUSIBLE, SEARCH_CONSOLE, TABLE, NoDailyDataError
from tracker.sources.files.spool import Spool
from tracker.sources.files.tables import ExportTable, Shards, check_given
from tracker.sources.files.unpack import SHARD_NAME, Exports, folder_of, unpack


def read_metrics(paths: Sequence[Path], options: ReadOptions) -> list[FileRows]:
    """One for each table of daily numbers."""
    known = headers.KNOWN.union(map(spelled, options.columns))
    found = {name: each for path in paths for name, each in unpack(path, known, options.encoding).items()}
    check_given([table for tables in found.values() for table in tables], options.columns)
    exports, spool = _regrouped(found, options), Spool()
    return [file for name, tables in exports.items() for file in _read(name, tables, options, spool)]


def _regrouped(found: Exports, options: ReadOptions) -> Exports:
    """``folder/*.csv`` names the files of one download, or the shards of one table, one by one."""
    folders: Exports = defaultdict(list)
    loose = {name: folder_of(name) for name, tables in found.items() if tables[0].name == name}
    for name, folder in loose.items():
        folders[folder] += found[name]
    downloads = {folder for folder, tables in folders.items() if any(map(lists_filters, by_shape(tables)))}
    exports: Exports = defaultdict(list)
    for name, tables in found.items():
        belongs = name in loose and (loose[name] in downloads or SHARD_NAME.fullmatch(Path(name).name))
        exports[loose[name] if belongs else name] += tables
    joined = {name: list(_with_shards_joined(tables)) for name, tables in exports.items()}
    return joined if options.columns else {name: by_shape(tables) for name, tables in joined.items()}


def _with_shards_joined(tables: Sequence[ExportTable]) -> Iterator[ExportTable]:
    """Shards split a page's day anywhere, so their rows add up where those of other files would overlap."""
    groups: dict[Hashable, list[ExportTable]] = {}
    for index, table in enumerate(tables):
        numbered = SHARD_NAME.fullmatch(PurePath(table.name).name)
        is_shard = numbered or isinstance(table, ParquetTable)
        groups.setdefault((numbered and numbered[1], *table.header) if is_shard else index, []).append(table)
    for first, *others in groups.values():
        if others:
            name = private_path(PurePath(first.name).with_name("*"))
            warnings = tuple(line for table in (first, *others) for line in table.warnings)
            yield Shards(
                name, [], first.header, [first, *others], separator=first.separator, warnings=warnings
            )
        else:
            yield first


def _read(name: str, tables: list[ExportTable], options: ReadOptions, spool: Spool) -> Iterator[FileRows]:
    download = download_of(name, tables)
    layouts, passed_over = _daily_tables(tables, options)
    if download and (layouts[1:] or sum(map(lists_filters, tables)) > 1):
        raise FileError(
            phrase(
                "{file} mixes a Search Console download with other data, so its filters cannot be matched "
                "to a table. Keep each download in its own zip or folder.",
                file=name,
            )
        )
    for layout in layouts:
        file = parse(layout, options, spool)
        if download:
            file = _downloaded(file, options, download, spool)
        elif layout is layouts[0] and layout.service is not PLAUSIBLE:
            file.report.warnings += passed_over
        if file.rows.addresses != [""]:
            _check_agrees(file.report.file, file.rows.addresses, options)
        else:
            page = (download and _filtered_page(file, options, download)) or _given_page(file, options)
            file.rows = replace(file.rows, addresses=[page], all_pages=False)
        if file.by_query:
            add_up(file, file.by_query)
        else:
            drop_repeats(file)
        if file.cut:
            mark_cut(file, file.cut)
        yield file


def _daily_tables(tables: list[ExportTable], options: ReadOptions) -> tuple[list[Layout], list[str]]:
    """The tables to read, and a line about each of the others."""
    layouts, refusals = [], []
    for table in tables:
        try:
            layouts.append(layout_of(table, options))
        except NoDailyDataError as refusal:
            refusals.append((table, refusal))
    if not layouts:
        raise min(refusals, key=lambda pair: _distance_from_daily(*pair))[1]
    best = max(_preference(layout, options) for layout in layouts)
    passed_over: list[str] = [
        phrase("Passed over {file}: {reason}.", file=table.name, reason=refusal.reason)
        for table, refusal in refusals
        if table.width
    ]
    passed_over += [
        phrase(
            "Passed over {file}, which is not laid out like the table that was read.", file=layout.table.name
        )
        for layout in layouts
        if _preference(layout, options) < best
    ]
    return [layout for layout in layouts if _preference(layout, options) == best], passed_over


def _distance_from_daily(table: ExportTable, refusal: NoDailyDataError) -> tuple[bool, ...]:
    """A chart says more about what went wrong than the lists beside it."""
    return not table.width, refusal.is_list, lists_filters(table), refusal.service is TABLE


def _preference(layout: Layout, options: ReadOptions) -> tuple[bool, bool]:
    """An export may hold the same days by page, by browser and in total. Only one of them is wanted."""
    wants_pages = not options.site and options.page is None
    if layout.has_pages:
        return wants_pages, layout.table.words[layout.columns[PAGE]] == "entrypage"
    return not wants_pages, not layout.splits


def _downloaded(chart: FileRows, options: ReadOptions, download: Download, spool: Spool) -> FileRows:
    file, days = chart, set(chart.rows.day.tolist())
    if len(days) == 1 and download.pages_table and not (download.page_filter or options.site or options.page):
        # The download of a single day is the one case in which its list of pages is daily data.
        file = parse(layout_of(download.pages_table, options, date.fromordinal(*days)), options, spool)
    file.report.kind, file.report.engine = SEARCH_CONSOLE.name, SEARCH_CONSOLE.engine
    file.report.narrowed_by, file.report.is_download = download.other_filters, True
    file.report.host = commonest_host(download.pages)
    return file


def _given_page(file: FileRows, options: ReadOptions) -> str:
    report = file.report
    if options.site:
        return SITE
    if options.page is None:
        if report.is_download:
            other_way = phrase("This download has no page filter, so it is site-wide.")
        elif report.kind == SEARCH_CONSOLE.name:
            other_way = phrase("The whole download, as a zip or folder, names the page itself.")
        else:
            other_way = phrase(
                "If a column holds the pages, name it with {field}.", field=Field("column", "page=HEADER")
            )
        raise FileError(
            phrase(
                "{file} names no page. Give {site} if it holds the whole site's totals, or {page} if it is "
                "about one page. {other_way}",
                file=report.file,
                site=Field("site"),
                page=Field("page", "PAGE"),
                other_way=other_way,
            ),
            field="site" if report.is_download else "page",
        )
    if report.is_download:
        report.warnings.append(
            phrase(
                "{file} was downloaded without a page filter, so it holds the whole site's totals. They are "
                "read as those of {page} only because of {field}.",
                file=report.file,
                page=options.page,
                field=Field("page"),
            )
        )
    return options.page


def _filtered_page(file: FileRows, options: ReadOptions, download: Download) -> str | None:
    if not download.page_filter:
        return None
    name, pages = file.report.file, download.pages
    if len(pages) == 1:
        _check_agrees(name, pages, options)
        return pages[0]
    if options.page and not pages:
        return options.page
    told = {"file": name, "text": download.page_filter}
    what = (
        phrase("{file} adds up the {count:,} pages that match the filter {text!r}", count=len(pages), **told)
        if pages
        else phrase("{file} adds up all pages that match the filter {text!r}", **told)
    )
    if not options.site:
        raise FileError(
            phrase(
                "{what}: a section, not one page. Export it again filtered by the exact URL, or give {site} "
                "with a {source} of its own to track the section as a whole.",
                what=what,
                site=Field("site"),
                source=Field("source"),
            ),
            field="site",
        )
    file.report.warnings.append(
        phrase(
            "{what}. That section is read as the whole site, so keep it under a {field} of its own.",
            what=what,
            field=Field("source"),
        )
    )
    return SITE


def _check_agrees(name: str, pages: Sequence[str], options: ReadOptions) -> None:
    if not options.site and options.page is None:
        return
    site = Site(commonest_host(pages))
    if options.page is None or {site.key(page) for page in pages} != {site.key(options.page)}:
        needless = "site" if options.site else "page"
        message = (
            phrase(
                "{file} is about {page}. Leave out {field}.", file=name, page=pages[0], field=Field(needless)
            )
            if len(pages) == 1
            else phrase(
                "{file} is about {count:,} pages that it names itself. Leave out {field}.",
                file=name,
                count=len(pages),
                field=Field(needless),
            )
        )
        raise FileError(message, field=needless)
