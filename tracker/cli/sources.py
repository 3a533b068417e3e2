"""``tracker sources``, ``collect`` and ``doctor``."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Typer

from tracker.cli import output
from tracker.cli.call import Call, command
from tracker.cli.options import day_option, option

if TYPE_CHECKING:
    from tracker.app.ingest.collect import OnProgress
    from tracker.app.ingest.fetch import Collected
    from tracker.app.ingest.health import SourceHealth

app = Typer()

_NAMED_GAPS = 5


@command(app)
def sources(call: Call) -> None:
    """Show the days and pages held from each source.

    No source is called. `tracker doctor` tests the credentials.
    """
    from tracker.app.ingest.health import held_data

    healths = held_data(call.project)
    call.show(healths, _holdings(healths))
    output.warn(health.problem for health in healths if health.problem)


@command(app, acts=True)
def collect(
    call: Call,
    source: Annotated[list[str] | None, option("NAME", "Only this source. Repeatable.")] = None,
    since: Annotated[date | None, day_option("Fetch every day from this one on again.")] = None,
) -> None:
    """Fetch new days from the sources now.

    The first time it fetches 16 months. It can be stopped at any point, and carries on from there.
    `tracker run` does this too.

    Example: tracker collect --source google --since 2026-03-01
    """
    collected = collect_with_bar(call, source or (), since)
    call.show(collected, [outcome(each) for each in collected if each.days or not each.failure])
    if not collected:
        output.tell("There is no source to fetch from. Connect one with `tracker init`.")
    if any(each.failure for each in collected):
        raise Exit(1)


@command(app)
def doctor(call: Call) -> None:
    """Check the set-up, and name each fix.

    It checks the config, each source's credentials, the freshness of the data and the last scheduled run.
    It changes nothing, and exits with 1 if there is a problem.
    """
    from tracker.app.doctor import diagnose

    found = diagnose(call.config)
    rows = [
        (
            each.status,
            " ".join(filter(None, (each.site and f"{each.site}:", each.name, each.source))),
            each.message,
        )
        for each in found.checks
    ]
    call.show(found, output.table(("Status", "Check", "Finding"), rows))
    if not found.ok:
        raise Exit(1)


def collect_with_bar(call: Call, names: Sequence[str], since: date | None = None) -> list["Collected"]:
    from tracker.app.ingest.collect import collect

    with collection_bar() as on_progress:
        collected = collect(call.project, on_progress, sources=names, since=since)
    for each in collected:
        output.warn(each.notices)
        if each.failure:
            output.tell(f"Error: {each.source}: {each.failure}")
    return collected


def outcome(collected: "Collected") -> str:
    said = [f"{collected.source}: {f'fetched {_days(collected.days)}' if collected.days else 'no new days'}."]
    if collected.query_days:
        said.append(f"Queries came for {_days(collected.query_days)}.")
    if collected.query_days_left:
        said.append(f"Later runs fetch the rest of the queries, for {_days(collected.query_days_left)}.")
    return " ".join(said)


def _days(count: int) -> str:
    return f"{count:,} {'day' if count == 1 else 'days'}"


def _holdings(healths: Sequence["SourceHealth"]) -> Iterator[str]:
    if not healths:
        yield "There is no source yet. Connect one with `tracker init`, or load a file with `tracker import`."
        return
    rows = [
        (each.name, each.kind, each.first_day, each.last_day, each.days, each.pages, ", ".join(each.metrics))
        for each in healths
    ]
    yield from output.table(("Source", "Kind", "First day", "Last day", "Days", "Pages", "Metrics"), rows)
    for each in healths:
        if each.gaps:
            more = f", and {len(each.gaps) - _NAMED_GAPS} earlier" if len(each.gaps) > _NAMED_GAPS else ""
            yield f"{each.name} has no data for {', '.join(map(str, each.gaps[-_NAMED_GAPS:]))}{more}."
        if each.partial_days:
            fact = f"{each.name} covers only the pages that it names on {each.partial_days} of its days."
            yield " ".join((fact, *each.flags))
        if reach := each.query_reach:
            yield f"{each.name}: {reach}"


@contextmanager
def collection_bar() -> Iterator["OnProgress | None"]:
    """For a terminal only: cron's mail stays empty."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn()
    with Progress(
        *columns, "days", TimeRemainingColumn(), console=Console(stderr=True), transient=True
    ) as bar:
        tasks = {}

        def advance(source: str, done: int, total: int) -> None:
            if source not in tasks:
                tasks[source] = bar.add_task(source)
            bar.update(tasks[source], completed=done, total=total)

        yield advance
