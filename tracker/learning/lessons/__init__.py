"""Lessons: cards that people and agents write, and that hint, warn or block at the next change."""
