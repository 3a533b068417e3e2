"""Outcomes pooled into rules, each for one kind of change, section and season."""
