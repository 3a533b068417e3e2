"""When unattended runs happen."""

import re
from datetime import time
from typing import Literal

from pydantic import Field, field_validator

from tracker.config.base import Table
from tracker.config.sources import Variable


class ScheduleSettings(Table):
    at: time = time(6, 0)
    every_hours: Literal[1, 2, 3, 4, 6, 8, 12, 24] = 24
    heartbeat_url: str | None = Field(default=None, pattern="^https?://", repr=False)
    heartbeat_url_env: Variable = "TRACKER_HEARTBEAT_URL"

    @field_validator("at", mode="before")
    @classmethod
    def _is_a_time_of_day(cls, at: object) -> time:
        # pydantic would read `at = 6` as six seconds past midnight, and accept an offset that we ignore.
        if not re.fullmatch(r"\d\d?:\d\d(:\d\d)?", str(at)):
            raise ValueError('give a time of day, such as "06:00"')
        return time.fromisoformat(":".join(part.zfill(2) for part in str(at).split(":")))

    @property
    def hours(self) -> list[int]:
        """The hours of the day in which a run starts."""
        return list(range(self.at.hour % self.every_hours, 24, self.every_hours))
