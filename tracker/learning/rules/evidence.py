"""What one measured test has to teach, how much it counts, and how strong a pool of them must be."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from math import prod

from tracker.days import Span
from tracker.hypotheses.measure.caveats import CAVEATS
from tracker.hypotheses.models import Trait
from tracker.pages import SITE, section_of
from tracker.phrases import Phrase
from tracker.stats.placebos import Placebos
from tracker.stats.pooling import Estimate, Pool
from tracker.stats.year_ago import YearAgo

# Sections that are no folder. The third is SITE, for changes made to the whole site at once.
MIXED = "(mixed)"  # Tests whose pages span sections: they cannot tell in which one the change worked.
EVERYWHERE = "*"  # A rule that a person widened to every section.

MAIN_SECTION_SHARE = 0.8
FRESH_DAYS = 365
HALF_LIFE_DAYS = 730

# In standard deviations. STRONG is above the usual 1.96 because a rule is judged again after every outcome.
STRONG = 2.3
LEANING = 1.28
LEAST_PAGES = 4
LEAST_TESTS_A_SIDE = 2  # Of any comparison between tests.
FADED = 0.5  # A rule whose newest test keeps less of its weight than this must be confirmed anew.
USUAL_ERROR = 0.2  # The standard error assumed for a page whose history is too short to tell.
# The caveats whose cost the site's own pretended tests show, and the figure of ``Placebos`` that has it.
_MEASURED_BY = {
    "search_update": "on_same_days",
    "section_shift": "on_same_days",
    "site_wide_shift": "on_same_days",
    "prior_trend": "after_trend",
    "seasonal": "with_season",
}


class Correction(StrEnum):
    VOIDED = "voided"
    AMENDED = "amended"
    OVERLAPPED = "overlapped"
    REVERTED = "reverted"  # On a day inside its window.
    CANCELLED = "cancelled"
    WITHDRAWN = "withdrawn"


@dataclass(frozen=True)
class RuleScope:
    """What a rule is about. Without a tag it covers every variant of its kind of change."""

    change: str
    tag: str | None
    section: str
    source: str
    metric: str

    @property
    def widened(self) -> "RuleScope":
        return replace(self, section=EVERYWHERE)


@dataclass(frozen=True)
class Evidence:
    """One hypothesis, measured in one frame.

    ``left_out`` says why it does not teach; only then may the estimate be missing. ``stopped_early`` marks
    a left-out test that was reverted or cancelled inside its window. ``idle_days`` lie between the end of
    the site's data and the measurement, and do not age it: an archive is judged as of its own last day.
    ``interval`` is the one that gave the verdict. It is only shown: pooling reads the standard error.
    """

    hypothesis_id: int
    change: str
    tag: str | None
    section: str
    source: str
    metric: str
    pages: tuple[str, ...]
    window: Span
    traits: tuple[Trait, ...] = ()
    log_lift: float | None = None
    log_se: float | None = None
    interval: tuple[float, float] | None = None
    year_ago: YearAgo | None = None
    placebos: Placebos | None = None
    caveats: tuple[str, ...] = ()
    left_out: Phrase | None = None
    stopped_early: bool = False
    idle_days: int = 0
    corrected: Correction | None = None
    """What was done to it after its result was known."""

    @property
    def variants(self) -> tuple[str, ...]:
        """Its tag and its traits. A trait can also be given by hand, as a tag."""
        return tuple(dict.fromkeys(str(each) for each in (self.tag, *self.traits) if each))

    @property
    def scopes(self) -> list[RuleScope]:
        """The rule of its kind, and those of its variants."""
        kind = RuleScope(self.change, None, self.section, self.source, self.metric)
        return [kind, *(replace(kind, tag=variant) for variant in self.variants)]

    @property
    def months(self) -> set[int]:
        first, last = (day.year * 12 + day.month - 1 for day in (self.window.first, self.window.last))
        return {month % 12 + 1 for month in range(first, last + 1)}

    def freshness(self, today: date) -> float:
        """Full weight until every season has come round again, then half as much every two years."""
        age = (today - self.window.last).days - self.idle_days
        return float(0.5 ** (max(0, age - FRESH_DAYS) / HALF_LIFE_DAYS))

    def weight(self, today: date) -> float:
        """The share of its precision that counts. It never depends on the result."""
        measured = {
            code: name for code, name in _MEASURED_BY.items() if self.placebos and code in self.caveats
        }
        fixed = (
            caveat.weight for code, caveat in CAVEATS.items() if code in self.caveats and code not in measured
        )
        learned: list[float] = [getattr(self.placebos, name) for name in sorted(set(measured.values()))]
        return self.freshness(today) * prod(fixed) * prod(learned)


def count_sections(pages: Iterable[str], sections: Mapping[str, str] | None = None) -> Counter[str]:
    return Counter(SITE if page == SITE else section_of(page, sections) for page in pages)


def section_of_pages(pages: Iterable[str], sections: Mapping[str, str] | None = None) -> str:
    """The section that a test speaks for: the one that holds nearly all of its pages, or MIXED."""
    counts = count_sections(pages, sections)
    [(section, count)] = counts.most_common(1)
    return section if count >= MAIN_SECTION_SHARE * counts.total() else MIXED


def estimates_of(tests: Iterable[Evidence], today: date) -> list[Estimate]:
    return [
        Estimate(
            test.log_lift,
            test.log_se,
            test.window,
            test.pages,
            test.weight(today),
            test.year_ago,
            test.placebos,
        )
        for test in tests
        if test.log_lift is not None and test.log_se is not None
    ]


def has_faded(tests: Iterable[Evidence], today: date) -> bool:
    return all(test.freshness(today) < FADED for test in tests)


def pool_of(tests: Iterable[Evidence], today: date) -> Pool:
    return Pool(estimates_of(tests, today))
