"""Keep the rules level with the outcomes."""

from tracker.store.work import Work


def learn(work: Work) -> None:
    """Called in every transaction that changes what an outcome teaches."""
