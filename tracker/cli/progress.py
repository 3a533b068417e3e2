"""A progress bar, for a terminal only: cron's mail stays empty."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from tracker.app.ingest.collect import OnProgress


@contextmanager
def collection_bar() -> Iterator[OnProgress | None]:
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
