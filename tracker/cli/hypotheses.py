"""The commands that show hypotheses and move them along."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from tracker.cli import options, output
from tracker.cli.call import Call, command
from tracker.cli.options import option
from tracker.days import parse_days

if TYPE_CHECKING:
    from tracker.hypotheses.models import Hypothesis

app = Typer()


@command(app, "list")
def list_all(
    call: Call,
    status: Annotated[str | None, option("NAME", "Only those with this status.")] = None,
    page: Annotated[str | None, option("PAGE", "Only those on this page or * pattern.")] = None,
) -> None:
    """List the hypotheses."""
    from tracker.app.hypotheses import find_hypotheses
    from tracker.cli.views.hypotheses import listing

    found = find_hypotheses(call.project, status, page)
    none = (
        "No hypothesis matches." if status or page else "No hypotheses. Record a change with `tracker add`."
    )
    call.show(found, listing(found) if found else [none])


@command(app)
def journal(
    call: Call,
    hypothesis_id: options.OnlyId = None,
    limit: Annotated[int | None, option("N", "Only the latest N.", min=1, max=10**9)] = None,
) -> None:
    """Show who did what, and when. Entries are never edited."""
    from tracker.app.hypotheses import read_journal

    found = read_journal(call.project, hypothesis_id, limit)
    zone = call.project.config.zone
    rows = [
        (f"{each.at.astimezone(zone):%Y-%m-%d %H:%M}", each.who, each.hypothesis, each.action, each.message)
        for each in found
    ]
    header = "WHEN", "WHO", "ID", "ACTION", "WHAT"
    call.show(found, output.table(header, rows) if rows else ["Nothing yet."])


@command(app)
def show(
    call: Call,
    hypothesis_id: options.Id,
    html: Annotated[bool, Option("--html", help="As a page with a chart.")] = False,
    out: Annotated[Path | None, option("FILE", "Write that page to a file.")] = None,
) -> None:
    """Show a hypothesis, its result, its chart and its notes.

    Example: tracker show 7 --html --out test.html
    """
    from tracker.app.report import hypothesis_page
    from tracker.cli.views.hypotheses import details
    from tracker.cli.views.report import emit, render
    from tracker.reports.hypothesis_page import page_outline
    from tracker.reports.render.terminal_chart import terminal_chart

    case = hypothesis_page(call.project, hypothesis_id)
    record = vars(case.hypothesis) | {"notes": case.notes}
    if out or (html and not call.as_json):
        page = render(page_outline(case), "html", call.project.config.language)
        emit(call, record, page, out, f"test-{hypothesis_id}.html")
        return
    lines = list(details(case.hypothesis))
    lines += [line for timeline in case.so_far for line in ("", *terminal_chart(timeline))]
    for outcome in case.outcomes:
        chart = terminal_chart(outcome.timeline) if outcome.timeline else ()
        lines += ["", *chart, f"Recommendation: {outcome.recommendation.message}"]
        lines += [f"Not evidence for the rules: {outcome.left_out}"] if outcome.left_out else []
    for note in case.notes:
        label = "Note" if note.action in ("live", "overridden") else note.action.title()
        lines.append(f"{label} by {note.who}, {note.day}: {note.message}")
    call.show(record, lines)


@command(app, acts=True)
def start(call: Call, hypothesis_id: options.Id, on: options.On = None) -> None:
    """Record that a planned change is now live."""
    from tracker.app import lifecycle

    started, warnings = lifecycle.start(call.project, hypothesis_id, on)
    output.warn(warnings)
    _show_step(call, started, f"started; re-measure on {started.remeasure_on}")


@command(app, acts=True)
def note(call: Call, hypothesis_id: options.Id, text: Annotated[str, Argument(metavar="TEXT")]) -> None:
    """Add a note to a hypothesis."""
    from tracker.app import lifecycle

    _show_step(call, lifecycle.note(call.project, hypothesis_id, text), "noted")


@command(app, acts=True)
def extend(
    call: Call,
    hypothesis_id: options.Id,
    window: Annotated[str, option("DAYS", "The window's new, whole length.")],
) -> None:
    """Lengthen a window that is still open."""
    from tracker.app import lifecycle

    extended = lifecycle.extend(call.project, hypothesis_id, parse_days(window))
    _show_step(call, extended, f"the window is now {extended.window_days} days")


@command(app, acts=True)
def cancel(call: Call, hypothesis_id: options.Id, why: options.Why = None) -> None:
    """Stop measuring a change. It still overlaps others, unlike one that is void."""
    from tracker.app import lifecycle

    _show_step(call, lifecycle.cancel(call.project, hypothesis_id, why), "cancelled")


@command(app, acts=True)
def revert(call: Call, hypothesis_id: options.Id, on: options.On = None, why: options.Why = None) -> None:
    """Record that a change was undone."""
    from tracker.app import lifecycle

    reverted = lifecycle.revert(call.project, hypothesis_id, on, why)
    _show_step(call, reverted, f"reverted on {reverted.reverted_on}")


@command(app, "follow-up", acts=True)
def follow_up(
    call: Call,
    hypothesis_id: options.Id,
    at: Annotated[str, option("DAYS", "How long after the change the new window ends.")] = "90d",
    window: options.Window = None,
) -> None:
    """Look at a measured change again, to see whether it lasts. This is never evidence."""
    from tracker.app import lifecycle

    days = parse_days(at, "time after the change"), parse_days(window) if window else None
    again = lifecycle.follow_up(call.project, hypothesis_id, *days)
    _show_step(call, again, f"follows #{again.follows} over {again.frame.window}")


def _show_step(call: Call, hypothesis: "Hypothesis", what: str) -> None:
    from tracker.cli.views.hypotheses import headline

    call.show(hypothesis, [f"{headline(hypothesis)}: {what}."])


@command(app)
def snapshot(call: Call, pages: Annotated[list[str], Argument(metavar="PAGE")]) -> None:
    """Store what live pages show, before you edit them.

    A later `tracker add` then knows the old text. Example: tracker snapshot /blog/x '/shop/*'
    """
    from tracker.app.live_pages import take_snapshots
    from tracker.cli.views.hypotheses import live_pages

    seen = take_snapshots(call.project, pages)
    call.show(seen.snapshots, live_pages(seen), seen.warnings)
