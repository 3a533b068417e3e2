"""Below the front ends, inputs and next steps are data, and each names something that exists."""

import ast
import re
from pathlib import Path

from tracker.cli.root import build

PACKAGE = Path(__file__).parents[1] / "tracker"
LOWER_LAYERS = ("reports", "learning", "hypotheses", "store", "config", "sources", "stats")


def nodes(*folders):
    for path in (path for folder in folders for path in (PACKAGE / folder).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            yield f"{path.relative_to(PACKAGE)}:{getattr(node, 'lineno', 0)}", node


def flags_by_command(group, path=()):
    yield " ".join(path), {flag for option in group.params for flag in option.opts}
    for name, command in getattr(group, "commands", {}).items():
        yield from flags_by_command(command, (*path, name))


def flag(name):
    return "--" + name.replace("_", "-")


def test_no_lower_layer_words_a_flag_or_a_command():
    flags = dict(flags_by_command(build()))
    ours = "|".join(sorted({each for offered in flags.values() for each in offered if each.startswith("--")}))
    worded = re.compile(rf"`tracker |(?<![\w-])({ours})(?![\w-])")
    assert [
        place
        for place, node in nodes(*LOWER_LAYERS)
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and worded.search(node.value)
    ] == []


def test_every_step_and_field_can_be_typed():
    flags = dict(flags_by_command(build()))
    wrong = []
    for place, node in nodes("."):
        match node:
            case ast.Call(ast.Name("Step"), [ast.Constant(action), *_], inputs):
                given = {flag(each.arg) for each in inputs if each.arg}
                if action not in flags or not given <= flags[action]:
                    wrong.append(place)
            case ast.Call(ast.Name("Field"), [ast.Constant(str(name)), *_], []) if name:
                if not any(flag(name) in offered for offered in flags.values()):
                    wrong.append(place)
    assert wrong == []
