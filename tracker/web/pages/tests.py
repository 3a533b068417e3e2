"""The list of tests, and each test's page."""

from dataclasses import replace
from typing import Any

from fastapi import APIRouter
from fastapi.responses import Response

from tracker.app.hypotheses import read_journal, search_hypotheses
from tracker.app.lifecycle import open_steps
from tracker.app.preview import pages_without_data
from tracker.app.report import hypothesis_page
from tracker.errors import UsageError
from tracker.hypotheses.breakdown import OtherPage, PageFigure
from tracker.hypotheses.frames import Frame
from tracker.hypotheses.models import Hypothesis
from tracker.hypotheses.results import Reading, Result, Verdict
from tracker.hypotheses.what_moved import CLEAR, reading_name
from tracker.hypotheses.wording import amount, metric_name, outcome, verdict_name
from tracker.phrases import Phrase, phrase
from tracker.reports.cards import local
from tracker.reports.hypothesis_page import outcome_cards
from tracker.reports.wording import moved_by, told_lift
from tracker.web import listings
from tracker.web.access import Viewer
from tracker.web.forms import Asked, Form
from tracker.web.listings import in_file, number, page_link
from tracker.web.tables import Column, Table
from tracker.web.visit import SiteVisit

router = APIRouter(prefix="/sites/{site}/tests")

_LISTED, _ROWS = 50, 10


@router.get("")
def tests(visit: Viewer, form: Asked) -> Response:
    try:
        found = search_hypotheses(
            visit.project,
            text=form.text("page"),
            change=form.text("change"),
            state=form.text("status"),
            since=form.day("since"),
            until=form.day("until"),
        )
    except UsageError as error:
        form.error, found = error, []
    states = {status: badge.text for status, badge in listings.STATUSES.items()}
    return visit.page(
        "tests.html",
        form=form,
        tests=listings.tests_table(found, _LISTED),
        states=states | {verdict: verdict_name(verdict) for verdict in Verdict},
    )


@router.get("/{test_id}")
def one_test(visit: Viewer, test_id: int) -> Response:
    return page_of(visit, test_id, Form())


def page_of(visit: SiteVisit, test_id: int, form: Form) -> Response:
    page = hypothesis_page(visit.project, test_id)
    test = page.hypothesis
    tables = [table for place, each in enumerate(page.outcomes) for table in _tables(each.result, place)]
    return visit.page(
        "test.html",
        form=form,
        page=page,
        test=test,
        outcomes=outcome_cards(page),
        headline=_headline,
        doubts=pages_without_data(visit.project, test),
        steps=open_steps(visit.project, test),
        history=read_journal(visit.project, test_id)[::-1],
        tables={table.name: table for table in (*tables, _earlier_results(test))},
    )


def _headline(result: Result) -> Phrase:
    """A lift that may be nothing but noise stays out of it."""
    if result.verdict in CLEAR and result.lift is not None:
        return phrase(
            "{label}: {text}", label=verdict_name(result.verdict), text=moved_by(result.lift, result.frame)
        )
    return phrase(
        "{name} ({detail})", name=verdict_name(result.verdict), detail=metric_name(result.frame.metric)
    )


def _tables(result: Result, place: int) -> list[Table[Any]]:
    """A test that is counted in two sources has them twice, the second time with a number."""
    tables: list[Table[Any]] = [
        _metrics(result),
        listings.causes_table(result.causes),
        Table("queries", result.by_query, listings.query_columns(), _ROWS),
        _pages(result),
        _other_pages(result),
    ]
    return [replace(table, name=f"{table.name}{place + 1 if place else ''}") for table in tables]


def _metrics(result: Result) -> Table[tuple[str, Reading]]:
    def plain(row: tuple[str, Reading]) -> Phrase:
        metric, each = row
        before, after = (
            "–" if value is None else amount(value, metric) for value in (each.before, each.after)
        )
        change = phrase("{before} → {after}", before=before, after=after)
        return phrase("{change} a day", change=change) if Frame(None, metric).adds_up else change

    columns: list[Column[tuple[str, Reading]]] = [
        Column(phrase("Metric"), lambda row: reading_name(*row)),
        Column(
            phrase("Outcome"),
            lambda row: verdict_name(row[1].verdict),
            lambda row: listings.verdict_badge(row[1]),
            "short",
        ),
        Column(
            phrase("Lift"), lambda row: row[1].lift, lambda row: listings.drawn_lift(row[1], row[0]), "number"
        ),
        in_file(phrase("Lower bound"), lambda row: row[1].low),
        in_file(phrase("Upper bound"), lambda row: row[1].high),
        in_file(phrase("Before"), lambda row: row[1].before),
        in_file(phrase("After"), lambda row: row[1].after),
        Column(phrase("Plain before and after"), plain, kind="number"),
    ]
    return Table("metrics", [row for row in vars(result.metrics).items() if row[1]], columns)


def _pages(result: Result) -> Table[PageFigure]:
    metric = result.frame.metric
    columns: list[Column[PageFigure]] = [
        Column(phrase("Page"), lambda row: row.page, lambda row: page_link(row.page)),
        number(phrase("Before"), lambda row: row.before, metric),
        number(phrase("After"), lambda row: row.after, metric),
        Column(
            phrase("Change"),
            lambda row: row.change,
            lambda row: None if row.change is None else told_lift(row.change, metric),
            "number",
        ),
    ]
    return Table("pages", result.by_page, columns, _ROWS)


def _other_pages(result: Result) -> Table[OtherPage]:
    columns: list[Column[OtherPage]] = [
        Column(phrase("Page"), lambda row: row.page, lambda row: page_link(row.page)),
        Column(phrase("Queries"), lambda row: local(row.queries)),
        number(phrase("Clicks before"), lambda row: row.before),
        number(phrase("Clicks after"), lambda row: row.after),
    ]
    return Table("other_pages", result.other_pages, columns, _ROWS)


def _earlier_results(test: Hypothesis) -> Table[Result]:
    columns: list[Column[Result]] = [
        Column(phrase("When"), lambda row: row.measured_on, kind="short"),
        Column(phrase("Outcome"), outcome),
    ]
    return Table("earlier_results", test.earlier_results[::-1], columns)
