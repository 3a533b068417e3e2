"""Hand a message to Apprise. Neither the address nor anything that could quote it comes back out."""

import logging
import re

from tracker.config.reports import Destination
from tracker.errors import DeliveryError, SourceError
from tracker.reports.messages import Message
from tracker.sources.secrets import read_secret

# Some chats ring everyone for these even in plain text. An invisible space disarms them.
_CALL_TO_ALL = re.compile(r"@(?=(everyone|here|channel|all|room)\b)")
_HTTP_STATUS = re.compile(r"\berror=(\d{3})\b")


def send(destination: Destination, message: Message) -> None:
    from apprise import Apprise, NotifyFormat, OverflowMode
    from apprise.attachment.memory import AttachMemory

    logging.getLogger("apprise").propagate = False  # Its log lines can hold parts of the address.
    service = Apprise.instantiate(_address(destination))
    if service is None:
        raise DeliveryError("its address is not a valid Apprise URL. docs/reports.md has examples.")
    service.overflow_mode = OverflowMode.TRUNCATE  # A split message that failed half-way would be repeated.
    attachment = None
    if message.attachment and service.attachment_support:
        name, text = message.attachment
        attachment = AttachMemory(text.encode(), name, "text/html")  # type: ignore[no-untyped-call]
    body = _CALL_TO_ALL.sub("@\u200b", message.body)
    with Apprise(service).notify(
        body, message.title, body_format=NotifyFormat.TEXT, attach=attachment
    ) as sent:
        if not sent:
            status = _HTTP_STATUS.search(" ".join(entry.message for entry in sent.logs()))
            why = f"answered {status[1]}" if status else "was not reached, or refused the message"
            raise DeliveryError(f"the service {why}. Check its address and sign-in.")


def _address(destination: Destination) -> str:
    try:
        address = read_secret(destination.url_file, destination.url_env, "url").strip()
    except SourceError as error:
        raise DeliveryError(str(error)) from None
    if len(re.findall(r"(?:^|[\s,])\w+://", address)) > 1:
        raise DeliveryError("it has several addresses. Give each a destination of its own.")
    return address
