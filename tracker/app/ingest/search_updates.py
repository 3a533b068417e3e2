"""Keep the list of Google's updates current, without a call that the user did not ask for."""

from tracker.app.project import Project
from tracker.app.transactions import reading, writing
from tracker.config.settings import Config
from tracker.errors import SourceError
from tracker.hypotheses.load import has_hypotheses
from tracker.hypotheses.measure.events import remember_events
from tracker.sources.search_events import read_updates
from tracker.store.transaction import Transaction

_TRIED_ON = "updates_feed_tried_on"
_FAILURE = "updates_feed_failure"


def refresh_updates(project: Project) -> None:
    """At most once a day. A failure only costs a caveat, so it is left for `tracker doctor` to tell."""
    url = feed_address(project.config)
    if not url:
        return
    with reading(project) as tx:
        if tx.fact(_TRIED_ON) == str(tx.today) or not has_hypotheses(tx):
            return
    try:
        events, failure = read_updates(url), None
    except SourceError as error:
        events, failure = [], str(error)
    with writing(project) as tx:
        remember_events(tx, events)
        tx.remember(_TRIED_ON, tx.today)
        tx.remember(_FAILURE, failure)


def feed_address(config: Config) -> str | None:
    """The config's, else Google's own for a project that calls Google anyway."""
    if config.updates_feed is not None:
        return config.updates_feed or None
    return next(filter(None, (each.traits().updates_feed for each in config.sources.values())), None)


def feed_failure(tx: Transaction) -> str | None:
    return tx.fact(_FAILURE) if feed_address(tx.config) else None
