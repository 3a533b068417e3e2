"""The tables, a module per subject. Commands import only those they use."""

from importlib import import_module
from pkgutil import iter_modules

from sqlalchemy import MetaData

from tracker.store.tables.base import TableModel


def all_tables() -> MetaData:
    for module in iter_modules(__path__):
        import_module(f"{__name__}.{module.name}")
    return TableModel.metadata
