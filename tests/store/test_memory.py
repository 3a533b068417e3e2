"""A process that lives on must answer as a new one would, whoever has written meanwhile."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import date
from itertools import count
from pathlib import Path
from threading import Barrier, Thread
from unittest.mock import patch

import numpy as np
import pytest
from cachetools import LRUCache

from tests.support.forking import Fork, needs_fork
from tests.support.small_project import add_due_changes, small_site, stored_rows
from tracker.app import suggestions, transactions
from tracker.app.home import home
from tracker.app.hypotheses import find_hypotheses
from tracker.app.project import Project
from tracker.app.report import hypothesis_page
from tracker.app.rules import find_rules
from tracker.app.wording import COMMAND_LINE, PROGRAM
from tracker.hypotheses.measure import run
from tracker.hypotheses.measure.context import MeasureContext
from tracker.learning.rules.load_evidence import gather_evidence
from tracker.next_steps import Wording, worded_by
from tracker.store import memory


def shown():
    project = Project.open()
    pages = [hypothesis_page(project, test.id) for test in find_hypotheses(project)]
    return home(project), find_rules(project), pages


def shown_by_a_new_process():
    with patch.object(memory, "_kept", LRUCache(1000)):
        return shown()


@pytest.fixture
def site(tracker, clock):
    tracker("import", small_site().write())
    add_due_changes(tracker)
    tracker("add --page /blog/p3 --change title --on 2026-02-20")


@needs_fork
def test_what_another_process_does_shows_at_once(site, clock):
    def elsewhere(*lines):
        for line in lines:
            assert Fork(line).wait().status == 0

    def import_instead(factor):
        # The same revision and the same shape, with other numbers.
        file = small_site().scale("/blog/p3", factor, date(2026, 2, 21)).write()
        elsewhere("restore before.db --force", f"import {file}")

    changes = [
        lambda: elsewhere("measure", "backup before.db"),
        lambda: elsewhere("note 1 Seen", "add --page /blog/p0 --change h1 --on 2026-02-22"),
        lambda: elsewhere("amend 2 --change content --reason Typo", "measure"),
        lambda: elsewhere("rules retire 1 --why Old"),
        lambda: elsewhere("revert 1 --on 2026-02-10"),
        lambda: import_instead(0.5),
        lambda: import_instead(2),
        lambda: Path("config.toml").write_text('[sections]\n"/blog/*" = "Articles"\n'),
        lambda: clock.move_to("2026-03-20"),
    ]
    before = shown()
    for change in changes:
        change()
        now = shown()
        assert now == shown_by_a_new_process() != before
        before = now


def test_sections_that_are_only_put_in_another_order_show_at_once(site, tracker):
    tracker("measure")
    blog, rest = '"/blog/*" = "Blog"\n', '"/*" = "Rest"\n'  # The first that fits a page names it.
    Path("config.toml").write_text(f"[sections]\n{rest}{blog}")
    before = shown()
    Path("config.toml").write_text(f"[sections]\n{blog}{rest}")
    assert shown() == shown_by_a_new_process() != before


def test_a_new_page_without_traffic_is_news_and_can_be_taken_back(site, tracker):
    def pages():
        return home(Project.open()).health[0].pages

    file = small_site().pass_on("/blog/p0", "/blog/new", 0, date.min).write()
    assert pages() == 24
    assert [tracker.json("import", file)["changed"] for _ in range(2)] == [True, False]
    assert pages() == 25
    tracker("import --undo")
    assert pages() == 24


def test_a_test_cancelled_again_after_a_restore_teaches_from_the_new_data(site, tracker, clock):
    def import_and_cancel(factor):
        clock.tick()
        with patch.object(memory, "_kept", LRUCache(1000)):
            tracker("restore before.db --force")
            tracker("import", small_site().scale("/blog/p3", factor, date(2026, 2, 21)).write())
            tracker("cancel 3")
        with transactions.reading(Project.open()) as tx:
            return [each.log_lift for each in gather_evidence(tx) if each.hypothesis_id == 3]

    tracker("backup before.db")
    assert import_and_cancel(0.9) < import_and_cancel(1.5)


def test_a_write_that_is_undone_leaves_nothing_behind(site):
    def measure_and_fail(tx):
        context = MeasureContext(tx)
        assert run.measure(context, context.hypotheses[0])
        assert find_rules.__wrapped__(tx).rules
        raise KeyError

    before = shown()
    with pytest.raises(KeyError):
        transactions.write(Project.open(), measure_and_fail)
    assert shown() == before


def test_each_front_end_gets_its_own_wording(site):
    shouting = Wording(PROGRAM.field, lambda action, *_: action.upper())
    for wording, start in ((COMMAND_LINE, "tracker add"), (shouting, "ADD"), (COMMAND_LINE, "tracker add")):
        with worded_by(wording):
            assert home(Project.open()).suggestions[0].command.startswith(start)


def test_a_large_site_s_suggestions_are_renewed_behind_and_never_name_a_page_just_taken(
    site, tracker, monkeypatch
):
    threads = []
    monkeypatch.setattr(suggestions, "_FEW_PAGES", 0)
    monkeypatch.setattr(suggestions, "sleep", lambda _: None)
    monkeypatch.setattr(Thread, "start", lambda thread: threads.append(thread))

    def renewed():
        assert home(Project.open()).suggestions_pending
        [thread] = threads  # However many have asked.
        thread.run()
        threads.clear()
        page = home(Project.open())
        assert not page.suggestions_pending
        return page.suggestions

    assert home(Project.open()).suggestions == []
    first, *others = renewed()
    tracker("note 1 Seen")
    assert not home(Project.open()).suggestions_pending

    tracker("add --planned --change content --page", first.pages[0])
    assert home(Project.open()).suggestions == others != []
    assert [list(each.pages) for each in renewed()] == [
        each["pages"] for each in tracker.json("suggest --limit 3")
    ]
    Path("config.toml").write_text('exclude = ["/*"]')
    assert home(Project.open()).suggestions == []

    if (file := Project.open().database.file) is not None:
        file.write_bytes(b"noise" * 1000)
        threads.pop().run()  # It prints no traceback: the site's pages say what is wrong.


@pytest.mark.sqlite
def test_a_run_in_many_turns_stores_what_one_turn_would(site, tracker, folder, monkeypatch):
    copy = shutil.copytree(folder, folder / "copy")
    tracker("measure")
    expected, pauses = stored_rows(), []
    monkeypatch.chdir(copy)
    monkeypatch.setattr(transactions, "monotonic", count(step=0.6 * transactions._TURN_SECONDS).__next__)
    monkeypatch.setattr(transactions, "sleep", pauses.append)
    tracker("measure")
    assert pauses
    assert stored_rows() == expected


def test_those_who_ask_together_share_one_computation(folder):
    together, done = Barrier(8, timeout=30), []

    def work():
        done.append(sum(range(500_000)))
        return object()

    def ask(_):
        together.wait()
        return memory.recall(folder, 1, work)

    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(ask, range(8)))) == len(done) == 1


def test_memory_is_bounded_and_the_longest_unused_goes_first(folder):
    third = np.broadcast_to(np.int8(0), memory._MOST_BYTES // 3)
    for site in "abac":
        memory.recall((folder, site), 1, lambda: third)
    assert [memory.last_kept((folder, site))[0] for site in "abc"] == [1, None, 1]
    too_large = np.broadcast_to(np.int8(0), 2 * memory._MOST_BYTES)
    assert memory.recall(folder, 1, lambda: too_large) is too_large
