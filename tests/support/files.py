"""Write files, and look at what an import left in the database."""

import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from openpyxl import Workbook

from tracker.app.project import Project
from tracker.app.transactions import reading
from tracker.pages import SITE
from tracker.store.daily import load_panel
from tracker.store.series import Series


def save(content, name="table.csv", encoding="utf-8"):
    path = Path(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode(encoding) if isinstance(content, str) else content)
    return name


def save_zip(files, name="download.zip"):
    with ZipFile(name, "w", ZIP_DEFLATED) as archive:
        for member, content in files.items():
            archive.writestr(member, content)
    return name


def save_workbook(sheets, name="book.xlsx"):
    book = Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(name)
    return name


def save_parquet(columns, name="table.parquet"):
    import pyarrow as pa
    from pyarrow.parquet import write_table

    Path(name).parent.mkdir(parents=True, exist_ok=True)
    write_table(pa.table(columns), name)
    return name


def stored(metric="clicks", source="import", site=False):
    """``{(page, "YYYY-MM-DD"): value}``. What is unknown is left out."""
    with reading(Project.open()) as tx:
        panel = load_panel(tx, Series(source, metric, SITE if site else ""))
    if panel is None:
        return {}
    return {
        (panel.pages[row], str(panel.start + timedelta(int(column)))): float(panel.values[row, column])
        for row, column in np.argwhere(~np.isnan(panel.values))
    }


def database_dump():
    with closing(sqlite3.connect("tracker.db")) as connection:
        return list(connection.iterdump())
