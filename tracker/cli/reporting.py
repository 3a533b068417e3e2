"""``tracker report``."""

from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from typer import Option, Typer

from tracker.cli.call import Call, command
from tracker.days import parse_date

app = Typer()


@command(app)
def report(
    call: Call,
    week_of: Annotated[
        date | None,
        Option(metavar="DATE", parser=parse_date, help="The week, Monday to Sunday, that holds this day."),
    ] = None,
    form: Annotated[Literal["md"] | None, Option("--format")] = None,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write it to a file.")] = None,
) -> None:
    """Report the last seven days, or any past week."""
    from tracker.app.reporting import recent_report, weekly_report
    from tracker.cli.documents import to_lines
    from tracker.reports.language import Language
    from tracker.reports.markdown import to_markdown
    from tracker.reports.outline import outline
    from tracker.writing import replacing

    record = weekly_report(call.project, week_of) if week_of else recent_report(call.project)
    document, language = outline(record), Language(call.project.config.language)
    if out:
        with replacing(out) as file:
            file.write(to_markdown(document, language))
        call.show(record, [f"Wrote {out}"])
        return
    call.show(record, to_markdown(document, language).splitlines() if form else to_lines(document, language))
