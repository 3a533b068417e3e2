"""The causes of a change in clicks. The record stands apart, so that loading a result needs no NumPy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Causes:
    """In clicks. Together they are the later period's minus the earlier one's."""

    demand: float
    """More or fewer searches for the same queries."""
    rank: float
    ctr: float
    """At the same query and position."""
    new_queries: float
    lost_queries: float
    hidden: float
    """Queries that the source withholds, and those that are unknown in one of the periods."""
