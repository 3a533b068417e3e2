"""Where the weekly report goes."""

from pathlib import Path

from tracker.config.base import Table


class ReportSettings(Table):
    folder: Path = Path("reports")
