"""The site that a database holds."""

from collections import Counter
from collections.abc import Iterable, Mapping

from tracker.errors import ConfigError
from tracker.pages import Site, commonest_host, host_of
from tracker.phrases import phrase
from tracker.store.transaction import Transaction

MAIN_HOST = "main_host"
_STRAY = 10  # A site with fewer rows than another host by this factor is not what the rows are about.


def site_for(tx: Transaction, addresses: Iterable[str] = ()) -> Site:
    """The main host is the config's, else the stored one, else the commonest among the addresses."""
    host = host_of(tx.config.site) if tx.config.site else tx.fact(MAIN_HOST) or commonest_host(addresses)
    return Site(host, tx.config.ignored_parameters)


def address_of(tx: Transaction) -> str | None:
    """Where the site's pages are served, as far as that is known."""
    host = site_for(tx).host
    return tx.config.site or (host and f"https://{host}")


def adopt_site(tx: Transaction, addresses: Iterable[str]) -> Site:
    """As ``site_for``, and store the host: the keys about to be written depend on it."""
    site = site_for(tx, addresses)
    if site.host != tx.fact(MAIN_HOST):
        tx.remember(MAIN_HOST, site.host)
        tx.log("main_host", phrase("Paths now mean pages of {host}.", host=site.host), host=site.host)
    return site


def require_own_site(tx: Transaction) -> None:
    """Paths are stored without their host, so two sites in one database would overwrite each other."""
    site, former = tx.config.site, tx.config.former_site
    if site and (stored := tx.fact(MAIN_HOST)) not in (None, host_of(site), former and host_of(former)):
        raise ConfigError(
            phrase(
                "This database holds {stored}, but the config's `site` is {site}. Give each site a database "
                'of its own. If the site has moved, add `former_site = "{stored}"` to the config.',
                stored=stored,
                site=host_of(site),
            )
        )


def is_own_host(tx: Transaction, main: str, host: str) -> bool:
    """The main host, a domain above or below it, or one that the config names."""
    named = filter(None, (tx.config.former_site, *tx.config.live.hosts))
    related = host == main or host.endswith(f".{main}") or main.endswith(f".{host}")
    return related or host in (host_of(each if "//" in each else f"//{each}") for each in named)


def other_site(tx: Transaction, rows_by_address: Mapping[str, int], site: Site) -> str | None:
    """The host that these rows are about, if it is not this project's site."""
    if not (main := site.host):
        return None
    hosts: Counter[str] = Counter()
    for address, rows in rows_by_address.items():
        hosts[host_of(address) or main] += rows
    own = sum(rows for host, rows in hosts.items() if is_own_host(tx, main, host))
    return next((host for host, rows in hosts.most_common(1) if rows > _STRAY * own), None)
