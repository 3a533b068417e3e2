"""Bytes to text, for files too large to hold in memory."""

import codecs
import gzip
import io
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from itertools import islice
from operator import attrgetter
from typing import IO, cast
from zipfile import BadZipFile

from charset_normalizer import from_bytes

from tracker.errors import FileError
from tracker.sources.files import limits

Opener = Callable[[], AbstractContextManager[IO[bytes]]]

NAME_IT = "Save it as CSV in UTF-8, or name its encoding with --encoding."

_GZIP = b"\x1f\x8b"
_ENCODINGS = ["utf_8", "utf_16", "cp1251", "cp1252"]
_SAMPLE_LINES = 200
_ANY_MESS = 10  # The library takes addresses and figures for garbled prose.


@dataclass(frozen=True)
class Text:
    name: str
    source: Opener
    encoding: str
    warnings: tuple[str, ...] = ()

    @contextmanager
    def lines(self) -> Iterator[IO[str]]:
        encoding = "utf-8-sig" if codecs.lookup(self.encoding).name == "utf-8" else self.encoding
        with (
            _unzipped(self.name, self.source) as stream,
            io.TextIOWrapper(stream, encoding, newline="") as text,
        ):
            yield text


def open_text(name: str, source: Opener, encoding: str | None) -> Text:
    with _unzipped(name, source) as stream:
        _check_limits(name, stream)
        if encoding:
            return Text(name, source, encoding)
        stream.seek(0)
        # Only the lines beyond ASCII tell encodings apart, and they may all come late.
        sample = b"".join(islice((line for line in stream if not line.isascii()), _SAMPLE_LINES))
    sample += b" " * (len(sample) % 2)  # A line of UTF-16 ends in the middle of its last character.
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=_ANY_MESS)
    found = max(matches, key=attrgetter("multi_byte_usage"), default=None)  # `best()` may pass over UTF-8.
    if found is None:
        raise not_text(name)
    if found.encoding.startswith("utf"):
        return Text(name, source, found.encoding)
    guess = f"{name} was read as {found.encoding}, as in {str(found).splitlines()[0][:80]!r}."
    return Text(name, source, found.encoding, (f"{guess} If that looks wrong, give --encoding.",))


def not_text(name: str) -> FileError:
    return FileError(f"{name} is not text in a known encoding. {NAME_IT}")


@contextmanager
def readable(name: str) -> Iterator[None]:
    """Say which file it was that could not be unpacked or decoded."""
    try:
        yield
    except UnicodeError as error:
        raise FileError(f"{name} is not valid {getattr(error, 'encoding', 'text')}. {NAME_IT}") from None
    except (EOFError, zlib.error, gzip.BadGzipFile, BadZipFile, NotImplementedError) as error:
        raise FileError(f"{name} is damaged or cut short ({error}). Download it again.") from None
    except OSError as error:
        raise FileError(f"Cannot read {name}: {error.strerror or error}. Check the path.") from None


@contextmanager
def _unzipped(name: str, source: Opener) -> Iterator[IO[bytes]]:
    with readable(name), source() as stream:
        is_packed = stream.read(len(_GZIP)) == _GZIP
        stream.seek(0)
        yield cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if is_packed else stream


def _check_limits(name: str, stream: IO[bytes]) -> None:
    while block := stream.read(limits.MAX_LINE_BYTES):
        if len(block) == limits.MAX_LINE_BYTES and b"\n" not in block and b"\r" not in block:
            raise FileError(f"{name} has a line longer than the limit of 1 MB. Give a CSV table.")
        limits.check_size(name, stream.tell(), limits.MAX_FILE_BYTES)
