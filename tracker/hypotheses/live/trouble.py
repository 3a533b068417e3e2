"""Pages that are about to drop out of search: they have turned noindex, or begun to fail."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from http import HTTPStatus

from tracker.hypotheses.live.snapshots import NO_ANSWER, Snapshot, latest_snapshots
from tracker.hypotheses.wording import pages_named
from tracker.phrases import Phrase, join, phrase
from tracker.sources.page_state import PageState
from tracker.store.journal import Entry
from tracker.store.transaction import Transaction

PAGE_TROUBLE = "page_trouble"

# "none" is short for "noindex, nofollow", but it is also a value of max-image-preview.
_NOINDEX = re.compile(r"\bnoindex\b|(?:^|,|bot:)\s*none\b")


def notice_trouble(tx: Transaction, snapshots: Mapping[str, Sequence[Snapshot]]) -> list[Phrase]:
    """Each page's last snapshot is a new one. Returns the news, which alerts tell of too."""
    pages = [
        looks[-1]
        for looks in snapshots.values()
        if looks[1:] and trouble_of(looks[-1].state) not in (None, trouble_of(looks[-2].state))
    ]
    news = list(told_trouble(pages))
    if news:
        tx.log(PAGE_TROUBLE, join(news), pages=[each.page for each in pages])
    return news


def still_in_trouble(tx: Transaction, news: Sequence[Entry]) -> Iterator[Phrase]:
    pages = [page for entry in news if entry.action == PAGE_TROUBLE for page in entry.details["pages"]]
    latest = latest_snapshots(tx, pages)
    return told_trouble([latest[page] for page in dict.fromkeys(pages) if trouble_of(latest[page].state)])


def trouble_of(state: PageState) -> str | None:
    if state.status == NO_ANSWER or state.status >= HTTPStatus.BAD_REQUEST:
        return "failing"
    return "noindex" if _NOINDEX.search(state.robots or "") else None


def told_trouble(snapshots: Sequence[Snapshot]) -> Iterator[Phrase]:
    by_status = defaultdict(list)
    for each in snapshots:
        by_status[each.state.status].append(each.page)
    for status, pages in by_status.items():
        named = pages_named(pages)
        if status == NO_ANSWER:
            yield phrase("The live site has stopped answering for {pages}.", pages=named)
        elif status >= HTTPStatus.BAD_REQUEST:
            yield phrase(
                "The live site now answers HTTP {status} for {pages}.", status=str(status), pages=named
            )
        else:
            yield phrase(
                "The live site now marks {pages} as noindex, which takes a page out of search.", pages=named
            )
