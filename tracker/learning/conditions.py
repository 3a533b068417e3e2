"""The search for a tag, section or season that separates tests which disagree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from statistics import NormalDist
from typing import Literal

import numpy as np

from tracker.learning.evidence import Evidence
from tracker.learning.rules import Condition, Side, name_lift, name_section
from tracker.learning.seasons import YEAR, month_after, name_months
from tracker.learning.weighing import pool_of
from tracker.phrases import Phrase, phrase
from tracker.stats.pooling import Z_95, Pool

FALSE_SPLITS = 0.02  # The chance, at one look, of a condition where there is none, over all that are tried.
LEAST_TESTS_A_SIDE = 2
SEASON_LENGTHS = range(1, 7)

Value = str | int | None


@dataclass(frozen=True)
class _Split:
    by: Literal["section", "season", "tag"]
    values: Sequence[Value]  # One for each test.
    inside: frozenset[Value]


def separating_condition(tests: Sequence[Evidence], pool: Pool, today: date) -> Condition | None:
    """The condition under which an effect appears, when it vanishes or turns round without it."""
    splits: dict[tuple[bool, ...], _Split] = {}
    for split in _splits(tests):
        mask = tuple((value in split.inside) == (split.values[0] in split.inside) for value in split.values)
        if LEAST_TESTS_A_SIDE <= sum(mask) <= len(tests) - LEAST_TESTS_A_SIDE:
            splits.setdefault(mask, split)
    if not splits:
        return None
    gaps = np.abs(pool.contrasts(np.array(list(splits))))
    if gaps.max() < -NormalDist().inv_cdf(FALSE_SPLITS / 2 / len(splits)):
        return None
    best = list(splits.values())[gaps.argmax()]
    sides = (_side(tests, best, inside, today) for inside in (True, False))
    clear, other = sorted(sides, key=lambda side: -abs(side.log_lift / side.log_se))
    if np.sign(clear.log_lift) * other.log_lift / other.log_se > Z_95:
        return None  # More here and less there is no disagreement.
    return Condition(best.by, (clear, other), _message(best, clear, other))


def _splits(tests: Sequence[Evidence]) -> Iterator[_Split]:
    """The simplest explanations come first, and win where several part the tests alike."""
    tags, sections = [test.tag for test in tests], [test.section for test in tests]
    yield from (_Split("tag", tags, frozenset([tag])) for tag in dict.fromkeys(tags))
    yield from (_Split("section", sections, frozenset([section])) for section in dict.fromkeys(sections))
    months = [(test.window.first + timedelta(len(test.window) // 2)).month for test in tests]
    for length in SEASON_LENGTHS:
        for first in YEAR:
            yield _Split("season", months, frozenset(month_after(first, step) for step in range(length)))


def _side(tests: Sequence[Evidence], split: _Split, inside: bool, today: date) -> Side:
    rows = [row for row, value in enumerate(split.values) if (value in split.inside) == inside]
    values = tuple(dict.fromkeys(split.values[row] for row in rows))
    pooled = pool_of((tests[row] for row in rows), today).overall
    evidence = tuple(tests[row].hypothesis_id for row in rows)
    return Side(_label(split, values), values, evidence, *pooled.lifts, pooled.log_lift, pooled.log_se)


def _label(split: _Split, values: Sequence[Value]) -> Phrase:
    if split.by == "season":
        return phrase("in {months}", months=name_months([each for each in YEAR if each in values]))
    if split.by == "section":
        return name_section(str(values[0])) if len(values) == 1 else phrase("in the other sections")
    if len(values) > 1:
        return phrase("in the other tests")
    return phrase("with the tag {tag}", tag=values[0]) if values[0] else phrase("without a tag")


def _message(split: _Split, clear: Side, other: Side) -> Phrase:
    names = {"season": phrase("season"), "section": phrase("section"), "tag": phrase("tag")}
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
