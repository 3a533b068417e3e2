"""Whose numbers a table holds, by what the file says and what the user says."""

from tracker.errors import FileError
from tracker.pages import SITE, Site, commonest_host
from tracker.sources.files.options import ReadOptions
from tracker.sources.files.reading import Reading
from tracker.sources.files.search_console import Download
from tracker.sources.files.services import SEARCH_CONSOLE


def attributed(reading: Reading, options: ReadOptions, download: Download | None) -> Reading:
    if reading.rows.addresses != [""]:
        _check_agrees(reading.account.file, list(reading.rows.addresses), options)
        return reading
    if download and download.page_filter:
        return _filtered(reading, options, download)
    name = reading.account.file
    if options.site:
        return reading.about(SITE)
    if options.page is None:
        raise FileError(
            f"{name} names no page. Give --site if it holds the whole site's totals, or --page PAGE if it is "
            f"about one page. {_other_way(reading, download)}"
        )
    if download:
        reading = reading.warning(
            f"{name} was downloaded without a page filter, so it holds the whole site's totals. "
            f"They are read as those of {options.page} only because of --page."
        )
    return reading.about(options.page)


def _other_way(reading: Reading, download: Download | None) -> str:
    if download:
        return "This download has no page filter, so it is site-wide."
    if reading.account.kind == SEARCH_CONSOLE.name:
        return "The whole download, as a zip or folder, names the page itself."
    return "If a column holds the pages, name it with --column page=HEADER."


def _filtered(reading: Reading, options: ReadOptions, download: Download) -> Reading:
    name, pages = reading.account.file, download.pages
    if len(pages) == 1:
        _check_agrees(name, pages, options)
        return reading.about(pages[0])
    if options.page and not pages:
        return reading.about(options.page)
    matched = f"the {len(pages):,} pages" if pages else "all pages"
    what = f"{name} adds up {matched} that match the filter {download.page_filter!r}"
    if options.site:
        return reading.about(SITE).warning(
            f"{what}. That section is read as the whole site, so keep it under a --source of its own."
        )
    raise FileError(
        f"{what}: a section, not one page. Export it again filtered by the exact URL, or give --site with "
        "a --source of its own to track the section as a whole."
    )


def _check_agrees(name: str, pages: list[str], options: ReadOptions) -> None:
    if not options.site and options.page is None:
        return
    site = Site(commonest_host(pages))
    if options.page is None or {site.key(page) for page in pages} != {site.key(options.page)}:
        about = pages[0] if len(pages) == 1 else f"{len(pages):,} pages that it names itself"
        raise FileError(f"{name} is about {about}. Leave out {'--site' if options.site else '--page'}.")
