"""Failures that a user can act on. Each message is one line that names the cause and the fix."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches

from tracker.phrases import Phrase, phrase


class TrackerError(Exception):
    """The base of every expected failure. ``code`` is stable; the message is for people.

    ``field`` names the input that is at fault, if one is.
    """

    code = "failed"
    exit_status = 1

    def __init__(self, *args: object, field: str | None = None) -> None:
        super().__init__(*args)
        self.field = field

    @property
    def message(self) -> Phrase:
        """What ``str`` gives, in a form that can be translated."""
        said = self.args[0] if self.args else ""
        return said if isinstance(said, Phrase) else phrase("{text}", text=str(self))


class UsageError(TrackerError):
    """An argument that cannot be right, such as a malformed date or an unknown kind of change."""

    code = "bad_usage"
    exit_status = 2


class ArgumentError(UsageError, ValueError):
    """The same, from a program that calls the library."""


class ConfigError(TrackerError):
    code = "bad_config"


class FileError(TrackerError):
    """A file that cannot be read, or that does not hold what was asked for."""

    code = "bad_file"


class NotFoundError(TrackerError):
    code = "not_found"


class UnauthorizedError(TrackerError):
    """A password, a sign-in or a token that is missing or wrong."""

    code = "unauthorized"


class TooManyAttemptsError(TrackerError):
    code = "too_many_attempts"


class ForbiddenError(TrackerError):
    """A step that the role of an account or a token does not allow."""

    code = "forbidden"


class StateError(TrackerError):
    """A step that the current state does not allow, such as extending a closed window."""

    code = "wrong_state"


class StorageError(TrackerError):
    code = "storage"


class SourceError(TrackerError):
    """A source that failed. The message never holds a secret."""

    code = "source_failed"


class QuotaError(SourceError):
    """A spent quota: nothing is wrong, and the next run carries on."""

    code = "quota_spent"


class DeliveryError(TrackerError):
    """A message that did not get through. The error never holds the address."""

    code = "delivery_failed"


class BlockedError(TrackerError):
    """A planned step that a gate stops."""

    code = "blocked"
    exit_status = 3


@contextmanager
def blaming(field: str) -> Iterator[None]:
    """Whatever is refused inside is the fault of this input, though it was read as a page, a day or an id."""
    try:
        yield
    except TrackerError as error:
        error.field = field
        raise


def did_you_mean(typed: str, known: Iterable[str], otherwise: str = "") -> str:
    """A sentence to append to an error, with the space before it: a close name, or else ``otherwise``."""
    close = get_close_matches(typed, list(known), n=1)
    hint = phrase("Did you mean {meant!r}?", meant=close[0]) if close else otherwise
    return hint and phrase(" {hint}", hint=hint)
