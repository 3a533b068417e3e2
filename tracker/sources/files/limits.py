"""Limits far above real use, so that a wrong file is refused before it costs minutes or memory."""

from tracker.errors import FileError

MEGABYTE = 1_000_000
MAX_FILE_BYTES = 2_000 * MEGABYTE  # Packed or unpacked. 10,000 pages over 16 months take about 400 MB.
MAX_WORKBOOK_BYTES = 500 * MEGABYTE  # Unpacked. A sheet is held in memory whole.
MAX_LINE_BYTES = MEGABYTE
MAX_FILES = 5_000  # In one folder or archive.


def check_size(name: str, size: int, limit: int) -> None:
    if size > limit:
        raise FileError(
            f"{name} holds more than the limit of {limit // MEGABYTE:,} MB. Split it into smaller CSV files."
        )


def check_count(name: str, files: int) -> None:
    if files > MAX_FILES:
        raise FileError(f"{name} holds more than the limit of {MAX_FILES:,} files. Import them in parts.")
