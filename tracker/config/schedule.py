"""When unattended runs happen."""

from datetime import time
from typing import Literal

from tracker.config.base import Table


class ScheduleSettings(Table):
    at: time = time(6, 0)
    every_hours: Literal[1, 2, 3, 4, 6, 8, 12, 24] = 24

    @property
    def hours(self) -> list[int]:
        """The hours of the day in which a run starts."""
        return list(range(self.at.hour % self.every_hours, 24, self.every_hours))
