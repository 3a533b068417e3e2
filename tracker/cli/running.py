"""``tracker run``, ``daemon`` and ``cron``."""

from typing import TYPE_CHECKING

from typer import Exit, Typer

from tracker.cli import output
from tracker.cli.call import Call, command

if TYPE_CHECKING:
    from jobs.summary import Summary

app = Typer()


@command(app)
def run(call: Call) -> None:
    """Collect, measure what is due and write the weekly report: one pass, for cron."""
    from jobs.runner import run_once
    from tracker.cli.progress import collection_bar

    with collection_bar() as on_progress:
        summary = run_once(call.project, on_progress)
    _report(call, summary)
    if summary.failures:
        raise Exit(1)


@command(app)
def daemon(call: Call) -> None:
    """Run now, then on the config's schedule, until stopped."""
    from jobs.daemon import serve

    config = call.project.config
    times = ", ".join(f"{hour:02}:{config.schedule.at.minute:02}" for hour in config.schedule.hours)
    output.tell(f"Running now, then daily at {times} ({config.timezone}). Ctrl-C stops it.")
    serve(call.project, lambda summary: _report(call, summary))


@command(app)
def cron(call: Call) -> None:
    """Print the crontab line that keeps this project running."""
    from jobs.cron import crontab_line, needed_variables

    line, variables = crontab_line(call.project), needed_variables(call.project.config)
    call.show({"line": line, "variables": variables}, [line])
    output.tell("Add this line with `crontab -e`.")
    if variables:
        output.warn([f"Cron does not have your environment. Set {', '.join(variables)} above that line."])


def _report(call: Call, summary: "Summary") -> None:
    from tracker.cli.describing import summary as describe

    lines = [line for hypothesis in summary.measured for line in describe(hypothesis)]
    call.show(summary, [*lines, *(f"Wrote {path}" for path in summary.reports)])
    output.warn(summary.warnings)
    for failure in summary.failures:
        output.tell(f"Error: {failure}")
