"""What a result keeps of its pretended tests, apart from the arithmetic: listing needs no NumPy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Placebos:
    """How a test's error behaves on this site, as a pool needs to know it."""

    errors: tuple[float | None, ...]
    """Standardised, of the same pages tested 4, 8, 12 and more weeks earlier."""
    from_controls: float
    """The share of its variance that is the controls' own error, which every test of those days has."""
    scatter: float
    """The errors' standard deviation over the standard error, which is wider to allow for heavy tails."""
    # The precision of pretended tests with something amiss, as a share of the usual one.
    on_same_days: float
    after_trend: float
    with_season: float
