"""Record an SEO change, and get a calibrated verdict when its window closes.

The names in ``__all__`` are the whole public API. They load on first use, so the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tracker.api import Tracker
    from tracker.errors import TrackerError
    from tracker.stats.effect import Effect, estimate_effect
    from tracker.stats.panel import Panel

__all__ = ["Effect", "Panel", "Tracker", "TrackerError", "estimate_effect"]

_HOMES = {
    "Effect": "tracker.stats.effect",
    "Panel": "tracker.stats.panel",
    "Tracker": "tracker.api",
    "TrackerError": "tracker.errors",
    "estimate_effect": "tracker.stats.effect",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
