"""What to expect of a change in one section and month, from the rules that bear on it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tracker.learning.months import in_season
from tracker.learning.rules.evidence import EVERYWHERE
from tracker.learning.rules.models import Rule, RuleStatus, Side, rules_about
from tracker.pages import SITE
from tracker.stats.pooling import MIN_TAU, PRIOR_SD

# How far, as a log lift, a result is taken to drift when it is carried to another section or season.
SECTION_DRIFT = 0.04
SEASON_DRIFT = 0.03


@dataclass(frozen=True)
class Pending:
    """A test that has no result yet. It will narrow the posterior, so there is less left to learn."""

    change: str
    section: str
    log_se: float


@dataclass(frozen=True)
class Posterior:
    """The expected log lift, with its standard deviation now and once pending tests are in."""

    mean: float
    sd: float
    sd_after_pending: float
    tag: str | None
    rules: tuple[Rule, ...]


@dataclass(frozen=True)
class _Observation:
    section: str
    log_lift: float
    variance: float


def posterior_of(
    change: str, section: str, month: int, rules: Sequence[Rule], pending: Iterable[Pending]
) -> Posterior:
    """``rules`` are all of one source and metric."""
    tag = _winning_tag(section, [rule for rule in rules if rule.change == change])
    about = rules_about(rules, change, tag)
    # A widened rule holds the tests of the sections' own rules, and no test may count twice.
    used = [rule for rule in about if rule.tag == tag and rule.section not in (EVERYWHERE, SITE)]
    observed = [found for rule in used if (found := _observation(rule, month))]
    alike = (test for test in pending if test.change == change)
    awaited = [_Observation(test.section, 0.0, test.log_se**2 + MIN_TAU**2) for test in alike]
    drift = 0.0 if any(rule.section == EVERYWHERE for rule in about) else SECTION_DRIFT
    mean, sd = _mean_and_sd(observed, section, drift)
    cited = [rule for rule in about if rule.covers(section)]
    cited += [rule for rule in used if not rule.covers(section)]
    return Posterior(mean, sd, _mean_and_sd(observed + awaited, section, drift)[1], tag, tuple(cited))


def _winning_tag(section: str, rules: Sequence[Rule]) -> str | None:
    """The variant that surely does as well here as its kind of change does in general, if there is one."""
    winners = [rule for rule in rules if rule.strong and not rule.harmful and rule.covers(section)]
    return max(winners, key=lambda rule: (rule.low, bool(rule.tag))).tag if winners else None


def _observation(rule: Rule, month: int) -> _Observation | None:
    measured: Rule | Side = rule
    if rule.status == RuleStatus.CONTESTED and rule.condition and rule.condition.by == "season":
        measured = next((side for side in rule.condition.sides if month in side.values), rule)
    if measured.log_lift is None or measured.log_se is None:
        return None
    drift = 0.0 if in_season(month, rule.months) else SEASON_DRIFT
    return _Observation(rule.section, measured.log_lift, measured.log_se**2 + drift**2)


def _mean_and_sd(observed: Sequence[_Observation], section: str, drift: float) -> tuple[float, float]:
    """Other sections tell what the change does in general; this section's own tests then correct that."""
    elsewhere = [(seen.log_lift, seen.variance + drift**2) for seen in observed if seen.section != section]
    mean, variance = _combined([(0.0, PRIOR_SD**2 - drift**2), *elsewhere])
    here = [(seen.log_lift, seen.variance) for seen in observed if seen.section == section]
    mean, variance = _combined([(mean, variance + drift**2), *here])
    return mean, variance**0.5


def _combined(normals: Sequence[tuple[float, float]]) -> tuple[float, float]:
    precision = sum(1 / variance for _, variance in normals)
    return sum(mean / variance for mean, variance in normals) / precision, 1 / precision
