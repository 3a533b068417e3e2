"""Mail and chat: a report's digest, alerts, and sending them. No error ever holds an address."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

from tracker.config.settings import Destination
from tracker.errors import DeliveryError, SourceError
from tracker.hypotheses.live.trouble import PAGE_TROUBLE, still_in_trouble
from tracker.hypotheses.load import list_hypotheses
from tracker.hypotheses.models import Hypothesis, open_alarms
from tracker.hypotheses.results import Alarm
from tracker.hypotheses.what_moved import outcome_with_rank
from tracker.hypotheses.wording import ALARM_ADVICE
from tracker.next_steps import Step
from tracker.phrases import Phrase, counted, phrase
from tracker.reports.client import reworded
from tracker.reports.document import Card, Document, Section
from tracker.reports.outcomes import is_back_filled
from tracker.reports.outline import SIMULATED, with_site
from tracker.reports.traffic.falls import FELL, fall_in
from tracker.reports.translate import Language
from tracker.reports.wording import name
from tracker.sources.secrets import read_secret
from tracker.store.journal import Entry
from tracker.store.series import source_rows
from tracker.store.site import site_for
from tracker.store.transaction import Transaction

if TYPE_CHECKING:
    from apprise import AttachBase, NotifyBase

ALERTING = ("measured", "alarm", "held", "source_failing", FELL, PAGE_TROUBLE)
"""The journal's actions that people hear of at once."""

_LINES_A_SECTION = 5
_LINES_AN_ALERT = 10
_TITLE_MARKUP = 32  # Room for the tags that set a title apart.
# Some chats ring everyone for these even in plain text. An invisible space disarms them.
_CALL_TO_ALL = re.compile(r"@(?=(everyone|here|channel|all|room)\b)")
_HTTP_STATUS = re.compile(r"\berror=(\d{3})\b")


@dataclass(frozen=True)
class Notification:
    title: str
    body: str
    language: Language
    attachment: tuple[str, str] | None = None
    """A file's name and text."""


def digest(document: Document, say: Language) -> Notification:
    parts = ["\n".join(map(say, document.opening))]
    for section in document.sections:
        lines = _bullets(list(_briefly(section)), _LINES_A_SECTION, say)
        parts.append(f"{say(section.title)}\n{lines}")
    return Notification(say(document.heading), "\n\n".join(parts), say)


def alert(
    tx: Transaction, news: Sequence[Entry], say: Language, *, client: bool = False
) -> Notification | None:
    """One message for all the news. None if it is no longer true, as when a source has recovered."""
    ids = {entry.hypothesis for entry in news if entry.hypothesis}
    tests = {test.id: test for test in list_hypotheses(tx, ids)}
    subjects = dict.fromkeys(
        (entry.hypothesis, entry.details["source"])
        for entry in news
        if entry.action not in (FELL, PAGE_TROUBLE)
    )
    counts = [(tests[number], source) for number, source in subjects if number]
    counts.sort(key=lambda count: any(is_back_filled(count[0], result) for result in count[0].results))
    alarmed = [tests[entry.hypothesis] for entry in news if entry.hypothesis and entry.action == "alarm"]
    lines = [
        *(_alarm(test, alarm) for test, alarm in open_alarms(alarmed)),
        *still_in_trouble(tx, news),
        *_failures(tx, [source for number, source in subjects if not (number or client)]),
        *(fall_in(entry).message for entry in news if entry.action == FELL),
        *(line for test, source in counts for line in _holds(test, source)),
        *(line for test, source in counts for line in _verdicts(test, source)),
    ]
    if not lines:
        return None
    title = with_site(phrase("News of your SEO tests"), site_for(tx).host)
    if tx.config.simulated_today:
        title = phrase("{line} ({notice})", line=title, notice=SIMULATED)
    return Notification(say(title), _bullets(reworded(lines) if client else lines, _LINES_AN_ALERT, say), say)


def _alarm(test: Hypothesis, alarm: Alarm) -> Phrase:
    return _labelled(name(test), phrase("{first} {second}", first=alarm.message, second=ALARM_ADVICE))


def _failures(tx: Transaction, sources: Sequence[str]) -> Iterator[Phrase]:
    for source, row in source_rows(tx).items():
        if source in sources and row.failing_since:
            yield phrase(
                "{source} has been failing since {day}: {failure}",
                source=source,
                day=row.failing_since.astimezone(tx.config.zone).date(),
                failure=row.failure,
            )


def _holds(test: Hypothesis, source: str) -> Iterator[Phrase]:
    for hold in test.holds:
        if hold.frame.source == source:
            yield phrase("{test} is held. {why}", test=name(test), why=hold.message)


