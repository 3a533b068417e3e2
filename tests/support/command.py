"""Run ``tracker`` as a user would."""

import json
import shlex
import subprocess
import sys
from dataclasses import dataclass

from tracker.cli import main


@dataclass(frozen=True)
class Ran:
    status: int
    out: str
    err: str


class Command:
    """Takes a line as typed after ``tracker``, and then any arguments that need no quoting."""

    def __init__(self, capsys):
        self._capsys = capsys

    def __call__(self, line, *more, status=0):
        self._capsys.readouterr()
        ran = Ran(main([*shlex.split(line), *map(str, more)]), *self._capsys.readouterr())
        assert status in (None, ran.status), ran
        return ran

    def json(self, line, *more, status=0):
        return json.loads(self(line, *more, "--json", status=status).out)

    def error(self, line, *more, status=1):
        """The one line that a failure prints."""
        ran = self(line, *more, status=status)
        [message] = ran.err.splitlines()
        assert not ran.out
        return message


def spawn(line, *more, **options):
    """The command as a process of its own."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [sys.executable, "-m", "tracker", *shlex.split(line), *map(str, more)], **pipes | options
    )
