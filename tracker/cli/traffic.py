"""``tracker explain`` and ``queries``."""

from collections.abc import Iterator
from datetime import date
from typing import TYPE_CHECKING, Annotated

from typer import Option, Typer

from tracker.cli import options, output
from tracker.cli.call import Call, command
from tracker.cli.options import day_option, option
from tracker.metrics import POSITION
from tracker.text import shortened

if TYPE_CHECKING:
    from tracker.reports.traffic.models import QueryList, QueryTotal

app = Typer()

_Page = Annotated[str | None, option("PAGE", "Only this page, * pattern or section.")]
_Until = Annotated[date | None, day_option("Through this day. By default, the last with data.")]
_LISTED, _CONTESTS_BESIDE = 25, 5


@command(app)
def explain(
    call: Call,
    page: _Page = None,
    since: Annotated[date | None, day_option("From this day. By default, four weeks.")] = None,
    until: _Until = None,
    source: options.Source = None,
    limit: Annotated[int, option("N", "How many pages and queries to list.")] = 10,
    form: options.Format = None,
    out: options.Out = None,
) -> None:
    """Tell where the clicks went, against as many days before.

    Example: tracker explain --page '/blog/*' --since 2027-03-01 --until 2027-03-28
    """
    from tracker.app import traffic
    from tracker.cli.views.report import emit_as
    from tracker.reports.outline import explanation_outline

    told = traffic.explain(call.project, page, since, until, source, limit)
    name = f"traffic_{told.days.first}_{told.days.last}.html"
    emit_as(call, told, explanation_outline(told, limit), form, out, name)


@command(app)
def queries(
    call: Call,
    page: _Page = None,
    since: Annotated[date | None, day_option("From this day. By default, 90 days.")] = None,
    until: _Until = None,
    source: options.Source = None,
    competing: Annotated[bool, Option("--competing", help="Only those that pages compete for.")] = False,
    limit: Annotated[int | None, option("N", f"How many. By default {_LISTED}, and all in JSON.")] = None,
) -> None:
    """List the queries that pages are found by.

    Example: tracker queries --page /blog/x
    """
    from tracker.app import traffic

    most = _LISTED if limit is None and not call.as_json else limit
    found = traffic.queries(call.project, page, since, until, source, most)
    rows = [row for contest in found.competing for row in contest.pages] if competing else found.queries
    call.show(rows, _lines(found, competing))


def _lines(found: "QueryList", only_competing: bool) -> Iterator[str]:
    if not found.count:
        yield (
            f"{found.source} has no queries for those pages in {found.days}."
            if found.days
            else "No queries are stored. Connect a source that has them, or import a file of them."
        )
        return
    known = "" if found.known_days == len(found.days or ()) else f", known on {found.known_days} of the days"
    yield f"Queries in {found.source}, {found.days}{known}."
    yield from _hidden(found)
    if not only_competing:
        yield ""
        yield from _table(found.queries)
        if found.count > len(found.queries):
            yield f"… and {found.count - len(found.queries):,} more. --limit lists more."
    contests = found.competing if only_competing else found.competing[:_CONTESTS_BESIDE]
    yield from ("", f"Queries that several pages compete for: {found.competing_count:,}")
    if contests:
        yield from _table(tuple(row for contest in contests for row in contest.pages))
    if more := found.competing_count - len(contests):
        yield f"… and {more:,} more. {'--limit' if only_competing else '--competing'} lists more."


def _hidden(found: "QueryList") -> Iterator[str]:
    shares = {"clicks": found.hidden_clicks, "impressions": found.hidden_impressions}
    if named := [f"{share:.0%} of the {metric}" for metric, share in shares.items() if share is not None]:
        yield f"Hidden, with no query named: {' and '.join(named)}."
    if found.top_rows_only:
        yield "Some days hold only the top rows, so a query may have had more than is shown."


def _table(rows: "tuple[QueryTotal, ...]") -> Iterator[str]:
    from tracker.hypotheses.wording import amount

    def shown(value: float | None, metric: str = "") -> str:
        return "–" if value is None else amount(value, metric)

    return output.table(
        ("Query", "Page", "Clicks", "Impressions", "Position"),
        [
            (
                shortened(row.query),
                row.page,
                shown(row.clicks),
                shown(row.impressions),
                shown(row.position, POSITION),
            )
            for row in rows
        ],
    )
