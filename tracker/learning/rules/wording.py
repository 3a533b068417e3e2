"""A rule in words: its one-sentence statement and its caveats."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from math import expm1

from tracker.hypotheses.models import kinds_of
from tracker.hypotheses.results import NEGLIGIBLE_LIFT, Finding
from tracker.hypotheses.wording import metric_name, percent
from tracker.learning.months import YEAR, in_season, name_months
from tracker.learning.rules.evidence import (
    EVERYWHERE,
    FRESH_DAYS,
    LEAST_PAGES,
    MIXED,
    Correction,
    Evidence,
    RuleScope,
    estimates_of,
    has_faded,
)
from tracker.learning.rules.models import (
    Condition,
    CorrectedTest,
    Difference,
    Rule,
    RuleStatus,
    is_harm,
    name_lift,
    name_section,
    name_trait,
)
from tracker.metrics import LOWER_IS_BETTER
from tracker.pages import SITE
from tracker.phrases import Phrase, counted, headed, phrase
from tracker.stats.pooling import Pool, Pooled, Season

STOPPED_LEAN = 1.64
_NAMED = 5
_CORRECTIONS = {
    Correction.VOIDED: phrase("voided"),
    Correction.AMENDED: phrase("amended"),
    Correction.OVERLAPPED: phrase("overlapped"),
    Correction.REVERTED: phrase("reverted inside the window"),
    Correction.CANCELLED: phrase("cancelled"),
    Correction.WITHDRAWN: phrase("withdrawn with its data"),
}


def name_subject(scope: RuleScope, trait: bool = False) -> Phrase:
    where = name_section(scope.section)
    if scope.tag and trait:
        wording = name_trait(scope.tag)
        return phrase(
            "{change} changes {where} that {wording}", change=scope.change, where=where, wording=wording
        )
    if scope.tag:
        return phrase(
            "{change} changes tagged {tag} {where}", change=scope.change, tag=scope.tag, where=where
        )
    return phrase("{change} changes {where}", change=scope.change, where=where)


def state_nothing(scope: RuleScope, trait: bool) -> Phrase:
    return phrase("No test of {subject} counts as evidence yet.", subject=name_subject(scope, trait))


def state(rule: Rule, status: RuleStatus, pooled: Pooled, tests: int, season: Season | None) -> Phrase:
    subject = name_subject(rule.scope, rule.trait)
    if rule.lapsed and status != RuleStatus.RETIRED:
        return phrase("With the tests so far, {subject} no longer differ from the rest.", subject=subject)
    stated = _state_lift(rule.scope, subject, status, pooled, tests, season)
    if rule.difference is None:
        return stated
    return phrase("{first} {second}", first=stated, second=_state_difference(rule.difference, rule.metric))


def _state_difference(difference: Difference, metric: str) -> Phrase:
    lift, rest = name_lift(difference.lift, difference.low, difference.high), len(difference.rest)
    if is_harm(difference.lift, metric):
        return phrase("They did worse than the other tests of this kind ({n}), by {lift}.", n=rest, lift=lift)
    return phrase("They did better than the other tests of this kind ({n}), by {lift}.", n=rest, lift=lift)


def _state_lift(
    scope: RuleScope, subject: Phrase, status: RuleStatus, pooled: Pooled, tests: int, season: Season | None
) -> Phrase:
    lift, low, high = pooled.lifts
    figures = counted("{lift} in {n} test", "{lift} over {n} tests", tests, lift=name_lift(lift, low, high))
    if season:
        figures = phrase("{figures}, net of the pages' own season", figures=figures)
    if scope.metric in LOWER_IS_BETTER:
        figures = phrase("{figures}, where lower is better", figures=figures)
    parts = {"subject": subject, "metric": metric_name(scope.metric), "figures": figures}
    harmful = is_harm(lift, scope.metric)
    match status:
        case RuleStatus.CONFIRMED if harmful:
            return headed(phrase("Confirmed"), phrase("{subject} harm {metric}, {figures}.", **parts))
        case RuleStatus.CONFIRMED:
            return headed(phrase("Confirmed"), phrase("{subject} improve {metric}, {figures}.", **parts))
        case RuleStatus.TENTATIVE if harmful:
            return phrase("Not yet replicated: {subject} seem to harm {metric}, {figures}.", **parts)
        case RuleStatus.TENTATIVE:
            return phrase("Not yet replicated: {subject} seem to improve {metric}, {figures}.", **parts)
        case RuleStatus.CONTESTED:
            return phrase("Tests disagree on what {subject} do to {metric}: on average {figures}.", **parts)
        case RuleStatus.RETIRED:
            return phrase("Retired: {subject} moved {metric} by {figures}.", **parts)
        case _ if low > -NEGLIGIBLE_LIFT and high < NEGLIGIBLE_LIFT:
            return phrase("So far {subject} make little difference to {metric}: {figures}.", **parts)
        case _:
            return phrase("Too little to act on: {subject} moved {metric} by {figures}.", **parts)


def status_caveats(
    status: RuleStatus, tests: Sequence[Evidence], condition: Condition | None, today: date
) -> Iterator[Finding]:
    """Why a rule with strong evidence is not confirmed."""
    if condition:
        yield Finding("seasonal" if condition.by == "season" else "disagreement", condition.message)
    elif status == RuleStatus.CONTESTED:
        message = phrase("Some tests clearly rose and others fell; no section, season or tag separates them.")
        yield Finding("disagreement", message)
    elif status == RuleStatus.TENTATIVE and tests[0].section != SITE and not has_faded(tests, today):
        missing = LEAST_PAGES - len({page for test in tests for page in test.pages})
        more_pages = counted(
            "To confirm it, repeat the test in a separate window, on at least {n} more page.",
            "To confirm it, repeat the test in a separate window, on at least {n} more pages.",
            missing,
        )
        again = phrase("It rests on one window or page. To confirm it, repeat the test later on other pages.")
        yield Finding("not_replicated", more_pages if missing > 0 else again)


def season_caveats(season: Season | None, pooled: Pooled, tests: Sequence[Evidence]) -> Iterator[Finding]:
    """What was taken off the results, and which of them could not be held against last year."""
    if season is None:
        return
    message = phrase(
        "These pages may have seasons of their own: in the same weeks a year before they moved {then} on "
        "average, with no change. Holding each test against those weeks took off {season}; the results as "
        "measured pool to {measured}.",
        then=percent(expm1(season.year_ago)),
        season=percent(expm1(season.taken_off)),
        measured=percent(expm1(pooled.log_lift + season.taken_off)),
    )
    yield Finding("season_taken_off", message)
    if unchecked := sum(test.year_ago is None for test in tests):
        message = counted(
            "{n} test has no figure for those weeks, so its result may still hold a season.",
            "{n} tests have no figure for those weeks, so their results may still hold a season.",
            unchecked,
        )
        yield Finding("no_year_ago_data", message)


def scope_caveats(scope: RuleScope, tests: Sequence[Evidence], today: date) -> Iterator[Finding]:
    """The limits of what the tests that teach can speak for."""
    months = {month for test in tests for month in test.months}
    if not all(in_season(month, months) for month in YEAR):
        message = phrase(
            "Seen only in {months}: in another season it is only a reason to retest.",
            months=name_months(months),
        )
        yield Finding("seasonal", message)
    if scope.section == MIXED:
        message = phrase("Its tests span sections, so for any one section it is only a reason to retest.")
        yield Finding("mixed_sections", message)
    if scope.section == SITE:
        message = phrase("A site-wide change has no control pages: test it on some pages to get a rule.")
        yield Finding("few_controls", message)
    if scope.section == EVERYWHERE:
        sections = sorted({test.section for test in tests})
        yield Finding("widened", phrase("A person widened it from tests in {sections}.", sections=sections))
    if len(kinds_of(scope.change)) > 1:
        yield Finding("bundle", phrase("These changes were made together: any of them may be the cause."))
    if not scope.tag and tests[0].tag and len({test.tag for test in tests}) == 1:
        message = phrase("Only the variant {tag} was tested; another may differ.", tag=tests[0].tag)
        yield Finding("one_variant", message)
    if has_faded(tests, today) or all(test.idle_days > FRESH_DAYS for test in tests):
        last = max(test.window.last for test in tests)
        yield Finding("old_evidence", phrase("Its newest test ended on {last}: test it again.", last=last))


def trait_caveats(rule: Rule, tests: Sequence[Evidence]) -> Iterator[Finding]:
    """The wording that these tests cannot tell apart from what the rule is about."""
    if rule.difference and rule.difference.comes_with:
        message = phrase(
            "Most of these changes also {wording}, which may be the cause instead.",
            wording=list(map(name_trait, rule.difference.comes_with)),
        )
        yield Finding("comes_with", message)
    shared = [trait for trait in tests[0].traits if all(trait in test.variants for test in tests)]
    if shared and not rule.tag and len(tests) > 1:
        message = phrase(
            "All these changes {wording}; other wording may differ.", wording=list(map(name_trait, shared))
        )
        yield Finding("one_variant", message)


def other_section_caveats(rule: Rule, siblings: Iterable[Rule]) -> Iterator[Finding]:
    """Each section has its own rule, so a change that helps here and harms there contests neither."""
    for other in siblings:
        if rule.strong and other.strong and rule.harmful != other.harmful:
            message = phrase(
                "The section separates the results: {where}, rule {id} found the opposite.",
                where=name_section(other.section),
                id=other.id,
            )
            yield Finding("differs_by_section", message)


def correction_caveats(corrected: Sequence[CorrectedTest], metric: str) -> Iterator[Finding]:
    """People look hardest for a mistake where they dislike the result."""
    if not corrected:
        return
    harms = sum(is_harm(test.lift, metric) for test in corrected)
    message = counted(
        "{n} test was changed after its result was known ({counts}). It had shown {lifts}: {lean}.",
        "{n} tests were changed after their results were known ({counts}). They had shown {lifts}: {lean}.",
        len(corrected),
        counts=[
            phrase("{label}: {text}", label=_CORRECTIONS[kind], text=count)
            for kind, count in Counter(test.correction for test in corrected).items()
        ],
        lifts=[
            phrase("#{id} {lift}", id=test.hypothesis_id, lift=percent(test.lift))
            for test in corrected[:_NAMED]
        ]
        + ["…"] * (len(corrected) > _NAMED),
        lean=phrase("{harms} leaned to harm and {gains} to gain", harms=harms, gains=len(corrected) - harms),
    )
    yield Finding("corrected_after_result", message)


def stopped_early_caveats(left_out: Sequence[Evidence], today: date) -> Iterator[Finding]:
    """People stop the tests that look bad, so those that ran their course can flatter a change."""
    stopped = estimates_of((test for test in left_out if test.stopped_early), today)
    if stopped and abs((pooled := Pool(stopped).overall).z) >= STOPPED_LEAN:
        message = counted(
            "{n} test that was stopped early stood at {lift:+.0%}; leaving it out may bias this rule.",
            "{n} tests stopped early lean one way ({lift:+.0%}); leaving them out may bias this rule.",
            len(stopped),
            lift=pooled.lifts[0],
        )
        yield Finding("stopped_early", message)
