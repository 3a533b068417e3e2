"""The metrics that the tracker knows by name. Any other name is a count or an amount that adds up."""

CLICKS = "clicks"
IMPRESSIONS = "impressions"
CTR = "ctr"  # Never stored: always clicks over impressions.
POSITION = "position"  # Stored as a mean, and weighted by impressions wherever rows are joined.
RANK = "rank"  # Position on the same queries. Never stored: it comes from the rows by query.

SEARCH = (CLICKS, IMPRESSIONS, CTR, POSITION, RANK)
LOWER_IS_BETTER = (POSITION, RANK)

# What sources call an arriving visitor, in the order in which one is chosen as the default metric.
TRAFFIC = (CLICKS, "sessions", "visits", "entrances", "pageviews")


def is_outcome(metric: str) -> bool:
    """Whether it counts what visitors did, such as orders or revenue, rather than their arrival."""
    return metric not in (*TRAFFIC, *SEARCH, "users", "visitors")
