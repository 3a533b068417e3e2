"""The site that a database holds."""

from collections.abc import Iterable

from tracker.pages import Site, commonest_host, host_of
from tracker.store.work import Work

_MAIN_HOST = "main_host"


def site_for(work: Work, addresses: Iterable[str] = ()) -> Site:
    """The main host is the config's, else the stored one, else the commonest among the addresses."""
    host = (
        host_of(work.config.site) if work.config.site else work.fact(_MAIN_HOST) or commonest_host(addresses)
    )
    return Site(host, work.config.ignored_parameters)


def adopt_site(work: Work, addresses: Iterable[str]) -> Site:
    """As ``site_for``, and store the host: the keys about to be written depend on it."""
    site = site_for(work, addresses)
    if site.host != work.fact(_MAIN_HOST):
        work.remember(_MAIN_HOST, site.host)
        work.log("main_host", f"Paths now mean pages of {site.host}.")
    return site
