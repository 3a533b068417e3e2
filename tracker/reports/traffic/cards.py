"""An explanation laid out: its figures, its chart and its tables."""

from collections.abc import Iterator, Sequence

from tracker.hypotheses.wording import amount, metric_name
from tracker.metrics import POSITION
from tracker.phrases import Phrase, counted, phrase
from tracker.reports.cards import local
from tracker.reports.document import Card, KeyFigure, Table, TableRow
from tracker.reports.traffic.models import Change, Explanation, PageChange, QueryChange, SectionChange
from tracker.reports.traffic.summary import gained, main_causes, moved
from tracker.stats.causes import Causes
from tracker.text import shortened

_UNKNOWN = "–"
CAUSES = {
    "demand": phrase("Demand: searches for the same queries"),
    "rank": phrase("Rank on the same queries"),
    "ctr": phrase("CTR at the same query and rank"),
    "new_queries": phrase("Queries won"),
    "lost_queries": phrase("Queries lost"),
    "hidden": phrase("Hidden or unknown queries"),
}


def traffic_card(told: Explanation, most: int, *, in_full: bool) -> Card:
    """Its tables have at most so many rows, and only ``in_full`` go down to causes, queries and events."""
    tables = [_sections(told, most), _pages(told.pages[:most])]
    if in_full:
        tables = [_causes(told.causes), *tables, _queries(told.queries), _events(told)]
    return Card(
        title=phrase("{days} against {earlier}", days=told.days, earlier=told.earlier_days),
        anchor="traffic-days",
        subtitle=phrase("Source: {source}", source=told.source),
        figures=list(_figures(told)),
        plot=told,
        paragraphs=() if in_full else told.summary[1:],
        tables=[table for table in tables if table.rows],
        digest=told.summary[1:],
    )


def _figures(told: Explanation) -> Iterator[KeyFigure]:
    yield KeyFigure(phrase("These days"), _count(told.after), metric_name(told.metric))
    if told.before is not None:
        change = Change(before=told.before, after=told.after)
        yield KeyFigure(phrase("Against the days before"), local(moved(change)), _from_to(change))
    if told.year_ago:
        yield KeyFigure(phrase("Change a year earlier"), local(moved(told.year_ago)), _from_to(told.year_ago))


def _from_to(change: Change) -> Phrase:
    return phrase("{before} → {after}", before=_count(change.before), after=_count(change.after))


def _count(value: float) -> Phrase:
    return local(amount(round(value), ""))


def _table(subject: Phrase, rows: Sequence[tuple[str, Change, Sequence[str | None]]], *more: Phrase) -> Table:
    """Each row is a name, its change and its further cells. A further column that is empty is left out."""
    shown = [place for place in range(len(more)) if any(cells[place] for _, _, cells in rows)]
    return Table(
        [subject, phrase("Before"), phrase("After"), phrase("Change"), *(more[place] for place in shown)],
        [
            TableRow(
                [
                    name,
                    _count(change.before),
                    _count(change.after),
                    local(moved(change)),
                    *(cells[place] or _UNKNOWN for place in shown),
                ],
                values={
                    phrase("Before"): change.before,
                    phrase("After"): change.after,
                    phrase("Change"): change.gained,
                    **{more[place]: cells[place] for place in shown},
                },
            )
            for name, change, cells in rows
        ],
    )


def _sections(told: Explanation, most: int) -> Table:
    def row(each: SectionChange) -> tuple[str, Change, list[str | None]]:
        name = phrase("{section} (unusual)", section=each.section) if each.unusual else each.section
        return name, each, [local(moved(each.year_ago)) if each.year_ago else None, main_cause(each)]

    ordered = sorted(told.sections, key=lambda each: not each.unusual) if len(told.sections) > 1 else []
    rows = list(map(row, ordered[:most]))
    if rest := ordered[most:]:
        change = Change(before=sum(each.before for each in rest), after=sum(each.after for each in rest))
        rows.append((counted("and {n} more", "and {n} more", len(rest)), change, [None, None]))
    return _table(phrase("Section"), rows, phrase("Change a year earlier"), phrase("Largest cause"))


def _pages(pages: Sequence[PageChange]) -> Table:
    return _table(
        phrase("Page"), [(each.page, each, [main_cause(each)]) for each in pages], phrase("Largest cause")
    )


def _queries(queries: Sequence[QueryChange]) -> Table:
    def places(each: QueryChange) -> Phrase:
        before, after = (
            _UNKNOWN if place is None else amount(place, POSITION)
            for place in (each.position_before, each.position_after)
        )
        return phrase("{before} → {after}", before=before, after=after)

    rows = [
        (phrase("{name} ({detail})", name=shortened(each.query), detail=each.page), each, [places(each)])
        for each in queries
    ]
    return _table(phrase("Query"), rows, phrase("Position"))


def _causes(causes: Causes | None) -> Table:
    parts = vars(causes) if causes else {}
    label = phrase("Gained or lost")
    rows = [
        TableRow([CAUSES[name], local(gained(part))], values={label: part}) for name, part in parts.items()
    ]
    return Table([phrase("Cause"), label], rows)


def _events(told: Explanation) -> Table:
    rows = [TableRow([event.name, local(event.days)]) for event in told.events]
    return Table([phrase("On record"), phrase("When")], rows)


def main_cause(change: SectionChange | PageChange) -> Phrase | None:
    return next(iter(main_causes(change.causes)), None) if change.causes else None
