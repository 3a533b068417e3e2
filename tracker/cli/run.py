"""``tracker run``, ``daemon`` and ``cron``."""

import sys
from datetime import datetime
from typing import TYPE_CHECKING

from typer import Exit, Typer

from tracker.cli import output
from tracker.cli.call import Call, command
from tracker.cli.sources import collection_bar

if TYPE_CHECKING:
    from tracker.app.run import Summary

app = Typer()


@command(app)
def run(call: Call) -> None:
    """Do everything that is due, once. This is for cron.

    It collects new days, measures closed windows and writes last week's report. It is quiet when there is
    nothing to say. It carries on past a failure, and then exits with 1.
    """
    from jobs.runner import run_once

    with collection_bar() as on_progress:
        summary = run_once(call.project, on_progress)
    _report(call, summary)
    if summary.skipped and sys.stderr.isatty():
        output.tell("Another run is at work on this project, so this one did nothing.")
    if summary.failures:
        raise Exit(1)


@command(app)
def daemon(call: Call) -> None:
    """Run now, then on the config's schedule, until stopped.

    The times are under [schedule] in the config. Ctrl-C or SIGTERM stops it, and loses nothing.
    """
    from jobs.daemon import until_stopped

    def report(summary: "Summary", next_pass: datetime) -> None:
        _report(call, summary)
        what = "Another run is at work" if summary.skipped else "The run is over"
        output.tell(f"{what}. The next is at {next_pass:%Y-%m-%d %H:%M %Z}.")

    with until_stopped() as stopped:
        from jobs.daemon import serve

        config = call.project.config
        output.tell(f"Looking after {config.folder}. Ctrl-C stops it.")
        serve(config, stopped, report)
    output.tell("Stopped.")


@command(app)
def cron(call: Call) -> None:
    """Print the crontab line that keeps this project running.

    The times come from [schedule] in the config. The line holds no secret.

    Example: (crontab -l; tracker cron) | crontab -
    """
    from jobs.cron import crontab

    entry = crontab(call.project)
    call.show(entry, [entry.line])
    output.tell("Add this line with `crontab -e`.")
    if names := ", ".join(entry.variables):
        output.warn([f"Cron does not have your environment. Above that line, set {names}."])


def _report(call: Call, summary: "Summary") -> None:
    from tracker.cli.views.hypotheses import summary as describe

    lines = [line for hypothesis in summary.measured for line in describe(hypothesis)]
    call.show(summary, [*lines, *(f"Wrote {path}" for path in summary.reports)])
    output.warn(summary.warnings)
    output.warn(summary.failures, "Error")
