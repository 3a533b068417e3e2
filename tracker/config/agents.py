"""Limits for coding agents."""

from pydantic import Field

from tracker.config.base import Table

LEAST_BRIEF_CHARS = 300  # Room for one item, and for saying what was left out.


class AgentSettings(Table):
    max_attempts: int = Field(default=6, ge=1)
    brief_chars: int = Field(default=6000, ge=LEAST_BRIEF_CHARS)
