"""``tracker import``."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from tracker.cli import options, output
from tracker.cli.call import Call, command

if TYPE_CHECKING:
    from tracker.app.ingest.import_files import Imported
    from tracker.sources.files.models import FileReport

app = Typer()


@command(app, "import", acts=True)
def import_files(
    call: Call,
    files: Annotated[
        list[Path],
        Argument(metavar="FILE", help="CSV files (plain or gzipped), Parquet, workbooks, zips or folders."),
    ],
    page: Annotated[
        str | None, Option("--page", metavar="PAGE", help="The page that a file without pages is about.")
    ] = None,
    site: Annotated[bool, Option("--site", help="The file holds the whole site's totals.")] = False,
    source: Annotated[str, Option(metavar="NAME", help="The source to store it under.")] = "import",
    dry_run: Annotated[bool, Option("--dry-run", help="Show how it is read, and store nothing.")] = False,
    date_order: options.DateOrder = None,
    decimal: Annotated[
        str | None, Option(metavar="point|comma", help="The decimal mark, for numbers such as 1.234.")
    ] = None,
    column: options.Columns = None,
    encoding: options.Encoding = None,
) -> None:
    """Load daily numbers from downloads and tables.

    Reads any table with date, page and clicks or other metrics, and the exports of Search Console, GA4,
    Yandex Metrica, Yandex Webmaster, Bing and Plausible.

    Example: tracker import traffic.csv
    """
    from tracker.app.ingest import import_files as importing
    from tracker.sources.files.models import ReadOptions, parse_columns

    reading = ReadOptions(page, site, date_order, decimal, parse_columns(column or ()), encoding)
    done = importing.import_files(call.project, files, reading, source, dry_run=dry_run)
    output.warn(done.warnings)
    call.show(vars(done) | {"dry_run": dry_run}, _told(done, dry_run))


def _told(done: "Imported", dry_run: bool) -> Iterator[str]:
    for account in done.files:
        if dry_run:
            yield from _how_read(account)
        else:
            yield from (f"{account.file}: {note}" for note in account.notes)
    totals = [f"{total:,.2f}".removesuffix(".00") + f" {metric}" for metric, total in done.totals.items()]
    totals += [f"position {done.position}"] if done.position else []
    what = done.page or (f"{done.pages:,} pages" if done.pages else "the site's totals")
    yield f"Read {what}, {done.first_day} to {done.last_day}: {', '.join(totals)}."
    if dry_run:
        yield "This was a dry run: nothing was stored."
    elif done.changed:
        yield f"Stored under the source {done.source!r}. `tracker run` measures what is due."
    else:
        yield f"The source {done.source!r} already held all of it."


def _how_read(account: "FileReport") -> Iterator[str]:
    yield f"{account.file} ({account.kind}, {account.rows:,} rows)"
    yield from output.fields(
        [
            *((name, f"from {header!r}") for name, header in account.columns.items()),
            ("summed over", ", ".join(account.split_by)),
            ("not read", ", ".join(account.unread)),
            *(("note", note) for note in account.notes),
        ]
    )
