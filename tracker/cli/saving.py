"""The file that ``--out`` names."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import TextIO

from tracker.cli.call import Call
from tracker.errors import UsageError
from tracker.writing import replacing


def writing_to(call: Call, out: Path) -> AbstractContextManager[TextIO]:
    project = call.project
    if out.resolve() in (each.resolve() for each in (project.database.file, project.config.file) if each):
        raise UsageError(f"--out {out} would replace the project's own file. Choose another name.")
    return replacing(out)
