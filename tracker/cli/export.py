"""``tracker export``."""

import sys
from datetime import date
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from tracker.cli import options, output
from tracker.cli.call import Call, command
from tracker.days import Span, parse_date
from tracker.errors import UsageError

app = Typer()

_Day = date | None


@command(app)
def export(
    call: Call,
    what: Annotated[
        Literal["hypotheses", "results", "daily", "metrics"], Argument(metavar="WHAT")
    ] = "hypotheses",
    form: Annotated[
        Literal["csv", "json"] | None, Option("--format", help="By default, csv or what --out ends in.")
    ] = None,
    out: options.Out = None,
    source: Annotated[str | None, Option(metavar="NAME", help="Only this source.")] = None,
    metric: Annotated[str | None, Option(metavar="NAME", help="Only this metric.")] = None,
    page: Annotated[str | None, Option(metavar="PAGE", help="Only this page or * pattern.")] = None,
    site: Annotated[bool, Option("--site", help="The whole site's totals or tests, not its pages'.")] = False,
    since: Annotated[_Day, Option(metavar="DATE", parser=parse_date, help="From this day.")] = None,
    until: Annotated[_Day, Option(metavar="DATE", parser=parse_date, help="Through this day.")] = None,
) -> None:
    """Write hypotheses, results or daily metrics as CSV or JSON.

    Example: tracker export daily --page '/blog/*' --out blog.csv
    """
    from tracker.app.export import ExportFilter, export
    from tracker.reports.export import write_csv, write_json

    if call.as_json and form == "csv" and not out:
        raise UsageError("--json and --format csv both ask for standard output. Give one, or add --out.")
    chosen = ExportFilter(source, metric, page, site, Span(since or date.min, until or date.max))
    table = export(call.project, what, chosen)
    as_json = form == "json" if form else out.suffix.lower() == ".json" if out else call.as_json
    write = write_json if as_json else write_csv
    if out is None:
        output.use_utf8()
        write(table, sys.stdout)
        return
    with call.project.output_file(out) as file:
        write(table, file)
    call.show({"file": out}, [f"Wrote {out}"])
