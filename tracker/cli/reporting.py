"""``tracker report``."""

from datetime import date
from typing import Annotated, Literal

from typer import Option, Typer

from tracker.cli import options, output
from tracker.cli.call import Call, command
from tracker.days import parse_date
from tracker.errors import ConfigError, TrackerError, UsageError

app = Typer()

Format = Literal["text", "md", "html", "json"]

_BY_SUFFIX: dict[str, Format] = {".html": "html", ".htm": "html", ".json": "json", ".txt": "text"}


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
    from tracker.app import reporting
    from tracker.cli.documents import emit, render
    from tracker.reports.outline import outline

    if everything and week_of:
        raise UsageError("--all covers every week. Give either --all or --week-of.")
    if send and not any(each.weekly for each in call.project.config.reports.destinations.values()):
        raise ConfigError(
            "There is nowhere to send it. Add a [reports.destinations.NAME] table to the config."
        )
    if everything:
        record = reporting.whole_history(call.project)
    else:
        record = (
            reporting.weekly_report(call.project, week_of)
            if week_of
            else reporting.recent_report(call.project)
        )
    if call.as_json and not out:
        output.say_json(record)
    else:
        form = (
            form
            or (out and _BY_SUFFIX.get(out.suffix.lower()))
            or ("html" if everything else "md" if out else "text")
        )
        text = (
            output.json_text(record) + "\n"
            if form == "json"
            else render(outline(record), form, call.project.config.language)
        )
        page = reporting.file_name(record, "html") if form == "html" else None
        emit(call, record, text, out, page)
    if send:
        from tracker.app.delivering import send_now

        delivered = send_now(call.project, record)
        for line in delivered.sent:
            output.tell(line)
        if delivered.failures:
            raise TrackerError(" ".join(delivered.failures))
