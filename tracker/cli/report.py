"""``tracker report``."""

from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option, Typer

from tracker.cli import options, output
from tracker.cli.call import Call, command
from tracker.days import parse_date
from tracker.errors import DeliveryError

if TYPE_CHECKING:
    from tracker.reports.models import Report

app = Typer()

Format = Literal["text", "md", "html", "json"]

_BY_SUFFIX: dict[str, Format] = {
    ".md": "md",
    ".html": "html",
    ".htm": "html",
    ".json": "json",
    ".txt": "text",
}


@command(app)
def report(
    call: Call,
    week_of: Annotated[
        date | None,
        Option(metavar="DATE", parser=parse_date, help="The week, Monday to Sunday, that holds this day."),
    ] = None,
    everything: Annotated[bool, Option("--all", help="The whole history, as one HTML page.")] = False,
    form: Annotated[Format | None, Option("--format", help="By default, text or what --out ends in.")] = None,
    out: options.Out = None,
    send: Annotated[bool, Option("--send", help="Also send it to the config's destinations, now.")] = False,
) -> None:
    """Report the last seven days, or any past week.

    Example: tracker report --week-of 2027-03-01 --out week.html
    """
    from tracker.app.report import file_name, make_report
    from tracker.cli.views.report import emit, render
    from tracker.reports.outline import outline

    record = make_report(call.project, week_of, everything=everything)
    if send:
        _send(call, record)
    form = "json" if call.as_json and not out else form or _usual_format(out, everything)
    if form == "json":
        text = output.json_text(record) + "\n"
    else:
        text = render(outline(record), form, call.project.config.language)
    emit(call, record, text, out, file_name(record, form) if form == "html" else None)


def _usual_format(out: Path | None, everything: bool) -> Format:
    if out and out.suffix.lower() in _BY_SUFFIX:
        return _BY_SUFFIX[out.suffix.lower()]
    return "html" if everything else "md" if out else "text"


def _send(call: Call, record: "Report") -> None:
    from tracker.app.deliver import send_now

    delivered = send_now(call.project, record)
    for line in delivered.sent:
        output.tell(line)
    if delivered.failures:
        raise DeliveryError(" ".join(delivered.failures))