def _verdicts(test: Hypothesis, source: str) -> Iterator[Phrase]:
    for result in test.results:
        if result.frame.source == source:
            named = name(test)
            if test.other_frames:
                named = phrase("{name} ({source})", name=named, source=source)
            if is_back_filled(test, result):
                named = phrase("{name}, made on {day}", name=named, day=test.changed_on)
            line = _labelled(named, outcome_with_rank(result))
            if result.spoiled_by:
                line = phrase("{lift}; not counted: {reason}", lift=line, reason=result.spoiled_by)
            yield phrase("{line}; the amounts are not confirmed", line=line) if result.unconfirmed else line


def _briefly(section: Section) -> Iterator[str]:
    if section.cards:
        yield from (line for card in section.cards for line in card.digest or [_in_a_line(card)])
        return
    for row in section.rows:
        yield phrase(
            "{name} ({detail})", name=row.cells[0], detail=_labelled(section.header[1], row.cells[1])
        )


def _in_a_line(card: Card) -> str:
    return _labelled(card.title, card.summary) if card.summary else card.title


def _labelled(label: str, text: str) -> Phrase:
    return phrase("{label}: {text}", label=label, text=text)


def _bullets(lines: Sequence[str], most: int, say: Language) -> str:
    more = len(lines) - most
    rest = [counted("and {n} more", "and {n} more", more)] if more > 0 else []
    return "\n".join(f"• {say(line)}" for line in (*lines[:most], *rest))


def send(destination: Destination, message: Notification) -> DeliveryError | None:
    """Returns why a chat refused the file, which is no reason to send the text again."""
    from apprise import Apprise, NotifyBase, OverflowMode
    from apprise.attachment.memory import AttachMemory

    logging.getLogger("apprise").propagate = False  # Its log lines can hold parts of the address.
    service = Apprise.instantiate(_address(destination))
    if service is None:
        raise DeliveryError("its address is not a valid Apprise URL. docs/reports.md has examples.")
    service.overflow_mode = OverflowMode.TRUNCATE  # A split message that failed half-way would be repeated.
    body, file = _fitted(service, message, destination.client), None
    if message.attachment and service.attachment_support:
        name, text = message.attachment
        file = AttachMemory(text.encode(), name, "text/html")  # type: ignore[no-untyped-call]
    is_chat = service.body_maxlen != NotifyBase.body_maxlen  # Mail and webhooks take both in one call.
    if failure := _notify(service, message.title, body, None if is_chat else file):
        raise failure
    return _notify(service, "", "", file) if is_chat and file else None


def _fitted(service: "NotifyBase", message: Notification, for_client: bool) -> str:
    """As many whole lines as the service takes once they are in its markup, and a mark if that is not all."""
    from apprise import NotifyFormat
    from apprise.conversion import convert_between

    def fits(body: str) -> bool:
        markup = service.resolve_format(NotifyFormat.TEXT)
        text = f"{message.title}\n{body}"
        marked_up = convert_between(NotifyFormat.TEXT, markup, text)  # type: ignore[no-untyped-call]
        return bool(len(marked_up) + _TITLE_MARKUP <= service.body_maxlen)

    lines = _CALL_TO_ALL.sub("@\u200b", message.body).split("\n")
    cut = phrase("… Cut to fit. `{step}` has the rest.", step=Step("report"))
    mark = message.language(reworded(cut) if for_client else cut)
    shorter = ("\n".join([*lines[:kept], mark]) for kept in range(len(lines) - 1, 0, -1))
    return next(filter(fits, chain(["\n".join(lines)], shorter)), mark)


def _notify(service: "NotifyBase", title: str, body: str, file: "AttachBase | None") -> DeliveryError | None:
    from apprise import Apprise, NotifyFormat

    with Apprise(service).notify(body, title, body_format=NotifyFormat.TEXT, attach=file) as sent:
        if sent:
            return None
        status = _HTTP_STATUS.search(" ".join(entry.message for entry in sent.logs()))
    why = (
        phrase("the service answered {status}", status=status[1])
        if status
        else phrase("the service was not reached, or refused the message")
    )
    return DeliveryError(phrase("{why}. Check its address and sign-in.", why=why))


def _address(destination: Destination) -> str:
    try:
        address = read_secret(destination.url_file, destination.url_env, "url").strip()
    except SourceError as error:
        raise DeliveryError(error.message) from None
    if len(re.findall(r"(?:^|[\s,])\w+://", address)) > 1:
        raise DeliveryError(phrase("it has several addresses. Give each a destination of its own."))
    return address
