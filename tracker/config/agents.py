"""Limits for coding agents."""

from tracker.config.base import Table


class AgentSettings(Table):
    max_attempts: int = 6
