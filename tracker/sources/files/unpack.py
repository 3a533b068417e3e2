"""Find the tables in whatever was given: text, Parquet, workbooks, zip archives and folders."""

import gzip
import os
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from io import BufferedReader, BytesIO
from itertools import islice
from pathlib import Path, PurePath
from typing import IO, cast
from zipfile import BadZipFile, ZipFile, ZipInfo

from tracker.errors import FileError
from tracker.phrases import Private, join, phrase, private_path
from tracker.sources.files.headers import QUERIES, spelled
from tracker.sources.files.tables import ExportTable, Opener, text_table, workbook_tables

# Far above real use, so that a wrong file is refused before it costs minutes or memory.
MEGABYTE = 1_000_000
MAX_FILE_BYTES = 2_000 * MEGABYTE  # Packed or unpacked. 10,000 pages over 16 months take about 400 MB.
MAX_QUERY_FILE_BYTES = 20_000 * MEGABYTE  # A table by query is never in memory whole.
MAX_WORKBOOK_BYTES = 500 * MEGABYTE  # Unpacked.
MAX_FILES = 5_000  # In one folder or archive.
_DEEPEST_ARCHIVE = 2
_SAMPLE_MEGABYTES = 32

SHARD_NAME = re.compile(r"(.*\D)?0{6}\d{6}(\..*)?")  # BigQuery numbers its shards, and may give no ending.
_ENDINGS = {".csv", ".tsv", ".txt", ".gz", ".zip", ".xlsx", ".xlsm", ".xls", ".ods", ".parquet"}
_GZIP, _ZIP, _OLD_EXCEL, _PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}

STANDARD_INPUT = phrase("Standard input")
Given = Path | bytes
"""A file or a folder, or what was piped in."""
_Files = dict[str, Callable[[], IO[bytes]]]
Exports = dict[str, list[ExportTable]]
"""Tables that came together: the sheets of a workbook, or the other files of one folder."""


def unpack(path: Path, known: Container[str], encoding: str | None) -> Exports:
    """``known`` holds the headers by which a table's row of headers is told from its titles."""
    name = private_path(path)
    with _readable(name):
        found = (each.relative_to(path) for each in path.rglob("*") if each.is_file())
        inside = [path / each for each in _tables_among(name, found)] if path.is_dir() else [path]
    files: _Files = {private_path(each): partial(_from_disk, each) for each in inside}
    return _exports(name, files, known, encoding)


def tables_in(given: Given, known: Container[str], encoding: str | None) -> list[ExportTable]:
    """Those that hold anything."""
    name = private_path(given) if isinstance(given, Path) else STANDARD_INPUT
    found = (
        unpack(given, known, encoding)
        if isinstance(given, Path)
        else _exports(name, {name: partial(BytesIO, given)}, known, encoding)
    )
    if tables := [table for each in found.values() for table in each if table.width]:
        return tables
    raise FileError(phrase("{file} is empty. Check that it is the right file.", file=name))


def _exports(
    name: str, files: _Files, known: Container[str], encoding: str | None, depth: int = 0
) -> Exports:
    exports: Exports = {}
    folders: Exports = defaultdict(list)
    for file, source in files.items():
        opener = partial(_opened, file, source)
        with _readable(file), opener() as stream:
            start = stream.read(len(_ZIP))
        if start in (_ZIP, _OLD_EXCEL):
            content = _content(file, opener)
            if start == _ZIP and (members := _members(file, content, depth)):
                exports |= _exports(file, members, known, encoding, depth + 1)
            else:
                exports[file] = workbook_tables(file, content, known)
        elif start == _PARQUET:
            from tracker.sources.files.columns import parquet_table

            table = parquet_table(file, partial(_seekable, file, opener))
            _check_size(_unpacked(file), table.unpacked_bytes, _limit(" ".join(table.header)))
            folders[folder_of(file)].append(table)
        else:
            text = text_table(file, _sample(file, opener), opener, known, encoding)
            folders[folder_of(file)].append(text)
    return exports | {name if len(folders) == 1 else folder: tables for folder, tables in folders.items()}


def folder_of(file: str) -> str:
    return Private(str(PurePath(file).parent), phrase("The folder"))


def _inside(archive: str, member: PurePath) -> str:
    return join([archive, str(PurePath(member.as_posix().lstrip("/")))], os.sep)


def _unpacked(name: str) -> str:
    return phrase("Unpacked, {file}", file=name)


def _is_table(path: PurePath) -> bool:
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)
    return (path.suffix.lower() in _ENDINGS or bool(SHARD_NAME.fullmatch(path.stem))) and not hidden


