"""The report of any days, as a page of the app or as a file to pass on."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from fastapi import APIRouter
from fastapi.responses import Response

from tracker.app.report import document_of, file_name, make_report
from tracker.days import parse_month
from tracker.errors import UsageError
from tracker.reports import document as parts
from tracker.reports.render.html import to_html
from tracker.reports.render.markdown import to_markdown
from tracker.web.access import Viewer
from tracker.web.forms import Asked, Form
from tracker.web.tables import Badge, Column, Table, attachment

router = APIRouter(prefix="/sites/{site}")

FORMATS = {"html": (to_html, "text/html"), "md": (to_markdown, "text/markdown")}


@router.get("/reports")
def report(visit: Viewer, form: Asked) -> Response:
    try:
        record = make_report(visit.project, **period_in(form), client=form.has("client"))
    except UsageError as error:
        form.error = error
        return visit.page("reports.html", form=form, document=None)
    document = document_of(visit.project, record)
    if (suffix := form.typed("format")) in FORMATS:
        render, kind = FORMATS[suffix]
        headers = attachment(file_name(record, suffix))
        return Response(render(document, visit.language), headers=headers, media_type=kind)
    return visit.page("reports.html", form=form, document=document, tables=tables_of(document))


def period_in(form: Form) -> dict[str, Any]:
    return {
        "month": parse_month(form.typed("month")) if form.has("month") else None,
        "since": form.day("since"),
        "until": form.day("until"),
        "everything": form.has("all"),
    }


def tables_of(document: parts.Document) -> dict[str, Table[parts.TableRow]]:
    """By the anchor of their section, or of their card and their place in it."""

    def each() -> Iterator[Table[parts.TableRow]]:
        for section in document.sections:
            yield _table(section.anchor, section.header, section.rows)
            for card in section.cards:
                for place, table in enumerate(card.tables, 1):
                    yield _table(f"{card.anchor}-{place}", table.header, table.rows)

    return {table.name: table for table in each()}


def _table(name: str, header: Sequence[str], rows: Sequence[parts.TableRow]) -> Table[parts.TableRow]:
    def cell(place: int) -> Callable[[parts.TableRow], str]:
        return lambda row: row.cells[place]

    def badge(row: parts.TableRow) -> object:
        return Badge(row.cells[1], row.tone) if row.tone else row.cells[1]

    columns = [
        Column(label, cell(place), badge if place == 1 else None, "number" if place else "text")
        for place, label in enumerate(header)
    ]
    return Table(name, rows, columns)
