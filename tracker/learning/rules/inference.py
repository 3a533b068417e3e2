"""Rules from evidence. The same evidence, day and decisions always give the same rules."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from datetime import date
from itertools import count
from math import expm1

from tracker.hypotheses.models import Trait
from tracker.hypotheses.wording import pages_named
from tracker.learning.rules import wording
from tracker.learning.rules.evidence import (
    EVERYWHERE,
    LEANING,
    LEAST_PAGES,
    STRONG,
    Evidence,
    RuleScope,
    estimates_of,
    has_faded,
)
from tracker.learning.rules.models import (
    Companion,
    CorrectedTest,
    Decisions,
    Difference,
    LeftOut,
    PooledTest,
    Rule,
    RuleStatus,
    by_family,
    is_harm,
)
from tracker.learning.rules.subgroups import separating_condition, trait_condition
from tracker.learning.rules.traits import differing_traits
from tracker.metrics import RANK
from tracker.pages import SITE
from tracker.phrases import phrase
from tracker.stats.pooling import Estimate, Pool, Pooled

UNDECIDED = Decisions()


def infer_rules(
    evidence: Iterable[Evidence],
    today: date,
    decisions: Decisions = UNDECIDED,
    ids: Mapping[RuleScope, int] | None = None,
    keep: Callable[[Hashable, object, Callable[[], Rule]], Rule] = lambda _name, _inputs, work: work(),
) -> list[Rule]:
    """A rule for every scope that ever had evidence. It keeps its id from ``ids``, or gets the next one.

    A trait gets its rule only once it differs from the rest of its kind. ``keep`` may answer for a rule
    whose inputs it has seen before.
    """
    known = ids or {}
    new_ids = count(max(known.values(), default=0) + 1)
    scopes: dict[RuleScope, list[Evidence]] = {scope: [] for scope in known}
    scopes |= _by_scope(evidence, decisions.widened)
    kinds = {
        scope: [test for test in tests if test.left_out is None]
        for scope, tests in scopes.items()
        if not scope.tag and scope.section != EVERYWHERE
    }
    differences = differing_traits(kinds, today)

    def rule_of(scope: RuleScope, tests: Sequence[Evidence]) -> Rule:
        own = {each: found for each, found in differences.items() if scope in (each, replace(each, tag=None))}
        inputs = known.get(scope) or next(new_ids), scope, tests, today, scope in decisions.retired, own
        return keep(scope, inputs, lambda: _infer_rule(*inputs))

    rules = [
        rule_of(scope, tests)
        for scope, tests in scopes.items()
        if scope in known
        or scope in differences
        or scope.section == EVERYWHERE
        or not _is_trait(scope, tests)
    ]
    return sorted(_beside_other_sections(_with_companions(rules)), key=lambda rule: rule.id)


def _is_trait(scope: RuleScope, tests: Sequence[Evidence]) -> bool:
    """A tag that only happens to have a trait's name, with no text behind it, stays a tag."""
    return scope.tag in list(Trait) and (not tests or any(scope.tag in test.traits for test in tests))


def _with_companions(rules: Sequence[Rule]) -> list[Rule]:
    about = defaultdict(list)
    for rule in rules:
        if rule.evidence and not rule.lapsed:
            about[rule.subject].append(Companion(rule.id, rule.metric, rule.status, rule.statement))
    return [
        replace(
            rule,
            beside=tuple(
                each for each in about[rule.subject] if (each.metric == RANK) != (rule.metric == RANK)
            ),
        )
        for rule in rules
    ]


def _beside_other_sections(rules: Sequence[Rule]) -> Iterator[Rule]:
    families = by_family(rules)
    for rule in rules:
        caveats = tuple(wording.other_section_caveats(rule, families.get(rule.scope.widened, ())))
        yield replace(rule, caveats=(*rule.caveats, *caveats)) if caveats else rule


def _by_scope(evidence: Iterable[Evidence], widened: frozenset[RuleScope]) -> dict[RuleScope, list[Evidence]]:
    scopes = defaultdict(list)
    for test in evidence:
        for scope in test.scopes:
            scopes[scope].append(test)
            if widened and scope.widened in widened and scope.section != SITE:
                scopes[scope.widened].append(test)
    return scopes


