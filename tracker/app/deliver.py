"""Send each destination what it has not had yet. A failure moves no cursor, so the next run tries again."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cache, partial

from sqlmodel import func, select

from tracker.app.project import Project
from tracker.app.report import document_of, file_name, weekly_report, written_weeks
from tracker.app.transactions import reading, writing
from tracker.errors import ConfigError, DeliveryError
from tracker.phrases import phrase
from tracker.reports.client import for_client
from tracker.reports.models import Report
from tracker.reports.notify import ALERTING, Notification, alert, digest, send
from tracker.reports.render.html import to_html
from tracker.reports.translate import Language
from tracker.store.journal import entries
from tracker.store.tables.deliveries import DestinationRow
from tracker.store.tables.journal import JournalRow
from tracker.store.transaction import Transaction

_MOST_WEEKS = 2  # After a long outage. The older reports are in the folder.
_Unsent = Iterator[tuple[str, Notification, dict[str, int | date]]]
"""What each message is, and where the destination's cursor stands once it is sent."""


@dataclass
class Delivered:
    sent: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def note(self, name: str, file_refused: DeliveryError | None) -> None:
        if file_refused:
            self.warnings.append(
                phrase(
                    "{destination} got the report's digest but not its file: {error}",
                    destination=name,
                    error=file_refused,
                )
            )


def deliver_due(project: Project) -> Delivered:
    delivered = Delivered()
    weekly = cache(lambda client, monday: _message(project, weekly_report(project, monday), client))
    for name, destination in project.config.reports.destinations.items():
        with writing(project) as tx:
            alerted, reported = _cursors(tx, name)
        alerts = _unsent_alert(project, alerted, destination.client) if destination.alerts else ()
        reports = (
            _unsent_reports(project, reported, partial(weekly, destination.client))
            if destination.weekly
            else ()
        )
        for queue in (alerts, reports):
            try:
                for what, message, cursor in queue:
                    delivered.note(name, send(destination, message))
                    with writing(project) as tx:
                        tx.session.get_one(DestinationRow, name).sqlmodel_update(cursor)
                        tx.log(
                            "delivered",
                            line := phrase("Sent {what} to {destination}.", what=what, destination=name),
                            destination=name,
                        )
                    delivered.sent.append(line)
            except (DeliveryError, ConfigError) as error:
                delivered.failures.append(
                    phrase(
                        "Could not send to {destination}: {error} The next run tries again.",
                        destination=name,
                        error=error,
                    )
                )
    return replace(delivered, failures=list(dict.fromkeys(delivered.failures)))


def send_now(project: Project, report: Report) -> Delivered:
    """On request, and beside the schedule: the weekly report is still sent when it is due."""
    wanting = {name: each for name, each in project.config.reports.destinations.items() if each.weekly}
    if not wanting:
        raise ConfigError(
            phrase("There is nowhere to send it. Add a [reports.destinations.NAME] table to the config.")
        )
    delivered, message = Delivered(), cache(partial(_message, project, report))
    for name, destination in wanting.items():
        try:
            delivered.note(name, send(destination, message(destination.client)))
            delivered.sent.append(phrase("Sent the report to {destination}.", destination=name))
        except DeliveryError as error:
            delivered.failures.append(
                phrase("Could not send to {destination}: {error}", destination=name, error=error)
            )
    return delivered


def _cursors(tx: Transaction, name: str) -> tuple[int, date]:
    """A new destination starts with today's news and the latest report, not with the whole history."""
    row = tx.session.get(DestinationRow, name)
    if row is None:
        before_today = tx.session.exec(select(func.max(JournalRow.id)).where(JournalRow.day < tx.today))
        older = _written_weeks(tx)[:-1]
        row = DestinationRow(
            name=name, alerted_through=before_today.one() or 0, reported_through=max(older, default=date.min)
        )
        tx.session.add(row)
    return row.alerted_through, row.reported_through


def _unsent_alert(project: Project, after: int, client: bool) -> _Unsent:
    with reading(project) as tx:
        news = entries(tx, actions=ALERTING, after_id=after)
        message = alert(tx, news, Language(tx.config.language), client=client) if news else None
    if message:
        yield phrase("an alert"), message, {"alerted_through": news[-1].id}


def _unsent_reports(project: Project, after: date, message_of: Callable[[date], Notification]) -> _Unsent:
    with reading(project) as tx:
        unsent = [monday for monday in _written_weeks(tx) if monday > after]
    for monday in unsent[-_MOST_WEEKS:]:
        yield (
            phrase("the report of the week of {monday}", monday=monday),
            message_of(monday),
            {"reported_through": monday},
        )


def _written_weeks(tx: Transaction) -> list[date]:
    """Without those that a wrong clock wrote before they were over."""
    return [monday for monday in written_weeks(tx) if monday + timedelta(weeks=1) <= tx.today]


def _message(project: Project, report: Report, client: bool) -> Notification:
    report = for_client(report) if client and not report.client else report
    document, language = document_of(project, report), Language(project.config.language)
    message = digest(document, language)
    if not document.sections:
        return message
    return replace(message, attachment=(file_name(report, "html"), to_html(document, language)))
