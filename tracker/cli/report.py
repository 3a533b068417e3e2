"""``tracker report`` and ``export``."""

import sys
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option, Typer

from tracker.cli import options, output
from tracker.cli.call import Call, command
from tracker.cli.options import option
from tracker.days import span_between
from tracker.errors import DeliveryError, UsageError

if TYPE_CHECKING:
    from tracker.reports.models import Report

app = Typer()


@command(app)
def report(
    call: Call,
    week_of: options.WeekOf = None,
    month: options.Month = None,
    since: options.Since = None,
    until: options.Until = None,
    everything: Annotated[bool, Option("--all", help="The whole history, as one HTML page.")] = False,
    client: Annotated[
        bool, Option("--client", help="Without commands or numbering, under the config's name and logo.")
    ] = False,
    form: options.Format = None,
    out: options.Out = None,
    send: Annotated[bool, Option("--send", help="Also send it to the config's destinations, now.")] = False,
) -> None:
    """Report the last seven days, a week, a month or any range of days.

    Example: tracker report --month 2027-03 --client --out march.html
    """
    from tracker.app.report import document_of, file_name, make_report
    from tracker.cli.views.report import emit_as

    record = make_report(
        call.project, week_of, month=month, since=since, until=until, everything=everything, client=client
    )
    document = document_of(call.project, record)
    if send:
        _send(call, record)
    emit_as(call, record, document, form, out, file_name(record, "html"), "html" if everything else None)


def _send(call: Call, record: "Report") -> None:
    from tracker.app.deliver import send_now

    delivered = send_now(call.project, record)
    for line in delivered.sent:
        output.tell(line)
    output.warn(delivered.warnings)
    if delivered.failures:
        raise DeliveryError(" ".join(delivered.failures))


@command(app)
def export(
    call: Call,
    what: Annotated[
        Literal["hypotheses", "results", "daily", "metrics", "queries"], Argument(metavar="WHAT")
    ] = "hypotheses",
    form: Annotated[
        Literal["csv", "json"] | None, Option("--format", help="By default, csv or what --out ends in.")
    ] = None,
    out: options.Out = None,
    source: Annotated[str | None, option("NAME", "Only this source.")] = None,
    metric: Annotated[str | None, option("NAME", "Only this metric.")] = None,
    page: Annotated[str | None, option("PAGE", "Only this page or * pattern.")] = None,
    site: Annotated[bool, Option("--site", help="The whole site's totals or tests, not its pages'.")] = False,
    since: options.Since = None,
    until: options.Until = None,
) -> None:
    """Write hypotheses, results, daily metrics or queries as CSV or JSON.

    Example: tracker export daily --page '/blog/*' --out blog.csv
    """
    from tracker.app.export import ExportFilter, export
    from tracker.reports.export import write_csv, write_json

    if call.as_json and form == "csv" and not out:
        raise UsageError("--json and --format csv both ask for standard output. Give one, or add --out.")
    chosen = ExportFilter(source, metric, page, site, span_between(since, until))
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
