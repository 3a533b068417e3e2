"""``tracker plan``."""

from typer import Typer

from tracker.cli import options
from tracker.cli.call import Call, command

app = Typer()


@command(app)
def plan(
    call: Call,
    page: options.Pages = None,
    change: options.Changes = None,
    window: options.Window = None,
    on: options.On = None,
    pages_file: options.PagesFile = None,
    site: options.WholeSite = False,
    control: options.Controls = None,
    settle: options.Settle = "0",
    source: options.Sources = None,
    metric: options.Metric = None,
) -> None:
    """Say what lift a test could detect, and what would do better."""
    from tracker.app import planning
    from tracker.hypotheses.proposals import Request

    request = Request(
        pages=options.chosen_pages(page, pages_file, site),
        changes=change or ["other"],
        window=window,
        on=on,
        settle=settle,
        sources=source or (),
        metric=metric,
        controls=control or (),
    )
    outlook = planning.plan(call.project, request)
    call.show(outlook, [outlook.message, *(f"  {each.message}" for each in outlook.alternatives)])
