"""The parts of a document. They hold phrases and no markup, so each format only has to lay them out."""

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field

from tracker.learning.rules.models import PooledTest
from tracker.phrases import Phrase, phrase
from tracker.reports.letterhead import Letterhead
from tracker.reports.models import Timeline
from tracker.reports.traffic.models import Explanation


@dataclass(frozen=True)
class KeyFigure:
    label: str
    value: str
    note: str


@dataclass(frozen=True)
class ForestPlot:
    """A rule's tests, and their pooled lift."""

    tests: Sequence[PooledTest]
    lift: float
    low: float
    high: float
    metric: str


@dataclass(frozen=True)
class TableRow:
    cells: Sequence[str]
    anchor: str | None = None
    """The card that its first cell leads to."""
    tone: str | None = None
    """Makes a badge of its second cell."""
    values: Mapping[str, object] = field(default_factory=dict)
    """By their labels and unrounded. In a spreadsheet they stand for the cells after the first."""


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[TableRow]


@dataclass(frozen=True, kw_only=True)
class Card:
    """One outcome, rule or matter. ``tone`` is good, bad, warning or plain."""

    title: str
    anchor: str | None = None
    badge: str | None = None
    tone: str = "plain"
    subtitle: str | None = None
    figures: Sequence[KeyFigure] = ()
    plot: Timeline | ForestPlot | Explanation | None = None
    paragraphs: Sequence[str] = ()
    tables: Sequence[Table] = ()
    details: Sequence[tuple[str, str]] = ()
    """Labelled lines."""
    lists: Sequence[tuple[str, Sequence[str]]] = ()
    caveats: Sequence[str] = ()
    recommendation: str | None = None
    commands: Sequence[str] = ()
    summary: str | None = None
    """All that a chat message says of it, after its title."""
    digest: Sequence[str] = ()
    """Or the lines that it has there instead."""


@dataclass(frozen=True)
class Section:
    title: str
    anchor: str
    _: KW_ONLY
    header: Sequence[str] = ()
    rows: Sequence[TableRow] = ()
    cards: Sequence[Card] = ()
    note: str | None = None


@dataclass(frozen=True, kw_only=True)
class Document:
    title: str
    subtitle: str
    notice: str | None
    opening: Sequence[Phrase]
    sections: Sequence[Section] = ()
    glossary: Sequence[Phrase] = ()
    letterhead: Letterhead | None = None

    @property
    def heading(self) -> Phrase:
        """The top of the document on one line."""
        line = phrase("{title}, {subtitle}", title=self.title, subtitle=self.subtitle)
        return phrase("{line} ({notice})", line=line, notice=self.notice) if self.notice else line
