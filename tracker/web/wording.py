"""How the web app words what the use cases name: an input as its label, and a next step as a link."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import urlencode

from tracker.app.project import SCHEDULER, Role
from tracker.next_steps import BLANK, Field, Step, Value
from tracker.phrases import Phrase, Private, headed, phrase
from tracker.reports.translate import Language

LANGUAGES = {"en": "English", "ru": "Русский"}
ROLES = {Role.VIEWER: phrase("Viewer"), Role.EDITOR: phrase("Editor"), Role.APPROVER: phrase("Approver")}

LABELS = {
    "page": phrase("Pages"),
    "site": phrase("The whole site"),
    "change": phrase("Kind of change"),
    "on": phrase("Day of the change"),
    "planned": phrase("It is only planned"),
    "window": phrase("Window"),
    "settle": phrase("Wait for a recrawl"),
    "tag": phrase("Variant"),
    "before": phrase("Before"),
    "after": phrase("After"),
    "why": phrase("Reason"),
    "reason": phrase("What was wrong"),
    "expected": phrase("Expected lift"),
    "override": phrase("Reason to go ahead"),
    "control": phrase("Control pages"),
    "moved_from": phrase("Old address"),
    "redirects": phrase("Map of redirects"),
    "source": phrase("Source"),
    "metric": phrase("Metric"),
    "queries": phrase("Only these queries"),
    "non_brand": phrase("Leave out brand queries"),
    "device": phrase("Device"),
    "country": phrase("Country"),
    "reverted_on": phrase("Day of the revert"),
    "not_reverted": phrase("It was never reverted"),
    "restore": phrase("Restore"),
    "since": phrase("From"),
    "until": phrase("Through"),
    "month": phrase("Month"),
    "date_order": phrase("Order of dates"),
    "decimal": phrase("Decimal mark"),
    "column": phrase("Columns"),
    "encoding": phrase("Encoding"),
    "skip_non_pages": phrase("Pass over rows that name no page or day"),
    "dry_run": phrase("Preview"),
    "rule": phrase("What to do from now on"),
    "event": phrase("What happened"),
    "cause": phrase("Why it happened"),
    "boundary": phrase("Where it does not apply"),
    "check": phrase("How to check"),
    "into": phrase("Number of the lesson to keep"),
    "months": phrase("Months"),
    "warn": phrase("Warn"),
    "block": phrase("Block"),
    "must_stop": phrase("A change that it must stop"),
    "must_pass": phrase("A change that it must let pass"),
}
# The journal's actions whose message does not say what was done. Often it is only a person's reason.
ENTRIES = {
    "added": phrase("Recorded"),
    "planned": phrase("Planned"),
    "checked": phrase("Checked"),
    "started": phrase("Started"),
    "extended": phrase("Extended"),
    "note": phrase("Note"),
    "cancelled": phrase("Cancelled"),
    "kept": phrase("Kept"),
    "amended": phrase("Amended"),
    "voided": phrase("Voided"),
    "measured": phrase("Measured"),
    "superseded": phrase("Replaced"),
    "held": phrase("Held"),
    "alarm": phrase("Alarm"),
    "imported": phrase("Imported"),
    "run": phrase("Run"),
}
CHOICES = {
    "date_order": {
        "dmy": phrase("Day first: 31/12/2026"),
        "mdy": phrase("Month first: 12/31/2026"),
        "ymd": phrase("Year first: 2026/12/31"),
    },
    "decimal": {"point": phrase("Point: 1,234.5"), "comma": phrase("Comma: 1.234,5")},
}


@dataclass(frozen=True)
class Action:
    """A next step as a link. ``path`` is inside the site."""

    label: Phrase
    path: str
    role: Role = Role.EDITOR


# By a step's action, or that and the input which decides what it does. {} is its subject.
_ACTIONS = {
    "add": Action(phrase("Record a change"), "tests/new"),
    "add noticed": Action(phrase("Record it"), "tests/new"),
    "add planned": Action(phrase("Plan a change"), "tests/new"),
    "start": Action(phrase("Start"), "tests/{}/start"),
    "extend": Action(phrase("Extend"), "tests/{}/extend"),
    "cancel": Action(phrase("Stop measuring"), "tests/{}/cancel"),
    "keep": Action(phrase("Keep the change"), "tests/{}/keep"),
    "revert": Action(phrase("Record a revert"), "tests/{}/revert"),
    "follow-up": Action(phrase("Look again later"), "tests/{}/follow-up"),
    "amend": Action(phrase("Amend"), "tests/{}/amend"),
    "amend restore": Action(phrase("Restore"), "tests/{}/restore"),
    "void": Action(phrase("Void"), "tests/{}/void"),
    "resolve": Action(phrase("Resolve"), "tests/{}/resolve", Role.APPROVER),
    "resolve accept": Action(phrase("Accept the numbers"), "tests/{}/resolve", Role.APPROVER),
    "resolve discard": Action(phrase("Discard the numbers"), "tests/{}/resolve", Role.APPROVER),
    "review dismiss": Action(phrase("Dismiss"), "decisions/dismiss", Role.APPROVER),
    "rules accept": Action(phrase("Widen the rule"), "rules/{}/accept", Role.APPROVER),
    "rules reject": Action(phrase("Do not widen it"), "rules/{}/reject", Role.APPROVER),
    "rules retire": Action(phrase("Retire"), "rules/{}/retire", Role.APPROVER),
    "rules restore": Action(phrase("Restore"), "rules/{}/restore", Role.APPROVER),
    "lessons accept": Action(phrase("Accept the lesson"), "lessons/{}/accept", Role.APPROVER),
    "lessons reject": Action(phrase("Reject"), "lessons/{}/reject", Role.APPROVER),
    "lessons retire": Action(phrase("Retire"), "lessons/{}/retire", Role.APPROVER),
    "lessons merge": Action(phrase("Merge"), "lessons/{}/merge", Role.APPROVER),
    "list": Action(phrase("Tests"), "tests", Role.VIEWER),
    "review": Action(phrase("Decisions"), "decisions", Role.VIEWER),
    "suggest": Action(phrase("What to try"), "suggestions", Role.VIEWER),
    "rules": Action(phrase("Rules"), "rules", Role.VIEWER),
    "lessons": Action(phrase("Lessons"), "lessons", Role.VIEWER),
    "explain": Action(phrase("Traffic"), "traffic", Role.VIEWER),
    "report": Action(phrase("Reports"), "reports", Role.VIEWER),
    "sources": Action(phrase("Data"), "data", Role.VIEWER),
    "import": Action(phrase("Upload"), "data", Role.VIEWER),
    "import undo": Action(phrase("Undo the import"), "data/undo"),
    "drop": Action(phrase("Remove data"), "data/drop", Role.APPROVER),
    **dict.fromkeys(("run", "collect", "measure"), Action(phrase("Update now"), "data", Role.VIEWER)),
}


def action_of(step: Step) -> Action | None:
    """None for what only a terminal can do. The step's inputs fill in the form."""
    names = [*(f"{step.action} {name}" for name in step.inputs), step.action]
    if (action := next((_ACTIONS[name] for name in names if name in _ACTIONS), None)) is None:
        return None
    subject = next(filter(str.isdecimal, step.subjects), None)
    if "{}" in action.path and subject is None:
        return Action(action.label, action.path.partition("/")[0], Role.VIEWER)
    query = urlencode(inputs_of(step), doseq=True)
    return Action(action.label, action.path.format(subject) + f"?{query}" * bool(query), action.role)


