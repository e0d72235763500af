"""The server's life: a loopback socket, a token, and a private folder that ends with it."""

import secrets
import signal
import socket
import sys
import tempfile
import threading
import webbrowser
from pathlib import Path

import uvicorn

from slopewise import api
from slopewise.errors import OutputError
from slopewise.web.guard import Guard
from slopewise.web.jobs import Table
from slopewise.web.routes import Routes
from slopewise.web.shelf import Shelf
from slopewise.web.workers import Workers

_LOOPBACK = "127.0.0.1"


def serve(data: str | None, port: int, *, browser: bool) -> None:
    """Until Ctrl-C. A port of 0 is any that is free."""
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except (OSError, OverflowError) as error:
        raise OutputError(f"Cannot listen on port {port} ({error}). Leave out --port.") from None
    if hasattr(signal, "SIGHUP"):
        # Closing the terminal must remove the uploads too.
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    with listener, tempfile.TemporaryDirectory(prefix="slopewise-") as folder:
        scratch, token, port = Path(folder), secrets.token_urlsafe(24), listener.getsockname()[1]
        shelf, workers = Shelf(scratch), Workers(scratch)
        try:
            first = shelf.add(Table(Path.cwd(), data)) if data else None
            app = Guard(Routes(shelf, workers, scratch, first).app(), token, port)
            _announce(f"http://{_LOOPBACK}:{port}/?token={token}", browser=browser)
            # A log of requests would repeat the token.
            settings = uvicorn.Config(
                app,
                log_level="critical",
                lifespan="off",
                ws="none",
                proxy_headers=False,
                timeout_graceful_shutdown=1,
            )
            uvicorn.Server(settings).run([listener])
        finally:
            workers.stop()


def _announce(address: str, *, browser: bool) -> None:
    print(f"slopewise is at {address}", flush=True)
    print("Keep this window open while you work. Ctrl-C stops it.", file=sys.stderr)
    threading.Thread(target=api.demo, daemon=True).start()  # So that the first verdict is quick.
    if browser:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
