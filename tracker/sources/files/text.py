"""Bytes to text, for files too large to hold in memory."""

import gzip
import io
import zlib
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from typing import IO, cast
from zipfile import BadZipFile

from charset_normalizer import from_bytes

from tracker.errors import FileError
from tracker.sources.files import limits

Opener = Callable[[], AbstractContextManager[IO[bytes]]]

_GZIP = b"\x1f\x8b"
_ENCODINGS = ["utf_8", "utf_16", "cp1251", "cp1252"]
_SAMPLE_LINES = 200
_NAME_IT = "Save it as CSV in UTF-8, or name its encoding with --encoding."


@dataclass(frozen=True)
class Text:
    name: str
    source: Opener
    encoding: str
    warnings: tuple[str, ...] = ()

    @contextmanager
    def lines(self) -> Iterator[IO[str]]:
        encoding = "utf-8-sig" if self.encoding in ("utf_8", "utf-8", "utf8") else self.encoding
        with (
            _unzipped(self.name, self.source) as stream,
            io.TextIOWrapper(stream, encoding, newline="") as text,
        ):
            yield text


def open_text(name: str, source: Opener, encoding: str | None) -> Text:
    with _unzipped(name, source) as stream:
        sample = _survey(name, stream)
    if encoding:
        return Text(name, source, encoding.lower())
    matches = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    # Addresses are not prose, so the library's ranking by language only breaks ties.
    best = max(matches, key=lambda match: match.multi_byte_usage, default=None)
    if best is None or "\0" in str(best):
        raise FileError(f"{name} is not text in a known encoding. {_NAME_IT}")
    if best.encoding.startswith("utf"):
        return Text(name, source, best.encoding)
    guess = f"{name} was read as {best.encoding}, as in {str(best).splitlines()[-1][:80]!r}."
    return Text(name, source, best.encoding, (f"{guess} If that looks wrong, give --encoding.",))


@contextmanager
def readable(name: str) -> Iterator[None]:
    """Say which file it was that could not be unpacked or decoded."""
    try:
        yield
    except UnicodeError as error:
        raise FileError(f"{name} is not valid {getattr(error, 'encoding', 'text')}. {_NAME_IT}") from None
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


def _survey(name: str, stream: IO[bytes]) -> bytes:
    """Hold the whole stream to the limits, and return the first lines that can tell its encoding."""
    sample, size = b"", 0
    while block := stream.read(limits.MAX_LINE_BYTES):
        if len(block) == limits.MAX_LINE_BYTES and b"\n" not in block and b"\r" not in block:
            raise FileError(f"{name} has a line longer than the limit of 1 MB. Give a CSV table.")
        if not size and block.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            sample = block[:4]
        elif not sample and (not block.isascii() or b"\0" in block):
            block += stream.readline(limits.MAX_LINE_BYTES)
            telling = [line for line in block.splitlines() if not line.isascii() or b"\0" in line]
            sample = b"\n".join(telling[:_SAMPLE_LINES])
        size += len(block)
        limits.check_size(name, size, limits.MAX_FILE_BYTES)
    return sample
