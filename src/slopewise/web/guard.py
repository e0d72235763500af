"""Who may ask: only the page that this server printed the address of."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    # The address holds the token. Under "no-referrer" a browser would hide our own Origin too.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token
        self._hosts = {f"{name}:{port}" for name in ("127.0.0.1", "localhost")}

    def _refusal(self, asking: HTTPConnection) -> str | None:
        host = asking.headers.get("host")
        if host not in self._hosts:
            return "This server answers only at the address that it printed."
        if asking.headers.get("origin", f"http://{host}") != f"http://{host}":
            return "This server answers only its own page."
        given = asking.query_params.get("token", "")
        if not secrets.compare_digest(given.encode(), self._token.encode()):
            return "Open the whole address that slopewise printed, with its token."
        return None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(HTTPConnection(scope))
        app = PlainTextResponse(refusal, 403) if refusal else self._app
        await app(scope, receive, with_headers)
