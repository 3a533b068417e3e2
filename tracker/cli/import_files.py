"""``tracker import`` and ``drop``."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from tracker.cli import options, output
from tracker.cli.call import Call, command
from tracker.cli.options import day_option, option
from tracker.errors import UsageError

if TYPE_CHECKING:
    from tracker.app.ingest.import_files import FileReport, Imported
    from tracker.app.ingest.remove import Removed

app = Typer()


@command(app, "import", acts=True)
def import_files(
    call: Call,
    files: Annotated[
        list[Path] | None,
        Argument(metavar="FILE", help="CSV files (plain or gzipped), Parquet, workbooks, zips or folders."),
    ] = None,
    page: Annotated[
        str | None, option("PAGE", "The page that a file without pages is about.", "--page")
    ] = None,
    site: Annotated[bool, Option("--site", help="The file holds the whole site's totals.")] = False,
    source: Annotated[str, option("NAME", "The source to store it under.")] = "import",
    dry_run: Annotated[bool, Option("--dry-run", help="Show how it is read, and store nothing.")] = False,
    date_order: options.DateOrder = None,
    decimal: Annotated[
        str | None, option("point|comma", "The decimal mark, for numbers such as 1.234.")
    ] = None,
    column: options.Columns = None,
    encoding: options.Encoding = None,
    undo: Annotated[bool, Option("--undo", help="Take back the last import, after a backup.")] = False,
    why: Annotated[str | None, option("TEXT", "With --undo: the reason, for the journal.", "--why")] = None,
) -> None:
    """Load daily numbers from downloads and tables.

    Reads any table with date, page and clicks or other metrics, and the exports of Search Console, GA4,
    Yandex Metrica, Yandex Webmaster, Bing and Plausible.

    Example: tracker import traffic.csv
    """
    if undo:
        if any((files, page, site, source != "import", dry_run, date_order, decimal, column, encoding)):
            raise UsageError("--undo takes back the last import, whatever it was. Give it only --why.")
        from tracker.app.ingest.remove import undo_import

        _show_removed(call, undo_import(call.project, why))
        return
    if not files or why:
        raise UsageError("Give a FILE to load, or --undo with any --why. See --help.")
    from tracker.app.ingest.import_files import ReadOptions, import_files, parse_columns

    reading = ReadOptions(page, site, date_order, decimal, parse_columns(column or ()), encoding)
    imported = import_files(call.project, files, reading, source, dry_run=dry_run)
    call.show(vars(imported) | {"dry_run": dry_run}, _imported(imported, dry_run), imported.warnings)


@command(app, acts=True)
def drop(
    call: Call,
    source: Annotated[str, option("NAME", "The source, as `tracker sources` names it.")],
    page: Annotated[
        list[str] | None, option("PAGE", "Only this page or * pattern. Repeatable.", "--page")
    ] = None,
    since: Annotated[date | None, day_option("Only from this day.")] = None,
    until: Annotated[date | None, day_option("Only through this day.")] = None,
    why: options.Why = None,
) -> None:
    """Remove a source's numbers, or some pages or days.

    It writes a backup first. What is dropped is unknown, never zero, and results that rested on it are
    measured again.

    Example: tracker drop --source import --since 2026-03-01 --until 2026-03-07 --why 'Bot traffic'
    """
    from tracker.app.ingest.remove import drop

    _show_removed(call, drop(call.project, source, page or (), since, until, why))


def _show_removed(call: Call, removed: "Removed") -> None:
    call.show(removed, [removed.message, f"The data as it was is in {removed.backup}."], removed.warnings)


def _imported(imported: "Imported", dry_run: bool) -> Iterator[str]:
    for report in imported.files:
        if dry_run:
            yield from _how_read(report)
        else:
            yield from (f"{report.file}: {note}" for note in report.notes)
    totals = [f"{total:,.2f}".removesuffix(".00") + f" {metric}" for metric, total in imported.totals.items()]
    totals += [f"position {imported.position}"] if imported.position else []
    what = imported.page or (f"{imported.pages:,} pages" if imported.pages else "the site's totals")
    what += " with queries" if imported.queries else ""
    numbers = ", ".join(totals) or "no usable numbers"
    yield f"Read {what}, {imported.first_day} to {imported.last_day}: {numbers}."
    if dry_run:
        yield "This was a dry run: nothing was stored."
    elif imported.changed:
        yield f"Stored under the source {imported.source!r}. `tracker run` measures what is due."
    else:
        yield f"The source {imported.source!r} already held all of it."


def _how_read(report: "FileReport") -> Iterator[str]:
    yield f"{report.file} ({report.kind}, {report.rows:,} rows)"
    yield from output.fields(
        *((name, f"from {header!r}") for name, header in report.columns.items()),
        ("summed over", ", ".join(report.split_by)),
        ("not read", ", ".join(report.unread)),
        *(("note", note) for note in report.notes),
    )
