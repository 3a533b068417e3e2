"""``tracker plan``, ``split`` and ``calibrate``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from tracker.cli import options
from tracker.cli.call import Call, command

app = Typer()

_Seed = Annotated[int, Option(min=0, metavar="N", help="Another number gives another random draw.")]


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
    from tracker.app.plan import HypothesisInput, plan

    request = HypothesisInput(
        pages=options.chosen_pages(page, pages_file, site),
        changes=change or (),
        window=window,
        on=on,
        settle=settle,
        sources=source or (),
        metric=metric,
        controls=control or (),
    )
    outlook = plan(call.project, request)
    call.show(outlook, [outlook.message, *(f"  {each.message}" for each in outlook.alternatives)])


@command(app)
def split(
    call: Call,
    where: Annotated[
        str | None, Argument(metavar="SECTION", help="A section such as /blog, or a * pattern.")
    ] = None,
    section: Annotated[str | None, Option("--section", metavar="SECTION", help="The same.")] = None,
    page: options.Pages = None,
    pages_file: options.PagesFile = None,
    out: Annotated[
        Path | None, Option(metavar="FOLDER", help="Write test.txt and control.txt there.")
    ] = None,
    seed: _Seed = 0,
    window: options.Window = None,
    source: options.Source = None,
    metric: options.Metric = None,
) -> None:
    """Draw balanced random test and control groups.

    Example: tracker split /blog --out titles
    """
    from tracker.app.split import HypothesisInput, split
    from tracker.cli.views.plan import split_lines

    request = HypothesisInput(
        pages=options.chosen_pages(page, pages_file),
        changes=(),
        window=window,
        sources=[source] if source else (),
        metric=metric,
    )
    groups = split(call.project, request, list(filter(None, [where, section])), seed, out)
    call.show(groups, split_lines(groups, request))


@command(app)
def calibrate(
    call: Call,
    trials: Annotated[int, Option(min=1, max=10_000, metavar="N", help="How many changes to pretend.")] = 200,
    seed: _Seed = 0,
    window: options.Window = None,
    source: options.Source = None,
    metric: options.Metric = None,
) -> None:
    """Count false verdicts on this site's untouched pages.

    Example: tracker calibrate --window 28d
    """
    from tracker.app.calibrate import calibrate
    from tracker.cli.views.plan import calibration_lines

    found = calibrate(call.project, trials, seed, window=window, source=source, metric=metric)
    call.show(found, calibration_lines(found))
