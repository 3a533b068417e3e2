"""What every web service shares: timeouts, bounded retries, ``Retry-After`` and quota stops."""

import time
from abc import abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from math import ceil, inf
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Protocol, Self, TypeVar, cast
from urllib.parse import urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from tracker.config.base import Address, Seconds
from tracker.days import Span
from tracker.errors import QuotaError, SourceError
from tracker.phrases import join, phrase
from tracker.sources.base import FetchedSettings, Source
from tracker.sources.secrets import quotable

if TYPE_CHECKING:
    import requests

Shape = TypeVar("Shape", bound=BaseModel)
Page = TypeVar("Page", bound="PageOfRows")

_CHUNK_BYTES = 65_536
_ERROR_KEYS = {"error", "errors", "error_code"}
_TRANSIENT = (408, 500, 502, 503, 504)


class ApiSettings(FetchedSettings):
    api_url: Address
    timeout_seconds: Seconds = 120
    """The longest that one request may take, from connecting to the last byte."""
    attempts: Annotated[int, Field(ge=1, le=10)] = 4
    retry_seconds: Annotated[float, Field(ge=0, le=3600)] = 2
    """The wait before the second attempt. It doubles each time."""
    longest_wait_seconds: Annotated[float, Field(ge=0, le=86_400)] = 60
    """If a service asks for a longer pause than this, collection stops until the next run."""


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes

    def read(self, shape: type[Shape]) -> Shape | None:
        try:
            return shape.model_validate_json(self.body)
        except ValidationError:
            return None

    @property
    def retry_after(self) -> float:
        import urllib3

        with suppress(urllib3.exceptions.InvalidHeader):
            return urllib3.Retry().parse_retry_after(self.headers.get("Retry-After", "0"))
        return 0


Count = Annotated[float, Field(ge=0, lt=1e15, strict=True)]


class ReplyModel(BaseModel):
    """A part of a reply."""

    model_config = ConfigDict(allow_inf_nan=False, defer_build=True)


class PageOfRows(ReplyModel):
    model_config = ConfigDict(extra="allow")

    rows: tuple[Any, ...]
    """Each has a ``key`` that no other row has."""

    @model_validator(mode="after")
    def _is_a_report(self) -> Self:
        """A proxy may send anything with status 200, and it would pass for the end of the rows."""
        others = set(self.model_extra or ())
        if others & _ERROR_KEYS or (others and others == self.model_fields_set):
            raise ValueError("not a report")
        return self

    def is_last(self, received: int) -> bool:
        return False


class TryAgainError(SourceError):
    """A request that may succeed later, after a ``wait`` in seconds."""

    def __init__(self, message: str, wait: float = 0, attempts: float = inf) -> None:
        super().__init__(message)
        self.wait, self.attempts = wait, attempts


class ThrottledError(TryAgainError, QuotaError):
    """A limit on the rate of requests."""


class Login(Protocol):
    remedy: str
    """What to do if it is refused."""

    @property
    def secrets(self) -> tuple[str | None, ...]: ...

    def headers(self) -> Mapping[str, str]: ...

    def renew(self) -> bool:
        """Replace a token that was refused. False if only a person can."""


