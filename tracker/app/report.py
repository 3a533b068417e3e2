"""Reports on request, and the weekly one that is written once."""

from dataclasses import fields
from datetime import date, timedelta
from pathlib import Path

from dateutil.relativedelta import relativedelta
from sqlmodel import col, func, select

from tracker.app.ingest.health import SourceHealth, source_health
from tracker.app.project import Project
from tracker.app.transactions import reading, reads, writing
from tracker.days import Span, month_of, span_between
from tracker.errors import UsageError
from tracker.learning.review import ALARM, awaiting
from tracker.learning.suggest.next_tests import suggest
from tracker.next_steps import Field
from tracker.phrases import phrase
from tracker.reports.build import WEEK_DAYS, build_report, week_of
from tracker.reports.client import for_client
from tracker.reports.document import Document
from tracker.reports.hypothesis_page import build_page
from tracker.reports.letterhead import letterhead_of
from tracker.reports.models import HEALTH_DAYS, Agenda, DataHealth, Decision, Period, Report, Standing
from tracker.reports.outcomes import NEWS_DAYS
from tracker.reports.outline import outline
from tracker.reports.render.html import to_html
from tracker.reports.render.markdown import to_markdown
from tracker.reports.translate import Language
from tracker.store.journal import entries
from tracker.store.json_columns import decode, encode
from tracker.store.series import all_series, days_with_data
from tracker.store.tables.deliveries import DestinationRow, WeeklyReportRow
from tracker.store.tables.hypotheses import HypothesisRow
from tracker.store.transaction import Transaction
from tracker.writing import remove_drafts, write_text

_SUGGESTED = 3
_RECENT_WEEKS, _RECENT_MONTHS = 8, 12

hypothesis_page = reads(build_page)


def make_report(
    project: Project,
    week_of: date | None = None,
    *,
    month: date | None = None,
    since: date | None = None,
    until: date | None = None,
    everything: bool = False,
    client: bool = False,
    suggested: int = _SUGGESTED,
) -> Report:
    """By default, of the last seven days, today included. ``month`` is any of its days."""
    given = {
        "all": everything,
        "week_of": week_of,
        "month": month,
        "since" if since else "until": since or until,
    }
    if len(asked := [name for name, value in given.items() if value]) > 1:
        raise UsageError(
            phrase(
                "A report covers one period. Give either {one} or {other}.",
                one=Field(asked[0]),
                other=Field(asked[1]),
            ),
            field=asked[1],
        )
    if week_of:
        report = weekly_report(project, week_of, suggested)
    else:
        with reading(project) as tx:
            period, days = _period(tx, month, since, until, everything)
            is_recent = (tx.today - days.last).days <= NEWS_DAYS
            report = build_report(tx, days, _agenda(tx, days, suggested) if is_recent else None, period)
    return for_client(report) if client else report


def recent_periods(project: Project) -> tuple[list[Span], list[date]]:
    """The weeks that are over and the months' first days, latest first, for a reader to pick from."""
    today = project.today()
    weeks = [week_of(today).shifted(-WEEK_DAYS * ago) for ago in range(1, _RECENT_WEEKS + 1)]
    return weeks, [today + relativedelta(months=-ago, day=1) for ago in range(_RECENT_MONTHS + 1)]


def document_of(project: Project, report: Report) -> Document:
    settings = project.config.reports
    is_headed = report.client and (settings.name or settings.logo)
    return outline(report, letterhead_of(settings) if is_headed else None)


def _period(
    tx: Transaction, month: date | None, since: date | None, until: date | None, everything: bool
) -> tuple[Period, Span]:
    """It ends today at the latest."""
    if month:
        first = month.replace(day=1)
        if first > tx.today:
            raise UsageError(
                phrase(
                    "{month} has not begun. Give a month up to {latest}.",
                    month=f"{first:%Y-%m}",
                    latest=f"{tx.today:%Y-%m}",
                ),
                field="month",
            )
        return Period.MONTH, Span(first, min(month_of(first).last, tx.today))
    if not (since or until or everything):
        return Period.WEEK, Span.ending(tx.today, WEEK_DAYS)
    last = min(until or tx.today, tx.today)
    if since and since > tx.today:
        raise UsageError(
            phrase("{since} has not come yet. Give a day up to {today}.", since=since, today=tx.today),
            field="since",
        )
    if since:
        return Period.DAYS, span_between(since, last)
    began = min(filter(None, (_first_day(tx), _first_change(tx), last)))
    return Period.HISTORY if everything else Period.DAYS, Span(began, last)


