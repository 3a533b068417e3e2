"""Turn a lesson as someone typed it into a card that is checked and spelled one way."""

import calendar
import datetime
import re
import shlex
from collections.abc import Iterable, Iterator
from typing import Annotated, Literal

from pydantic import BeforeValidator

from tracker.config.base import ConfigModel
from tracker.days import parse_date, parse_days
from tracker.errors import UsageError, blaming
from tracker.hypotheses.load import get_hypothesis
from tracker.hypotheses.models import kinds_of
from tracker.hypotheses.request import change_of, kind_spelled
from tracker.hypotheses.source_info import source_info
from tracker.learning.lessons.models import LessonCard, LessonCondition, LessonScope, ProposedChange
from tracker.learning.months import YEAR, month_after
from tracker.metrics import CLICKS
from tracker.next_steps import Field, Step
from tracker.phrases import Phrase, join, phrase
from tracker.store.site import site_for
from tracker.store.transaction import Transaction

PARTS: dict[str, Phrase] = {
    part: part for part in (phrase("event"), phrase("cause"), phrase("boundary"), phrase("check"))
}
"""Those of a card that say why the lesson holds."""
_CASE_PARTS = ("page", "change", "on", "tag", "metric", "window")
_CASE_FORM = phrase('Give "PAGE CHANGE DATE", such as "/shop/shoes title 2026-11-20", or the id of a test.')
_MONTHS = {
    spelling.lower(): month
    for month in YEAR
    for spelling in (str(month), f"{month:02}", calendar.month_abbr[month], calendar.month_name[month])
}
# A net for the writer who forgets to say so. A wrong catch costs one acceptance.
_SENSITIVE = {
    "money": r"\b(money|payments?|budgets?|refunds?|invoices?|billing|revenue|деньг\w+|бюджет\w*|оплат\w+)\b",
    "access": r"\b(access|passwords?|credentials?|permissions?|api[ -](key|token)s?|доступ[аыу]?|парол\w+)\b",
}

_Several = BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value])


class Draft(ConfigModel):
    """A lesson as typed. These are also the keys of its TOML file."""

    model_config = ConfigModel.model_config | {"str_strip_whitespace": True, "coerce_numbers_to_str": True}

    rule: str = ""
    event: str | None = None
    cause: str | None = None
    boundary: str | None = None
    check: str | None = None
    source: str | None = None
    date: datetime.date | None = None
    pages: Annotated[tuple[str, ...], _Several] = ()
    sections: Annotated[tuple[str, ...], _Several] = ()
    changes: Annotated[tuple[str, ...], _Several] = ()
    tag: str | None = None
    months: Annotated[tuple[str, ...], _Several] = ()
    since: datetime.date | None = None
    until: datetime.date | None = None
    metric: str | None = None
    window_under: str | None = None
    task: str | None = None
    action: Literal["warn", "block"] | None = None
    must_stop: str | None = None
    must_pass: str | None = None
    touches: Annotated[tuple[Literal["money", "access"], ...], _Several] = ()

    @property
    def blanks(self) -> list[str]:
        return [part for part in PARTS if not getattr(self, part)]


def card_from(tx: Transaction, draft: Draft) -> LessonCard:
    if not draft.rule:
        raise UsageError(
            phrase(
                'Say what to do from now on with {field}, such as "No title changes in December".',
                field=Field("rule"),
            ),
            field="rule",
        )
    scope = _scope(tx, draft)
    condition = _condition(tx, draft, scope)
    return LessonCard(
        event=draft.event or None,
        cause=draft.cause or None,
        rule=draft.rule,
        boundary=draft.boundary or None,
        check=draft.check
        or (phrase("`{step}` replays its two cases.", step=Step("lessons test")) if condition else None),
        source=draft.source or None,
        date=draft.date or tx.today,
        scope=scope,
        condition=condition,
        touches=tuple(sorted({*draft.touches, *_touched(tx, draft.rule, scope)})),
        author=tx.who,
    )


def _scope(tx: Transaction, draft: Draft) -> LessonScope:
    if draft.since and draft.until and draft.until < draft.since:
        raise UsageError(
            phrase(
                "The lesson would end on {day}, before it starts. Check {since} and {until}.",
                day=draft.until,
                since=Field("since"),
                until=Field("until"),
            ),
            field="until",
        )
    site = site_for(tx, draft.pages)
    named = set(tx.config.sections.values())
    return LessonScope(
        pages=tuple(sorted(set(map(site.key, draft.pages)))),
        sections=tuple(sorted({name if name in named else site.key(name) for name in draft.sections})),
        changes=tuple(kinds_of(change_of(draft.changes, tx.config.kinds))) if draft.changes else (),
        tag=kind_spelled(draft.tag or "") or None,
        months=tuple(sorted(set(_months(draft.months)))),
        since=draft.since,
        until=draft.until,
        metric=(draft.metric or "").lower() or None,
        window_under=parse_days(draft.window_under, field="window_under") if draft.window_under else None,
        task=draft.task or None,
    )


