"""``tracker snapshot``."""

from typing import Annotated

from typer import Argument, Typer

from tracker.cli import output
from tracker.cli.call import Call, command
from tracker.errors import SourceError

app = Typer()


@command(app)
def snapshot(call: Call, pages: Annotated[list[str], Argument(metavar="PAGE")]) -> None:
    """Store what live pages show, before you edit them.

    A later `tracker add` then knows the old text. Example: tracker snapshot /blog/x '/shop/*'
    """
    from tracker.app.watching import take_snapshots
    from tracker.cli.describing import live_page

    done = take_snapshots(call.project, pages)
    if not done.snapshots:
        raise SourceError(" ".join(done.warnings))
    output.warn(done.warnings)
    call.show(done.snapshots, (line for each in done.snapshots for line in live_page(each)))
