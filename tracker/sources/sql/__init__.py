"""The SQL source, and the queries that it ships for a warehouse."""
