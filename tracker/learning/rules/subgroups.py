"""The search for a tag, trait, section or season that separates tests which disagree."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from operator import itemgetter

import numpy as np

from tracker.learning.months import YEAR, name_months
from tracker.learning.rules.evidence import LEAST_TESTS_A_SIDE, Evidence, pool_of
from tracker.learning.rules.models import Condition, ConditionKind, Side, name_lift, name_section, name_trait
from tracker.phrases import Phrase, phrase
from tracker.stats.arrays import Mask
from tracker.stats.pooling import Z_95, Pool, critical_z

# The chance, at one look, of a condition where there is none: over the calendar's four seasons, which are
# the likeliest, and over all else that is tried.
FALSE_SEASONS, FALSE_SPLITS = 0.06, 0.02
_PLAUSIBLE_GAP = 0.2  # In logs. A gap that was measured no better than this must stand further out.
_QUARTERS = ((12, 1, 2), (3, 4, 5), (6, 7, 8), (9, 10, 11))
# Each run of one to six months, as a row of flags for January to December.
_SEASONS = np.array([np.roll(np.arange(12) < length, first) for length in range(1, 7) for first in range(12)])

Level = str | int | None


@dataclass(frozen=True)
class _Split:
    """``values`` and ``inside`` have an item for each test."""

    by: ConditionKind
    values: Sequence[Level]
    inside: Sequence[bool]

    @property
    def is_calendar_season(self) -> bool:
        pairs = list(zip(self.values, self.inside, strict=True))
        return self.by == "season" and any(
            len({(month in months) == inside for month, inside in pairs}) == 1 for months in _QUARTERS
        )


def separating_condition(tests: Sequence[Evidence], pool: Pool, today: date) -> Condition | None:
    """The condition under which an effect appears, when it vanishes or turns round without it."""
    splits = _splits(tests) if len(tests) >= 2 * LEAST_TESTS_A_SIDE else []
    if not splits:
        return None
    gaps = pool.gaps(np.array([split.inside for split in splits]))
    bar, season_bar = critical_z(FALSE_SPLITS / len(splits)), critical_z(FALSE_SEASONS / len(_QUARTERS))
    clear = [
        (abs(gap.z), split)
        for split, gap in zip(splits, gaps, strict=True)
        for strength in [abs(gap.strength_given(_PLAUSIBLE_GAP))]
        if strength >= bar or (strength >= season_bar and split.is_calendar_season)
    ]
    return _condition(tests, max(clear, key=itemgetter(0))[1], today) if clear else None


def trait_condition(tests: Sequence[Evidence], traits: Iterable[str], today: date) -> Condition | None:
    """The same, among traits that are already known to differ."""
    splits = (
        _Split("trait", [trait if has else None for has in inside], inside)
        for trait in traits
        for inside in [[trait in test.variants for test in tests]]
    )
    found = filter(None, (_condition(tests, split, today) for split in splits))
    return min(found, key=lambda condition: condition.sides[0].values == (None,), default=None)


def _condition(tests: Sequence[Evidence], best: _Split, today: date) -> Condition | None:
    sides = (_side(tests, best, inside, today) for inside in (True, False))
    clear, other = sorted(sides, key=lambda side: -abs(side.log_lift / side.log_se))
    if np.sign(clear.log_lift) * other.log_lift / other.log_se > Z_95:
        return None  # More here and less there is no disagreement.
    return Condition(best.by, (clear, other), _message(best, clear, other))


def _splits(tests: Sequence[Evidence]) -> list[_Split]:
    """Each distinct way to part the tests in two, under the simplest explanation that gives it."""
    tags, sections = [test.tag for test in tests], [test.section for test in tests]
    months = [(test.window.first + timedelta(len(test.window) // 2)).month for test in tests]
    ways: list[tuple[ConditionKind, Sequence[Level], Mask]] = [
        ("tag", tags, _each_against_the_rest(tags)),
        ("section", sections, _each_against_the_rest(sections)),
        ("season", months, _SEASONS[:, np.array(months) - 1]),
    ]
    found: dict[tuple[bool, ...], _Split] = {}
    for by, values, masks in ways:
        for inside in map(tuple, (masks == masks[:, :1]).tolist()):
            if inside not in found and LEAST_TESTS_A_SIDE <= sum(inside) <= len(tests) - LEAST_TESTS_A_SIDE:
                found[inside] = _Split(by, values, inside)
    return list(found.values())


def _each_against_the_rest(values: Sequence[Level]) -> Mask:
    return np.array([[value == one for value in values] for one in dict.fromkeys(values)])


def _side(tests: Sequence[Evidence], split: _Split, inside: bool, today: date) -> Side:
    rows = [row for row, is_inside in enumerate(split.inside) if is_inside == inside]
    values = tuple(dict.fromkeys(split.values[row] for row in rows))
    pooled = pool_of((tests[row] for row in rows), today).overall
    evidence = tuple(tests[row].hypothesis_id for row in rows)
    return Side(_label(split, values), values, evidence, *pooled.lifts, pooled.log_lift, pooled.log_se)


def _label(split: _Split, values: Sequence[Level]) -> Phrase:
    if split.by == "season":
        return phrase("in {months}", months=name_months([month for month in YEAR if month in values]))
    if split.by == "section":
        return name_section(str(values[0])) if len(values) == 1 else phrase("in the other sections")
    if split.by == "trait" and values[0]:
        return phrase("where they {wording}", wording=name_trait(str(values[0])))
    if split.by == "trait" or len(values) > 1:
        return phrase("in the other tests")
    return phrase("with the tag {tag}", tag=values[0]) if values[0] else phrase("without a tag")


def _message(split: _Split, clear: Side, other: Side) -> Phrase:
    names = {
        "season": phrase("season"),
        "section": phrase("section"),
        "tag": phrase("tag"),
        "trait": phrase("wording"),
    }
    first, second = (
        phrase("{lift} {label}", lift=name_lift(side.lift, side.low, side.high), label=side.label)
        for side in (clear, other)
    )
    return phrase(
        "The {condition} separates the results: {first}, but {second}.",
        condition=names[split.by],
        first=first,
        second=second,
    )
