"""Where a test's days lie among the columns of a panel."""

from dataclasses import dataclass
from datetime import date
from math import ceil, sqrt
from numbers import Integral

from tracker.days import BASELINE_DAYS, MAX_WINDOW_DAYS, YEAR_DAYS
from tracker.errors import ArgumentError
from tracker.stats.panel import Panel, as_day

LOOKBACK_DAYS = 112  # These days before the change tell a page's activity, weekday factors and dispersion.
MIN_BASELINE_DAYS = 7
_SEASON_YEARS = 2
_REFERENCE_WINDOW = 21  # The priors were fitted for a window of this many days.
_DRIFT_SHARE = 0.8  # Of the error's variance in such a window. The rest is day-to-day noise.
_DRIFT_EXPONENT = 0.7  # 1 would be a random walk.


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
    def horizon(self) -> int:
        """Days from the change to just past the end of the window."""
        return self.lead + self.window

    @property
    def first(self) -> int:
        return self.day + self.lead

    @property
    def end(self) -> int:
        return self.day + self.horizon

    @property
    def baseline(self) -> slice:
        return slice(max(self.day - BASELINE_DAYS, 0), max(self.day, 0))

    @property
    def lookback(self) -> slice:
        return slice(max(self.day - LOOKBACK_DAYS, 0), max(self.day, 0))

    @property
    def year_lags(self) -> list[int]:
        """Days back to the same weeks of earlier years, such that those windows end before the change."""
        nearest = ceil(self.horizon / YEAR_DAYS)
        return [YEAR_DAYS * (nearest + more) for more in range(_SEASON_YEARS)]

    @property
    def noise_factor(self) -> float:
        """The usual error against that of the reference window: days average out, but levels drift."""
        distance = (BASELINE_DAYS + self.lead + self.horizon) / (BASELINE_DAYS + 2 + _REFERENCE_WINDOW)
        noise = (1 - _DRIFT_SHARE) * _REFERENCE_WINDOW / self.window
        return sqrt(_DRIFT_SHARE * distance**_DRIFT_EXPONENT + noise)

    @property
    def history(self) -> int:
        """The most days before the change that are used."""
        return self.year_lags[-1] + LOOKBACK_DAYS


def timing_in(panel: Panel, changed_on: date, window_days: int, settle_days: int, *, ahead: bool) -> Timing:
    """With ``ahead``, a change that is later than the data is placed at their end."""
    if not isinstance(panel, Panel):
        raise ArgumentError(f"`panel` must be a tracker.Panel, not {type(panel).__name__}.")
    for name, days, least in (("window_days", window_days, 1), ("settle_days", settle_days, 0)):
        if not isinstance(days, Integral) or not least <= days <= MAX_WINDOW_DAYS:
            raise ArgumentError(
                f"`{name}` must be a whole number from {least} to {MAX_WINDOW_DAYS}, not {days!r}."
            )
    day = (as_day("changed_on", changed_on) - panel.start).days
    return Timing(min(day, panel.values.shape[1]) if ahead else day, int(window_days), int(settle_days))
