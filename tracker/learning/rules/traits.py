"""Which wording works: the traits whose tests differ from the rest of their kind."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import compress

import numpy as np

from tracker.hypotheses.models import Trait
from tracker.learning.rules.evidence import LEAST_TESTS_A_SIDE, Evidence, RuleScope, pool_of
from tracker.learning.rules.models import Difference, Rule, RuleStatus, is_harm
from tracker.stats.arrays import Mask
from tracker.stats.pooling import Z_95, Pool, critical_z

# The chance, at one look, that any trait of any kind, section or metric is told where none differs. It is
# well under 5%, because the rules are judged again after every outcome.
FALSE_TRAITS = 0.01
_PLAUSIBLE_GAP = 0.3  # In logs. The first few noisy tests must stand further out.


def winning_wording(rules: Iterable[Rule], change: str, section: str) -> list[Rule]:
    """The rules of the traits that help in this section, and more than the rest of their kind. Best first.

    Each one's ``tag`` is its trait, which ``name_trait`` words.
    """
    winners = [rule for rule in _told(rules, change, section) if _gain(rule) > 0 and not rule.harmful]
    return sorted((rule for rule in winners if rule.strong), key=lambda rule: -_gain(rule))


def losing_wording(rules: Iterable[Rule], change: str, section: str) -> list[Rule]:
    """The rules of the traits that do worse here than the rest of their kind. Worst first."""
    return sorted((rule for rule in _told(rules, change, section) if _gain(rule) < 0), key=_gain)


def _told(rules: Iterable[Rule], change: str, section: str) -> Iterator[Rule]:
    return (
        rule
        for rule in rules
        if rule.difference
        and rule.change == change
        and rule.covers(section)
        and rule.status != RuleStatus.RETIRED
    )


def _gain(rule: Rule) -> float:
    lift = rule.difference.lift if rule.difference else 0.0
    return -abs(lift) if is_harm(lift, rule.metric) else abs(lift)


@dataclass(frozen=True, eq=False)
class _Split:
    """The tests of a kind that have a trait. ``twins`` are the traits of just the same tests."""

    trait: Trait
    twins: tuple[Trait, ...]
    inside: Mask


def differing_traits(
    kinds: Mapping[RuleScope, Sequence[Evidence]], today: date
) -> dict[RuleScope, Difference]:
    """By the scope of each one's rule. ``kinds`` holds the tests that teach each kind's rule."""
    splits = {scope: found for scope, tests in kinds.items() if (found := _splits(tests))}
    if not splits:
        return {}
    bar = critical_z(FALSE_TRAITS / sum(map(len, splits.values())))
    return {
        replace(scope, tag=trait.value): difference
        for scope, its_splits in splits.items()
        for trait, difference in _differences(kinds[scope], its_splits, bar, today)
    }


def _splits(tests: Sequence[Evidence]) -> list[_Split]:
    present, alike = {trait for test in tests for trait in test.traits}, dict[tuple[bool, ...], list[Trait]]()
    for trait in filter(present.__contains__, Trait):
        inside = tuple(trait in test.variants for test in tests)
        if LEAST_TESTS_A_SIDE <= sum(inside) <= len(tests) - LEAST_TESTS_A_SIDE:
            alike.setdefault(inside, []).append(trait)
    return [_Split(first, tuple(others), np.array(inside)) for inside, (first, *others) in alike.items()]


def _differences(
    tests: Sequence[Evidence], splits: Sequence[_Split], bar: float, today: date
) -> Iterator[tuple[Trait, Difference]]:
    pool = pool_of(tests, today)
    gaps = zip(splits, pool.gaps(np.array([split.inside for split in splits])), strict=True)
    clear = {split: gap for split, gap in gaps if abs(gap.strength_given(_PLAUSIBLE_GAP)) >= bar}

    def makes_its_gap(split: _Split) -> bool:
        own = pool_of(compress(tests, split.inside), today).overall
        return bool(np.sign(clear[split].z) * own.z >= Z_95)

    def explains(other: _Split, split: _Split) -> bool:
        # A year makes a title longer. If the year's tests differ whatever their length, length is no cause.
        if _stands_beside(pool, other, split):
            return True
        # If years help, whatever was tried in their place does worse, though it may do nothing at all.
        return clear[other].z * clear[split].z < 0 and makes_its_gap(other) and not makes_its_gap(split)

    for split, gap in clear.items():
        rivals = [other for other in clear if other is not split and not _stands_beside(pool, split, other)]
        if not any(explains(other, split) for other in rivals):
            tied = [other.trait for other in rivals if other.inside[split.inside].mean() > 0.5]
            rest = sorted(test.hypothesis_id for test in compress(tests, ~split.inside))
            yield split.trait, Difference(*gap.lifts, tuple(rest), (*split.twins, *tied))


def _stands_beside(pool: Pool, split: _Split, other: _Split) -> bool:
    gap = pool.gap_within(split.inside, other.inside)
    return gap is not None and abs(gap.z) >= Z_95