def weekly_report(project: Project, day: date, suggested: int = _SUGGESTED) -> Report:
    """The week from Monday to Sunday that holds the day, as it stood."""
    week = week_of(day)
    with reading(project) as tx:
        if week.first > tx.today:
            raise UsageError(
                phrase("The week of {day} has not begun. Give a day up to {today}.", day=day, today=tx.today),
                field="week_of",
            )
        if week.last < tx.today and (written := tx.session.get(WeeklyReportRow, week.first)):
            return build_report(tx, week, decode(Standing, written.standing))
        return build_report(tx, week, _agenda(tx, week, suggested) if tx.today in week else None)


def file_name(report: Report, suffix: str) -> str:
    days = "history" if report.whole_history else f"{report.first_day}_{report.last_day}"
    return f"{days}{'_client' if report.client else ''}.{suffix}"


def write_due_reports(project: Project) -> list[Path]:
    """Last week's report, and those of any missed weeks in which something was measured."""
    with reading(project) as tx:
        weeks = _unwritten_weeks(tx)
        reports = [build_report(tx, week, _agenda(tx, week) if week == weeks[-1] else None) for week in weeks]
    due = [report for report in reports if report.outcomes or report.older_outcomes or report is reports[-1]]
    return [path for report in due for path in _write(project, report)]


def written_weeks(tx: Transaction) -> list[date]:
    return sorted(tx.session.exec(select(col(WeeklyReportRow.monday))))


def reports_dated_ahead(tx: Transaction) -> list[Path]:
    weeks = [week_of(monday) for monday in written_weeks(tx) if week_of(monday).last > tx.today]
    files = (tx.config.reports_folder / f"{week.first}_{week.last}.md" for week in weeks)
    return [file for file in files if file.exists()]


def _unwritten_weeks(tx: Transaction) -> list[Span]:
    began = _first_day(tx)
    if began is None:
        return []
    last = week_of(tx.today).shifted(-WEEK_DAYS)
    # A run whose clock was ahead wrote a week too early. Going on from the latest entry writes it again.
    latest = [each.details.get("monday") for each in entries(tx, actions=["reported"], latest=1)]
    through = min([last.first, *map(date.fromisoformat, filter(None, latest))])
    rows = written_weeks(tx)
    written = max((monday for monday in rows if monday <= through), default=None)
    if rows and not written and began > tx.today and _is_clock_behind(tx):
        return []
    first = written + timedelta(WEEK_DAYS) if written else min(week_of(began).first, last.first)
    mondays = list(Span(first, last.first))[::WEEK_DAYS]
    return [week_of(monday) for monday in mondays if monday == last.first or monday not in rows]


def _write(project: Project, report: Report) -> list[Path]:
    """The files come first, so that a week which fails half-way is written again by the next run."""
    document, language = outline(report), Language(project.config.language)
    paths = []
    for suffix, render in (("md", to_markdown), ("html", to_html)):
        paths.append(project.config.reports_folder / file_name(report, suffix))
        remove_drafts(paths[-1])
        write_text(paths[-1], render(document, language))
    standing = Standing(**{field.name: getattr(report, field.name) for field in fields(Standing)})
    with writing(project) as tx:
        tx.session.merge(WeeklyReportRow(monday=report.first_day, standing=encode(standing)))
        tx.log("reported", phrase("Wrote the report of {days}.", days=report.days), monday=report.first_day)
        for destination in tx.session.exec(select(DestinationRow)):  # Whatever was sent, this is news.
            destination.reported_through = min(destination.reported_through, report.first_day - timedelta(1))
    return paths


def _first_day(tx: Transaction) -> date | None:
    return tx.session.exec(select(func.min(HypothesisRow.added_on))).one()


def _is_clock_behind(tx: Transaction) -> bool:
    """In a project that began after today. The other way to get there is that the clock was ahead then."""
    held = (day for series in all_series(tx) for day in days_with_data(tx, series, through=date.max))
    return max([_first_change(tx) or date.max, *held]) > tx.today


def _first_change(tx: Transaction) -> date | None:
    return tx.session.exec(select(func.min(HypothesisRow.changed_on))).one()


def _agenda(tx: Transaction, days: Span, suggested: int = _SUGGESTED) -> Agenda:
    return Agenda(
        decisions=tuple(
            Decision(**vars(matter)) for matter in awaiting(tx) if matter.kind not in ("held", ALARM)
        ),  # Listed apart.
        suggestions=tuple(suggest(tx, suggested)) if suggested else (),
        health=tuple(_data_health(source, days.last) for source in source_health(tx)),
    )


def _data_health(source: SourceHealth, through: date) -> DataHealth:
    """Data may have come for later days than the report's, whose traffic ends on ``through``."""
    last = source.last_day and min(source.last_day, through)
    recent = Span.ending(last, HEALTH_DAYS) if last else ()
    missing = sum(day in gap for gap in source.gaps for day in recent)
    return DataHealth(source.name, last, missing, source.problem)