def _months(typed: Iterable[str]) -> Iterator[int]:
    for part in (part for text in typed for part in text.split(",")):
        ends = [_MONTHS.get(end.strip().lower(), 0) for end in re.split("[-–]", part, maxsplit=1)]
        if not all(ends):
            raise UsageError(
                phrase(
                    "Cannot read the month {part!r}. Give numbers or names, such as 11,12 or nov-jan.",
                    part=part,
                ),
                field="months",
            )
        yield from (month_after(ends[0], steps) for steps in range((ends[-1] - ends[0]) % len(YEAR) + 1))


def _condition(tx: Transaction, draft: Draft, scope: LessonScope) -> LessonCondition | None:
    if draft.action is None:
        if draft.must_stop or draft.must_pass:
            raise UsageError(
                phrase(
                    "Cases test a condition. Give {warn} or {block}, or leave the cases out.",
                    warn=Field("warn"),
                    block=Field("block"),
                ),
                field="must_stop" if draft.must_stop else "must_pass",
            )
        return None
    if not (draft.must_stop and draft.must_pass):
        cases = {"must_stop": Field("must_stop"), "must_pass": Field("must_pass")}
        needs = (
            phrase("A lesson that blocks needs {must_stop} and {must_pass}.", **cases)
            if draft.action == "block"
            else phrase("A lesson that warns needs {must_stop} and {must_pass}.", **cases)
        )
        raise UsageError(
            join([needs, _CASE_FORM]),
            field="must_pass" if draft.must_stop else "must_stop",
        )
    if missing := [part for part in draft.blanks if part != "check"]:
        raise UsageError(
            phrase("Whoever this lesson stops will ask why. Give {fields}.", fields=map(Field, missing)),
            field=missing[0],
        )
    with blaming("must_stop"):
        must_stop = _case(tx, draft.must_stop)
    with blaming("must_pass"):
        must_pass = _case(tx, draft.must_pass)
    if not scope.fits(must_stop, tx.sections):
        raise UsageError(
            phrase(
                "The case that must be stopped ({case}) is outside the scope ({scope}). Mend one of them; "
                "the pages under a folder are written /folder/*.",
                case=must_stop.description,
                scope=scope.description,
            ),
            field="must_stop",
        )
    if scope.fits(must_pass, tx.sections):
        raise UsageError(
            phrase(
                "The case that must pass ({case}) would be stopped. Narrow the scope ({scope}), or give "
                "another case.",
                case=must_pass.description,
                scope=scope.description,
            ),
            field="must_pass",
        )
    return LessonCondition(draft.action == "block", must_stop, must_pass)


def _case(tx: Transaction, typed: str) -> ProposedChange:
    if test := re.fullmatch(r"#?(\d{1,9})", typed):
        return ProposedChange.of(get_hypothesis(tx, int(test[1])), tx.today)
    parts = _case_parts(typed)
    return ProposedChange(
        pages=(site_for(tx, [parts["page"]]).key(parts["page"]),),
        change=change_of([parts["change"]], tx.config.kinds),
        on=parse_date(parts["on"]) if "on" in parts else tx.today,
        tag=kind_spelled(parts.get("tag", "")) or None,
        metric=parts.get("metric", CLICKS).lower(),
        window_days=parse_days(parts.get("window", tx.config.default_window)),
    )


def _case_parts(typed: str) -> dict[str, str]:
    """Each word is ``part=value``, or else the next of page, change and day."""
    unreadable = UsageError(phrase("Cannot read the case {text!r}. {form}", text=typed, form=_CASE_FORM))
    try:
        words = [word.partition("=") for word in shlex.split(typed)]
    except ValueError:
        raise unreadable from None
    parts = {name: value for name, equals, value in words if equals and name in _CASE_PARTS}
    bare = ["".join(word) for word in words if not (word[1] and word[0] in _CASE_PARTS)]
    unnamed = [name for name in _CASE_PARTS[:3] if name not in parts]
    parts |= zip(unnamed, bare, strict=False)
    if len(bare) > len(unnamed) or not {"page", "change"} <= parts.keys():
        raise unreadable
    return parts


def _touched(tx: Transaction, rule: str, scope: LessonScope) -> Iterator[str]:
    yield from (matter for matter, words in _SENSITIVE.items() if re.search(words, rule, re.IGNORECASE))
    if scope.metric and any(scope.metric in info.money for info in source_info(tx).values()):
        yield "money"
