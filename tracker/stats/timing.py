"""Where a test's days lie among the columns of a panel."""

from dataclasses import dataclass
from math import ceil, sqrt

from tracker.days import BASELINE_DAYS

YEAR_DAYS = 364  # Whole weeks, so that weekdays line up.
SEASON_YEARS = 2
RECENT_DAYS = 112


@dataclass(frozen=True)
class Timing:
    """``day`` is the column of the change, which counts for neither side."""

    day: int
    window: int
    settle: int

    @property
    def lead(self) -> int:
        """Days from the change to the start of the window."""
        return self.settle + 1

    @property
    def reach(self) -> int:
        """Days from the change to just past the end of the window."""
        return self.lead + self.window

    @property
    def first(self) -> int:
        return self.day + self.lead

    @property
    def end(self) -> int:
        return self.day + self.reach

    @property
    def baseline(self) -> slice:
        return slice(max(self.day - BASELINE_DAYS, 0), max(self.day, 0))

    @property
    def recent(self) -> slice:
        return slice(max(self.day - RECENT_DAYS, 0), max(self.day, 0))

    @property
    def year_lags(self) -> list[int]:
        """Days back to the same weeks of earlier years, such that those windows end before the change."""
        nearest = ceil(self.reach / YEAR_DAYS)
        return [YEAR_DAYS * (nearest + more) for more in range(SEASON_YEARS)]

    @property
    def noise_factor(self) -> float:
        """The usual error against that of a three-week window: days average out, but levels drift."""
        drift = ((BASELINE_DAYS + self.lead + self.reach) / 51) ** 0.7
        return sqrt(0.8 * drift + 0.2 * 21 / self.window)

    @property
    def history(self) -> int:
        """The most days before the change that are used."""
        return self.year_lags[-1] + RECENT_DAYS
