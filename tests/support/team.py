"""The real ``tracker serve`` as a process of its own, and a team that works in it all at once."""

import random
import re
import subprocess
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import count

import requests

from tests.support.command import spawn
from tracker.app.hypotheses import find_hypotheses, read_journal


@contextmanager
def served(folder):
    """The address of its one site. It makes a run as it starts."""
    with spawn("serve --port 0", cwd=folder, stderr=subprocess.STDOUT) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0] + f"sites/{folder.name}"
        finally:
            server.terminate()
            said = server.communicate()[0]
    assert (server.returncode, "Traceback" in said) == (0, False), said


def runs_of(project):
    """The failures of each run that has ended."""
    return [entry.details["failures"] for entry in read_journal(project, limit=200) if entry.action == "run"]


@dataclass
class Team:
    site: str
    test_ids: list
    free_pages: list
    seconds: dict = field(default_factory=lambda: defaultdict(list))
    """How long each request took, by what was asked."""
    errors: list = field(default_factory=list)
    notes: list = field(default_factory=list)
    changes: list = field(default_factory=list)
    _numbers: count = field(default_factory=count)

    def read(self, what, path):
        return self._ask(what, 200, "GET", path)

    def note(self, test_id):
        self.notes.append(text := f"Note number {next(self._numbers)}")
        return self._ask("note", 303, "POST", f"/tests/{test_id}/notes", {"text": text})

    def add(self):
        self.changes.append(page := self.free_pages.pop())
        return self._ask("new test", 303, "POST", "/tests/new", {"page": page, "change": "h1"})

    def work(self, goes_on, pause=0, people=20):
        """Each opens the home, the list and a test, then writes a note or, one time in four, a test."""

        def person(number):
            rng = random.Random(number)
            for visit in count():
                if not goes_on(visit):
                    return
                test_id = rng.choice(self.test_ids)
                for what, path in (("home", ""), ("list", "/tests"), ("test", f"/tests/{test_id}")):
                    time.sleep(rng.uniform(0, 2 * pause))
                    self.read(what, path)
                time.sleep(rng.uniform(0, 2 * pause))
                self.note(test_id) if (number + visit) % 4 else self.add()

        with ThreadPoolExecutor(people) as pool:
            list(pool.map(person, range(people)))

    def not_stored_once(self, project):
        stored = Counter(entry.message for entry in read_journal(project) if entry.action == "note")
        stored.update(page for test in find_hypotheses(project) for page in test.pages)
        return [write for write in (*self.notes, *self.changes) if stored[write] != 1]

    def _ask(self, what, status, method, path, form=None):
        started = time.perf_counter()
        answer = requests.request(method, self.site + path, data=form, allow_redirects=False, timeout=300)
        self.seconds[what].append(seconds := time.perf_counter() - started)
        if answer.status_code != status:
            self.errors.append(f"{method} {path}: {answer.status_code}")
        return seconds
