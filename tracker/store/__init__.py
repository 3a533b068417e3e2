"""The database: tables, migrations, queries and the journal."""
