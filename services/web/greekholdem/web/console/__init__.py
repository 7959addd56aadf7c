"""The operator's console."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.routing import BaseRoute

from greekholdem.web.site import Site


@asynccontextmanager
async def open_console(site: Site) -> AsyncIterator[list[BaseRoute]]:
    """Yields the routes under /console, for as long as the service runs."""
    yield []