class ApiClient(Source):
    """A JSON API. A subclass says what its refusals mean; waiting and retrying happen here."""

    title: ClassVar[str]
    query_in: ClassVar[Literal["json", "params"]] = "json"

    def __init__(self, settings: ApiSettings, login: Login) -> None:
        import requests

        super().__init__(settings)
        self._limits, self.login = settings, login
        self._session = requests.Session()

    def close(self) -> None:
        self._session.close()

    def ask(self, shape: type[Shape], path: str, query: Any = None) -> Shape:
        """Every request only reads, so any may be repeated."""
        from tenacity import RetryCallState, Retrying, retry_if_exception, wait_exponential

        limits = self._limits
        backoff = wait_exponential(limits.retry_seconds, max=limits.longest_wait_seconds)

        def asked(state: RetryCallState) -> TryAgainError:
            return cast(TryAgainError, state.outcome and state.outcome.exception())

        retrying = Retrying(
            retry=retry_if_exception(
                lambda error: isinstance(error, TryAgainError) and error.wait <= limits.longest_wait_seconds
            ),
            stop=lambda state: state.attempt_number >= min(limits.attempts, asked(state).attempts),
            wait=lambda state: max(backoff(state), asked(state).wait),
            sleep=time.sleep,
            reraise=True,
        )
        try:
            return cast(Shape, retrying(self._ask_once, shape, path, query))
        except TryAgainError as again:
            if again.wait <= limits.longest_wait_seconds:
                raise
            raise type(again)(
                phrase(
                    "{error} It asks for a pause of {minutes} min.",
                    error=again,
                    minutes=ceil(again.wait / 60),
                )
            ) from None

    def paged(self, shape: type[Page], path: str, query_at: Callable[[int], Any]) -> Iterator[Page]:
        """Each reply, given the query for an offset. Replies may overlap."""
        received, distinct = 0, set[object]()
        while True:
            page = self.ask(shape, path, query_at(received))
            received += len(page.rows)
            distinct.update(row.key for row in page.rows)
            if received > 2 * len(distinct):  # Paging would never end if the offset were ignored.
                raise SourceError(
                    phrase(
                        "{service} keeps sending the same rows. Check `api_url` and any proxy.",
                        service=self.title,
                    )
                )
            yield page
            if not page.rows or page.is_last(received):
                return

    @abstractmethod
    def explain(self, reply: Reply) -> SourceError:
        """What a reply other than 200 means."""

    def refusal(self, reply: Reply, said: str, fix: str) -> SourceError:
        """The meaning that a status has everywhere. ``said`` is the service's own text."""
        said = quotable(said, self.login.secrets)
        status = f"{reply.status} ({said})" if said else reply.status
        answer = phrase("{service} answered {status}.", service=self.title, status=status)
        if reply.status == 429:
            return self.throttled(reply)
        if reply.status in _TRANSIENT:
            return TryAgainError(
                phrase("{answer} The next run tries again.", answer=answer), reply.retry_after
            )
        return SourceError(join([answer, phrase("Check `api_url`.") if reply.status < 400 else fix]))

    def throttled(self, reply: Reply, wait: float = 0, attempts: float = inf) -> ThrottledError:
        return ThrottledError(self.quota_spent().message, reply.retry_after or wait, attempts)

    def quota_spent(self) -> QuotaError:
        return QuotaError(
            phrase("{service}'s quota is spent for now, and the next run carries on.", service=self.title)
        )

    def malformed(self) -> TryAgainError:
        return TryAgainError(
            phrase(
                "{service} sent a reply that is cut short or malformed, so none of it was stored. The next "
                "run tries again.",
                service=self.title,
            )
        )

    def require_within(self, days: Span, sent: Iterable[date]) -> None:
        """Rows of other days answer another question, as from a cache."""
        if not all(day in days for day in sent):
            raise self.malformed()

    def _ask_once(self, shape: type[Shape], path: str, query: Any) -> Shape:
        reply = self._send(path, query)
        if reply.status == 401 and self.login.renew():
            reply = self._send(path, query)
        if reply.status != 200:
            raise self.explain(reply)
        if (answer := reply.read(shape)) is None:
            raise self.malformed()
        return answer

    def _send(self, path: str, query: Any) -> Reply:
        headers = self.login.headers()

        def sign(request: "requests.PreparedRequest") -> "requests.PreparedRequest":
            request.headers.update(headers)  # As `auth`, or ~/.netrc would replace them.
            return request

        self.calls += 1
        url, seconds = self._limits.api_url + path, self._limits.timeout_seconds
        return send(self._session, url, seconds, auth=sign, **{self.query_in: query})


def send(
    session: "requests.Session", url: str, seconds: float, most_bytes: float = inf, **options: Any
) -> Reply:
    """One request. The time limit also ends a reply that trickles in for ever."""
    import requests
    import urllib3

    method = "GET" if options.get("json") is None else "POST"
    deadline, body = time.monotonic() + seconds, bytearray()
    try:
        with session.request(
            method, url, timeout=seconds, stream=True, allow_redirects=False, **options
        ) as response:
            while chunk := response.raw.read1(_CHUNK_BYTES, decode_content=True):
                body += chunk
                if len(body) > most_bytes:
                    raise SourceError(
                        phrase("The reply is larger than {most_bytes:,.0f} bytes.", most_bytes=most_bytes)
                    )
                if time.monotonic() > deadline:
                    raise requests.Timeout
            return Reply(response.status_code, response.headers, bytes(body))
    except (requests.Timeout, urllib3.exceptions.TimeoutError):
        trouble = phrase(
            "{host} did not answer within {seconds:g} seconds. If that lasts, raise `timeout_seconds`.",
            host=urlsplit(url).hostname,
            seconds=seconds,
        )
    except requests.exceptions.SSLError:
        trouble = phrase(
            "{host} has a certificate that cannot be verified. Check the address and any proxy.",
            host=urlsplit(url).hostname,
        )
    except requests.RequestException:
        trouble = phrase(
            "{host} cannot be reached. Check the network and the address.", host=urlsplit(url).hostname
        )
    except urllib3.exceptions.HTTPError:
        trouble = phrase(
            "{host} sent a reply that is cut short. The next run tries again.", host=urlsplit(url).hostname
        )
    raise TryAgainError(trouble)
