"""Before a change: ``tracker plan``, ``split``, ``calibrate`` and ``check``."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Typer

from tracker.cli import options
from tracker.cli.call import Call, command
from tracker.cli.options import day_option, option
from tracker.errors import BlockedError

if TYPE_CHECKING:
    from tracker.app.check import Checked

app = Typer()

_Seed = Annotated[int, option("N", "Another number gives another random draw.", min=0)]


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
    queries: options.Queries = None,
    non_brand: options.NonBrand = False,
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
        filters={"queries": queries},
        non_brand=non_brand,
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
    section: Annotated[str | None, option("SECTION", "The same.", "--section")] = None,
    page: options.Pages = None,
    pages_file: options.PagesFile = None,
    out: Annotated[Path | None, option("FOLDER", "Write test.txt and control.txt there.")] = None,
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
    trials: Annotated[int, option("N", "How many changes to pretend.", min=1, max=10_000)] = 200,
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


@command(app, acts=True)
def check(
    call: Call,
    page: options.Pages = None,
    change: options.Changes = None,
    tag: options.Tag = None,
    before: Annotated[str | None, option("TEXT", "The text as it is.")] = None,
    after: Annotated[
        str | None, option("TEXT", "The new text, to check its wording against the rules.")
    ] = None,
    on: Annotated[date | None, day_option("The day you would make it, if not today.")] = None,
    window: options.Window = None,
    metric: options.Metric = None,
    pages_file: options.PagesFile = None,
    site: options.WholeSite = False,
    override: Annotated[
        str | None, option("REASON", "Go ahead although a gate blocks it. Journalled.")
    ] = None,
) -> None:
    """Read what is known before you make a change.

    Exits with 3 if an open window, a past failure, a rule or a lesson blocks it.

    Example: tracker check --page /blog/x --change title
    """
    from tracker.app.check import HypothesisInput, check

    pages = options.chosen_pages(page, pages_file, site)
    request = HypothesisInput(
        pages=pages,
        changes=change or (),
        tag=tag,
        before=before,
        after=after,
        on=on,
        window=window,
        metric=metric,
    )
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
