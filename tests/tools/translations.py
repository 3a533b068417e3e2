"""Bring each catalogue level with the phrases in the source: new ones are added, unused ones dropped.

uv run python tests/tools/translations.py
"""

from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_file
from babel.messages.pofile import read_po, write_po

PACKAGE = Path(__file__).parents[2] / "tracker"
CATALOGUES = sorted((PACKAGE / "reports" / "locales").glob("*.po"))

# Their phrases are printed by a command, in English, and never reach a report.
ENGLISH_ONLY = ("agents/", "app/adding.py", "hypotheses/planning.py", "learning/checks/")


def phrases():
    found = Catalog()
    for path in sorted(PACKAGE.rglob("*.py")):
        name = path.relative_to(PACKAGE).as_posix()
        if not name.startswith(ENGLISH_ONLY):
            for _, template, *_ in extract_from_file("python", path, {"phrase": None, "counted": (1, 2)}):
                found.add(template, locations=[(name, None)])
    return found


def read(path):
    with path.open("rb") as file:
        return read_po(file)


def refresh(path):
    catalogue = read(path)
    template = phrases()
    template.creation_date = catalogue.creation_date
    catalogue.update(template, no_fuzzy_matching=True)
    with path.open("wb") as file:
        write_po(file, catalogue, width=110, ignore_obsolete=True, include_lineno=False)
    missing = [message for message in catalogue if not all(forms(message.string))]
    print(f"{path.name}: {len(missing)} of {len(catalogue)} phrases are still to be translated.")


def forms(text):
    return [text] if isinstance(text, str) else list(text)


if __name__ == "__main__":
    for each in CATALOGUES:
        refresh(each)