def inputs_of(step: Step) -> dict[str, Value]:
    given = ((name, value) for name, value in step.inputs.items() if value != BLANK)
    return {"expected" if name == "expect" else name: value for name, value in given}


def named(names: Iterable[str], placeholder: str) -> dict[str, Phrase]:
    """Options for a field. Only the product's own kinds, metrics and sources are translated."""
    return {name: Phrase(f"{{{placeholder}}}", None, {placeholder: name}) for name in names}


def actor(who: str) -> str:
    return phrase("the scheduler") if who == SCHEDULER else who


def entry_told(action: str, message: str) -> str:
    return headed(ENTRIES[action], phrase("{text}", text=message)) if action in ENTRIES else message


def linked(text: object, path: str) -> Phrase:
    return phrase("{value}", value=text, link=path)


class WebLanguage(Language):
    def _code(self, template: str, values: Mapping[str, Any]) -> Iterator[str]:
        given = values.get(template.strip("{}"))
        if isinstance(given, Step) and (action := action_of(given)):
            return self._value(phrase("“{text}”", text=action.label, link=action.path))
        if isinstance(given, Field) and given.name in LABELS:
            return self._value(given)
        return super()._code(template, values)

    def _private(self, text: Private) -> Iterator[str]:
        return self._value(text.public)

    def _value(self, value: object, spec: str = "") -> Iterator[str]:
        if isinstance(value, Field) and (label := LABELS.get(value.name)):
            given = None if (value.value or "").isupper() else value.value  # REASON only stands for a value.
            told = phrase("{label}: {text}", label=label, text=given) if given else label
            value = phrase("“{text}”", text=CHOICES.get(value.name, {}).get(given or "", told))
        return super()._value(value, spec)


@cache
def language_named(code: str) -> WebLanguage:
    return WebLanguage(code)
