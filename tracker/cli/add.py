"""``tracker add``."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from tracker.cli import options, output
from tracker.cli.call import Call, command
from tracker.errors import UsageError

if TYPE_CHECKING:
    from tracker.app.add import Added

app = Typer()


@command(app, acts=True)
def add(
    call: Call,
    page: options.Pages = None,
    change: options.Changes = None,
    window: options.Window = None,
    on: options.On = None,
    why: options.Why = None,
    tag: options.Tag = None,
    before: Annotated[str | None, Option(metavar="TEXT", help="The text that was there.")] = None,
    after: Annotated[str | None, Option(metavar="TEXT", help="The text that is there now.")] = None,
    expected: Annotated[
        str | None, Option("--expected", "--expect", metavar="LIFT", help="The lift you expect, such as 10%.")
    ] = None,
    planned: Annotated[
        bool, Option("--planned", help="Not made yet: `tracker start` gives its day.")
    ] = False,
    override: Annotated[
        str | None, Option(metavar="REASON", help="Plan it although a gate blocks it.")
    ] = None,
    pages_file: options.PagesFile = None,
    site: options.WholeSite = False,
    control: options.Controls = None,
    controls_file: Annotated[
        Path | None, Option(metavar="FILE", help="A file with a control per line.")
    ] = None,
    moved_from: Annotated[
        str | None, Option(metavar="PAGE", help="The page's address before a move.")
    ] = None,
    settle: options.Settle = "0",
    source: options.Sources = None,
    metric: options.Metric = None,
    query: Annotated[str | None, Option(metavar="TEXT", help="Count only this search query.")] = None,
    device: Annotated[
        str | None, Option(metavar="NAME", help="Count only desktop, mobile or tablet.")
    ] = None,
    country: Annotated[
        str | None, Option(metavar="CODE", help="Count only this country, such as usa.")
    ] = None,
    log: Annotated[
        Path | None, Option("--from", metavar="FILE", help="A change log with columns date, page and change.")
    ] = None,
    skip_non_pages: Annotated[
        bool, Option("--skip-non-pages", help="With --from: skip and list targets that are not pages.")
    ] = False,
    date_order: options.DateOrder = None,
    column: options.Columns = None,
    encoding: options.Encoding = None,
) -> None:
    """Record a change, its baseline and its re-measure date.

    Example: tracker add --page /blog/x --change title --window 21d
    """
    from tracker.app import add as adding
    from tracker.cli.views.hypotheses import listing
    from tracker.hypotheses.request import HypothesisInput

    request = HypothesisInput(
        pages=options.chosen_pages(page, pages_file, site),
        changes=change or (),
        tag=tag,
        window=window,
        settle=settle,
        on=on,
        planned=planned,
        sources=source or (),
        metric=metric,
        filters={"query": query, "device": device, "country": country},
        controls=options.chosen_pages(control, controls_file),
        moved_from=moved_from,
        before=before,
        after=after,
        why=why,
        expected=expected,
    )
    if log is None:
        added = adding.add(call.project, request, override)
        output.warn(warning.message for warning in added.warnings)
        extras = {"warnings": added.warnings, "notes": added.notes, "outlook": added.outlook}
        call.show(vars(added.hypothesis) | extras, _added(added))
        return

    from tracker.app.change_log import add_from
    from tracker.sources.files.models import ReadOptions, parse_columns

    if request.pages or change or on or planned or moved_from:
        raise UsageError("With --from, the file gives the pages, changes and dates. Leave out those options.")
    reading = ReadOptions(date_order=date_order, columns=parse_columns(column or ()), encoding=encoding)
    loaded = add_from(call.project, log, reading, request, skip_non_pages=skip_non_pages)
    output.warn(loaded.warnings)
    total = (
        f"Recorded {loaded.new} new of {len(loaded.hypotheses)} changes. `tracker run` measures what is due."
    )
    call.show(loaded.hypotheses, [*listing(loaded.hypotheses), total])


def _added(added: "Added") -> Iterator[str]:
    from tracker.cli.views.hypotheses import details
    from tracker.hypotheses.models import Status

    hypothesis = added.hypothesis
    first, *rest = details(hypothesis)
    yield from (f"{'Recorded' if added.is_new else 'Already recorded as'} {first}", *rest)
    yield from output.fields(("Known", note.message) for note in added.notes)
    if added.outlook:
        yield from ("", added.outlook.message, *(f"  {each.message}" for each in added.outlook.alternatives))
    if hypothesis.changed_on is None:
        yield f"When the change is live, run `tracker start {hypothesis.id}`."
    elif hypothesis.status == Status.WAITING:
        yield "The window has closed, so `tracker run` gives the verdict as soon as it has the data."
    elif hypothesis.status == Status.RUNNING:
        yield f"`tracker run` gives the verdict once the data reaches {hypothesis.remeasure_on}."
