"""How tested pages are fetched from the live site."""

from tracker.config.base import Table


class LiveSettings(Table):
    enabled: bool = True