def _tables_among(name: str, paths: Iterable[Path]) -> list[Path]:
    listed = list(islice(paths, MAX_FILES + 1))
    if len(listed) > MAX_FILES:
        raise FileError(
            phrase(
                "{file} holds more than the limit of {most:,} files. Import them in parts.",
                file=name,
                most=MAX_FILES,
            )
        )
    if found := sorted(filter(_is_table, listed)):
        return found
    raise FileError(
        phrase("{file} holds no CSV file or workbook. Check that it is the right download.", file=name)
    )


def _members(name: str, content: bytes, depth: int) -> _Files | None:
    """None if the archive is a workbook."""
    with _readable(name):
        archive = ZipFile(BytesIO(content))
    members = {Path(member.filename): member for member in archive.infolist()}
    unpacked = sum(member.file_size for member in members.values())
    if _WORKBOOK_PARTS.intersection(archive.namelist()):
        _check_size(_unpacked(name), unpacked, MAX_WORKBOOK_BYTES)
        return None
    _check_size(_unpacked(name), unpacked, MAX_FILE_BYTES)
    if depth == _DEEPEST_ARCHIVE:
        raise FileError(phrase("{file} lies deep inside other archives. Unpack them first.", file=name))
    return {
        _inside(name, path): partial(_from_archive, name, archive, members[path])
        for path in _tables_among(name, members)
    }


def _from_archive(name: str, archive: ZipFile, member: ZipInfo) -> IO[bytes]:
    try:
        return archive.open(member)
    except RuntimeError:
        raise FileError(
            phrase("{file} is locked or packed in a rare way. Unpack it first.", file=name)
        ) from None


def _from_disk(path: Path) -> IO[bytes]:
    _check_size(private_path(path), path.stat().st_size, MAX_QUERY_FILE_BYTES)
    if not path.is_file():
        raise FileError(phrase("{file} is a pipe or a device. Save it to a file first.", file=path))
    return path.open("rb")


@contextmanager
def _opened(name: str, source: Callable[[], IO[bytes]]) -> Iterator[IO[bytes]]:
    with ExitStack() as stack:
        with _readable(name):
            stream = stack.enter_context(source())
            is_packed = stream.read(len(_GZIP)) == _GZIP
            stream.seek(0)
        yield cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=stream))) if is_packed else stream


@contextmanager
def _seekable(name: str, opener: Opener) -> Iterator[IO[bytes]]:
    """To go back in a packed file is to unpack it again."""
    with opener() as stream:
        yield stream if isinstance(stream, BufferedReader) else BytesIO(_content(name, opener))


def _content(name: str, opener: Opener) -> bytes:
    with _readable(name), opener() as stream:
        content = stream.read(MAX_FILE_BYTES + 1)
    _check_size(name, len(content), MAX_FILE_BYTES)
    return content


def _sample(name: str, opener: Opener) -> bytes:
    """Check a text from end to end. Returns its first lines, and later ones that show how it is written."""
    sample, rest, size, limit = list[bytes](), b"", 0, 0
    with _readable(name), opener() as stream:
        while block := stream.read(MEGABYTE):
            size, limit = size + len(block), limit or _limit(block[:1_000].decode(errors="ignore"))
            _check_size(name, size, limit)
            end = max(block.rfind(b"\n"), block.rfind(b"\r")) + 1
            if len(block) < MEGABYTE:
                end = len(block)
            elif not end:
                raise FileError(
                    phrase("{file} has a line longer than the limit of 1 MB. Give a CSV table.", file=name)
                )
            lines, rest = rest + block[:end], block[end:]
            if not sample or (len(sample) < _SAMPLE_MEGABYTES and (not lines.isascii() or b"\\" in lines)):
                sample.append(lines)
    return b"".join(sample)


def _limit(start: str) -> int:
    return MAX_QUERY_FILE_BYTES if any(word in spelled(start) for word in QUERIES) else MAX_FILE_BYTES


@contextmanager
def _readable(name: str) -> Iterator[None]:
    try:
        yield
    except (EOFError, ValueError, zlib.error, gzip.BadGzipFile, BadZipFile, NotImplementedError) as error:
        raise FileError(
            phrase("{file} is damaged or cut short ({cause}). Download it again.", file=name, cause=error)
        ) from None
    except OSError as error:
        cause = error.strerror or Private(str(error), type(error).__name__)
        raise FileError(
            phrase("Cannot read {file}: {cause}. Check the path.", file=name, cause=cause)
        ) from None


def _check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise FileError(
            phrase(
                "{file} holds more than the limit of {most:,} MB. Split it into smaller CSV files.",
                file=name,
                most=limit // MEGABYTE,
            )
        )
