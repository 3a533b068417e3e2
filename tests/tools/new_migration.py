"""Draft the migration that brings the schema level with the tables.

uv run python tests/tools/new_migration.py 0002 "add the page's language"
"""

import sys

from alembic import command
from sqlalchemy import create_engine

from tracker.store.migrate import alembic_config

if __name__ == "__main__":
    revision, message = sys.argv[1:]
    with create_engine("sqlite://").begin() as connection:
        config = alembic_config(connection)
        command.upgrade(config, "head")
        command.revision(config, message, autogenerate=True, rev_id=revision)
