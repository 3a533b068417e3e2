"""``tracker backup`` and ``restore``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option, Typer

from tracker.cli import output
from tracker.cli.call import Call, command

if TYPE_CHECKING:
    from tracker.app.backup import Copied

app = Typer()


@command(app)
def backup(
    call: Call,
    place: Annotated[
        Path | None, Argument(metavar="FILE", help="A file or a folder. By default, backups/.")
    ] = None,
    force: Annotated[bool, Option("--force", help="Replace the file if it exists.")] = False,
) -> None:
    """Copy the whole database to one file.

    It is safe while other commands run. The config and credentials are not in the copy.

    Example: tracker backup site.db
    """
    from tracker.app.backup import back_up

    copied = back_up(call.project, place, force=force)
    call.show(copied, [f"Wrote {copied.file} ({_contents(copied)})."])
    if not any(copied.rows.values()):
        output.warn([f"{copied.database} holds nothing yet. Is this the right folder?"])


@command(app)
def restore(
    call: Call,
    file: Annotated[Path, Argument(metavar="FILE", help="A file that `tracker backup` wrote.")],
    force: Annotated[bool, Option("--force", help="Replace what is stored now, keeping a copy.")] = False,
) -> None:
    """Load a backup, into SQLite or PostgreSQL.

    To move a project to PostgreSQL: back it up, name the new one under [database] in the config, and restore.

    Example: tracker restore site.db
    """
    from tracker.app.backup import restore

    copied = restore(call.project, file, force=force)
    kept = [f"What it held before is in {copied.previous}."] if copied.previous else []
    call.show(copied, [f"Restored {copied.file} to {copied.database} ({_contents(copied)}).", *kept])


def _contents(copied: "Copied") -> str:
    rows = copied.rows
    return (
        f"hypotheses: {rows['hypothesis']:,}, pages: {rows['page']:,}, journal entries: {rows['journal']:,}"
    )
