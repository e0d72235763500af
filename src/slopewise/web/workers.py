"""Jobs run in processes of their own, since only a process can be stopped in mid-fit."""

import asyncio
import multiprocessing
import os
import signal
import tempfile
import time
import traceback
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor, wait
from multiprocessing.connection import Connection
from pathlib import Path

from slopewise import progress
from slopewise.web.jobs import Job, Reply, warm_up

_MOST_WORKERS, _KEPT_READY = 4, 2
_TICK = 0.2
# A job that is no longer wanted may finish within this, which is cheaper than a new process.
_GRACE_SECONDS = 1.0
_FAILED = "This could not be worked out; the terminal that started slopewise says why."


def _serve(pipe: Connection, scratch: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then ends us.
    tempfile.tempdir = scratch  # So that what a stopped fit leaves behind is removed too.
    warm_up()
    with ThreadPoolExecutor(1) as thread:
        try:
            while job := pipe.recv():
                progress.announce("Working")
                running = thread.submit(job.run)
                while not wait([running], _TICK).done:
                    pipe.send(progress.STATUS.text)
                if error := running.exception():
                    traceback.print_exception(error)
                pipe.send({"error": _FAILED} if error else running.result())
        except (EOFError, OSError):
            os._exit(0)  # The server is gone, and nobody waits for a fit that is under way.


class _Worker:
    def __init__(self, scratch: Path) -> None:
        context = multiprocessing.get_context("spawn")  # Polars's threads do not survive a fork.
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(theirs, str(scratch)), daemon=True)
        self._process.start()
        theirs.close()

    def heard(self) -> str | Reply | None:
        """Its progress or its reply, if either comes soon."""
        return self.pipe.recv() if self.pipe.poll(_TICK) else None

    def stop(self) -> None:
        self._process.kill()
        self._process.join()


class Workers:
    def __init__(self, scratch: Path) -> None:
        self._scratch, self._turns = scratch, asyncio.Semaphore(_MOST_WORKERS)
        self._all: set[_Worker] = set()
        self._ready = [self._started() for _ in range(_KEPT_READY)]

    def _started(self) -> _Worker:
        self._all.add(worker := _Worker(self._scratch))
        return worker

    async def run(
        self, job: Job, abandoned: Callable[[], Awaitable[bool]], tell: Callable[[str], None]
    ) -> Reply:
        async with self._turns:
            worker, reply = self._ready.pop() if self._ready else self._started(), None
            try:
                reply = await self._reply(worker, job, abandoned, tell)
            except (EOFError, OSError):
                return {"error": "The work stopped, perhaps for lack of memory."}
            finally:
                if reply is None:
                    worker.stop()
                    self._all.discard(worker)
                    if len(self._ready) < _KEPT_READY:
                        self._ready.insert(0, self._started())
                else:
                    self._ready.append(worker)
            return reply or {"error": "Cancelled."}

    async def _reply(
        self,
        worker: _Worker,
        job: Job,
        abandoned: Callable[[], Awaitable[bool]],
        tell: Callable[[str], None],
    ) -> Reply | None:
        await asyncio.to_thread(worker.pipe.send, job)
        started = time.monotonic()
        while not isinstance(heard := await asyncio.to_thread(worker.heard), dict):
            tell(heard or "Starting")
            if time.monotonic() - started > _GRACE_SECONDS and await abandoned():
                return None
        return heard

    def stop(self) -> None:
        for worker in self._all:
            worker.stop()
