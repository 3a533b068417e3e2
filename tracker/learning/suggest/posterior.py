"""What to expect of a change in one section and month, from the rules that bear on it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tracker.learning.months import in_season
from tracker.learning.rules.evidence import EVERYWHERE
from tracker.learning.rules.models import Rule, RuleStatus, Side, rules_about
from tracker.metrics import LOWER_IS_BETTER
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
    """The expected log lift, positive for a gain, with its standard deviation now and after pending tests."""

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
    change: str,
    section: str,
    month: int,
    rules: Sequence[Rule],
    pending: Iterable[Pending],
    followed: Rule | None = None,
) -> Posterior:
    """Of the variant that the ``followed`` rule is about, or else the section's best.

    ``rules`` are all of one source and metric.
    """
    followed = followed or best_rule(rule for rule in rules if rule.change == change and rule.covers(section))
    tag = followed.tag if followed else None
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


def best_rule(rules: Iterable[Rule]) -> Rule | None:
    """Of the strong and helpful ones, that which surely does most. A tag's wins a tie with its kind's."""
    winners = (rule for rule in rules if rule.strong and not rule.harmful)
    return max(
        winners, key=lambda rule: (min(abs(rule.low or 0), abs(rule.high or 0)), bool(rule.tag)), default=None
    )


def _observation(rule: Rule, month: int) -> _Observation | None:
    measured: Rule | Side = rule
    if rule.status == RuleStatus.CONTESTED and rule.condition and rule.condition.by == "season":
        measured = next((side for side in rule.condition.sides if month in side.values), rule)
    if measured.log_lift is None or measured.log_se is None:
        return None
    drift = 0.0 if in_season(month, rule.months) else SEASON_DRIFT
    gain = -measured.log_lift if rule.metric in LOWER_IS_BETTER else measured.log_lift
    return _Observation(rule.section, gain, measured.log_se**2 + drift**2)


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
