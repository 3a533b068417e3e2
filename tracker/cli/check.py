"""``tracker check``."""

from collections.abc import Iterator
from datetime import date
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option, Typer

from tracker.cli import options
from tracker.cli.call import Call, command
from tracker.days import parse_date
from tracker.errors import BlockedError

if TYPE_CHECKING:
    from tracker.app.check import Checked

app = Typer()


@command(app, acts=True)
def check(
    call: Call,
    page: options.Pages = None,
    change: options.Changes = None,
    tag: options.Tag = None,
    on: Annotated[
        date | None,
        Option(metavar="DATE", parser=parse_date, help="The day you would make it, if not today."),
    ] = None,
    window: options.Window = None,
    metric: options.Metric = None,
    pages_file: options.PagesFile = None,
    site: options.WholeSite = False,
    override: Annotated[
        str | None, Option(metavar="REASON", help="Go ahead although a gate blocks it. Journalled.")
    ] = None,
) -> None:
    """Read what is known before you make a change.

    Exits with 3 if an open window, a past failure, a rule or a lesson blocks it.

    Example: tracker check --page /blog/x --change title
    """
    from tracker.app.check import HypothesisInput, check

    pages = options.chosen_pages(page, pages_file, site)
    request = HypothesisInput(pages=pages, changes=change or (), tag=tag, on=on, window=window, metric=metric)
    checked = check(call.project, request, override)
    call.show(checked, _checked(checked))
    if not checked.allowed:
        raise Exit(BlockedError.exit_status)


def _checked(checked: "Checked") -> Iterator[str]:
    if not checked.allowed:
        yield "Blocked. To go ahead all the same, add --override REASON."
    elif checked.overridden:
        yield "Allowed by your override, which is now in the journal."
    else:
        yield "Allowed." if checked.findings else "Allowed. No test, rule or lesson bears on this change yet."
    yield from (f"  {known.level:<8} {known.message}" for known in checked.findings)
