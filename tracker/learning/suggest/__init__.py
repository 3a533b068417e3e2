"""Choosing the next tests."""
