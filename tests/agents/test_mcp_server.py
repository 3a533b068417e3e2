import asyncio
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters

from tests.support.agents import JOURNAL, LESSONS
from tests.support.site import FakeSite
from tests.support.site_with_queries import site_with_queries
from tracker import Tracker
from tracker.agents.mcp_server import build_server

ATTEMPT = {"task": "fix the sitemap", "tried": "clear the cache"}
FREEZE = {
    "rule": "Freeze shop titles",
    "event": "Clicks fell",
    "cause": "A slow recrawl",
    "boundary": "Typos",
    "sections": ["/shop"],
    "months": list(range(1, 13)),
    "action": "block",
    "must_stop": "/shop/a title",
    "must_pass": "/blog/a title",
}


def session(talk, server=None):
    async def run():
        async with Client(server or build_server(None, "agent")) as client:
            return await talk(client)

    return asyncio.run(run())


def call(name, **arguments):
    reply = session(lambda client: client.call_tool(name, arguments))
    assert not reply.is_error, reply
    return reply.structured_content


def refusal(name, **arguments):
    reply = session(lambda client: client.call_tool(name, arguments))
    assert reply.is_error
    return reply.content[0].text


def test_the_tools_offer_no_way_to_accept_resolve_or_override():
    tools = session(lambda client: client.list_tools()).tools

    names = {tool.name for tool in tools}
    loop = "list plan split add start cancel note show check suggest rules explain queries"
    assert names == {*loop.split(), "brief", "attempt", "propose_lesson"}
    parameters = {name for tool in tools for name in tool.input_schema["properties"]}
    assert parameters.isdisjoint(
        {"accept", "resolve", "override", "by", "author", "accepted_by", "config", "out"}
    )


def test_looking_at_an_empty_folder_leaves_it_empty(folder):
    assert call("rules") == {"rules": []}
    assert call("suggest") == {"suggestions": []}
    assert call("brief")["failed_attempts"] == []
    assert call("check", page="/a", change="title")["allowed"]
    assert not list(folder.iterdir())


def test_a_change_added_by_an_agent_is_the_one_that_the_command_shows(tracker):
    added = call("add", page=["/a", "/b"], change="title", window="2w", why="Shorter")

    assert (added["author"], added["window_days"]) == ("agent", 14)
    assert call("show", id=added["id"]) == tracker.json("show 1")
    assert not call("check", page="/a", change="h1")["allowed"]


def test_an_agent_takes_a_test_from_its_plan_to_its_end(tracker, clock):
    tracker("import", FakeSite(days=90).write())
    assert call("plan", page="/blog/p0", window="4w") == tracker.json("plan --page /blog/p0 --window 4w")
    groups = call("split", section="/blog", seed=3)
    assert groups == tracker.json("split /blog --seed 3")

    planned = call("add", page=groups["test"], control=groups["control"], change="title", planned=True)
    assert planned["controls"] == groups["control"]
    assert call("start", id=1, on="2026-03-01")["changed_on"] == "2026-03-01"
    call("note", id=1, text="Shipped late")
    assert call("list", status="running")["hypotheses"] == tracker.json("list")
    assert call("cancel", id=1, why="Rolled back")["status"] == "cancelled"

    assert {each["who"] for each in tracker.json("journal 1") if each["action"] in ("note", "cancelled")} == {
        "agent"
    }
    assert "only one that is planned" in refusal("start", id=1)
    assert "is not a status" in refusal("list", status="done")
    assert "seed" in refusal("split", section="/blog", seed=-1)
    assert call("suggest", limit=1, change="h1")["suggestions"][0]["change"] == "h1"


def test_an_agent_a_program_and_the_command_hear_the_same_of_a_migration(tracker):
    Path("map.csv").write_text("from,to\n/old,/new")
    added = call("add", redirects="map.csv")
    assert (added["redirects"], added["warnings"][0]["code"]) == ({"/old": "/new"}, "no_data")
    assert call("add", page="/new", moved_from="/old")["id"] == added["id"]
    again = call("add", redirects={"/old": "/new"})
    assert again == tracker.json("add --redirects map.csv")
    assert [each.code for each in Tracker().add(redirects="map.csv").warnings] == ["no_data"]


def test_a_blocked_plan_stays_blocked_even_with_an_override(tracker):
    call("add", page="/a", change="title")

    assert "Only a person" in refusal("add", page="/a", change="h1", planned=True, override="Please")
    assert len(tracker.json("list")) == 1


def test_a_mistake_comes_back_as_its_message():
    assert "Did you mean 'title'" in refusal("add", page="/a", change="titel")
    assert "no hypothesis 7" in refusal("show", id=7)
    assert "lesson" in refusal("attempt", **ATTEMPT, result="failed")
    assert "result" in refusal("attempt", **ATTEMPT, lesson="It is not cached")


def test_a_proposed_block_waits_for_a_person_and_a_hint_acts_at_once(tracker):
    Path("config.toml").write_text('people = ["agent"]')
    tracker("agent install")

    assert call("propose_lesson", **FREEZE)["status"] == "proposed"
    assert call("propose_lesson", rule="Keep titles short")["status"] == "active"
    assert call("check", page="/shop/a", change="title")["allowed"]
    assert "Keep titles short" in LESSONS.read_text()


def test_a_real_client_records_and_checks_an_attempt_over_stdio(tracker, folder):
    tracker("agent install")

    async def talk(client):
        await client.call_tool("attempt", ATTEMPT | {"result": "failed", "lesson": "Кэш ни при чём"})
        return await client.call_tool("attempt", ATTEMPT)

    process = StdioServerParameters(command=sys.executable, args=["-m", "tracker", "mcp"], cwd=folder)
    checked = session(talk, process).structured_content

    assert not checked["allowed"]
    assert checked["findings"][0]["attempts"][0]["lesson"] == "Кэш ни при чём"
    assert "Кэш ни при чём" in JOURNAL.read_text()


def test_without_the_extra_the_command_says_how_to_get_it(tracker, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)

    assert "[mcp]" in tracker.error("mcp")


def test_explain_and_queries_give_the_commands_fields(tracker, clock):
    site_with_queries(tracker)
    assert call("explain", page="/blog").items() <= tracker.json("explain --page /blog").items()
    assert call("queries", limit=3)["queries"] == tracker.json("queries --limit 3")
    assert "`since=" in refusal("explain", since="2026-03-01", until="2026-02-01")
