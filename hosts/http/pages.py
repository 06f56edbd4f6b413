"""Serves the chat page, the approvals inbox and the console. They are static files whose scripts call the router."""

from importlib.resources import files

from fastapi import APIRouter, HTTPException, Response

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript"}
_HEADERS = {
    # `data:` is the placeholder picture and `blob:` is for the diagram and attached pictures.
    # Trusted types rule out turning any text into markup.
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src https: data: blob:; "
        "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def pages() -> APIRouter:
    """The pages `/chat`, `/inbox` and `/console`. They hold no data. Give them the same prefix as the router."""
    routes = APIRouter(include_in_schema=False)
    found = {
        file.name: (file.read_bytes(), _TYPES[kind])
        for file in files("phasegate.hosts.pages").iterdir()
        if (kind := file.name.rpartition(".")[2]) in _TYPES
    }

    @routes.get("/chat")
    async def chat() -> Response:
        return await static("chat.html")

    @routes.get("/inbox")
    async def inbox() -> Response:
        return await static("inbox.html")

    @routes.get("/console")
    async def console() -> Response:
        return await static("console.html")

    @routes.get("/pages/{name}")
    async def static(name: str) -> Response:
        if name not in found:
            raise HTTPException(404)
        return Response(found[name][0], media_type=found[name][1], headers=_HEADERS)

    return routes
