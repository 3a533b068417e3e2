"""Readers for the files that people download, dump or type."""
