"""``tracker add``."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from tracker.cli import options
from tracker.cli.call import Call, command
from tracker.cli.options import option
from tracker.errors import UsageError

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
    before: Annotated[str | None, option("TEXT", "The text that was there.")] = None,
    after: Annotated[str | None, option("TEXT", "The text that is there now.")] = None,
    expected: Annotated[
        str | None, option("LIFT", "The lift you expect, such as 10%.", "--expected", "--expect")
    ] = None,
    planned: Annotated[
        bool, Option("--planned", help="Not made yet: `tracker start` gives its day.")
    ] = False,
    override: Annotated[str | None, option("REASON", "Plan it although a gate blocks it.")] = None,
    noticed: Annotated[int | None, option("N", "Record a change that `tracker review` lists.")] = None,
    pages_file: options.PagesFile = None,
    site: options.WholeSite = False,
    control: options.Controls = None,
    controls_file: Annotated[Path | None, option("FILE", "A file with a control per line.")] = None,
    moved_from: options.MovedFrom = None,
    redirects: options.Redirects = None,
    settle: options.Settle = "0",
    source: options.Sources = None,
    metric: options.Metric = None,
    query: Annotated[str | None, option("TEXT", "Count only this search query.")] = None,
    queries: options.Queries = None,
    non_brand: options.NonBrand = False,
    device: Annotated[str | None, option("NAME", "Count only desktop, mobile or tablet.")] = None,
    country: Annotated[str | None, option("CODE", "Count only this country, such as usa.")] = None,
    log: Annotated[
        Path | None,
        option("FILE", "A change log: a sheet, Markdown, JSON or YAML. - is standard input.", "--from"),
    ] = None,
    skip_non_pages: Annotated[
        bool, Option("--skip-non-pages", help="With --from: skip and list what is no page or no day.")
    ] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="With --from: show how each row is read.")] = False,
    out: Annotated[Path | None, option("SHEET", "With --dry-run: write the rows as CSV.")] = None,
    date_order: options.DateOrder = None,
    column: options.Columns = None,
    encoding: options.Encoding = None,
) -> None:
    """Record a change, its baseline and its re-measure date.

    Example: tracker add --page /blog/x --change title --window 21d
    """
    from tracker.app.add import HypothesisInput, add, redirects_in
    from tracker.cli.views.hypotheses import recorded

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
        filters={"query": query, "queries": queries, "device": device, "country": country},
        non_brand=non_brand,
        controls=options.chosen_pages(control, controls_file),
        moved_from=moved_from,
        redirects=redirects_in(redirects, encoding),
        before=before,
        after=after,
        why=why,
        expected=expected,
    )
    if (dry_run and log is None) or (out and not dry_run):
        raise UsageError("--dry-run goes with --from, and --out with --dry-run.")
    if log is not None and noticed is not None:
        raise UsageError("Give --from or --noticed, not both.")
    if log is None:
        added = add(call.project, request, override, noticed)
        call.show(added.hypothesis, recorded(added), [each.message for each in added.hypothesis.warnings])
        return

    from tracker.app.change_log.check import LogInput, ReadOptions, parse_columns
    from tracker.app.change_log.load import add_from
    from tracker.app.change_log.preview import preview
    from tracker.cli.views.change_log import loaded_lines, preview_lines

    reading = ReadOptions(date_order=date_order, columns=parse_columns(column or ()), encoding=encoding)
    typed = LogInput(sys.stdin.buffer.read() if str(log) == "-" else log, reading, request, skip_non_pages)
    if dry_run:
        rows, warnings = preview(call.project, typed, out)
        call.show(rows, preview_lines(rows, out), warnings)
    else:
        loaded = add_from(call.project, typed)
        call.show(loaded.hypotheses, loaded_lines(loaded), loaded.warnings)
