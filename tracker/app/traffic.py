"""Where the traffic went, the queries that bring it, and the daily look for an unusual fall."""

from datetime import date

from tracker.app.project import Project
from tracker.app.transactions import reading, reads, writing
from tracker.days import BASELINE_DAYS, MAX_WINDOW_DAYS, Span, span_between
from tracker.errors import NotFoundError, UsageError, did_you_mean
from tracker.next_steps import Field, Step
from tracker.phrases import phrase
from tracker.reports.traffic.explain import explain_traffic
from tracker.reports.traffic.falls import FELL, fall_in, record_new, standing_falls
from tracker.reports.traffic.history import History, choose_pages, histories
from tracker.reports.traffic.models import Explanation, Fall, QueryList
from tracker.reports.traffic.queries import list_queries
from tracker.store.journal import entries
from tracker.store.query_rows import query_days
from tracker.store.series import page_ids, revision
from tracker.store.site import site_for
from tracker.store.transaction import Transaction

DEFAULT_ROWS = 10
_QUERY_DAYS, _NEWS_DAYS = 90, 10
_WATCHED = "traffic_watched"  # The day of the last look, and the revision of the data then.


def explanation(
    tx: Transaction,
    page: str | None = None,
    since: date | None = None,
    until: date | None = None,
    source: str | None = None,
    limit: int = DEFAULT_ROWS,
    *,
    cut_to_data: bool = False,
) -> Explanation:
    """By default the last four weeks with data, or as many whole weeks as a short history holds twice."""
    _require_positive(limit)
    history = next(iter(_sources(tx, source)), None)
    held = (history.held(whole_site=not page) or history.held()) if history else None
    if history is None or held is None:
        raise NotFoundError(
            phrase(
                "There is no traffic to explain yet. Run `{import_step}` or `{collect}`.",
                import_step=Step("import"),
                collect=Step("collect"),
            )
        )
    if cut_to_data and until and (since or date.min) <= held.last < until:
        until = held.last
    half = len(Span(held.first, until or held.last)) // 2
    days = _period(since, until, held.last, min(BASELINE_DAYS, half - half % 7 or half) or BASELINE_DAYS)
    if len(days) > MAX_WINDOW_DAYS:
        raise UsageError(
            phrase(
                "{days} is over {most} days. Give a later {field}.",
                days=days,
                most=MAX_WINDOW_DAYS,
                field=Field("since"),
            ),
            field="since",
        )
    if told := explain_traffic(history, days, None if page is None else site_for(tx).key(page), limit):
        return told
    what = page or phrase("the site")
    raise NotFoundError(
        phrase(
            "{source} has no data for {what} in {days}. Its days are {held}.",
            source=history.source.name,
            what=what,
            days=days,
            held=held,
        ),
        field="since",
    )


explain = reads(explanation)


@reads
def queries(
    tx: Transaction,
    page: str | None = None,
    since: date | None = None,
    until: date | None = None,
    source: str | None = None,
    limit: int | None = None,
) -> QueryList:
    """By default of the last 90 days that have queries, in the first source that has any."""
    _require_positive(limit)
    for history in _sources(tx, source):
        if held := list(query_days(tx, history.source.name, Span(date.min, tx.today))):
            days = _period(since, until, held[-1], _QUERY_DAYS)
            if days.overlaps(Span(held[0], held[-1])):
                days = Span(max(days.first, held[0]), min(days.last, held[-1]))
            pages = None if page is None else choose_pages(tx, list(page_ids(tx)), site_for(tx).key(page))
            return list_queries(tx, history.source.name, days, pages, limit)
    return QueryList(source=source, days=None)


@reads
def traffic_sources(tx: Transaction) -> list[str]:
    return [history.source.name for history in histories(tx)]


def watch_traffic(project: Project) -> list[Fall]:
    """Record the unusual falls that are news, which alerts then tell of."""
    with reading(project) as tx:
        seen = [str(tx.today), revision(tx)]
        if tx.fact(_WATCHED) == seen:
            return []
        falls = standing_falls(histories(tx), tx.today)
    with writing(project) as tx:
        tx.remember(_WATCHED, seen)
        return record_new(tx, falls)


@reads
def recent_falls(tx: Transaction) -> list[Fall]:
    """Those that a run has told of lately, the newest first."""
    return list(map(fall_in, reversed(entries(tx, actions=[FELL], days=Span.ending(tx.today, _NEWS_DAYS)))))


def _sources(tx: Transaction, name: str | None) -> list[History]:
    known = {history.source.name: history for history in histories(tx)}
    if name is None:
        return list(known.values())
    if name not in known:
        hint = did_you_mean(name, known, phrase("`{step}` shows what is stored.", step=Step("sources")))
        raise UsageError(
            phrase("There is no source {source!r} with traffic.{hint}", source=name, hint=hint),
            field="source",
        )
    return [known[name]]


def _period(since: date | None, until: date | None, last_held: date, usual_days: int) -> Span:
    if since is None:
        return Span.ending(until or last_held, usual_days)
    if until:
        return span_between(since, until)
    if since > last_held:
        raise UsageError(
            phrase(
                "{field} is after the last day with data, {day}.", field=Field("since", since), day=last_held
            ),
            field="since",
        )
    return Span(since, last_held)


def _require_positive(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise UsageError(
            phrase("{field} must be 1 or more, not {limit}.", field=Field("limit"), limit=limit),
            field="limit",
        )
