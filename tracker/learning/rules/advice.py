"""What the rules say to someone who is about to make a change."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from tracker.learning.rules.evidence import EVERYWHERE, MIXED
from tracker.learning.rules.history import list_rules
from tracker.learning.rules.models import Rule, rules_about
from tracker.pages import SITE, section_of
from tracker.phrases import Phrase
from tracker.store.transaction import Transaction


@dataclass(frozen=True)
class RuleAdvice:
    """A rule that does not apply is out of its section or season, and so only a reason to retest.

    One that ``blocks`` applies, is confirmed and calls the change harmful. ``message`` is worded to match.
    """

    rule: Rule
    applies: bool
    blocks: bool
    message: Phrase


def rules_for(
    tx: Transaction, pages: Sequence[str], change: str, tag: str | None, day: date
) -> list[RuleAdvice]:
    return advise(list_rules(tx), sections_of(tx, pages), change, tag, day)


def sections_of(tx: Transaction, pages: Iterable[str]) -> list[str]:
    return sorted({SITE if page == SITE else section_of(page, tx.config.sections) for page in pages})


def advise(
    rules: Sequence[Rule], sections: Collection[str], change: str, tag: str | None, day: date
) -> list[RuleAdvice]:
    """Those that block come first, then those that apply. A bundle meets the rules of each of its parts."""
    kinds = dict.fromkeys((change, *change.split("+")))
    found = [_advice(rule, sections, day.month) for kind in kinds for rule in rules_about(rules, kind, tag)]
    return sorted(found, key=lambda advice: (not advice.blocks, not advice.applies))


def _advice(rule: Rule, sections: Collection[str], month: int) -> RuleAdvice:
    if SITE in sections:  # Such a change reaches the rule's own section too, if it has one.
        section = EVERYWHERE if rule.section == MIXED else rule.section
    else:
        section = max(sections, key=rule.covers)
    return RuleAdvice(
        rule, rule.applies(section, month), rule.forbids(section, month), rule.advice(section, month)
    )
