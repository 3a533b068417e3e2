"""``tracker run``, ``daemon`` and ``cron``."""

import sys
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, Typer

from tracker.cli import output
from tracker.cli.call import Call, command
from tracker.cli.sources import collection_bar

if TYPE_CHECKING:
    from tracker.app.run import Summary

app = Typer()


@command(app)
def run(
    call: Call, packed: Annotated[bool, Option("--packed", hidden=True, help="For `sites run`.")] = False
) -> None:
    """Do everything that is due, once. This is for cron.

    It collects new days, measures closed windows and writes last week's report. It is quiet when there is
    nothing to say. It carries on past a failure, and then exits with 1.
    """
    from jobs.runner import run_once
    from tracker.app.run import Summary

    if packed:
        from jobs import sites

        print(sites.packed(sites.or_failure(lambda: run_once(call.project))))
        return
    if call.is_above_sites:  # A run would start a project here, which would count as one more site.
        advice = "Nothing was run: this folder is a workspace. Use `tracker sites run`, or go into a site."
        call.show(Summary(warnings=[advice]), [], [advice])
        return
    with collection_bar() as on_progress:
        summary = run_once(call.project, on_progress)
    call.show(summary, run_lines(summary))
    tell_trouble(summary)
    if summary.skipped and sys.stderr.isatty():
        output.tell("Another run is at work on this project, so this one did nothing.")
    if summary.failures:
        raise Exit(1)


@command(app)
def daemon(call: Call) -> None:
    """Run now, then on the config's schedule, until stopped.

    The times are under [schedule] in the config. In a workspace, each site keeps its own. Ctrl-C or SIGTERM
    stops it, and loses nothing.
    """
    from jobs.daemon import until_stopped

    def report(site: str, summary: "Summary", next_pass: datetime) -> None:
        label = "" if workspace.own else f"{site}: "
        record = summary if workspace.own else {"name": site, **vars(summary)}
        call.show(record, run_lines(summary, label))
        tell_trouble(summary, label)
        what = "Another run is at work" if summary.skipped else "The run is over"
        output.tell(f"{label}{what}. The next is at {next_pass:%Y-%m-%d %H:%M %Z}.")

    with until_stopped() as stopped:
        from jobs.daemon import serve

        workspace = call.workspace.as_scheduled()
        if workspace.own:
            _ = call.project  # A config that is broken from the start is an error.
        output.tell(f"Looking after {workspace.folder}. Ctrl-C stops it.")
        serve(workspace, stopped, report, apart=not workspace.own)
    output.tell("Stopped.")


@command(app)
def cron(call: Call) -> None:
    """Print the crontab line that keeps this project or workspace running.

    The times come from [schedule] in the config. The line holds no secret.

    Example: (crontab -l; tracker cron) | crontab -
    """
    from jobs.cron import crontab

    entry = crontab(call.workspace.as_scheduled())
    call.show(entry, [entry.line])
    output.tell("Add this line with `crontab -e`.")
    if call.workspace.own and len(call.workspace.sites()) > 1:
        output.warn(["It leaves out the projects inside this one. For all, put `sites run` for its `run`."])
    if names := ", ".join(entry.variables):
        output.warn([f"Cron does not have your environment. Above that line, set {names}."])


def run_lines(summary: "Summary", label: str = "") -> list[str]:
    from tracker.cli.views.hypotheses import summary as describe

    lines = [line for hypothesis in summary.measured for line in describe(hypothesis)]
    return [label + line for line in (*lines, *(f"Wrote {path}" for path in summary.reports))]


def tell_trouble(summary: "Summary", label: str = "") -> None:
    output.warn(summary.warnings, f"{label}Warning")
    output.warn(summary.failures, f"{label}Error")
