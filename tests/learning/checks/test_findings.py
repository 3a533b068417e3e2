import pytest

from tests.support.lessons import codes, measured, replicated

pytestmark = pytest.mark.usefixtures("clock")

TITLE = "--change title"


def test_checking_in_an_empty_folder_allows_and_creates_nothing(tracker, folder):
    checked = tracker.json("check --page /a --change title --override hurry")
    assert (checked["allowed"], checked["findings"], checked["overridden"]) == (True, [], False)
    assert not list(folder.iterdir())


def test_an_open_window_blocks_a_second_change_through_its_last_day(tracker):
    tracker("add --page /a --change title")
    checked = tracker.json("check --page https://example.com/a/ --change h1", status=3)
    assert (checked["allowed"], codes(checked)) == (False, ["open_window"])
    assert "2026-03-23" in tracker("check --page /a --change title --on 2026-03-23", status=3).out
    assert codes(tracker.json("check --page /a --change h1 --on 2026-03-24")) == ["past_test"]
    assert codes(tracker.json("check --page /b --change h1")) == []


@pytest.mark.parametrize("ending", ["cancel 1", "revert 1"])
def test_a_test_that_was_given_up_blocks_nothing(tracker, ending):
    tracker("add --page /a --change title")
    tracker(ending)
    assert tracker.json("check --page /a --change h1")["allowed"]


def test_a_blocked_plan_stores_no_hypothesis_but_is_journalled(tracker):
    tracker("add --page /a --change title")
    assert "--override" in tracker.error("add --page /a --change h1 --planned", status=3)
    assert len(tracker.json("list")) == 1
    assert tracker.json("journal")[-1]["action"] == "blocked"


def test_an_override_goes_ahead_and_is_journalled_with_what_it_overrode(tracker):
    tracker("add --page /a --change title")
    assert "reason" in tracker.error("check --page /a --change h1 --override ' '", status=2)
    assert tracker.json("check --page /a --change h1 --override 'Legal asked'")["allowed"]
    tracker("add --page /a --change h1 --planned --override 'Legal asked' --by ann")
    entry = tracker.json("journal")[-1]
    assert (entry["action"], entry["who"], entry["hypothesis"]) == ("overridden", "ann", 2)
    assert "Legal asked" in entry["message"]
    assert "Test 1 (title on /a) has its window open" in entry["message"]


def test_a_change_already_made_is_recorded_with_warnings_as_of_its_day(tracker):
    tracker("add --page /a --change title --on 2026-01-10")

    def warnings(line):
        return {warning["code"] for warning in tracker.json(f"add --page /a {line}")["warnings"]} - {
            "no_data"
        }

    assert warnings("--change h1 --on 2026-01-20") == {"open_window"}
    assert warnings("--change schema --on 2026-01-01") == {"overlapping_change"}
    assert warnings("--change content") == set()


def test_controls_plans_and_site_wide_changes_only_warn(tracker):
    tracker("add --page /a --control /b --change title")
    tracker("add --page /c --change title --planned")
    assert codes(tracker.json("check --page /b --change h1")) == ["reserved_control"]
    assert codes(tracker.json("check --page /c --change h1")) == ["planned_change"]
    assert codes(tracker.json("check --site --change speed")) == ["site_wide_overlap"]


def test_starting_a_plan_that_would_now_be_blocked_warns(tracker):
    tracker("add --page /a --change title --planned")
    tracker("add --page /b --change title --planned")
    tracker("add --page /a --change h1")
    assert "Test 3 (h1 on /a) has its window open" in tracker("start 1").err
    assert not tracker("start 2").err


def test_only_the_same_change_that_clearly_failed_on_that_page_is_blocked(tracker):
    verdicts = measured(
        tracker,
        ("/blog/p0", "2026-01-05", 0.5, "--change title --tag year"),
        ("/blog/p1", "2026-01-05", 1.0, TITLE),
        ("/blog/p2", "2026-01-05", 0.5, "--change h1+content"),
        ("/blog/p3", "2026-01-05", 0.5, "--change schema"),
        ("/blog/p3", "2026-01-10", 1.0, "--change images"),
    )
    assert verdicts[:4] == ["worsened", "inconclusive", "worsened", "worsened"]

    def found(line, status=0):
        return codes(tracker.json(f"check {line}", status=status))[0]

    assert found("--page /blog/p0 --change title", status=3) == "failed_before"
    assert found("--page /blog/p0 --change title --change speed --tag year", status=3) == "failed_before"
    assert found("--page /blog/p0 --change title --tag price") == "similar_failure"
    assert found("--page /blog/p0 --change speed") == "past_test"
    assert found("--page /blog/p1 --change title") == "past_test"
    assert found("--page /blog/p2 --change h1") == "similar_failure"
    assert found("--page /blog/p3 --change schema") == "similar_failure"


def test_a_change_that_had_no_effect_is_not_tried_again(tracker):
    group = " ".join(f"/blog/p{number}" for number in range(10))
    assert measured(tracker, (group, "2026-01-05", 1.0, TITLE), level=3000) == ["no_effect"]
    assert "failed_before" in codes(tracker.json("check --page /blog/p3 --change title", status=3))


def test_a_later_success_answers_an_earlier_failure(tracker):
    tests = ("/blog/p0", "2025-11-20", 0.5, TITLE), ("/blog/p0", "2026-01-20", 2.0, TITLE)
    assert measured(tracker, *tests) == ["worsened", "improved"]
    assert tracker.json("check --page /blog/p0 --change title")["allowed"]


def test_a_confirmed_harm_blocks_only_in_its_section_and_season_and_until_retired(tracker):
    measured(tracker, *replicated("/blog", 0.6))
    [blocked] = tracker.json("check --page /blog/p20 --change title", status=3)["findings"]
    assert (blocked["code"], blocked["rule_id"]) == ("harmful_rule", 1)
    for elsewhere in ("--page /shop/p20", "--page /blog/p20 --on 2026-08-01"):
        assert "only a reason to retest" in tracker(f"check {elsewhere} --change title").out
    tracker("rules retire 1")
    assert tracker.json("check --page /blog/p20 --change title")["allowed"]
