"""Commands as real processes that start in milliseconds: forks of this one, with its frozen clock."""

import os
import shlex
import sys
import tempfile
import time
import traceback

import pytest

from tests.support.command import Ran
from tracker.cli import main

needs_fork = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, and Linux's limits and signals")


class Fork:
    def __init__(self, line, prepare=None):
        self._out, self._err = (tempfile.TemporaryFile("w+", buffering=1) for _ in range(2))  # noqa: SIM115
        self.pid = os.fork()
        if not self.pid:
            os._exit(self._run(line, prepare))

    def wait(self):
        """A signal that ended it is a negative status."""
        status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        with self._out, self._err:
            self._out.seek(0), self._err.seek(0)
            return Ran(status, self._out.read(), self._err.read())

    def stop(self, signal):
        os.kill(self.pid, signal)
        return self.wait()

    def wait_to_hear(self, words):
        for _ in range(2400):
            if words.encode() in os.pread(self._err.fileno(), 10**6, 0):
                return
            time.sleep(0.05)
        pytest.fail(f"The process never said {words!r}.")

    def _run(self, line, prepare):
        sys.stdout, sys.stderr = self._out, self._err
        try:
            if prepare:
                prepare()
            return main(shlex.split(line))
        except BaseException:  # Whatever happens, the child must not go on to run the other tests.
            traceback.print_exc()
            return 99
        finally:
            self._out.flush(), self._err.flush()
