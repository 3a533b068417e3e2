"""Alembic's entry point. ``tracker.store.migrating`` supplies the connection and its transaction."""

from alembic import context

from tracker.store.tables import all_tables

context.configure(
    connection=context.config.attributes["connection"], target_metadata=all_tables(), render_as_batch=True
)
context.run_migrations()
