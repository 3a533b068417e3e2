"""Write a file whole, or not at all. Of several writers at once, the last to finish wins."""

import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TextIO

from tracker.errors import FileError
from tracker.phrases import phrase


@contextmanager
def draft_of(path: Path, *, private: bool = False) -> Iterator[Path]:
    """An empty file that takes the path's place once it is complete. Missing folders are made.

    A link to the file still leads to it. It keeps its permissions, or is its owner's alone if ``private``.
    """
    target = path.resolve()
    draft = target.parent / f".{target.name}.{os.urandom(4).hex()}.part"
    try:
        if path.exists() and not path.is_file():  # A pipe or a device must be written to, never replaced.
            yield path
            return
        target.parent.mkdir(parents=True, exist_ok=True)
        draft.touch(0o600 if private or target.exists() else 0o666, exist_ok=False)
        try:
            yield draft
            if not private:
                with suppress(FileNotFoundError):
                    shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise FileError(
            phrase(
                "Cannot write {path}: {cause}. Check its folder and the free space there.",
                path=path,
                cause=error.strerror,
            )
        ) from None


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[TextIO]:
    """The draft, open for UTF-8 text."""
    with draft_of(path, private=private) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        yield file


def write_text(path: Path, text: str, *, private: bool = False) -> None:
    with replacing(path, private=private) as file:
        file.write(text)


def remove_drafts(path: Path) -> None:
    """Those that a killed process left. Call it only while nobody else is writing the file."""
    target = path.resolve()
    for draft in target.parent.glob(f".{glob.escape(target.name)}.*.part"):
        draft.unlink(missing_ok=True)
