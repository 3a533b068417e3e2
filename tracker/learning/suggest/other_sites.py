"""Rules that other sites have confirmed. They are a reason to test here, and never evidence."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from sqlalchemy import Connection
from sqlmodel import col, func, select

from tracker.learning.rules.models import Rule, RuleStatus, name_trait, without_twins
from tracker.learning.suggest.explain import Suggestion
from tracker.phrases import Phrase, phrase
from tracker.store.json_columns import decode
from tracker.store.tables.learning import RuleVersionRow

_TOLD = 2  # For one suggestion, of those that helped and of those that did harm.


@dataclass(frozen=True)
class OtherRule:
    rule: Rule
    site: str | None
    """None if the reader may not see that site."""


def confirmed_rules(connection: Connection) -> list[Rule]:
    """As that site last recorded them, which takes one query."""
    latest = select(func.max(RuleVersionRow.id)).group_by(col(RuleVersionRow.rule_id))
    stored = col(RuleVersionRow.rule)
    query = select(stored).where(
        col(RuleVersionRow.id).in_(latest), stored["status"].as_string() == RuleStatus.CONFIRMED.value
    )
    rows = connection.scalars(query.order_by(col(RuleVersionRow.rule_id)))
    return without_twins([decode(Rule, row) for row in rows])


def helpful_changes(others: Iterable[OtherRule]) -> frozenset[str]:
    """All that the order of the suggestions learns of them, so it is the same for every reader."""
    return frozenset(other.rule.change for other in others if not other.rule.harmful)


def with_other_sites(suggestions: Iterable[Suggestion], others: Sequence[OtherRule]) -> list[Suggestion]:
    """Work that a confirmed rule of this site speaks for needs no other reason."""
    told = []
    for each in suggestions:
        alike = [other for other in others if other.rule.change == each.change and each.guessed]
        reasons, warnings = (tuple(_sentences(alike, harmful=harmful)) for harmful in (False, True))
        told.append(replace(each, reasons=each.reasons + reasons, warnings=each.warnings + warnings))
    return told


def _sentences(others: Sequence[OtherRule], *, harmful: bool) -> Iterator[Phrase]:
    # Sites that the reader may see come first, and then the rules that say which wording it was.
    chosen = sorted(others, key=lambda other: (other.site is None, not other.rule.trait))
    said = dict.fromkeys(_finding(other) for other in chosen if other.rule.harmful == harmful)
    for finding in list(said)[:_TOLD]:
        if harmful:
            yield phrase("{finding} That is no evidence here, but watch this test closely.", finding=finding)
        else:
            yield phrase("{finding} That is a reason to test here, not evidence.", finding=finding)


def _finding(other: OtherRule) -> Phrase:
    rule = other.rule
    if other.site:
        return phrase("On another site, {site}: {statement}", site=other.site, statement=rule.statement)
    # Only the product's own words: a tag, a section or a metric is named by that site's people.
    if rule.tag and rule.trait:
        what = phrase("{change} changes that {wording}", change=rule.change, wording=name_trait(rule.tag))
    else:
        what = phrase("some {change} changes", change=rule.change)
    if rule.harmful:
        return phrase("On another site, {changes} were confirmed to do harm.", changes=what)
    return phrase("On another site, {changes} were confirmed to help.", changes=what)
