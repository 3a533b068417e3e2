"""Changes on the live site that no hypothesis records. Meanwhile their pages are no controls."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta

from tracker.days import Span
from tracker.errors import NotFoundError
from tracker.hypotheses.live.page_diff import SHIPPING_DAYS, TEXT_FIELDS
from tracker.hypotheses.models import Hypothesis
from tracker.hypotheses.request import HypothesisInput
from tracker.hypotheses.wording import pages_named
from tracker.next_steps import Step
from tracker.pages import SITE
from tracker.phrases import Phrase, phrase
from tracker.store.journal import entries
from tracker.store.json_columns import decode
from tracker.store.transaction import Transaction

NOTICED, SETTLED = "noticed", "notice_settled"
KIND_OF_FIELD = {
    **{name: name for name in TEXT_FIELDS},
    "url": "redirect",
    "robots": "technical",
    "status": "technical",
}
FIELD_NAMES = {"content": phrase("main text"), "url": phrase("address"), "status": phrase("HTTP status")}

_KINDS_OF_ANY_FIELD = {"url", "redirect", "new-page", "other"}
_DAYS_TO_RECORD = 14


@dataclass(frozen=True)
class Edit:
    """One field of one page. It read ``before`` on the day ``since``, and ``after`` on ``day``."""

    page: str
    field: str
    before: str
    after: str
    since: date
    day: date


@dataclass(frozen=True)
class Notice:
    """One page's edits, or those of a template on many pages."""

    id: int
    edits: tuple[Edit, ...]

    @property
    def pages(self) -> list[str]:
        return list(dict.fromkeys(edit.page for edit in self.edits))

    @property
    def day(self) -> date:
        return min(edit.day for edit in self.edits)

    @property
    def message(self) -> Phrase:
        first, since = self.edits[0].page, min(edit.since for edit in self.edits)
        told = {
            "pages": pages_named(self.pages),
            "days": Span(min(since, self.day), self.day),
            "edits": [_worded(edit) for edit in self.edits if edit.page == first],
        }
        if len(self.pages) == 1:
            return phrase("{pages} changed with no test on record ({days}): {edits}.", **told)
        return phrase(
            "{pages} changed together, with no test on record ({days}). On the first: {edits}.", **told
        )

    @property
    def answers(self) -> tuple[Step, Step]:
        return Step("add", noticed=self.id), Step("review", dismiss=self.id)

    def filled(self, request: HypothesisInput) -> HypothesisInput:
        """What was seen stands in for whatever the request leaves out."""
        first = self.edits[0]
        texts = (first.before, first.after) if len(self.pages) == 1 else (None, None)
        return replace(
            request,
            pages=request.pages or self.pages,
            changes=request.changes or [KIND_OF_FIELD[edit.field] for edit in self.edits],
            on=request.on or self.day,
            before=request.before or texts[0],
            after=request.after or texts[1],
        )


def open_notices(tx: Transaction, hypotheses: Sequence[Hypothesis]) -> list[Notice]:
    """Oldest first. A change leaves once it is recorded, in whatever way, or dismissed, or undone."""
    latest: dict[tuple[str, str], tuple[int, Edit]] = {}
    void = {test.id for test in hypotheses if test.voided_on}
    for entry in entries(tx, actions=(NOTICED, SETTLED)):
        number = entry.details["notice"]
        if entry.action == SETTLED and entry.hypothesis not in void:
            latest = {key: each for key, each in latest.items() if each[0] != number}
        for edit in decode(list[Edit], entry.details.get("edits", [])):
            latest[edit.page, edit.field] = number, edit
    standing = [each for each in latest.values() if each[1].before != each[1].after]
    on_page: dict[str, list[Hypothesis]] = defaultdict(list)
    for test in hypotheses if standing else ():
        for page in () if test.voided_on else test.touched_pages:
            on_page[page].append(test)
    found: dict[int, list[Edit]] = defaultdict(list)
    for number, edit in standing:
        if not any(_records(test, edit) for test in (*on_page[edit.page], *on_page[SITE])):
            found[number].append(edit)
    return [Notice(number, tuple(found[number])) for number in sorted(found)]


def get_notice(tx: Transaction, hypotheses: Sequence[Hypothesis], number: int, field: str) -> Notice:
    for notice in open_notices(tx, hypotheses):
        if notice.id == number:
            return notice
    raise NotFoundError(
        phrase(
            "No noticed change {number} is open. `{step}` lists them.", number=number, step=Step("review")
        ),
        field=field,
    )


def settle(tx: Transaction, notice: Notice, message: str, hypothesis: int | None = None) -> None:
    tx.log(SETTLED, message, hypothesis, notice=notice.id)


def unrecorded_pages(tx: Transaction, hypotheses: Sequence[Hypothesis], until: date) -> set[str]:
    return {
        edit.page for notice in open_notices(tx, hypotheses) for edit in notice.edits if edit.since <= until
    }


def could_change(test: Hypothesis, field: str) -> bool:
    return KIND_OF_FIELD[field] in test.kinds or not _KINDS_OF_ANY_FIELD.isdisjoint(test.kinds)


def _records(test: Hypothesis, edit: Edit) -> bool:
    """People often record a change under the day on which they get round to it."""
    near = Span(edit.since - timedelta(SHIPPING_DAYS), edit.day + timedelta(_DAYS_TO_RECORD))
    days = (test.changed_on, test.reverted_on)
    return could_change(test, edit.field) and any(day and day in near for day in days)


def _worded(edit: Edit) -> Phrase:
    before, after = (
        phrase("“{text}”", text=text) if text else phrase("none") for text in (edit.before, edit.after)
    )
    field = FIELD_NAMES.get(edit.field, edit.field)
    return phrase("{field} from {before} to {after}", field=field, before=before, after=after)
