"""What the server answers."""

import json
import os
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from slopewise import limits
from slopewise.errors import LimitError
from slopewise.views.pages import render
from slopewise.web.jobs import JOBS, Job
from slopewise.web.live import verdict_on
from slopewise.web.shelf import EXAMPLES, Shelf, too_large
from slopewise.web.workers import Workers

_MOST_ASKED_BYTES = 2**20


class Routes:
    def __init__(self, shelf: Shelf, workers: Workers, scratch: Path, first: str | None) -> None:
        self._shelf, self._workers, self._scratch, self._first = shelf, workers, scratch, first
        self._progress: dict[str, str] = {}

    def app(self) -> Starlette:
        posts = {
            "/upload": self._upload,
            "/example": self._example,
            "/verdict": self._verdict,
            "/job/{kind}": self._job,
        }
        gets = {"/": self._page, "/explorer": self._explorer, "/progress": self._how_far}
        routes = [Route(path, answer) for path, answer in gets.items()]
        routes += [Route(path, answer, methods=["POST"]) for path, answer in posts.items()]
        return Starlette(routes=routes, exception_handlers={ClientDisconnect: _nobody})

    async def _page(self, _: Request) -> Response:
        start = {"table": self._first, "most": limits.UPLOAD_BYTES, "refusal": str(too_large())}
        return HTMLResponse(render("app.html", start=start, examples=EXAMPLES, live=True))

    async def _upload(self, request: Request) -> Response:
        name, size = request.query_params.get("name", ""), request.headers.get("content-length", 0)
        try:
            return JSONResponse(
                {"table": await self._shelf.upload(name, int(size), request.stream())}
            )
        except LimitError as error:
            raise HTTPException(413, str(error)) from None
        except OSError as error:
            raise HTTPException(507, f"The file could not be kept: {error.strerror}.") from None

    async def _example(self, request: Request) -> Response:
        if (title := request.query_params.get("title", "")) not in EXAMPLES:
            raise HTTPException(404, "There is no such example.")
        return JSONResponse({"table": self._shelf.example(title), "formula": EXAMPLES[title][2]})

    async def _verdict(self, request: Request) -> Response:
        try:
            return JSONResponse(await run_in_threadpool(verdict_on, await _asked(request)))
        except (KeyError, TypeError, ValueError, OverflowError):
            raise HTTPException(400, "Those are not the explorer's points.") from None

    async def _job(self, request: Request) -> Response:
        if (kind := request.path_params["kind"]) not in JOBS:
            raise HTTPException(404)
        reply = await self._run(kind, await _asked(request), request)
        if path := reply.get("path"):
            saved = {"Content-Disposition": "attachment"}
            return FileResponse(path, headers=saved, background=BackgroundTask(os.remove, path))
        # ASCII, since a cell may hold half of a surrogate pair.
        return Response(
            json.dumps(reply), 422 if "error" in reply else 200, None, "application/json"
        )

    async def _explorer(self, request: Request) -> Response:
        asked = _parsed(request.query_params.get("work", "{}"))
        if not (html := (await self._run("explorer", asked, request)).get("html")):
            raise HTTPException(500, "The explorer could not be made.")
        return HTMLResponse(html)

    async def _run(self, kind: str, asked: dict[str, Any], request: Request) -> dict[str, Any]:
        table = self._shelf.tables.get(str(key := asked.get("table")))
        if key and not table:
            raise HTTPException(404, "That table is no longer here. Choose it again.")
        ticket, job = request.query_params.get("ticket", ""), Job(kind, table, asked, self._scratch)
        try:
            return await self._workers.run(
                job, request.is_disconnected, lambda text: self._progress.update({ticket: text})
            )
        finally:
            self._progress.pop(ticket, None)

    async def _how_far(self, request: Request) -> Response:
        return JSONResponse({"text": self._progress.get(request.query_params.get("ticket", ""))})


async def _asked(request: Request) -> dict[str, Any]:
    content = b""
    async for block in request.stream():
        if len(content := content + block) > _MOST_ASKED_BYTES:
            raise HTTPException(413, "The choices are too long.")
    return _parsed(content)


def _parsed(content: str | bytes) -> dict[str, Any]:
    try:
        return dict(json.loads(content))
    except (TypeError, ValueError, RecursionError):
        raise HTTPException(400, "The request is malformed.") from None


def _nobody(_: Request, __: Exception) -> Response:
    return Response(status_code=400)
