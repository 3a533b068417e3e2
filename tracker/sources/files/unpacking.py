"""Find the sheets in whatever was given: text files, workbooks, zip archives and folders."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePath
from typing import IO
from zipfile import ZipFile, ZipInfo

from tracker.errors import FileError
from tracker.sources.files import limits
from tracker.sources.files.text import Opener, Text, open_text, readable

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_WORKBOOK_PARTS = {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}
_ENDINGS = {".csv", ".tsv", ".txt", ".gz", ".zip", ".xlsx", ".xlsm", ".xls", ".ods"}
_DEEPEST_ARCHIVE = 2


@dataclass(frozen=True)
class Worksheet:
    name: str
    cells: Sequence[Sequence[object]]


Sheet = Text | Worksheet


@dataclass(frozen=True)
class Bundle:
    """Sheets that came together: those of a workbook, or the text files of one folder."""

    name: str
    sheets: list[Sheet]


@dataclass(frozen=True)
class _File:
    name: str
    source: Opener


def unpack(path: Path, encoding: str | None) -> list[Bundle]:
    with readable(str(path)):
        inside = _tables_among(str(path), _walk(path)) if path.is_dir() else [path]
        return list(_bundles(str(path), map(_on_disk, inside), encoding, 0))


def _walk(folder: Path) -> Iterator[Path]:
    for count, path in enumerate(folder.rglob("*"), 1):
        limits.check_count(str(folder), count)
        if _is_table(path.relative_to(folder)) and path.is_file():
            yield path


def _is_table(path: PurePath) -> bool:
    hidden = any(part.startswith((".", "~$", "__MACOSX")) for part in path.parts)
    return path.suffix.lower() in _ENDINGS and not hidden


def _tables_among(name: str, paths: Iterable[Path]) -> list[Path]:
    if found := sorted(paths):
        return found
    raise FileError(f"{name} holds no CSV file or workbook. Check that it is the right download.")


def _on_disk(path: Path) -> _File:
    limits.check_size(str(path), path.stat().st_size, limits.MAX_FILE_BYTES)
    if not path.is_file():
        raise FileError(f"{path} is a pipe or a device. Save it to a file first.")
    return _File(str(path), lambda: path.open("rb"))


def _bundles(name: str, files: Iterable[_File], encoding: str | None, depth: int) -> Iterator[Bundle]:
    folders: dict[PurePath, list[Sheet]] = {}
    for file in files:
        with readable(file.name), file.source() as stream:
            start = stream.read(len(_ZIP))
        if start == _ZIP:
            yield from _archive(file, encoding, depth)
        elif start == _OLD_EXCEL:
            yield _workbook(file)
        else:
            text = open_text(file.name, file.source, encoding)
            folders.setdefault(PurePath(file.name).parent, []).append(text)
    for folder, sheets in folders.items():
        yield Bundle(name if len(folders) == 1 else str(folder), sheets)


def _archive(file: _File, encoding: str | None, depth: int) -> Iterator[Bundle]:
    with readable(file.name), file.source() as stream, ZipFile(stream) as archive:
        members = {Path(member.filename): member for member in archive.infolist()}
    unpacked = sum(member.file_size for member in members.values())
    if _WORKBOOK_PARTS.intersection(member.filename for member in members.values()):
        limits.check_size(f"Unpacked, {file.name}", unpacked, limits.MAX_WORKBOOK_BYTES)
        yield _workbook(file)
        return
    limits.check_count(file.name, len(members))
    limits.check_size(f"Unpacked, {file.name}", unpacked, limits.MAX_FILE_BYTES)
    if depth == _DEEPEST_ARCHIVE:
        raise FileError(f"{file.name} lies deep inside other archives. Unpack them first.")
    inside = [
        _File(str(PurePath(file.name, path.as_posix().lstrip("/"))), partial(_member, file, members[path]))
        for path in _tables_among(file.name, filter(_is_table, members))
    ]
    yield from _bundles(file.name, inside, encoding, depth + 1)


@contextmanager
def _member(file: _File, member: ZipInfo) -> Iterator[IO[bytes]]:
    with file.source() as stream, ZipFile(stream) as archive:
        try:
            opened = archive.open(member)
        except RuntimeError:
            raise FileError(f"{file.name} is locked or packed in a rare way. Unpack it first.") from None
        with opened:
            yield opened


def _workbook(file: _File) -> Bundle:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

    try:
        with file.source() as stream, CalamineWorkbook.from_filelike(stream) as book:
            names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            cells = {name: book.get_sheet_by_name(name).to_python(skip_empty_area=False) for name in names}
    except CalamineError as error:
        raise FileError(
            f"Cannot open the workbook {file.name} ({error}). Save it again, or as CSV."
        ) from None
    sheets: list[Sheet] = [Worksheet(f"{file.name}, sheet {name}", cells[name]) for name in names]
    return Bundle(file.name, sheets or [Worksheet(file.name, [])])
