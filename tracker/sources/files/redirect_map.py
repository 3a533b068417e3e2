"""Old and new addresses from a redirect map."""

from pathlib import Path

from tracker.errors import FileError
from tracker.phrases import phrase
from tracker.sources.files.headers import words
from tracker.sources.files.page_lists import is_page
from tracker.sources.files.tables import ExportTable, name_columns
from tracker.sources.files.unpack import tables_in

_COLUMNS = {
    "from": words(
        "from; from url; redirect from; moved from; old; old url; old address; old path; old page; source; "
        "source url; origin; address; url; откуда; старый url; старый адрес; было"
    ),
    "to": words(
        "to; to url; redirect to; moved to; new; new url; new address; new path; new page; target; "
        "target url; destination; destination url; final address; redirect url; куда; новый url; "
        "новый адрес; стало"
    ),
}


def read_redirects(path: Path, encoding: str | None = None) -> list[tuple[str, str]]:
    tables = tables_in(path, frozenset().union(*_COLUMNS.values()), encoding)
    maps = [(table, columns) for table in tables if (columns := _columns(table))]
    if not maps:
        raise FileError(
            phrase(
                "{file} needs the columns from and to, and has only {columns}.",
                file=tables[0].name,
                columns=tables[0].listed,
            )
        )
    if maps[1:]:
        raise FileError(
            phrase(
                "Both {one} and {other} list redirects. Save one on its own.",
                one=maps[0][0].name,
                other=maps[1][0].name,
            )
        )
    [(table, columns)] = maps
    rows = [*enumerate([*table.above, table.header], 1)] if _is_headless(table) else []
    pairs = []
    for number, row in (*rows, *table.rows()):
        old, new = ("".join(row[index : index + 1]).strip() for index in columns)
        is_remark = not (is_page(old) or is_page(new)) and (old.startswith("#") or not new)
        if is_remark or (row == table.header and not rows):
            continue
        if table.size_of(row) > table.width:
            table.check_size(number, len(row))
        if not (old and new):
            raise table.error(
                number,
                phrase(
                    "{address} lacks its other address. Give both, or delete the row.", address=old or new
                ),
            )
        for cell in (old, new):
            if not is_page(cell, slugs=True):
                raise table.error(
                    number, phrase("{cell!r} is not a page. Give a path or URL.", cell=cell[:60])
                )
        pairs.append((old, new))
    if not pairs:
        raise FileError(
            phrase(
                "{file} lists no redirect. Add a row with an old address and its new one.", file=table.name
            )
        )
    return pairs


def _columns(table: ExportTable) -> tuple[int, int] | None:
    if _is_headless(table):
        return 0, 1
    named = name_columns(table, _COLUMNS, {})
    return (named["from"], named["to"]) if len(named) == len(_COLUMNS) else None


def _is_headless(table: ExportTable) -> bool:
    return table.width > 1 and all(cell.startswith(("/", "http://", "https://")) for cell in table.header[:2])
