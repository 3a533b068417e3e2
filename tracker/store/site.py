"""The site that a database holds."""

from collections.abc import Iterable

from tracker.pages import Site, commonest_host, host_of
from tracker.store.transaction import Transaction

_MAIN_HOST = "main_host"


def site_for(tx: Transaction, addresses: Iterable[str] = ()) -> Site:
    """The main host is the config's, else the stored one, else the commonest among the addresses."""
    host = host_of(tx.config.site) if tx.config.site else tx.fact(_MAIN_HOST) or commonest_host(addresses)
    return Site(host, tx.config.ignored_parameters)


def adopt_site(tx: Transaction, addresses: Iterable[str]) -> Site:
    """As ``site_for``, and store the host: the keys about to be written depend on it."""
    site = site_for(tx, addresses)
    if site.host != tx.fact(_MAIN_HOST):
        tx.remember(_MAIN_HOST, site.host)
        tx.log("main_host", f"Paths now mean pages of {site.host}.")
    return site
