"""``tracker list`` and ``journal``."""

from typing import Annotated

from typer import Argument, Option, Typer

from tracker.cli import output
from tracker.cli.call import Call, command
from tracker.errors import UsageError

app = Typer()


@command(app, "list")
def list_all(
    call: Call,
    status: Annotated[str | None, Option(metavar="NAME", help="Only those with this status.")] = None,
    page: Annotated[str | None, Option(metavar="PAGE", help="Only those on this page or * pattern.")] = None,
) -> None:
    """List the hypotheses."""
    from tracker.cli.describing import listing
    from tracker.hypotheses.catalog import list_hypotheses
    from tracker.hypotheses.records import Status
    from tracker.pages import matches
    from tracker.store.site import site_for

    if status and status not in list(Status):
        raise UsageError(f"{status!r} is not a status. Use one of {', '.join(Status)}.")
    with call.project.reading() as work:
        found = [each for each in list_hypotheses(work) if status in (None, each.status)]
        if page:
            key = site_for(work).key(page)
            found = [each for each in found if any(matches(touched, key) for touched in each.touched_pages)]
    none = (
        "No hypothesis matches." if status or page else "No hypotheses. Record a change with `tracker add`."
    )
    call.show(found, listing(found) if found else [none])


@command(app)
def journal(
    call: Call,
    hypothesis_id: Annotated[int | None, Argument(metavar="ID", help="Only this hypothesis.")] = None,
    limit: Annotated[int | None, Option(min=1, max=10**9, metavar="N", help="Only the latest N.")] = None,
) -> None:
    """Show who did what, and when. Entries are never edited."""
    from tracker.hypotheses.catalog import hypothesis_row
    from tracker.store.journal import entries

    with call.project.reading() as work:
        if hypothesis_id is not None:
            hypothesis_row(work, hypothesis_id)
        found = entries(work, hypothesis=hypothesis_id, latest=limit)
    zone = call.project.config.zone
    rows = [
        (f"{each.at.astimezone(zone):%Y-%m-%d %H:%M}", each.who, each.hypothesis, each.action, each.message)
        for each in found
    ]
    call.show(
        found, output.table(("WHEN", "WHO", "ID", "ACTION", "WHAT"), rows) if rows else ["Nothing yet."]
    )
