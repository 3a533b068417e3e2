"""What one pass did."""

from dataclasses import dataclass, field
from pathlib import Path

from tracker.app.collecting import Collected
from tracker.hypotheses.records import Hypothesis


@dataclass
class Summary:
    collected: list[Collected] = field(default_factory=list)
    measured: list[Hypothesis] = field(default_factory=list)
    """Those that got a result or a hold in this pass."""
    reports: list[Path] = field(default_factory=list)
    sent: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    skipped: bool = False
    """Another run was already at work."""
