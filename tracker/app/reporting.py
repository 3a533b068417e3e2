"""Reports on request, and the weekly one that is written once."""

from dataclasses import fields
from datetime import date, timedelta
from pathlib import Path

from sqlmodel import func, select

from tracker.app.health import SourceHealth, source_health
from tracker.app.project import Project
from tracker.days import Span
from tracker.errors import UsageError
from tracker.learning.review import awaiting
from tracker.learning.suggesting import suggest
from tracker.reports.building import WEEK_DAYS, build_report, week_of
from tracker.reports.case import Case, build_case
from tracker.reports.html import to_html
from tracker.reports.language import Language
from tracker.reports.markdown import to_markdown
from tracker.reports.outline import outline
from tracker.reports.record import HEALTH_DAYS, Advice, DataHealth, Report, Standing
from tracker.store.coding import decode, encode
from tracker.store.tables.deliveries import WeeklyReportRow
from tracker.store.tables.hypotheses import HypothesisRow
from tracker.store.work import Work
from tracker.writing import replacing

_SUGGESTED = 3


def recent_report(project: Project) -> Report:
    """The last seven days, today included."""
    with project.reading() as work:
        return build_report(work, Span.ending(work.today, WEEK_DAYS), _advice(work))


def weekly_report(project: Project, day: date) -> Report:
    """The week from Monday to Sunday that holds the day, as it stood."""
    week = week_of(day)
    with project.reading() as work:
        if week.first > work.today:
            raise UsageError(f"The week of {day} has not begun. Give a day up to {work.today}.")
        if written := work.session.get(WeeklyReportRow, week.first):
            return build_report(work, week, decode(Standing, written.standing))
        return build_report(work, week, _advice(work) if work.today in week else Advice())


def whole_history(project: Project) -> Report:
    with project.reading() as work:
        days = Span(_first_day(work) or work.today, work.today)
        return build_report(work, days, _advice(work), whole_history=True)


def case_of(project: Project, hypothesis_id: int) -> Case:
    with project.reading() as work:
        return build_case(work, hypothesis_id)


def file_name(report: Report, suffix: str) -> str:
    if report.whole_history:
        return f"history.{suffix}"
    return f"{report.first_day}_{report.last_day}.{suffix}"


def write_due_reports(project: Project) -> list[Path]:
    """Last week's report, and those of any missed weeks in which something was measured."""
    with project.reading() as work:
        weeks = _unwritten_weeks(work)
        reports = [
            build_report(work, week, _advice(work) if week == weeks[-1] else Advice()) for week in weeks
        ]
    due = [report for report in reports if report.outcomes or report is reports[-1]]
    return [path for report in due for path in _write(project, report)]


def _unwritten_weeks(work: Work) -> list[Span]:
    began = _first_day(work)
    if began is None:
        return []
    last = week_of(work.today).shifted(-WEEK_DAYS)
    written = work.session.exec(select(func.max(WeeklyReportRow.monday))).one()
    first = written + timedelta(WEEK_DAYS) if written else min(week_of(began).first, last.first)
    return [week_of(monday) for monday in list(Span(first, last.first))[::WEEK_DAYS]]


def _write(project: Project, report: Report) -> list[Path]:
    """The files come first, so that a week which fails half-way is written again by the next run."""
    document, language = outline(report), Language(project.config.language)
    for draft in project.config.reports_folder.glob(f".{file_name(report, '*')}.part"):
        draft.unlink()  # Left by a run that was killed.
    paths = []
    for suffix, render in (("md", to_markdown), ("html", to_html)):
        paths.append(project.config.reports_folder / file_name(report, suffix))
        with replacing(paths[-1]) as file:
            file.write(render(document, language))
    standing = Standing(**{field.name: getattr(report, field.name) for field in fields(Standing)})
    with project.writing() as work:
        work.session.add(WeeklyReportRow(monday=report.first_day, standing=encode(standing)))
        work.log("reported", f"Wrote the report of {report.days}.")
    return paths


def _first_day(work: Work) -> date | None:
    return work.session.exec(select(func.min(HypothesisRow.added_on))).one()


def _advice(work: Work) -> Advice:
    return Advice(
        decisions=tuple(matter for matter in awaiting(work) if matter.kind != "held"),  # Listed as held.
        suggestions=tuple(suggest(work, _SUGGESTED)),
        health=tuple(map(_data_health, source_health(work))),
    )


def _data_health(source: SourceHealth) -> DataHealth:
    recent = Span.ending(source.last_day, HEALTH_DAYS) if source.last_day else ()
    missing = sum(day in gap for gap in source.gaps for day in recent)
    return DataHealth(source.name, source.last_day, missing, source.problem)
