"""Stop on SIGTERM as on Ctrl-C: at once, undoing the open transaction and giving up the locks."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event


@contextmanager
def until_stopped() -> Iterator[Event]:
    """The event is for loops to check, because Python drops an interrupt that lands in a finalizer."""
    stopped = Event()

    def stop(*_: object) -> None:
        stopped.set()
        raise KeyboardInterrupt

    previous = {number: signal.signal(number, stop) for number in (signal.SIGINT, signal.SIGTERM)}
    with suppress(KeyboardInterrupt):
        try:
            yield stopped
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)
