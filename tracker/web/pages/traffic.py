"""Where the traffic went: of the site, of a section, or of one page with every change made to it."""

from collections.abc import Callable
from datetime import timedelta
from typing import Any, TypeVar

from fastapi import APIRouter
from fastapi.responses import JSONResponse, Response

from tracker.app import traffic
from tracker.app.hypotheses import find_hypotheses
from tracker.app.preview import pages_like
from tracker.errors import NotFoundError, UsageError
from tracker.metrics import POSITION
from tracker.phrases import phrase
from tracker.reports.cards import local
from tracker.reports.traffic.cards import main_cause, traffic_card
from tracker.reports.traffic.models import (
    Event,
    Explanation,
    PageChange,
    QueryChange,
    QueryTotal,
    SectionChange,
)
from tracker.reports.traffic.summary import moved
from tracker.text import shortened
from tracker.web import listings
from tracker.web.access import Viewer
from tracker.web.forms import Asked
from tracker.web.listings import number, page_link
from tracker.web.tables import Column, Table
from tracker.web.wording import linked

router = APIRouter(prefix="/sites/{site}")

_Mover = TypeVar("_Mover", SectionChange, PageChange)
_MOVERS, _ROWS = 100, 10
_USUAL_DAYS = (7, 28, 91, 182)


@router.get("/pages")
def find_pages(visit: Viewer, like: str = "") -> Response:
    return JSONResponse(pages_like(visit.project, like))


@router.get("/traffic")
def explain(visit: Viewer, form: Asked) -> Response:
    project, page, told = visit.project, form.text("page"), None
    tables: list[Table[Any]] = []
    try:
        if page:
            tables.append(
                listings.tests_table(find_hypotheses(project, page=page, site_wide=True)[::-1], _ROWS)
            )
        told = traffic.explain(
            project,
            page,
            form.day("since"),
            form.day("until"),
            form.text("source"),
            _MOVERS,
            cut_to_data=True,
        )
        tables += _tables(told)
        if page:
            found = traffic.queries(project, page, told.days.first, told.days.last, told.source)
            tables.append(_all_queries(found.queries))
    except (NotFoundError, UsageError) as error:
        form.error = error if error.field else None  # Or there is no traffic yet, which the page says itself.
    return visit.page(
        "traffic.html",
        form=form,
        page=page,
        told=told,
        card=told and traffic_card(told, 0, in_full=True),
        tables={table.name: table for table in tables},
        usual={days: told.days.last - timedelta(days - 1) for days in _USUAL_DAYS} if told else {},
        alike=pages_like(project, page) if page and not told else [],
        sources=traffic.traffic_sources(project),
    )


def _tables(told: Explanation) -> list[Table[Any]]:
    def section(row: SectionChange) -> str:
        name = phrase("{section} (unusual)", section=row.section) if row.unusual else row.section
        return page_link(
            f"{row.section}/*" if row.section[1:] and row.section[0] == "/" else row.section, name
        )

    def event(row: Event) -> str:
        return linked(row.name, f"tests/{row.hypothesis}") if row.hypothesis else row.name

    sections = _movers(phrase("Section"), lambda row: row.section, section)
    pages: list[Column[PageChange]] = _movers(
        phrase("Page"), lambda row: row.page, lambda row: page_link(row.page)
    )
    of_page: Column[QueryChange] = Column(
        phrase("Page"), lambda row: row.page, lambda row: page_link(row.page)
    )
    is_one_page = len(told.pages) <= 1
    events: list[Column[Event]] = [
        Column(phrase("On record"), lambda row: row.name, event),
        Column(phrase("When"), lambda row: local(row.days), kind="number"),
    ]
    return [
        listings.causes_table(told.causes),
        Table("sections", told.sections if len(told.sections) > 1 else (), sections, _ROWS),
        Table("pages", () if is_one_page else told.pages, pages, _ROWS),
        Table("queries", told.queries, listings.query_columns(*[of_page] * (not is_one_page)), _ROWS),
        Table("events", told.events[::-1], events, _ROWS),
    ]


def _movers(
    label: str, name: Callable[[_Mover], str], shown: Callable[[_Mover], str]
) -> list[Column[_Mover]]:
    return [
        Column(label, name, shown),
        number(phrase("Before"), lambda row: round(row.before)),
        number(phrase("After"), lambda row: round(row.after)),
        Column(phrase("Change"), lambda row: round(row.gained), lambda row: local(moved(row)), "number"),
        Column(phrase("Largest cause"), main_cause, kind="number"),
    ]


def _all_queries(queries: tuple[QueryTotal, ...]) -> Table[QueryTotal]:
    of_page: Column[QueryTotal] = Column(
        phrase("Page"), lambda row: row.page, lambda row: page_link(row.page)
    )
    columns: list[Column[QueryTotal]] = [
        Column(phrase("Query"), lambda row: row.query, lambda row: shortened(row.query)),
        *[of_page] * (len({row.page for row in queries}) > 1),
        number(phrase("Clicks"), lambda row: row.clicks),
        number(phrase("Impressions"), lambda row: row.impressions),
        number(phrase("Position"), lambda row: row.position, POSITION),
        Column(
            phrase("Also shows"),
            lambda row: row.competing_pages,
            lambda row: local(list(map(page_link, row.competing_pages))) or None,
        ),
    ]
    return Table("all_queries", queries, columns, _ROWS)
