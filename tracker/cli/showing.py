"""``tracker show``."""

from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from tracker.cli import options
from tracker.cli.call import Call, command

app = Typer()


@command(app)
def show(
    call: Call,
    hypothesis_id: options.Id,
    html: Annotated[bool, Option("--html", help="As a page with a chart.")] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="Write that page to a file.")] = None,
) -> None:
    """Show a hypothesis, its result, its chart and its notes.

    Example: tracker show 7 --html --out test.html
    """
    from tracker.app.reporting import case_of
    from tracker.cli.describing import details
    from tracker.cli.documents import emit, render
    from tracker.reports.case import case_outline
    from tracker.reports.sketch import sketch

    case = case_of(call.project, hypothesis_id)
    record = vars(case.hypothesis) | {"notes": case.notes}
    if out or (html and not call.as_json):
        page = render(case_outline(case), "html", call.project.config.language)
        emit(call, record, page, out, f"test-{hypothesis_id}.html")
        return
    lines = list(details(case.hypothesis))
    for outcome in case.outcomes:
        lines += ["", *sketch(outcome), f"Recommendation: {outcome.recommendation.message}"]
        lines += [f"Not evidence for the rules: {outcome.left_out}"] if outcome.left_out else []
    lines += [f"Note by {note.who}, {note.day}: {note.message}" for note in case.notes]
    call.show(record, lines)
