"""What a result means, and what to do about it."""

from math import expm1

from tracker.hypotheses.models import NEGLIGIBLE_LIFT, Finding, Result, Verdict
from tracker.hypotheses.wording import percent, verdict_name
from tracker.learning.rules.evidence import DETECTABLE
from tracker.learning.rules.models import Rule
from tracker.metrics import POSITION
from tracker.phrases import Phrase, phrase

KEEP, REVERT, RETEST, CONFIRM, REPAIR, NOTHING = "keep", "revert", "retest", "confirm", "repair", "nothing"

_LOPSIDED = 5  # Undoing takes work, so the possible loss must be this many times the possible gain.
_PLAIN_ADVICE = {
    Verdict.IMPROVED: Finding(
        KEEP, phrase("Keep the change, and repeat it on similar pages to see if it holds.")
    ),
    Verdict.WORSENED: Finding(REVERT, phrase("Revert the change, unless a caveat explains the loss.")),
    Verdict.NO_EFFECT: Finding(
        KEEP, phrase("Keep it if you like it, and spend the next test on something else.")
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
            detectable=expm1(DETECTABLE * result.log_se),
            **ends,
        )
    if result.verdict == Verdict.NO_EFFECT:
        return phrase(
            "The test was precise: any effect lies between {low} and {high}, too little to matter.", **ends
        )
    return phrase(
        "Ordinary ups and downs rarely give such a move. Its likely size is {low} to {high}.", **ends
    )


def recommend(result: Result, rule: Rule | None, *, reverted: bool, site_wide: bool = False) -> Finding:
    """``rule`` is a confirmed one that pools this result."""
    if result.low is None or result.high is None:
        return Finding(REPAIR, phrase("Draw no conclusion from this test, for or against the change."))
    if result.unconfirmed:
        return Finding(CONFIRM, phrase("Check these amounts against your own books before you act on them."))
    if reverted:
        return Finding(NOTHING, phrase("Nothing to do: the change has already been reverted."))
    if result.verdict in _PLAIN_ADVICE:
        return _PLAIN_ADVICE[result.verdict]
    if rule and rule.harmful:
        return Finding(
            REVERT, phrase("Revert the change: pooled in rule {id}, tests like it show harm.", id=rule.id)
        )
    if rule:
        return Finding(
            KEEP, phrase("Keep the change: pooled in rule {id}, tests like it show a gain.", id=rule.id)
        )
    if result.frame.metric == POSITION:
        return _by_the_stakes(-result.high, -result.low, site_wide)
    return _by_the_stakes(result.low, result.high, site_wide)


def _by_the_stakes(worst: float, best: float, site_wide: bool) -> Finding:
    if worst >= -NEGLIGIBLE_LIFT:
        return Finding(KEEP, phrase("Keep the change: it may help, and at worst it costs very little."))
    if best <= min(NEGLIGIBLE_LIFT, -worst / _LOPSIDED):
        return Finding(REVERT, phrase("Revert the change: it may hurt, and at best it gains very little."))
    if site_wide:
        return Finding(RETEST, phrase("Retest it on a group of pages, and leave the rest as controls."))
    return Finding(
        RETEST, phrase("Retest it as a group: the same change on more pages at once can show a smaller lift.")
    )
