"""What the reports of one site and of all share: the days asked for, their tables, and their files."""

from collections.abc import Callable, Sequence
from typing import Any

from fastapi.responses import Response

from tracker.days import parse_month
from tracker.reports.document import Document, TableRow
from tracker.reports.render.html import to_html
from tracker.reports.render.markdown import to_markdown
from tracker.web.forms import Form
from tracker.web.tables import Badge, Column, Table, attachment
from tracker.web.visit import Visit
from tracker.web.wording import linked

_FORMATS = {"html": (to_html, "text/html"), "md": (to_markdown, "text/markdown")}


def period_in(form: Form) -> dict[str, Any]:
    return {
        "month": parse_month(form.typed("month")) if form.has("month") else None,
        "since": form.day("since"),
        "until": form.day("until"),
        "everything": form.has("all"),
    }


def as_file(visit: Visit, form: Form, document: Document, name: str) -> Response | None:
    """None unless the form asks for one."""
    if (suffix := form.typed("format")) not in _FORMATS:
        return None
    render, kind = _FORMATS[suffix]
    return Response(render(document, visit.language), headers=attachment(f"{name}.{suffix}"), media_type=kind)


def tables_of(document: Document) -> dict[str, Table[TableRow]]:
    """By the anchor of their section, and for a card's, its place there and the table's in it."""
    tables = []
    for section in document.sections:
        tables.append(_table(section.anchor, section.header, section.rows))
        for place, card in enumerate(section.cards, 1):
            for number, table in enumerate(card.tables, 1):
                tables.append(_table(f"{section.anchor}-{place}-{number}", table.header, table.rows))
    return {table.name: table for table in tables}


def _table(name: str, header: Sequence[str], rows: Sequence[TableRow]) -> Table[TableRow]:
    def cell(place: int) -> Callable[[TableRow], str]:
        return lambda row: row.cells[place]

    def value(label: str) -> Column[TableRow]:
        return Column(label, lambda row: row.values[label])

    shown: dict[int, Callable[[TableRow], object]] = {
        0: lambda row: linked(row.cells[0], f"#{row.anchor}") if row.anchor else row.cells[0],
        1: lambda row: Badge(row.cells[1], row.tone) if row.tone else row.cells[1],
    }
    columns = [
        Column(label, cell(place), shown.get(place), "number" if place else "text")
        for place, label in enumerate(header)
    ]
    values = list(map(value, rows[0].values)) if rows else []
    return Table(name, rows, columns, in_file=values and [columns[0], *values])
