"""What a result means, and what to do about it."""

from collections.abc import Container, Iterable, Sequence
from datetime import date

from tracker.hypotheses.models import Hypothesis
from tracker.hypotheses.results import (
    COMPETING_PAGE,
    NEGLIGIBLE_LIFT,
    NO_SECTION_CONTROLS,
    Finding,
    Result,
    Verdict,
)
from tracker.hypotheses.wording import percent, verdict_name
from tracker.learning.rules.models import Rule, RuleStatus
from tracker.metrics import LOWER_IS_BETTER, RANK
from tracker.next_steps import Step
from tracker.pages import SITE
from tracker.phrases import Phrase, phrase
from tracker.stats.power import lift_detected_at

KEEP, REVERT, RETEST, CONFIRM, REPAIR, NOTHING = "keep", "revert", "retest", "confirm", "repair", "nothing"
INSPECT = "inspect"

_LOPSIDED = 5  # Undoing takes work, so the possible loss must be this many times the possible gain.
_LARGE_GROUP = 10  # Its section seldom has several times as many pages, which a finer test would take.
_RETEST_AS_GROUP = phrase(
    "Retest it as a group: the same change on more pages at once can show a smaller lift."
)
_CHOOSE_A_PAGE = Finding(
    INSPECT,
    phrase(
        "Do not judge the change by this. Decide which of the competing pages should be found for those "
        "searches, then merge them or set them apart."
    ),
)
_LITTLE_TO_LOSE = Finding(KEEP, phrase("Keep the change: it may help, and at worst it costs very little."))
_LITTLE_TO_GAIN = Finding(REVERT, phrase("Revert the change: it may hurt, and at best it gains very little."))
_PLAIN_ADVICE = {
    Verdict.IMPROVED: Finding(
        KEEP, phrase("Keep the change, and repeat it on similar pages to see if it holds.")
    ),
    Verdict.WORSENED: Finding(REVERT, phrase("Revert the change, unless a caveat explains the loss.")),
    Verdict.NO_EFFECT: Finding(
        KEEP, phrase("Keep it if you like it, and spend the next test on something else.")
    ),
}
_RANK_ADVICE = {
    Verdict.IMPROVED: Finding(
        KEEP, phrase("Keep the change: its rank improved. Repeat it on similar pages to see if it holds.")
    ),
    Verdict.WORSENED: Finding(
        REVERT, phrase("Revert the change, unless a caveat explains why its rank worsened.")
    ),
}


def explain(result: Result) -> Phrase:
    if result.low is None or result.high is None or result.log_se is None:
        return result.reason or verdict_name(result.verdict)
    ends = {"low": percent(result.low), "high": percent(result.high)}
    if result.verdict == Verdict.INCONCLUSIVE:
        return phrase(
            "This does not mean that the change did nothing. The test could have seen a lift of about "
            "{detectable:.0%}, and would probably miss a smaller one. The true effect may be anywhere from "
            "{low} to {high}; anything beyond that is unlikely.",
            detectable=lift_detected_at(result.log_se),
            **ends,
        )
    if result.verdict == Verdict.NO_EFFECT:
        return phrase(
            "The test was precise: any effect lies between {low} and {high}, too little to matter.", **ends
        )
    return phrase(
        "Ordinary ups and downs rarely give such a move. Its likely size is {low} to {high}.", **ends
    )


def recommendations(
    hypotheses: Sequence[Hypothesis], rules: Iterable[Rule], day: date, only: Container[int] | None = None
) -> dict[tuple[int, str | None], Finding]:
    """By test and source, as things stood on that day. A decision on any record of a change holds for all."""
    confirmed = {
        (test, rule.source): rule
        for rule in sorted(rules, key=lambda rule: rule.metric != RANK)  # The test's own metric comes last.
        if rule.status == RuleStatus.CONFIRMED
        for test in rule.evidence
    }
    reverted = {test.first_record for test in hypotheses if test.reverted_on and test.reverted_on <= day}
    kept = {test.first_record for test in hypotheses if test.kept_on and test.kept_on <= day}
    return {
        (test.id, result.frame.source): recommend(
            result,
            confirmed.get((test.id, result.frame.source or "")),
            reverted=test.first_record in reverted,
            kept=test.first_record in kept,
            retest=retest_advice(test),
        )
        for test in hypotheses
        if (only is None or test.id in only) and not test.dropped
        for result in test.results
    }


def recommend(
    result: Result,
    rule: Rule | None,
    *,
    reverted: bool,
    kept: bool = False,
    retest: Phrase = _RETEST_AS_GROUP,
) -> Finding:
    """``rule`` is a confirmed one that pools this result."""
    by_rank = _RANK_ADVICE.get(result.rank_beside.verdict) if result.rank_beside else None
    if (result.low is None or result.high is None) and not by_rank:
        return Finding(REPAIR, phrase("Draw no conclusion from this test, for or against the change."))
    if result.unconfirmed:
        return Finding(CONFIRM, phrase("Check these amounts against your own books before you act on them."))
    if reverted:
        return Finding(NOTHING, phrase("Nothing to do: the change has already been reverted."))
    if kept:
        return Finding(NOTHING, phrase("Nothing to do: it has been decided to keep the change."))
    if any(caveat.code == COMPETING_PAGE for caveat in result.caveats):
        return _CHOOSE_A_PAGE
    if result.verdict in _PLAIN_ADVICE:
        return _PLAIN_ADVICE[result.verdict]
    if rule:
        return _by_the_rule(rule)
    return by_rank or _by_the_stakes(result, retest)


def _by_the_rule(rule: Rule) -> Finding:
    if rule.harmful:
        return Finding(
            REVERT, phrase("Revert the change: pooled in rule {id}, tests like it show harm.", id=rule.id)
        )
    return Finding(
        KEEP, phrase("Keep the change: pooled in rule {id}, tests like it show a gain.", id=rule.id)
    )


def _by_the_stakes(result: Result, retest: Phrase) -> Finding:
    better = -1 if result.frame.metric in LOWER_IS_BETTER else 1
    worst, best = sorted(better * (end or 0) for end in (result.low, result.high))
    if worst >= -NEGLIGIBLE_LIFT:
        return _LITTLE_TO_LOSE
    if best <= min(NEGLIGIBLE_LIFT, -worst / _LOPSIDED):
        return _LITTLE_TO_GAIN
    return Finding(RETEST, retest)


def retest_advice(test: Hypothesis) -> Phrase:
    """What can still be done with a test of this design that could not tell."""
    if SITE in test.pages:
        return phrase("Retest it on a group of pages, and leave the rest as controls.")
    caveats = {caveat.code for result in test.results for caveat in result.caveats}
    if NO_SECTION_CONTROLS in caveats and len(test.pages) > 1 and not test.redirects:
        return phrase("Retest it on half of a section, and leave the other half as controls.")
    if not (test.redirects or test.controls) and len(test.pages) < _LARGE_GROUP:
        return _RETEST_AS_GROUP
    look_again = Step("follow-up", test.follows or test.id)
    if test.redirects:
        return phrase("Leave the redirects in place, and look again later with `{step}`.", step=look_again)
    return phrase(
        "Leave the tested pages and their controls as they are, and look again later with `{step}`. The same "
        "change in another section would add to the evidence.",
        step=look_again,
    )
