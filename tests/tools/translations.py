"""Bring each catalogue level with the phrases in the source: new ones are added, unused ones dropped.

uv run python tests/tools/translations.py
"""

import ast
import json
import re
from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.pofile import read_po, write_po
from jinja2 import Environment, nodes

PACKAGE = Path(__file__).parents[2] / "tracker"
CATALOGUES = sorted((PACKAGE / "reports" / "locales").glob("*.po"))


# Templates that a released version stored in databases. They keep their translations when the source
# has dropped them. One with a plural is a list of its two forms.
RELEASED = json.loads(Path(__file__).with_name("released_phrases.json").read_text(encoding="utf-8"))


def phrases():
    found = Catalog()
    sources = [*PACKAGE.rglob("*.py"), *PACKAGE.parent.glob("jobs/*.py")]
    for path in sorted([*sources, *PACKAGE.glob("web/templates/*.html")]):
        name = path.relative_to(PACKAGE.parent).as_posix().removeprefix("tracker/")
        for template in templates(path) if path.suffix == ".py" else templates_of_page(path):
            if re.search(r"[A-Za-z]", re.sub(r"{.*?}", "", forms(template)[0])):  # Else it has no words.
                found.add(template, locations=[(name, None)])
    for template in RELEASED:
        found.add(template if isinstance(template, str) else tuple(template))
    return found


def templates(path):
    """Babel's own extractor misses a phrase inside another's arguments."""
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        match node:
            case ast.Call(ast.Name("phrase"), [template]):
                yield ast.literal_eval(template)
            case ast.Call(ast.Name("counted"), [singular, plural, *_]):
                yield ast.literal_eval(singular), ast.literal_eval(plural)


def templates_of_page(path):
    for call in Environment().parse(path.read_text(encoding="utf-8")).find_all(nodes.Call):
        match call:
            case nodes.Call(node=nodes.Name(name="_"), args=[template]):
                yield template.value
            case nodes.Call(node=nodes.Name(name="counted"), args=[singular, plural, *_]):
                yield singular.value, plural.value


def read(path):
    with path.open("rb") as file:
        return read_po(file)


def refresh(path):
    catalogue = read(path)
    template = phrases()
    template.creation_date = catalogue.creation_date
    catalogue.update(template, no_fuzzy_matching=True)
    for message in catalogue:
        message.flags.discard("python-format")  # Babel takes "95% interval" for a placeholder.
    with path.open("wb") as file:
        write_po(file, catalogue, width=110, ignore_obsolete=True, include_lineno=False)
    missing = [message for message in catalogue if not all(forms(message.string))]
    print(f"{path.name}: {len(missing)} of {len(catalogue)} phrases are still to be translated.")


def forms(text):
    return list(text) if isinstance(text, tuple | list) else [text]


if __name__ == "__main__":
    for each in CATALOGUES:
        refresh(each)
