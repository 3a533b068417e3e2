"""What a result keeps of last year. It is apart from the arithmetic, so that listing needs no NumPy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class YearAgo:
    """A test pretended in the same weeks a year earlier, and the real one net of it.

    Neither has any season taken off, so their difference is free of it, but noisier than a result.
    """

    log_lift: float
    log_se: float
    net_log_lift: float
    net_log_se: float
