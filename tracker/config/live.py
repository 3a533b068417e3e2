"""How tested pages are fetched from the live site."""

from typing import Annotated

from pydantic import Field

from tracker.config.base import Table


class LiveSettings(Table):
    enabled: bool = True
    hosts: tuple[str, ...] = ()
    """Hosts that belong to the site, beside its own and its subdomains."""
    timeout_seconds: Annotated[float, Field(gt=0, le=600)] = 10
    max_pages: Annotated[int, Field(ge=1)] = 500
    """In one pass. With more to watch, they take turns."""
