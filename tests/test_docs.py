"""The manual stays true: its examples run, and it names every command and key."""

import re
import tomllib
from pathlib import Path
from textwrap import dedent

import pytest

from tracker.cli.root import build
from tracker.config.load import known_keys
from tracker.config.settings import Settings
from tracker.hypotheses.measure.caveats import CAVEATS

ROOT = Path(__file__).parents[1]
PAGES = {path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}
each_page = pytest.mark.parametrize("page", sorted(PAGES), ids=lambda path: path.name)


def blocks(page, language):
    return [dedent(text) for text in re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)]


def commands(group, path="tracker"):
    yield path, group
    for name, command in getattr(group, "commands", {}).items():
        yield from commands(command, f"{path} {name}")


def test_every_command_is_in_the_reference():
    reference = PAGES[ROOT / "docs/commands.md"]
    assert [name for name, _ in commands(build()) if not re.search(rf"`{name}[` ]", reference)] == []


def test_every_option_has_help():
    options = [(name, each) for name, command in commands(build()) for each in command.params]
    assert [
        (name, each.name) for name, each in options if each.opts[0].startswith("-") and not each.help
    ] == []


def test_every_key_is_documented():
    manual = "\n".join(PAGES.values())
    assert [key for key in known_keys() if not re.search(rf"[`\[.]{key}[`\]. ]|^{key} =", manual, re.M)] == []


@each_page
def test_quoted_commands_and_their_options_exist(page):
    known = dict(commands(build()))
    for line in re.findall(
        r"(?:^ *(?:\$ )?|`)(tracker [a-z][^`\n#|]*)", PAGES[page].replace("\\\n", ""), re.M
    ):
        if f"`{line}" not in PAGES[page] and not any(line in text for text in blocks(page, r"\w+")):
            continue  # Prose that happens to start a line with the word.
        words = line.split()
        name = next((each for each in (" ".join(words[:3]), " ".join(words[:2])) if each in known), None)
        assert name, line
        offered = {option for each in known[name].params for option in (*each.opts, *each.secondary_opts)}
        assert set(re.findall(r" (--[a-z-]+)", line)) <= {*offered, "--help"}, line


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", PAGES[page]):
        path = (page.parent / target).resolve() if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", PAGES[path], re.M)
            assert anchor in {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@each_page
def test_examples_of_config_and_python_run(page):
    for table in map(tomllib.loads, blocks(page, "toml")):
        if table.keys() <= Settings.model_fields.keys():
            Settings.model_validate(table)
    for program in blocks(page, "python"):
        exec(program, {})


def test_every_caveat_is_documented():
    assert [code for code in CAVEATS if f"`{code}`" not in PAGES[ROOT / "docs/verdicts.md"]] == []


@each_page
def test_named_modules_exist(page):
    named = re.findall(r"`((?:\w+/)+\w+\.py)`", PAGES[page])
    roots = (ROOT, ROOT / "tracker", ROOT / "tracker/stats")
    assert [name for name in named if not any((root / name).exists() for root in roots)] == []
