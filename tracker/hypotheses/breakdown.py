"""Where a result's change came from. These are descriptions: nothing here is a verdict, and none teaches."""

from dataclasses import dataclass


@dataclass(frozen=True)
class PageFigure:
    """One page of a group, in the test's metric: a daily average, or its CTR, position or rank."""

    page: str
    before: float | None
    after: float | None
    change: float | None


@dataclass(frozen=True)
class QueryFigure:
    """``before`` and ``after`` are clicks, over the window and over as many days before the change."""

    query: str
    before: float
    after: float
    impressions_before: float
    impressions_after: float
    position_before: float | None
    position_after: float | None


@dataclass(frozen=True)
class OtherPage:
    """An untested page, and its clicks and impressions from the tested pages' queries alone."""

    page: str
    queries: tuple[str, ...]
    """Those on which it moved most."""
    before: float
    after: float
    impressions_before: float
    impressions_after: float
