"""A client's copy of a report: the same findings, without commands, numbering or the team's own affairs."""

import re
from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

from tracker.days import Span
from tracker.learning.rules.models import Rule, RuleStatus
from tracker.metrics import RANK
from tracker.next_steps import Step
from tracker.phrases import Phrase, phrase
from tracker.reports.client_words import REPLACED, REWORDED
from tracker.reports.document import Card, Document
from tracker.reports.models import Report
from tracker.reports.summary import summarise
from tracker.reports.translate import Abridged
from tracker.stats.curve import Curve

T = TypeVar("T")

_NUMBERED = re.compile(r"#\{id\} (?=(\{\w+\}|\W)+$)")  # Before values alone, so with nothing to translate.
_ONE_TEST = "{lift} in {n} test"
_TOO_FINE = ("Other metrics", "Beside it")
_AWAITING_DATA = phrase("The data that it needs has not arrived yet.")
_NO_NEW_DATA = phrase("New data is not arriving.")


def for_client(report: Report) -> Report:
    """Older results that were only now recorded keep their sentence of the opening, and no more."""
    kept = replace(
        report,
        client=True,
        decisions=tuple(matter for matter in report.decisions if matter.pages),
        rules=tuple(change for change in report.rules if _is_told(change.rule)),
        overdue=tuple(replace(test, reason=_AWAITING_DATA) for test in report.overdue),
        health=tuple(replace(each, problem=each.problem and _NO_NEW_DATA) for each in report.health),
        suggestions=tuple(
            replace(each, reasons=tuple(reason for reason in each.reasons if not _rests_on_one_test(reason)))
            for each in report.suggestions
        ),
    )
    return reworded(replace(kept, summary=tuple(summarise(kept)), older_outcomes=()))


def document_for_client(document: Document) -> Document:
    """A card's first lines already say what its further metrics and its rule's companions would."""

    def shortened(card: Card) -> Card:
        return replace(
            card,
            commands=(),
            lists=[each for each in card.lists if each[0] not in _TOO_FINE],
            details=[each for each in card.details if each[0] not in _TOO_FINE],
        )

    sections = [replace(section, cards=list(map(shortened, section.cards))) for section in document.sections]
    return reworded(replace(document, sections=sections))


def reworded(record: T) -> T:
    """Any record or document, with each phrase in a client's words and each command empty."""
    told: T = _reworded(record)
    return told


def _reworded(value: Any) -> Any:
    if isinstance(value, Phrase):
        return _phrase(value)
    if isinstance(value, Step):
        return ""
    if isinstance(value, list | tuple):
        items = ((item, _reworded(item)) for item in value)
        return type(value)(new for old, new in items if new != "" or old == "")
    if is_dataclass(value) and not isinstance(value, type | Curve | Span):
        return replace(value, **{each.name: _reworded(getattr(value, each.name)) for each in fields(value)})
    return value


def _phrase(text: Phrase) -> Phrase:
    """One with no words of its own for a client loses the sentences that name a command or a number."""
    if text.template in REPLACED:
        return REPLACED[text.template]
    values = {name: _reworded(value) for name, value in text.values.items()}
    if reword := REWORDED.get(text.template):
        return reword(**values)
    return Abridged(_NUMBERED.sub("", text.template), text.plural, values)


def _is_told(rule: Rule) -> bool:
    """A rule of one test only repeats its outcome, and a second metric with no answer adds nothing."""
    if rule.status == RuleStatus.OBSERVATION and rule.metric == RANK and rule.beside:
        return False
    return len(rule.evidence) > 1 or rule.status == RuleStatus.CONFIRMED


def _rests_on_one_test(value: object) -> bool:
    if not isinstance(value, Phrase):
        return False
    is_one = value.template == _ONE_TEST and value.values["n"] == 1
    return is_one or any(map(_rests_on_one_test, value.values.values()))
