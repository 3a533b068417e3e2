"""Pages as people type them into a cell or a list."""

import re
from pathlib import Path

from tracker.errors import FileError, UsageError
from tracker.pages import SITE, Site
from tracker.phrases import phrase
from tracker.sources.files import headers
from tracker.sources.files.tables import ExportTable
from tracker.sources.files.unpack import tables_in

# A comma or semicolon inside an address has no space beside it, and no new address after it.
_BETWEEN = re.compile(r"\s*[\r\n\t]\s*|\s+[;,|]\s*|[;,|](?:\s+|$|(?=[`/]|https?://))")
_BEFORE_AN_ADDRESS = re.compile(r" +(?=/\S|https?://)")


def split_targets(cell: str, *, at_spaces: bool = True) -> list[str]:
    parts = _BETWEEN.split(_BEFORE_AN_ADDRESS.sub("\n", cell) if at_spaces else cell)
    return [target for part in parts if (target := part.strip())]


def is_page(target: str, *, slugs: bool = False) -> bool:
    """Whether it is a path, URL or pattern, and not words such as "all guides" or a bare host."""
    try:
        key = Site().key(target)
    except UsageError:
        return False
    if target == SITE or target.startswith(("/", "http://", "https://")):
        return True
    return " " not in target and ("/" in target or (not key.startswith("//") and (slugs or "." in target)))


def listed_pages(path: Path) -> list[str]:
    """The pages of a file with one on each line, or of a table with a column of pages."""
    tables = tables_in(path, frozenset(headers.PAGES), None)
    table = next((each for each in tables if _page_column(each) is not None), tables[0])
    column = _page_column(table)
    rows = list(table.rows())
    if column is None:
        rows[:0] = enumerate([*table.above, table.header], 1)
    pages: list[str] = []
    for number, row in rows:
        is_list = column is None or table.width == 1
        cell = table.separator.join(filter(None, row)) if is_list else "".join(row[column:][:1])
        for target in (
            [] if cell.lstrip().startswith(("#", "```")) or headers.is_total(cell) else split_targets(cell)
        ):
            if is_page(target, slugs=True):
                pages.append(target)
            elif pages or column is not None:  # Words above the first page are a title.
                raise table.error(
                    number,
                    phrase("{target!r} is not a page. Give a path or URL on each line.", target=target[:60]),
                )
    if not pages:
        raise FileError(
            phrase("{file} names no page. Give a text file with a path or URL on each line.", file=path)
        )
    return pages


def _page_column(table: ExportTable) -> int | None:
    named = (index for index, word in enumerate(table.words) if word in headers.PAGES)
    return next((index for index in named if "/" not in table.header[index]), None)
