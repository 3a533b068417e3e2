"""``tracker sites``: all the projects of a workspace at once."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Exit, Option, Typer

from tracker.cli import options, output
from tracker.cli.call import Call, command
from tracker.cli.run import run_lines, tell_trouble
from tracker.errors import NotFoundError, TrackerError

if TYPE_CHECKING:
    from tracker.app.sites import SiteStatus
    from tracker.app.workspace import Workspace

app = Typer()
sites = Typer()
app.add_typer(sites, name="sites")

_NO_SITES = "There is no site here. Make a folder for each, and run `tracker init` in it."


@command(sites, default=True)
def overview(call: Call) -> None:
    """Show each site of this folder: what runs, what awaits a person, and how fresh its data is.

    A site is a subfolder with a project in it.
    """
    from tracker.app.sites import list_sites

    found = [] if call.workspace.is_empty else list_sites(call.workspace)
    call.show(found, _listing(found) if found else [_NO_SITES])


@command(sites)
def run(call: Call) -> None:
    """Do what is due on every site, once. This is for cron.

    Each site runs in a process of its own, so its failure stops no other. It is quiet when there is nothing
    to say, and exits with 1 if any site failed.
    """
    from jobs.daemon import until_stopped
    from jobs.sites import run_sites, send_shared_heartbeat

    workspace, ended = _started(call), {}
    with until_stopped() as stopped:
        for site, summary in run_sites(workspace, stopped):
            ended[site] = summary
            output.say(*(() if call.as_json else run_lines(summary, f"{site}: ")))
            tell_trouble(summary, f"{site}: ")
            if summary.skipped and sys.stderr.isatty():
                output.tell(f"{site}: Another run is at work, so this one did nothing.")
    if stopped.is_set():
        raise TrackerError("Stopped.")
    records = [{"name": site, **vars(ended[site])} for site in sorted(ended)]
    call.show(records, [], send_shared_heartbeat(workspace, ended))
    if any(summary.failures for summary in ended.values()):
        raise Exit(1)


@command(sites)
def report(
    call: Call,
    week_of: options.WeekOf = None,
    month: options.Month = None,
    since: options.Since = None,
    until: options.Until = None,
    everything: Annotated[bool, Option("--all", help="The whole history.")] = False,
    language: Annotated[Literal["en", "ru"] | None, Option(help="By default, that of most sites.")] = None,
    form: options.Format = None,
    out: options.Out = None,
) -> None:
    """Report on all the sites in one page: the last seven days, a week, a month or any days.

    Example: tracker sites report --month 2027-03 --out march.html
    """
    from tracker.app.sites import report_sites, usual_language
    from tracker.cli.views.report import form_of, print_document, render
    from tracker.reports.sites import sites_outline

    workspace, chosen = _started(call), form_of(call, form, out)
    record = report_sites(
        workspace, week_of=week_of, month=month, since=since, until=until, everything=everything
    )
    if chosen == "json":
        text = output.json_text(record) + "\n"
    else:
        text = render(sites_outline(record), chosen, language or usual_language(workspace))
    if chosen == "html" and not out and sys.stdout.isatty():
        out = workspace.folder / "sites-report.html"
    if out is None:
        print_document(text)
        return
    with workspace.output_file(out) as file:
        file.write(text)
    call.show(record, [f"Wrote {out}"])


def _started(call: Call) -> "Workspace":
    """A cron line with the wrong folder must be heard of."""
    if call.workspace.is_empty:
        raise NotFoundError(_NO_SITES)
    return call.workspace


def _listing(found: list["SiteStatus"]) -> Iterator[str]:
    yield from output.table(("SITE", "RUNNING", "AWAITING", "DATA THROUGH", "LAST RUN"), map(_row, found))
    notes = [f"{site.name}: {note}" for site in found for note in (site.problem, *site.data_problems) if note]
    yield from ("", *notes) if notes else ()


def _row(site: "SiteStatus") -> tuple[object, ...]:
    if site.problem:
        return site.name, "?", "?", "?", "?"
    running = f"{site.running} (+{site.waiting} closed)" if site.waiting else site.running
    data = "no data"
    if site.last_day and site.today:
        age = (site.today - site.last_day).days
        data = f"{site.last_day} ({age} days ago)" if age > 1 else str(site.last_day)
    ran = f"{site.last_run:%Y-%m-%d %H:%M %Z}" if site.last_run else "never"
    return site.name, running, site.awaiting, data, f"{ran}, failed" if site.last_run_failed else ran
