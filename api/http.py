"""Runs over HTTP, for a FastAPI host."""

try:
    from phasegate.hosts.http.pages import pages
    from phasegate.hosts.http.router import router
except ModuleNotFoundError as error:
    if error.name != "fastapi":
        raise
    from phasegate.core.extras import requirement

    raise ModuleNotFoundError(
        f"phasegate.http needs FastAPI. Run: pip install '{requirement('http')}'", name=error.name
    ) from None

__all__ = ["pages", "router"]