def _infer_rule(
    rule_id: int,
    scope: RuleScope,
    evidence: Sequence[Evidence],
    today: date,
    retired: bool,
    differences: Mapping[RuleScope, Difference],
) -> Rule:
    in_order = sorted(evidence, key=lambda test: (test.window, test.hypothesis_id))
    tests = [test for test in in_order if test.left_out is None]
    # A test can come twice: as it stands, and after that as it stood before an amendment.
    reasons = {test.hypothesis_id: test.left_out for test in reversed(evidence)}
    left_out = {test.hypothesis_id: why for test in in_order if (why := reasons[test.hypothesis_id])}
    corrected, trait = _corrected(evidence), _is_trait(scope, evidence)
    rule = Rule(
        id=rule_id,
        **asdict(scope),
        status=RuleStatus.RETIRED if retired else RuleStatus.OBSERVATION,
        statement=wording.state_nothing(scope, trait),
        trait=trait,
        difference=differences.get(scope),
        left_out=tuple(LeftOut(*reason) for reason in left_out.items()),
        corrected=corrected,
        caveats=(
            *wording.correction_caveats(corrected, scope.metric),
            *wording.stopped_early_caveats(in_order, today),
        ),
    )
    its_traits = [each.tag for each in differences if each.tag and replace(each, tag=None) == scope]
    return _pooled_rule(rule, tests, its_traits, today) if tests else rule


def _corrected(evidence: Sequence[Evidence]) -> tuple[CorrectedTest, ...]:
    found = {
        test.hypothesis_id: CorrectedTest(test.hypothesis_id, test.corrected, expm1(test.log_lift))
        for test in evidence
        if test.corrected and test.log_lift is not None
    }
    return tuple(found[number] for number in sorted(found))


def _pooled_rule(rule: Rule, tests: Sequence[Evidence], differing: Sequence[str], today: date) -> Rule:
    estimates = estimates_of(tests, today)
    pool = Pool(estimates)
    pooled = pool.overall
    condition = separating_condition(tests, pool, today) or trait_condition(tests, differing, today)
    is_idle = rule.status == RuleStatus.RETIRED or rule.lapsed
    status = rule.status if is_idle else _status(tests, pool, condition is not None, today)
    rows = tuple(_row(*row) for row in zip(tests, estimates, pool.shares, strict=True))
    lift, low, high = pooled.lifts
    season = pool.season
    return replace(
        rule,
        status=status,
        statement=wording.state(rule, status, pooled, len(tests), season),
        lift=lift,
        low=low,
        high=high,
        log_lift=pooled.log_lift,
        log_se=pooled.log_se,
        season=expm1(season.taken_off) if season else None,
        harmful=status.strong and is_harm(lift, rule.metric),
        months=tuple(sorted({month for test in tests for month in test.months})),
        evidence=tuple(sorted(row.hypothesis_id for row in rows)),
        supporting=tuple(sorted(row.hypothesis_id for row in rows if row.lift * lift > 0)),
        contradicting=tuple(sorted(row.hypothesis_id for row in rows if row.lift * lift <= 0)),
        tests=rows,
        condition=condition,
        caveats=(
            *wording.status_caveats(status, tests, condition, today),
            *wording.season_caveats(season, pooled, tests),
            *rule.caveats,
            *wording.scope_caveats(rule.scope, tests, today),
            *wording.trait_caveats(rule, tests),
        ),
    )


def _status(tests: Sequence[Evidence], pool: Pool, separated: bool, today: date) -> RuleStatus:
    if separated or pool.pulls_both_ways:
        return RuleStatus.CONTESTED
    if abs(pool.overall.strength) < STRONG:
        return RuleStatus.OBSERVATION
    several_pages = len({page for test in tests for page in test.pages}) >= LEAST_PAGES
    replicated = several_pages and pool.replication >= LEANING
    return RuleStatus.CONFIRMED if replicated and not has_faded(tests, today) else RuleStatus.TENTATIVE


def _row(test: Evidence, estimate: Estimate, weight: float) -> PooledTest:
    lift, low, high = Pooled(estimate.log_lift, estimate.log_se).lifts
    low, high = test.interval or (low, high)
    label = phrase("#{id} {pages}", id=test.hypothesis_id, pages=pages_named(test.pages))
    return PooledTest(test.hypothesis_id, label, test.section, test.tag, test.window, lift, low, high, weight)
