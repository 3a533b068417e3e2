"""``tracker import``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from tracker.cli import output
from tracker.cli.call import Call, command

app = Typer()


@command(app, "import", acts=True)
def import_files(
    call: Call,
    files: Annotated[list[Path], Argument(metavar="FILE...")],
    page: Annotated[str | None, Option(metavar="PAGE", help="The page that the file is about.")] = None,
    site: Annotated[bool, Option("--site", help="The file holds the whole site's totals.")] = False,
    source: Annotated[str, Option(metavar="NAME", help="The source to store it under.")] = "import",
) -> None:
    """Load daily numbers from files."""
    from tracker.app import importing
    from tracker.sources.files.options import ReadOptions

    done = importing.import_files(call.project, files, ReadOptions(page=page, site=site), source)
    output.warn(done.warnings)
    totals = ", ".join(f"{total:,.0f} {metric}" for metric, total in done.totals.items())
    call.show(done, [f"Read {done.pages:,} pages, {done.first_day} to {done.last_day}: {totals}."])
